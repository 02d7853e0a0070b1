package apitest

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// PutNode stores a Node that has only labels.
func (s *Server) PutNode(name string, labels map[string]string) { s.putLabelled("Node", name, labels) }

// PutNamespace stores a Namespace that has only labels.
func (s *Server) PutNamespace(name string, labels map[string]string) {
	s.putLabelled("Namespace", name, labels)
}

func (s *Server) putLabelled(kind, name string, labels map[string]string) {
	s.Put(Encode(metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
	}))
}

// PutPolicy stores a policy whose spec is given in YAML's flow style.
func (s *Server) PutPolicy(name, spec string) {
	s.Put("{apiVersion: " + v1alpha1.APIVersion + ", kind: NodeInfoPolicy, metadata: {name: " + name + "}, spec: " + spec + "}")
}

// PutProjection stores a projection whose spec is given in YAML's flow style.
func (s *Server) PutProjection(name, spec string) {
	s.Put("{apiVersion: " + v1alpha1.APIVersion + ", kind: NodeInfoProjection, metadata: {name: " + name + "}, spec: " + spec + "}")
}

// PutBaseline stores a baseline with the given policies, by name. Each spec is in YAML's flow style.
func (s *Server) PutBaseline(specs map[string]string) {
	var records []string
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		records = append(records, "{name: "+name+", spec: "+specs[name]+"}")
	}
	s.Put("{apiVersion: " + v1alpha1.APIVersion + ", kind: NodeInfoBaseline, metadata: {name: baseline}, policies: [" + strings.Join(records, ", ") + "]}")
}

// Pod returns a wired pod on a node, with one container and the given annotations.
func Pod(namespace, name, node string, annotations map[string]string) *corev1.Pod {
	return engine.Wire(&corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: annotations},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app"}}},
		Status:     corev1.PodStatus{Phase: corev1.PodPending},
	}).Pod
}
