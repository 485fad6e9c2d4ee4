package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// A Report is made once, by a pod, from the figures in a ConfigMap.
type Report struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ReportSpec   `json:"spec"`
	Status ReportStatus `json:"status,omitempty"`
}

type ReportSpec struct {
	Source string `json:"source"`
}

type ReportStatus struct {
	Phase Phase  `json:"phase,omitempty"`
	Pod   string `json:"pod,omitempty"`
}

type Phase string

const (
	Pending Phase = "Pending"
	Running Phase = "Running"
	Done    Phase = "Done"
	Failed  Phase = "Failed"
)

type ReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Report `json:"items"`
}

func (r *Report) DeepCopyObject() runtime.Object {
	copied := *r
	r.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}

func (l *ReportList) DeepCopyObject() runtime.Object {
	copied := ReportList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].DeepCopyObject().(*Report))
	}
	return &copied
}

// newScheme knows Reports and the built-in kinds.
func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Report{}, &ReportList{})
	metav1.AddToGroupVersion(scheme, version)
	return scheme, clientgoscheme.AddToScheme(scheme)
}
