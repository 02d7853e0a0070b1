package results

import (
	"cmp"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// View is what a namespace sees across a survey's nodes. Namespaces that must
// decide alike share one, so its address can serve as a key. Do not change it.
type View struct {
	// Exposures is sorted by attribute.
	Exposures []Exposure
	// Denied holds, for each of the nodes' own attributes, where a deny is true for it.
	Denied map[attribute.Attribute]NodeSet
	// Faults has one example of each expression that fails, and of each conflict.
	Faults []Fault
}

// Exposure returns nil if a is visible nowhere.
func (v *View) Exposure(a attribute.Attribute) *Exposure {
	i, found := slices.BinarySearchFunc(v.Exposures, a, func(e Exposure, a attribute.Attribute) int {
		return cmp.Compare(e.Attribute, a)
	})
	if !found {
		return nil
	}
	return &v.Exposures[i]
}

// Exposure is an attribute that is visible on some nodes.
type Exposure struct {
	Attribute attribute.Attribute
	Nodes     NodeSet
	// Rules holds the allows or values that make it so on any of them.
	Rules []RuleRef
	// DerivedFrom holds all that a value read on any of them.
	DerivedFrom []attribute.Attribute
	// Value gives its text on one of Nodes. Two values whose Nodes are equal by == have the same texts.
	Value func(node int) string
	// MaxQuotedSize is at least the size of its longest text as a JSON string.
	MaxQuotedSize int
}

// Fault is an example of an Error or a Conflict.
type Fault struct {
	Reason Reason
	Causes []Cause
	// Attribute is empty if the expression does not read attr.
	Attribute attribute.Attribute
	// Node is an index into the survey's nodes, or -1 for a match.
	Node int
}

// Offer is an attribute that a namespace's pods can ask for by name, and get on some node.
type Offer struct {
	Attribute attribute.Attribute
	// OnAllNodes is true if the attribute is visible on every node of the survey.
	OnAllNodes bool
	// FirstNode is the index of the first node on which it is visible.
	FirstNode int
	// Help is that of a rule that shows the attribute to the namespace. If several such
	// rules have help, it is the first one's, by the policy's name and the rule's position.
	Help string
}
