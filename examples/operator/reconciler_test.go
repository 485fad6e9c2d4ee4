package main

import (
	"context"
	"io"
	"log"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// An ordinary envtest suite: nothing in it knows of kstage.
var cluster client.Client

func TestMain(m *testing.M) {
	ctrl.SetLogger(zap.New(zap.WriteTo(io.Discard)))
	environment := &envtest.Environment{CRDDirectoryPaths: []string{"crd.yaml"}, ErrorIfCRDPathMissing: true}
	began := time.Now()
	config, err := environment.Start()
	orPanic(err)
	startUp := time.Since(began)
	defer func() {
		began := time.Now()
		orPanic(environment.Stop())
		log.Printf("the servers took %v to start and %v to stop", startUp, time.Since(began))
	}()

	manager, err := newManager(config, "")
	orPanic(err)
	cluster, err = client.New(config, client.Options{Scheme: manager.GetScheme()})
	orPanic(err)
	ctx, cancel := context.WithCancel(context.Background())
	orPanic(cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: catalog}}))
	orPanic(cluster.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("sales")}))
	ended := make(chan error)
	go func() { ended <- manager.Start(ctx) }()
	m.Run()
	cancel()
	orPanic(<-ended)
}

func TestAReportIsDoneWhenItsPodHasSucceeded(t *testing.T) {
	report := create(t, "weekly", "sales")
	awaitPhase(t, report, Pending)

	// envtest has no kubelet, so the test plays it.
	pod := &corev1.Pod{ObjectMeta: named(report.Status.Pod)}
	check(t, read(t.Context(), pod))
	if !metav1.IsControlledBy(pod, report) {
		t.Errorf("the pod's owners are %v", pod.OwnerReferences)
	}
	pod.Status.Phase = corev1.PodSucceeded
	check(t, cluster.Status().Update(t.Context(), pod))
	awaitPhase(t, report, Done)
}

func TestAReportWithoutItsSourceFails(t *testing.T) {
	awaitPhase(t, create(t, "orphan", "absent"), Failed)
}

func TestTheSourceCannotBeChanged(t *testing.T) {
	patch := client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"source": "stock"}}`))
	if err := cluster.Patch(t.Context(), create(t, "fixed", "sales"), patch); !errors.IsInvalid(err) {
		t.Errorf("the patch gave %v", err)
	}
}

func TestTheCatalogEntryGoesWithItsReport(t *testing.T) {
	report := create(t, "brief", "sales")
	awaitPhase(t, report, Pending)
	check(t, read(t.Context(), entryOf(report)))
	check(t, cluster.Delete(t.Context(), report))
	await(t, func() bool { return errors.IsNotFound(read(t.Context(), report)) })
	if err := read(t.Context(), entryOf(report)); !errors.IsNotFound(err) {
		t.Errorf("reading the entry gave %v", err)
	}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name}
}

func create(t *testing.T, name, source string) *Report {
	t.Helper()
	report := &Report{ObjectMeta: named(name), Spec: ReportSpec{Source: source}}
	check(t, cluster.Create(t.Context(), report))
	return report
}

func read(ctx context.Context, object client.Object) error {
	return cluster.Get(ctx, client.ObjectKeyFromObject(object), object)
}

func awaitPhase(t *testing.T, report *Report, phase Phase) {
	t.Helper()
	await(t, func() bool { return read(t.Context(), report) == nil && report.Status.Phase == phase })
}

func await(t *testing.T, done func() bool) {
	t.Helper()
	check(t, wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, 30*time.Second, true,
		func(context.Context) (bool, error) { return done(), nil }))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}
