package offer

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReviewKind is the kind of an [AttributeReview].
const ReviewKind = "AttributeReview"

// AttributeReview asks which node attributes the pods of its namespace may ask
// for. It can be created only as a dry run, which returns it with the answer.
// `kubectl nodeinfo list` does that.
type AttributeReview struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The controller's answer. It is absent if the controller is down.
	// +optional
	Status *ReviewStatus `json:"status,omitempty"`
}

// ReviewStatus has either a list or a failure.
type ReviewStatus struct {
	// What the namespace may ask for.
	// +optional
	List *List `json:"list,omitempty"`

	// Why the controller has no list to give now. Asking again may succeed.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// List is what one namespace may ask for.
type List struct {
	// The attributes, in order of name.
	// +listType=atomic
	Attributes []Attribute `json:"attributes"`

	// The keys that projections put on the namespace's pods, of those whose
	// attribute is offered.
	// +optional
	// +listType=atomic
	Projected []ProjectedKey `json:"projected,omitempty"`

	// True if the controller leaves this namespace out, so its pods get nothing.
	// +optional
	Unserved bool `json:"unserved,omitzero"`

	// True if the namespace may ask for more attributes than are listed.
	// +optional
	Truncated bool `json:"truncated,omitzero"`
}

// Attribute is one thing that a namespace may ask for.
type Attribute struct {
	// The name by which a pod asks for it, such as value/rack.
	Name string `json:"name"`

	// Whether a pod gets it on "all" nodes, or only on "some".
	// +kubebuilder:validation:Enum=all;some
	Nodes Nodes `json:"nodes"`

	// What it is for, in the words of the policy's author.
	// +optional
	Help string `json:"help,omitempty"`
}

// ProjectedKey is something that a namespace's pods get without asking.
type ProjectedKey struct {
	// The part of the pod that it is in.
	// +kubebuilder:validation:Enum=label;annotation;env
	In string `json:"in"`

	// The key of the label or annotation, or the name of the env var.
	Key string `json:"key"`

	// The attribute that it is set to.
	Attribute string `json:"attribute"`

	// The labels that a pod must have to get it. It is absent if every pod does.
	// +optional
	PodSelector string `json:"podSelector,omitempty"`
}

// Nodes says on which of a cluster's nodes an attribute is offered.
type Nodes string
