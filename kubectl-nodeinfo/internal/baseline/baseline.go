package baseline

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

// NodeInfoBaseline records what has been reviewed. Node names and counts play
// no part in it.
type NodeInfoBaseline struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The exposures that have been approved.
	Approved []Approval `json:"approved,omitempty"`
	// The findings that someone has decided to live with.
	Accepted []Acceptance `json:"accepted,omitempty"`
	// The policies as they were approved, which --update-baseline writes. An audit proves that
	// the current ones expose no more.
	Policies []ApprovedPolicy `json:"policies,omitempty"`
}

// ApprovedPolicy is the record of one NodeInfoPolicy.
type ApprovedPolicy struct {
	// The policy's name.
	Name string `json:"name"`
	// The policy's spec, without its descriptions.
	Spec engine.PolicySpec `json:"spec"`
}

// Approval lets each of some namespaces see each of some attributes. One with a
// glob anywhere in it is never changed by --update-baseline.
type Approval struct {
	// Names or globs of namespaces.
	Namespaces []string `json:"namespaces"`
	// Names or globs of attributes. A * matches slashes too.
	Attributes []string `json:"attributes"`
	// Names or globs of the attributes that values among them may read.
	DerivedFrom []string `json:"derivedFrom,omitempty"`
}

// Acceptance sets some findings aside. A field that is left out matches all.
type Acceptance struct {
	// The check's name.
	Check string `json:"check"`
	// A name or glob for the finding's namespace.
	Namespace string `json:"namespace,omitempty"`
	// A name or glob for the finding's attribute.
	Attribute string `json:"attribute,omitempty"`
	// A name or glob for the finding's object: a rule as POLICY/NAME, or else KIND/NAME.
	Object string `json:"object,omitempty"`
	// Why it is acceptable.
	Reason string `json:"reason"`
}
