package prove

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

const (
	// stepsForLabels bounds [LabelsBehind], for which the API server waits.
	stepsForLabels = 3_000_000
	// mostLabelSets bounds the sets of labels that it looks for.
	mostLabelSets = 8
)

// LabelsBehind returns sets of label keys. Provably, a namespace sees the attribute only on nodes
// that have a key from each set. The sets, and the keys in each, are sorted. If it provably sees
// the attribute on no node at all, there are no sets, and isNeverShown is true.
//
// The keys are shown to tenants. So they are only the attribute's own, or those that a value looks
// up by a constant key, and there are none unless the namespace is known to see it on some node.
func LabelsBehind(policies policy.Enforced, ns *attribute.Namespace, a attribute.Attribute) (keySets [][]string, isNeverShown bool) {
	selection := decision.SelectWithin(policies, ns)
	policies = enforcedIn(policies, ns)
	p := newProver(policies.Stored, symbolic.Known{Namespace: ns})
	p.graph.Steps = budget.Of(stepsForLabels)
	target := p.targetOf(a)
	shows := p.showsWithin(policies)(target)
	if p.isImpossible(shows) {
		return nil, true
	}

	keys := labelsNamedBy(selection, a)
	isVisible := func(inputs counterexample.Inputs) bool { return p.outcomeUnder(selection, inputs).Visible }
	if len(keys) == 0 || p.ask(question{formula: shows, test: isVisible, target: target}).example == nil {
		return nil, false
	}

	search := labelSearch{Prover: p, shows: shows}
	search.findWithin(keys)
	slices.SortFunc(search.found, slices.Compare)
	return search.found, false
}

// labelsNamedBy returns the key of a label, or those that a value's definitions look up, in order.
// It leaves out the definitions under a match that fails, which give the namespace nothing.
func labelsNamedBy(selection *decision.Selection, a attribute.Attribute) []string {
	named := []attribute.Attribute{a}
	definitions := selection.DefinitionsOf(a)
	if selection.Approved != nil {
		definitions = append(definitions, selection.Approved.DefinitionsOf(a)...)
	}
	for _, definition := range definitions {
		if definition.MatchFailure == nil {
			named = append(named, definition.Dependencies().Reads().Attributes...)
		}
	}
	var keys []string
	for _, input := range named {
		// No node has a key that is not valid, and the API server would refuse a pod that named one.
		if input.Source() == attribute.SourceLabel && len(validation.IsQualifiedName(input.Key())) == 0 {
			keys = append(keys, input.Key())
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// labelSearch looks for the smallest sets of labels without all of which an attribute is never shown.
type labelSearch struct {
	*Prover
	shows logic.Formula
	found [][]string
}

// findWithin adds the sets that are among some keys. Any set besides the first that it finds must
// lack one of that set's keys, so it then looks again with each of them left out.
func (s *labelSearch) findWithin(keys []string) {
	if len(s.found) == mostLabelSets || !s.isNeeded(keys) {
		return
	}
	smallest := s.shrink(keys)
	if !slices.ContainsFunc(s.found, func(known []string) bool { return slices.Equal(known, smallest) }) {
		s.found = append(s.found, smallest)
	}
	for _, key := range smallest {
		s.findWithin(without(keys, key))
	}
}

// shrink takes from a needed set of keys each one that it can do without.
func (s *labelSearch) shrink(keys []string) []string {
	needed := keys
	for _, key := range keys {
		if fewer := without(needed, key); s.isNeeded(fewer) {
			needed = fewer
		}
	}
	return needed
}

// isNeeded reports whether the attribute is provably never shown on a node that lacks all the keys.
func (s *labelSearch) isNeeded(keys []string) bool {
	// Even a question that the solver is not needed for takes steps, so that the search comes to an end.
	const stepsPerTry = 1000
	s.graph.Steps.Spend(stepsPerTry)
	if len(keys) == 0 || s.graph.Steps.IsSpent() {
		return false
	}
	conditions := []logic.Formula{s.shows}
	for _, key := range keys {
		label := s.evaluator.Attribute(attribute.New(attribute.SourceLabel, key))
		conditions = append(conditions, label.IsPresent.Not())
	}
	return s.isImpossible(s.graph.And(conditions...))
}

func without(keys []string, key string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(other string) bool { return other == key })
}
