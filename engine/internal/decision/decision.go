// Package decision answers, for one namespace on one node, whether an attribute is
// visible and why. It evaluates the rules that apply, and leaves to package combine how
// their answers add up. It also keeps the policies within a baseline (baseline.go), and says
// whether a pin still holds (pin.go) and what a deny takes from a pod at once (objection.go).
package decision

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Decision answers for one namespace on one node. It evaluates only what it is
// asked about, and is not safe for concurrent use.
type Decision struct {
	// Observe, if set, is told the result of each rule that is evaluated, and the attribute
	// that the rule was asked about.
	Observe func(attribute.Attribute, results.Step)
	// RelevantDenies, if set, gives the denies to ask about an attribute with some text, in their order. It saves
	// time and changes no outcome: it may leave out only those that are sure to be false.
	RelevantDenies func(a attribute.Attribute, text string) []SelectedRule
	// Cost is what all the evaluations so far have taken.
	Cost int

	selection *Selection
	node      *attribute.Node

	// approved is the baseline's decision, from when it is first needed. In that one,
	// stored leads back to this, whose denies it asks as well as its own.
	approved, stored *Decision

	// sameForAll remembers the results of the conditions that do not read attr.
	sameForAll map[*policy.Rule]expr.Truth
	// denials remembers the denies' votes on the node's own attributes.
	denials map[attribute.Attribute]votes
	// lastPoll is the denies' latest vote, which the baseline's decision mostly needs next.
	lastPoll ballot
}

// New returns the decision of the selected rules on a node, which may be [attribute.DeletedNode].
func New(selection *Selection, node *attribute.Node) *Decision {
	return &Decision{selection: selection, node: node}
}

// Under returns the decision of other policies, for the same namespace and node.
func (d *Decision) Under(policies policy.Enforced) *Decision {
	return New(SelectWithin(policies, d.selection.Namespace), d.node)
}

// MoveTo makes d the decision on another node, and reuses its memory.
func (d *Decision) MoveTo(node *attribute.Node) {
	d.node = node
	clear(d.sameForAll)
	clear(d.denials)
	d.lastPoll = ballot{}
	if d.approved != nil {
		d.approved.MoveTo(node)
	}
}

// Outcome decides one attribute, or [attribute.All].
func (d *Decision) Outcome(a attribute.Attribute) results.Outcome {
	switch {
	case d.node.IsDeleted():
		return withheld(a, results.Absent, nil)
	case a == attribute.All:
		return outcomeOfAll(d.membersOfAll())
	case a.Source() == attribute.SourceValue:
		return d.decideValue(a)
	default:
		return d.decideNodeAttribute(a)
	}
}

// Outcomes decides each attribute that the node has and each value that the
// namespace's policies define, in order of name.
func (d *Decision) Outcomes() []results.Outcome {
	var outcomes []results.Outcome
	for a := range d.node.Attributes() {
		outcomes = append(outcomes, d.Outcome(a))
	}
	// The source "value" sorts after all others.
	for _, a := range d.selection.ValueNames() {
		outcomes = append(outcomes, d.Outcome(a))
	}
	return outcomes
}

// membersOfAll returns what the attribute * holds.
func (d *Decision) membersOfAll() map[attribute.Attribute]string {
	members := map[attribute.Attribute]string{}
	for _, outcome := range d.Outcomes() {
		if outcome.Visible && outcome.Attribute.IsMemberOfAll() {
			members[outcome.Attribute] = outcome.Value
		}
	}
	return members
}

func outcomeOfAll(members map[attribute.Attribute]string) results.Outcome {
	text, err := expr.JSONObject(members)
	if err != nil {
		// Each member is valid text, so only their size can be at fault.
		return withheld(attribute.All, results.TooLarge, nil)
	}
	return visible(attribute.All, text, nil)
}

// Matches gives each policy's match for the namespace.
func (d *Decision) Matches() []results.Step { return slices.Clone(d.selection.Matches) }

// Trace asks every rule that applies about one attribute, whether or not the outcome
// turns on it, and without regard to the others. It leaves out the rules of a policy whose match failed.
func (d *Decision) Trace(a attribute.Attribute) []results.Step {
	if a.Source() != attribute.SourceValue {
		text, _ := d.node.Get(a)
		return d.traceConditions(slices.Concat(d.selection.Allow, d.selection.Deny, d.selection.Except), a, text)
	}

	var steps []results.Step
	text := "" // The denies are asked about the first text that a definition gives.
	for _, definition := range d.selection.DefinitionsOf(a) {
		if definition.MatchFailure != nil {
			continue
		}
		result := d.evaluateDefinition(definition.Rule)
		steps = append(steps, results.Step{Rule: definition.Ref, IsTrue: result.present, Err: result.err})
		if text == "" {
			text = result.text
		}
	}
	return append(steps, d.traceConditions(slices.Concat(d.selection.Deny, d.selection.Except), a, text)...)
}

func (d *Decision) traceConditions(conditions []SelectedRule, a attribute.Attribute, text string) []results.Step {
	var steps []results.Step
	for _, condition := range conditions {
		if condition.MatchFailure == nil {
			truth := d.test(condition.Rule, a, text)
			steps = append(steps, results.Step{Rule: condition.Ref, IsTrue: truth.IsTrue, Err: truth.Err})
		}
	}
	return steps
}
