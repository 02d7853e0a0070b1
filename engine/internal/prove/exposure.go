package prove

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// NoNewExposureName is the name of the claim that [Prover.NoNewExposure] makes.
const NoNewExposureName = "no-new-exposure"

// NoNewExposure claims that nowhere do the policies show an attribute that the old ones withheld, or show
// other text for it, and that what they newly withhold gives away nothing that the old ones hid.
func (p *Prover) NoNewExposure(oldSet policy.Set) results.Claim {
	p.startClaim()
	c := p.compareWith(oldSet)
	return c.blameExceptions(c.addGiveaways(c.exposures()))
}

// showsNoMoreThan looks for what the policies show and the old ones do not, with the steps that are left.
func (p *Prover) showsNoMoreThan(oldSet policy.Set) results.Claim {
	return p.compareWith(oldSet).exposures()
}

// comparison is a prover's policies beside some old ones.
type comparison struct {
	*Prover
	old *world
	// changes leaves out the rules that were only rewritten.
	changes []change
}

func (p *Prover) compareWith(oldSet policy.Set) *comparison {
	p.cover(oldSet)
	oldRules := rulesOf(oldSet)
	changes := p.changesBetween(oldRules, rulesOf(p.current.set))
	old := p.newWorld(oldSet, withRewritesUndone(oldRules, changes))
	return &comparison{Prover: p, old: old, changes: slices.DeleteFunc(changes, func(c change) bool { return c.direction == doesTheSame })}
}

// exposures claims that the policies show nothing that the old ones did not.
func (c *comparison) exposures() results.Claim {
	p, old, changes := c.Prover, c.old, c.changes
	q := &inquiry{
		Prover:    p,
		other:     old,
		claim:     results.Claim{Name: NoNewExposureName},
		violation: func(t target) question { return question{formula: p.current.showsMoreThan(old, t)} },
		isViolated: func(inputs counterexample.Inputs) bool {
			now := p.current.outcome(inputs)
			return now.Visible && !looksTheSame(now, old.outcome(inputs))
		},
		sentence: func(x counterexample.Example) string { return exposureInWords(x, old, p.current) },
		violationAround: func(ns *attribute.Namespace, t target) logic.Formula {
			now := applyingIn(p.current.matchIndex.For(ns, ""), ns)
			before := applyingIn(old.matchIndex.For(ns, ""), ns)
			if 2*(len(now)+len(before)) > len(p.current.set)+len(old.set) {
				return logic.False
			}
			return p.newWorld(now, rulesOf(now)).showsMoreThan(p.newWorld(before, rulesOf(before)), t)
		},
	}
	for _, ch := range changes {
		q.suspects = append(q.suspects, &suspect{
			Place:     ch.place(),
			blame:     func(t target) logic.Formula { return p.blame(ch, old, t) },
			bearsOn:   func(t target) bool { return p.mayExpose(ch, t) },
			isToBlame: func(inputs counterexample.Inputs) bool { return p.isToBlame(ch, old, inputs) },
			guess:     func(t target) logic.Formula { return p.givesMore(ch, t) },
		})
	}

	isUntouched := func(t target) bool {
		return !slices.ContainsFunc(changes, func(ch change) bool { return p.mayExpose(ch, t) })
	}
	return q.run(slices.DeleteFunc(p.current.targets(), isUntouched))
}

func exposureInWords(x counterexample.Example, old, current *world) string {
	inputs, _ := x.Inputs()
	before := old.outcome(inputs)
	name := counterexample.Quoted(string(x.Attribute))
	if before.Visible {
		// The value's text rests on those of the example.
		now := current.outcome(inputs)
		x = x.WithAllTexts()
		name = fmt.Sprintf("%s as %+q, and not %+q,", name, now.Value, before.Value)
	}
	sentence := fmt.Sprintf("%s would now see %s on %s", x.NamespaceInWords(), name, x.NodeInWords())
	if r, runsOut := old.runsOutOn(inputs); runsOut {
		return fmt.Sprintf("%s (where %s used to run out of cost)", sentence, r)
	}
	return sentence + current.runningOutInWords(inputs)
}

// runningOutInWords is empty unless a rule runs out of cost on an example.
func (w *world) runningOutInWords(inputs counterexample.Inputs) string {
	if r, runsOut := w.runsOutOn(inputs); runsOut {
		return fmt.Sprintf(" (where %s runs out of cost)", r)
	}
	return ""
}

// blame says where a change has a part in a new exposure. An allow or a value has if it gives what no old
// rule gave. A deny or a value has if it used to stand in the way.
func (p *Prover) blame(c change, old *world, t target) logic.Formula {
	if !p.mayExpose(c, t) {
		return logic.False
	}
	switch c.place().Rule.Kind {
	case kindAllow:
		return p.graph.And(p.current.gives(*c.after, t), old.allowance(t.Subject).IsTrue.Not())
	case kindValue:
		return p.graph.Or(p.givesNewText(c.after, old, t), p.wouldSpoil(c.before, t))
	default:
		return p.graph.Or(p.wouldDeny(c.before, t), p.changesView(c, old, t))
	}
}

