package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

const (
	// Each Report has an entry in this namespace. An owner reference cannot reach across namespaces,
	// so a finalizer sees to its removal.
	catalog   = "catalog"
	finalizer = "example.com/catalog"
)

// Reconciler lists each Report in the catalog, runs a pod for it, and tells how far that has come.
type Reconciler struct {
	// It reads from the cache, which may be behind.
	client.Client
	// It asks the API server.
	Server client.Reader
	Bug    Bug
}

func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&Report{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.Pod{}).
		Complete(r)
}

// An error brings another turn.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	err := r.reconcile(ctx, request.NamespacedName)
	if r.Bug == SwallowedConflict && errors.IsConflict(err) {
		err = nil
	}
	return ctrl.Result{}, err
}

func (r *Reconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	// Changes of the status wake nobody, so a turn must not act on an old one.
	var report Report
	if err := r.Server.Get(ctx, key, &report); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !report.DeletionTimestamp.IsZero() {
		return r.withdraw(ctx, &report)
	}
	status, err := r.advance(ctx, &report)
	if err != nil || status == report.Status {
		return err
	}
	report.Status = status
	return r.Status().Update(ctx, &report)
}

// advance does what is still to be done, and gives the status that the Report should have.
func (r *Reconciler) advance(ctx context.Context, report *Report) (ReportStatus, error) {
	status := report.Status
	switch status.Phase {
	case Done, Failed:
		return status, nil
	case "":
		if found, err := r.hasSource(ctx, report); !found {
			return ReportStatus{Phase: Failed}, err
		}
		if err := r.publish(ctx, report); err != nil {
			return status, err
		}
		pod, err := r.createPod(ctx, report)
		if err != nil {
			return status, err
		}
		// An earlier turn may have made the pod, and it may never change again. So look at it now.
		status = ReportStatus{Phase: Pending, Pod: pod}
	}
	var pod corev1.Pod
	if err := r.Get(ctx, client.ObjectKey{Namespace: report.Namespace, Name: status.Pod}, &pod); err != nil {
		// When the cache gets the pod, that wakes us again.
		return status, client.IgnoreNotFound(err)
	}
	switch pod.Status.Phase {
	case corev1.PodRunning:
		status.Phase = Running
	case corev1.PodFailed:
		status.Phase = Failed
	case corev1.PodSucceeded:
		if r.Bug != PassingState || status.Phase == Running {
			status.Phase = Done
		}
	}
	return status, nil
}

func (r *Reconciler) hasSource(ctx context.Context, report *Report) (bool, error) {
	key := client.ObjectKey{Namespace: report.Namespace, Name: report.Spec.Source}
	err := r.Get(ctx, key, &corev1.ConfigMap{})
	// The verdict is final, so the cache's word is not enough.
	if errors.IsNotFound(err) && r.Bug != StaleCache {
		err = r.Server.Get(ctx, key, &corev1.ConfigMap{})
	}
	return err == nil, client.IgnoreNotFound(err)
}

func (r *Reconciler) publish(ctx context.Context, report *Report) error {
	if r.Bug != LateFinalizer {
		if err := r.addFinalizer(ctx, report); err != nil {
			return err
		}
	}
	if err := r.Create(ctx, entryOf(report)); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return r.addFinalizer(ctx, report)
}

func (r *Reconciler) addFinalizer(ctx context.Context, report *Report) error {
	if !controllerutil.AddFinalizer(report, finalizer) {
		return nil
	}
	return r.Update(ctx, report)
}

func (r *Reconciler) withdraw(ctx context.Context, report *Report) error {
	if err := r.Delete(ctx, entryOf(report)); client.IgnoreNotFound(err) != nil {
		return err
	}
	if !controllerutil.RemoveFinalizer(report, finalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.Update(ctx, report))
}

// createPod gives the pod's name. That is always the same, so a second attempt does no harm.
func (r *Reconciler) createPod(ctx context.Context, report *Report) (string, error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: report.Namespace,
			Name:      report.Name + "-writer",
			Labels:    map[string]string{"app": "report-writer"},
		},
		Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{{Name: "writer", Image: "example.com/report-writer:1"}},
		},
	}
	if r.Bug == DuplicateChild {
		pod.Name, pod.GenerateName = "", pod.Name+"-"
	}
	if err := ctrl.SetControllerReference(report, pod, r.Scheme()); err != nil {
		return "", err
	}
	err := r.Create(ctx, pod)
	return pod.Name, client.IgnoreAlreadyExists(err)
}

func entryOf(report *Report) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: catalog,
			Name:      report.Namespace + "." + report.Name,
			Labels:    map[string]string{"app": "report-entry"},
		},
		Data: map[string]string{"source": report.Spec.Source},
	}
}
