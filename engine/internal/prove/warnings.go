package prove

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Warnings looks for each kind of mistake in every rule.
func (p *Prover) Warnings() []results.Warning {
	var warnings []results.Warning
	for _, owner := range p.current.set {
		for _, compiled := range owner.Rules() {
			p.renewBudget(stepsPerRule)
			r := rule{compiled, owner}
			warnings = append(warnings, p.canFail(r)...)
			if r.Ref.Kind == kindAllow || r.Ref.Kind == kindValue {
				warnings = append(warnings, p.isDead(r)...)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.current.definitions)) {
		p.renewBudget(stepsPerRule)
		warnings = append(warnings, p.canConflict(name)...)
	}
	return warnings
}

// askEach asks a question of some targets, each with its own formula. It returns the first example, or else the first doubt.
func (p *Prover) askEach(q question, targets []target, formula func(target) logic.Formula) answer {
	var result answer
	for _, t := range targets {
		q.formula, q.target = formula(t), t
		found := p.ask(q)
		if found.example != nil {
			return found
		}
		if result.doubt == nil {
			result = found
		}
	}
	return result
}

func about(r rule, test counterexample.Test) question {
	return question{test: test, about: results.Place{Rule: r.Ref}}
}

// targetsOf returns what a rule is asked about, but for the values on which a deny cannot fail.
func (p *Prover) targetsOf(r rule) []target {
	switch {
	case r.Ref.Kind == kindValue:
		return []target{p.valueTarget(r.Ref.Name)}
	case r.Ref.Kind == kindAllow:
		return p.sourceTargets()
	case r.ReadsAttr() && p.evaluator.Test(r.Expression, p.evaluator.AnyValue()).Fails == logic.False:
		return p.sourceTargets()
	case r.ReadsAttr():
		return p.current.targets()
	default:
		return []target{{}}
	}
}

func (p *Prover) canFail(r rule) []results.Warning {
	test := func(inputs counterexample.Inputs) bool { return p.errorOf(r, inputs) != nil }
	// Nearly any loop runs out of cost on a large enough input, which is no mistake.
	found := p.askEach(about(r, test), p.targetsOf(r), func(t target) logic.Formula { return p.withinCost(p.fails(r, t)) })
	if found.isNo() {
		return nil
	}
	warning := results.Warning{Kind: results.CanFail, Rules: []results.RuleRef{r.Ref}, Doubt: found.doubt}
	if found.example != nil {
		x := found.example.Shrink(test)
		inputs, _ := x.Inputs()
		where := x.NamespaceInWords()
		if r.Ref.Kind != results.KindMatch {
			where += " on " + x.NodeInWords()
		}
		if r.ReadsAttr() {
			where += ", when asked about " + counterexample.Quoted(string(x.Attribute))
		}
		warning.Case = caseOf(x, fmt.Sprintf("%s fails for %s (%v)", r.Ref, where, p.errorOf(r, inputs)))
	}
	return []results.Warning{warning}
}

// fails says where a rule is evaluated for a target, and fails through no fault of its match or of a deny.
func (p *Prover) fails(r rule, t target) logic.Formula {
	match := p.matchOf(r)
	switch {
	case r.Ref.Kind == results.KindMatch:
		return match.Fails
	case r.Ref.Kind == kindValue:
		if p.evaluator.Define(r.Expression, p.current.view).Fails == logic.False {
			return logic.False
		}
		d := p.current.define(r)
		return p.graph.And(d.fails, d.isDenied.Not(), d.denyFails.Not())
	case r.Ref.Kind == kindAllow:
		return p.graph.And(match.IsTrue, t.IsPresent, p.evaluator.Test(r.Expression, t.Subject).Fails)
	case t.Subject == nil || !t.isValue():
		return p.graph.And(match.IsTrue, p.evaluator.Test(r.Expression, t.Subject).Fails)
	}
	var where []logic.Formula
	for _, text := range p.current.value(t.valueName).texts {
		where = append(where, p.graph.And(text.When, p.evaluator.Test(r.Expression, p.evaluator.Value(t.valueName, text.Term)).Fails))
	}
	return p.graph.And(match.IsTrue, p.graph.Or(where...))
}

// errorOf asks the real engine what [Prover.fails] asks the solver.
func (p *Prover) errorOf(r rule, inputs counterexample.Inputs) error {
	d := decision.New(p.current.selection(inputs.Namespace), inputs.Node)
	defer func() { p.graph.Steps.Spend(stepsPerCostUnit * d.Cost) }()
	input := expr.Input{Namespace: inputs.Namespace, Node: inputs.Node, Spent: &d.Cost}
	match := r.policy.Match.Test(input)
	_, isOnNode := inputs.Node.Get(inputs.Attribute)
	switch {
	case r.Ref.Kind == results.KindMatch:
		return match.Err
	case !match.IsTrue || r.Ref.Kind == kindAllow && !isOnNode:
		return nil
	case r.Ref.Kind != kindValue && !r.ReadsAttr():
		return r.Test(input).Err
	}

	var err error
	note := func(step results.Step) {
		if step.Rule == r.Ref && step.Err != nil {
			err = step.Err
		}
	}
	if r.Ref.Kind == kindValue {
		// An outcome blames a definition only for a failure of its own, which a trace does not tell from a deny's.
		for _, cause := range d.Outcome(inputs.Attribute).Causes {
			note(results.Step{Rule: cause.Rule, Err: cause.Err})
		}
		return err
	}
	for _, step := range d.Trace(inputs.Attribute) {
		note(step)
	}
	return err
}

func (p *Prover) isDead(r rule) []results.Warning {
	test := func(inputs counterexample.Inputs) bool { return isCause(p.current.outcome(inputs), r.Ref) }
	// Most rules are alive in the first case that they are true for, whatever the other rules are.
	for _, t := range p.targetsOf(r) {
		if p.easyExample(question{formula: p.graph.And(t.IsPresent, p.current.gives(r, t)), test: test, target: t}) != nil {
			return nil
		}
	}
	found := p.askEach(about(r, test), p.targetsOf(r), func(t target) logic.Formula { return p.current.showsThrough(r, t) })
	if found.example != nil {
		return nil
	}
	warning := results.Warning{Kind: results.DeadRule, Rules: []results.RuleRef{r.Ref}, Doubt: found.doubt}
	if found.isNo() {
		warning.Sentence = fmt.Sprintf("%s can never show anything: %s", r.Ref, p.whyDead(r))
	}
	return []results.Warning{warning}
}

// whyDead finds the first step on the way to a pod that a dead rule never gets past.
func (p *Prover) whyDead(r rule) string {
	mayGive := func(t target) bool { return !p.isImpossible(p.graph.And(t.IsPresent, p.current.gives(r, t))) }
	switch {
	case p.isImpossible(p.matchOf(r).IsTrue):
		return "no namespace meets its policy's match"
	case !slices.ContainsFunc(p.targetsOf(r), mayGive) && r.Ref.Kind == kindAllow:
		return "it is true for no attribute that a node can have"
	case !slices.ContainsFunc(p.targetsOf(r), mayGive):
		return "it never gives a result"
	case r.Ref.Kind == kindAllow:
		return "a deny withholds all that it allows"
	default:
		return "a deny or another definition withholds all that it gives"
	}
}

func (p *Prover) canConflict(name string) []results.Warning {
	definitions := p.current.definitions[name]
	if len(definitions) < 2 {
		return nil
	}
	known := p.current.factsOfValue(name)
	row := slices.IndexFunc(combine.ForValue, func(row combine.Row) bool { return row.Reason == results.Conflict })
	conflicts := p.graph.And(p.applies(combine.ForValue[row], known), p.noneApplies(combine.ForValue[:row], known))
	test := func(inputs counterexample.Inputs) bool { return p.current.outcome(inputs).Reason == results.Conflict }
	found := p.ask(question{formula: conflicts, test: test, target: p.valueTarget(name), about: results.Place{Rule: definitions[0].Ref}})
	if found.isNo() {
		return nil
	}
	if found.doubt != nil {
		return []results.Warning{{Kind: results.CanConflict, Rules: []results.RuleRef{found.doubt.Rule}, Doubt: found.doubt}}
	}

	x := found.example.Shrink(test)
	inputs, _ := x.Inputs()
	warning := results.Warning{Kind: results.CanConflict}
	var names []string
	for _, cause := range p.current.outcome(inputs).Causes {
		warning.Rules = append(warning.Rules, cause.Rule)
		names = append(names, cause.Rule.String())
	}
	warning.Case = caseOf(x, fmt.Sprintf("%s disagree for %s on %s, which withholds %s",
		strings.Join(names, " and "), x.NamespaceInWords(), x.NodeInWords(), x.Attribute))
	return []results.Warning{warning}
}
