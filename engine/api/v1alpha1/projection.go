package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NodeInfoProjection asks for attributes on behalf of the pods that it covers,
// under keys of its own choosing. The policies decide what those pods get. It
// never refuses or holds a pod.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Namespaces",type=integer,JSONPath=`.status.namespaces`
// +kubebuilder:printcolumn:name="Pods",type=integer,JSONPath=`.status.pods`
// +kubebuilder:printcolumn:name="Match",type=string,JSONPath=`.spec.match`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeInfoProjection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The pods that the projection covers, and its keys: at most 64 labels,
	// annotations and env vars in all.
	Spec ProjectionSpec `json:"spec"`

	// Whether the projection is in effect and how far it reaches, as the
	// controller last saw it.
	// +optional
	Status ProjectionStatus `json:"status,omitzero"`
}

// ProjectionSpec says which pods get which attributes, and under which keys.
type ProjectionSpec struct {
	// A CEL expression over `ns` (name, labels, annotations) that is true for
	// the namespaces whose pods are covered. "true" means all of them.
	Match string `json:"match"`

	// Narrows the projection to the pods with certain labels of their own. The
	// default is every pod.
	// +optional
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`

	// Pod labels, each with the attribute that it is set to, such as value/rack.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Pod annotations, each with the attribute that it is set to.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// Env vars, each with the attribute that it is set to. They are added to
	// every container of a new pod, where its namespace is offered the
	// attribute, and never in kube-system.
	// +optional
	Env map[string]string `json:"env,omitempty"`

	// Adds an env var even to a container whose envFrom could set that name,
	// and so hides what the ConfigMap or Secret says.
	// +optional
	OverrideEnvFrom bool `json:"overrideEnvFrom,omitempty"`
}

// ProjectionStatus is written by the controller.
type ProjectionStatus struct {
	// Ready is True while the projection is valid, and new pods get it.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// How many of the namespaces that are served it matches.
	// +optional
	Namespaces *int32 `json:"namespaces,omitempty"`

	// How many pods it covers, not counting those that have finished.
	// +optional
	Pods *int32 `json:"pods,omitempty"`
}

// NodeInfoProjectionList is a list of projections.
//
// +kubebuilder:object:root=true
type NodeInfoProjectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NodeInfoProjection `json:"items"`
}
