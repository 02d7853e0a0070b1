package survey

import (
	"cmp"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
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
	Rules []policy.RuleRef
	// DerivedFrom holds all that a value read on any of them.
	DerivedFrom []attribute.Attribute

	// maxQuotedSize is at least the size of its longest text as a JSON string.
	maxQuotedSize int
	// allNodes is set for an attribute that comes from the nodes, which hold its text.
	allNodes []*attribute.Node
	// classes is set for a value, whose text is the same across a class.
	classes     *partition
	textOfClass []string
}

// Value is the attribute's text on a node that is in e.Nodes.
func (e *Exposure) Value(node int) string {
	if e.classes != nil {
		return e.textOfClass[e.classes.classOf[node]]
	}
	text, _ := e.allNodes[node].Get(e.Attribute)
	return text
}

// Fault is an example of an Error or a Conflict.
type Fault struct {
	Reason combine.Reason
	Causes []decision.Cause
	// Attribute is empty if the expression does not read attr.
	Attribute attribute.Attribute
	// Node is an index into the survey's nodes, or -1 for a match.
	Node int
}

// noNode is the node of a fault in a match.
const noNode = -1

// newFailure returns the fault of a rule that failed for an attribute on a node.
func newFailure(rule policy.RuleRef, err error, a attribute.Attribute, node int) Fault {
	return Fault{Reason: combine.Error, Causes: []decision.Cause{{Rule: rule, Err: err}}, Attribute: a, Node: node}
}

// addFault appends a fault, unless there is an example for the same rules already.
func addFault(faults []Fault, fault Fault) []Fault {
	sameRule := func(a, b decision.Cause) bool { return a.Rule == b.Rule }
	for _, old := range faults {
		if slices.EqualFunc(old.Causes, fault.Causes, sameRule) {
			return faults
		}
	}
	return append(faults, fault)
}
