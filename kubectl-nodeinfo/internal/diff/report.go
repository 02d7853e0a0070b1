package diff

import (
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/verify"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Report is what a change of policies would do.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Changes    []Change `json:"changes"`
	// Held lists the workloads that would be held on nodes where they start today.
	Held []Held `json:"held"`
	// Shortfalls lists what workloads would run without, where no lost attribute in Changes says so,
	// and each pinned text that they would lose.
	Shortfalls []Shortfall `json:"shortfalls,omitempty"`
	// Projected lists the keys that pods would gain, lose or get other text for without asking.
	Projected []KeyChange `json:"projected,omitempty"`
	// Rules lists the rules and projections that were added, changed or removed.
	Rules []RuleChange `json:"rules"`
	// Beyond is the claim that nothing is gained on any node and in any namespace, given or not.
	Beyond verify.Claim `json:"beyond"`
	// NotChecked says for which workloads it is not known whether they would be held, or run with less.
	NotChecked []string `json:"notChecked,omitempty"`
	// Conflicts lists the objects of one name that would give different results.
	Conflicts diagnostic.List `json:"conflicts,omitempty"`
}

// Differs reports whether the new policies change anything on the given objects, or may give more on others.
func (r *Report) Differs() bool {
	return len(r.Changes) > 0 || len(r.Held) > 0 || len(r.Shortfalls) > 0 || len(r.Projected) > 0 || r.Beyond.Verdict != engine.Proved
}

// Direction is how an exposure changes.
type Direction string

// An attribute can be gained on some nodes and lost on others, which makes two changes.
const (
	Gained Direction = "gained"
	Lost   Direction = "lost"
	// Changed is a value that stays visible, with another result or other inputs.
	Changed Direction = "changed"
)

// Change is one attribute's change for one namespace.
type Change struct {
	Namespace string           `json:"namespace"`
	Attribute engine.Attribute `json:"attribute"`
	Change    Direction        `json:"change"`
	// Nodes counts the nodes on which it changes.
	Nodes int `json:"nodes"`
	// Rules and DerivedFrom are the new policies', or for a loss the old ones'.
	Rules       []string           `json:"rules"`
	DerivedFrom []engine.Attribute `json:"derivedFrom"`
	// Text is set for a value whose text changes. It is for the first node on which it does.
	Text *TextChange `json:"text,omitempty"`
	// Workloads names, as KIND/NAME, those of the namespace that ask for a changed value, or that
	// would run without a lost attribute. Those that the loss would hold are in [Report.Held].
	Workloads []string `json:"workloads,omitempty"`

	// nodes has the indexes of those that Nodes counts.
	nodes []int
}

// KeepsText reports whether a value changes only in what it reads, as when a label is renamed.
func (c Change) KeepsText() bool { return c.Change == Changed && c.Text == nil }

// TextChange is a value's text on one node, under the old policies and the new.
type TextChange struct {
	Node string `json:"node"`
	// Before is nil if the new policies deny something that the old text was made from.
	Before *string `json:"before"`
	After  string  `json:"after"`
}

// Held is a workload that the gate would keep from starting, on some number of nodes.
type Held struct {
	Namespace      string `json:"namespace"`
	workload.Label `json:",inline"`
	// Nodes is 0 for a workload that fits no present node, and would be held on any.
	Nodes int `json:"nodes"`
	// Pending is true if its node affinity keeps it off all those nodes, so that it is never bound to be held.
	Pending bool `json:"pending,omitzero"`
	// Missing is what it would lack on the first of those nodes, with the reasons.
	Missing []string `json:"missing"`
}

// Cause is why a workload would run without an attribute that its namespace does not lose on the given nodes.
type Cause string

const (
	// InvalidLabel is a new text that no label can hold. The pod loses the label, and keeps the attribute.
	InvalidLabel Cause = "InvalidLabel"
	// TooLarge is an attribute that no longer fits in the pod, beside the others that it asks for.
	TooLarge Cause = "TooLarge"
	// NeverGiven is for a workload that fits no present node, and would lack the attribute on any.
	NeverGiven Cause = "NeverGiven"
	// Pinned is a pinned text that running pods would lose, whether or not a new pod would get the attribute.
	Pinned Cause = "Pinned"
)

// Shortfall is something that a workload gets today, and would run without.
type Shortfall struct {
	Namespace string `json:"namespace"`
	// Workload is the top owner, as KIND/NAME.
	Workload  string           `json:"workload"`
	Attribute engine.Attribute `json:"attribute"`
	Cause     Cause            `json:"cause"`
}
