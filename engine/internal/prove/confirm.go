package prove

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// This file asks the real engine, which has the last word on every example.

func decide(set policy.Set, namespace *attribute.Namespace, node *attribute.Node) *decision.Decision {
	return decision.New(decision.Select(set, namespace), node)
}

// stepsPerCostUnit converts the cost of real evaluations, which the prover's budget pays for too.
const stepsPerCostUnit = 2

// outcomeUnder decides an example under the rules that were selected for its namespace.
func (p *Prover) outcomeUnder(selection *decision.Selection, inputs counterexample.Inputs) results.Outcome {
	d := decision.New(selection, inputs.Node)
	outcome := d.Outcome(inputs.Attribute)
	p.graph.Steps.Spend(stepsPerCostUnit * d.Cost)
	return outcome
}

func (p *Prover) selectFor(set policy.Set, namespace *attribute.Namespace) *decision.Selection {
	selection := decision.Select(set, namespace)
	p.graph.Steps.Spend(stepsPerCostUnit * selection.Cost)
	return selection
}

func (p *Prover) outcomeOf(set policy.Set, inputs counterexample.Inputs) results.Outcome {
	return p.outcomeUnder(p.selectFor(set, inputs.Namespace), inputs)
}

func (w *world) outcome(inputs counterexample.Inputs) results.Outcome {
	return w.outcomeUnder(w.selection(inputs.Namespace), inputs)
}

// selection evaluates the matches that may be true for a namespace. It keeps the last few results, since most tries
// at an example change only its node.
func (w *world) selection(namespace *attribute.Namespace) *decision.Selection {
	const mostKept = 16
	if i := slices.IndexFunc(w.selections, func(s *decision.Selection) bool { return s.Namespace.Equal(namespace) }); i >= 0 {
		return w.selections[i]
	}
	selection := w.selectFor(w.matchIndex.For(namespace, ""), namespace)
	w.selections = slices.Insert(w.selections[:min(len(w.selections), mostKept)], 0, selection)
	return selection
}

// addLoad adds what the matches spend on an example, and the rules that are asked about its attribute. It returns one that runs out, if any does.
func (w *world) addLoad(load *counterexample.Load, inputs counterexample.Inputs) (runsOut results.RuleRef) {
	observe := func(_ attribute.Attribute, step results.Step) {
		if expr.IsOutOfCost(step.Err) {
			load.OneRunsOut, runsOut = true, step.Rule
		}
	}
	selection := w.selection(inputs.Namespace)
	d := decision.New(selection, inputs.Node)
	if d.Observe = observe; inputs.Attribute != "" {
		d.Outcome(inputs.Attribute)
	}
	for _, match := range selection.Matches {
		observe("", match)
	}
	w.graph.Steps.Spend(stepsPerCostUnit * d.Cost)
	load.Cost += selection.Cost + d.Cost
	return runsOut
}

func (w *world) runsOutOn(inputs counterexample.Inputs) (r results.RuleRef, runsOut bool) {
	var load counterexample.Load
	r = w.addLoad(&load, inputs)
	return r, load.OneRunsOut
}

// looksTheSame reports whether a pod would get the same from two outcomes.
func looksTheSame(a, b results.Outcome) bool { return a.Visible == b.Visible && a.Value == b.Value }

// isCause reports whether a rule is among those that make an attribute visible.
func isCause(outcome results.Outcome, ref results.RuleRef) bool {
	return outcome.Visible && slices.ContainsFunc(outcome.Causes, func(c results.Cause) bool { return c.Rule == ref })
}

// bearingOn returns those of the world's policies that can have a part in the outcome of an example.
func (w *world) bearingOn(inputs counterexample.Inputs) policy.Set {
	if matching := w.matchIndex.For(inputs.Namespace, ""); len(matching) <= few || inputs.Attribute.Source() == attribute.SourceValue {
		return matching
	}
	var owners []*policy.Policy
	for _, r := range slices.Concat(w.allowIndex.For(inputs.Namespace, inputs.Attribute), w.denyIndex.For(inputs.Namespace, inputs.Attribute)) {
		owners = append(owners, r.policy)
	}
	return slices.Compact(policy.NewSet(owners))
}

// applyingIn returns those of some policies that apply in a namespace.
func applyingIn(set policy.Set, namespace *attribute.Namespace) policy.Set {
	return slices.DeleteFunc(slices.Clone(set), func(owner *policy.Policy) bool { return !owner.AppliesTo(namespace) })
}