// givesMore says, from a changed rule alone, where it gives a target that it did not give, or no longer stands in its way.
func (p *Prover) givesMore(c change, t target) logic.Formula {
	switch c.place().Rule.Kind {
	case kindAllow:
		gives := p.graph.And(t.IsPresent, p.current.gives(*c.after, t))
		if c.before != nil {
			gives = p.graph.And(gives, p.current.gives(*c.before, t).Not())
		}
		return gives
	case kindDeny:
		if t.isValue() {
			return logic.False
		}
		return p.graph.And(t.IsPresent, p.wouldDeny(c.before, t), p.wouldDeny(c.after, t).Not())
	default:
		if c.after == nil {
			return logic.False
		}
		return p.someIsTrue(p.current.define(*c.after).texts)
	}
}

func (p *Prover) givesNewText(definition *rule, old *world, t target) logic.Formula {
	if definition == nil {
		return logic.False
	}
	texts := p.current.define(*definition).texts
	return p.graph.And(p.someIsTrue(texts), p.agree(texts, old.value(t.valueName).texts).Not())
}

// wouldSpoil says where a definition would withhold a value, if it stood beside the current ones.
func (p *Prover) wouldSpoil(definition *rule, t target) logic.Formula {
	if definition == nil {
		return logic.False
	}
	d := p.current.define(*definition)
	return p.graph.Or(d.fails, d.isDenied, d.denyFails, p.differ(d.texts, p.current.value(t.valueName).texts))
}

// wouldDeny says where a deny would withhold a target, if it stood beside the current ones.
func (p *Prover) wouldDeny(deny *rule, t target) logic.Formula {
	if deny == nil {
		return logic.False
	}
	if !t.isValue() {
		return p.objects(*deny, t.Subject)
	}
	outcome := p.current.value(t.valueName)
	asked := slices.Clone(outcome.lookups)
	for _, text := range outcome.texts {
		asked = append(asked, symbolic.Lookup{When: text.When, Subject: p.evaluator.Value(t.valueName, text.Term)})
	}
	var where []logic.Formula
	for _, lookup := range asked {
		where = append(where, p.graph.And(lookup.When, p.objects(*deny, lookup.Subject)))
	}
	return p.graph.Or(where...)
}

// changesView says where a changed deny makes a value see a whole map differently.
func (p *Prover) changesView(c change, old *world, t target) logic.Formula {
	if !t.isValue() {
		return logic.False
	}
	where := logic.False
	for _, source := range p.current.value(t.valueName).wholeSources {
		var votes [2]symbolic.Truth
		for i, deny := range []*rule{c.before, c.after} {
			if deny != nil {
				votes[i] = p.vote(*deny, old.witnessOf(source))
			}
		}
		where = p.graph.Or(where, p.truthsDiffer(votes[0], votes[1]))
	}
	return where
}

// isToBlame asks the real engine what [Prover.blame] asks the solver.
func (p *Prover) isToBlame(c change, old *world, inputs counterexample.Inputs) bool {
	now := p.current.outcome(inputs)
	if c.after != nil && isCause(now, c.after.Ref) && !old.wouldGive(inputs, now.Value) {
		return true
	}
	kind := c.place().Rule.Kind
	if kind == kindAllow {
		return false
	}
	set := policy.Set(p.current.matchIndex.For(inputs.Namespace, ""))
	if kind == kindDeny {
		set = withoutRule(set, c.after)
	}
	return !looksTheSame(now, p.outcomeOf(withRule(set, c.before), inputs))
}

// wouldGive reports whether an allow or a definition gives an attribute some text, denies aside.
func (w *world) wouldGive(inputs counterexample.Inputs, text string) bool {
	selection := w.selection(inputs.Namespace)
	input := expr.Input{Namespace: inputs.Namespace, Node: inputs.Node, Attribute: inputs.Attribute, AttributeText: text}
	if _, isOnNode := inputs.Node.Get(inputs.Attribute); isOnNode {
		return slices.ContainsFunc(selection.Allow, func(r decision.SelectedRule) bool { return r.MatchFailure == nil && r.Test(input).IsTrue })
	}
	return slices.ContainsFunc(selection.DefinitionsOf(inputs.Attribute), func(r decision.SelectedRule) bool {
		given, isPresent, _ := r.Text(input)
		return r.MatchFailure == nil && isPresent && given == text
	})
}

// withRule returns a set that also has one rule, under its own match and exceptions. The rule may be nil.
func withRule(set policy.Set, r *rule) policy.Set {
	if r == nil {
		return set
	}
	alone := r.policy.Keeping(func(other *policy.Rule) bool { return other == r.Rule || other.Ref.Kind == results.KindExcept })
	return policy.NewSet(append(slices.Clone(set), alone))
}

// withoutRule returns a set that lacks a rule, which may be nil.
func withoutRule(set policy.Set, r *rule) policy.Set {
	if r == nil || !slices.Contains(set, r.policy) {
		return set
	}
	set = slices.Clone(set)
	set[slices.Index(set, r.policy)] = r.policy.Keeping(func(other *policy.Rule) bool { return other != r.Rule })
	return set
}
