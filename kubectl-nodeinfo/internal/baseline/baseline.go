package baseline

import (
	"slices"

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

// Approvals is the part of a baseline that concerns one namespace.
type Approvals []Approval

// For returns the approvals that apply to a namespace.
func (b *NodeInfoBaseline) For(namespace string) Approvals {
	var approvals Approvals
	for _, approval := range b.Approved {
		if matchAny(approval.Namespaces, namespace) {
			approvals = append(approvals, approval)
		}
	}
	return approvals
}

// Check reports whether an attribute is approved, and which of its inputs are not.
func (all Approvals) Check(attribute engine.Attribute, inputs []engine.Attribute) (approved bool, newInputs []engine.Attribute) {
	newInputs = slices.Clone(inputs)
	for _, approval := range all {
		if matchAny(approval.Attributes, string(attribute)) {
			approved = true
			newInputs = slices.DeleteFunc(newInputs, approval.allowsInput)
		}
	}
	return approved, newInputs
}

func (a Approval) allowsInput(input engine.Attribute) bool {
	return matchAny(a.DerivedFrom, string(input))
}

// Accepts returns the reason for which a finding is accepted, if it is.
func (b *NodeInfoBaseline) Accepts(check, namespace, attribute, object string) (reason string, ok bool) {
	for _, acceptance := range b.Accepted {
		if acceptance.Check == check &&
			matchIfSet(acceptance.Namespace, namespace) &&
			matchIfSet(acceptance.Attribute, attribute) &&
			matchIfSet(acceptance.Object, object) {
			return acceptance.Reason, true
		}
	}
	return "", false
}

// matchIfSet is [Match] for an optional field, which matches every name if it is left out.
func matchIfSet(glob, name string) bool { return glob == "" || Match(glob, name) }
