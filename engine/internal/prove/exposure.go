package prove

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/example"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// NoNewExposureName is the name of the claim that [Prover.NoNewExposure] makes.
const NoNewExposureName = "no-new-exposure"

// NoNewExposure claims that nowhere do the policies show an attribute that the old ones withheld,
// or show other text for it.
func (p *Prover) NoNewExposure(oldSet policy.Set) Claim {
	p.renewBudget()
	old := p.newWorld(oldSet)
	changes := changesBetween(old, p.current)
	q := &inquiry{
		Prover:    p,
		other:     old,
		claim:     Claim{Name: NoNewExposureName},
		violation: func(t target) logic.Formula { return p.current.showsMoreThan(old, t) },
		isViolated: func(inputs example.Inputs) bool {
			now := outcomeOf(p.current.set, inputs)
			return now.Visible && !looksTheSame(now, outcomeOf(oldSet, inputs))
		},
		sentence: func(x example.Example) string { return exposureInWords(x, oldSet, p.current.set) },
	}
	for _, c := range changes {
		q.suspects = append(q.suspects, &suspect{
			Place:     c.place(),
			blame:     func(t target) logic.Formula { return p.blame(c, old, t) },
			isToBlame: func(inputs example.Inputs) bool { return p.isToBlame(c, oldSet, inputs) },
		})
	}

	isUntouched := func(t target) bool { return !slices.ContainsFunc(changes, func(c change) bool { return c.bearsOn(t) }) }
	return q.run(slices.DeleteFunc(p.current.targets(), isUntouched))
}

func exposureInWords(x example.Example, oldSet, newSet policy.Set) string {
	inputs, _ := x.Inputs()
	before := outcomeOf(oldSet, inputs)
	name := example.Quoted(string(x.Attribute))
	if before.Visible {
		now := outcomeOf(newSet, inputs)
		name = fmt.Sprintf("%s as %+q, and not %+q,", name, now.Value, before.Value)
	}
	return fmt.Sprintf("%s would now see %s on %s", x.NamespaceInWords(), name, x.NodeInWords())
}

// change is a rule that does something else than before, since its expression or its policy's match is
// another. One of the two is nil if the rule was added or removed.
type change struct {
	before, after *rule
}

// effectOf is all that decides what a rule does.
type effectOf struct {
	kind                        expr.RuleKind
	valueName                   string
	match, expression           string
	isMatchBroken, isExprBroken bool
}

func (r rule) effect() effectOf {
	effect := effectOf{
		kind:          r.Ref.Kind,
		match:         r.policy.Match.Source(),
		isMatchBroken: r.policy.Match.Err() != nil,
		expression:    r.Source(),
		isExprBroken:  r.Err() != nil,
	}
	if r.Ref.Kind == kindValue {
		effect.valueName = r.Ref.Name
	}
	return effect
}

// onlyIn returns the rules of one world whose effect no rule of another has.
func onlyIn(w, other *world) []rule {
	isInOther := map[effectOf]bool{}
	for _, r := range other.rules() {
		isInOther[r.effect()] = true
	}
	return slices.DeleteFunc(w.rules(), func(r rule) bool { return isInOther[r.effect()] })
}

// changesBetween pairs the rules that differ by their names. It leaves out an allow that was removed, which cannot widen anything.
func changesBetween(old, current *world) []change {
	var changes []change
	indexOf := map[policy.RuleRef]int{}
	nameOf := func(r rule) policy.RuleRef {
		return policy.RuleRef{Policy: r.Ref.Policy, Kind: r.Ref.Kind, Name: r.Ref.Name}
	}
	for _, r := range onlyIn(current, old) {
		indexOf[nameOf(r)] = len(changes)
		changes = append(changes, change{after: &r})
	}
	for _, r := range onlyIn(old, current) {
		i, isPaired := indexOf[nameOf(r)]
		delete(indexOf, nameOf(r))
		switch {
		case isPaired:
			changes[i].before = &r
		case r.Ref.Kind != kindAllow:
			changes = append(changes, change{before: &r})
		}
	}
	return changes
}

func (c change) place() Place {
	if c.after != nil {
		return Place{Rule: c.after.Ref}
	}
	return Place{Rule: c.before.Ref, InOther: true}
}

// bearsOn reports whether the change can make any difference to a target.
func (c change) bearsOn(t target) bool {
	switch ref := c.place().Rule; ref.Kind {
	case kindAllow:
		return !t.isValue()
	case kindValue:
		return t.isValue() && t.valueName == ref.Name
	default:
		return true
	}
}

// blame says where a change has a part in a new exposure. An allow or a value has if it gives what no old
// rule gave. A deny or a value has if it used to stand in the way.
func (p *Prover) blame(c change, old *world, t target) logic.Formula {
	if !c.bearsOn(t) {
		return logic.False
	}
	switch c.place().Rule.Kind {
	case kindAllow:
		return p.graph.And(p.current.gives(*c.after, t), p.tally(old.allows, t.Subject).IsTrue.Not())
	case kindValue:
		return p.graph.Or(p.givesNewText(c.after, old, t), p.wouldSpoil(c.before, t))
	default:
		return p.graph.Or(p.wouldDeny(c.before, t), p.changesView(c, old, t))
	}
}

func (p *Prover) givesNewText(definition *rule, old *world, t target) logic.Formula {
	if definition == nil {
		return logic.False
	}
	texts := p.current.define(*definition).texts
	return p.graph.And(p.someHolds(texts), p.agree(texts, old.value(t.valueName).texts).Not())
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
		isSame := p.graph.And(p.graph.Same(votes[0].IsTrue, votes[1].IsTrue), p.graph.Same(votes[0].Fails, votes[1].Fails))
		where = p.graph.Or(where, isSame.Not())
	}
	return where
}

// isToBlame asks the real engine what [Prover.blame] asks the solver.
func (p *Prover) isToBlame(c change, oldSet policy.Set, inputs example.Inputs) bool {
	now := outcomeOf(p.current.set, inputs)
	if c.after != nil && isCause(now, c.after.Ref) && !wasGiven(oldSet, inputs, now.Value) {
		return true
	}
	switch c.place().Rule.Kind {
	case kindAllow:
		return false
	case kindValue:
		return !looksTheSame(now, outcomeOf(withRule(p.current.set, c.before), inputs))
	default:
		return !looksTheSame(now, outcomeOf(withRule(withoutDeny(p.current.set, c.after), c.before), inputs))
	}
}

// wasGiven reports whether an old allow or definition gave an attribute its present text, denies aside.
func wasGiven(oldSet policy.Set, inputs example.Inputs, text string) bool {
	selection := decision.Select(oldSet, inputs.Namespace)
	input := expr.Input{Namespace: inputs.Namespace, Node: inputs.Node, Attribute: inputs.Attribute, AttributeText: text}
	if _, isOnNode := inputs.Node.Get(inputs.Attribute); isOnNode {
		return slices.ContainsFunc(selection.Allow, func(r decision.SelectedRule) bool { return r.MatchFailure == nil && r.Test(input).IsTrue })
	}
	return slices.ContainsFunc(selection.DefinitionsOf(inputs.Attribute), func(r decision.SelectedRule) bool {
		given, isPresent, _ := r.Text(input)
		return r.MatchFailure == nil && isPresent && given == text
	})
}

// withRule returns a set that also has one deny or value, under its own match. The rule may be nil.
func withRule(set policy.Set, r *rule) policy.Set {
	if r == nil {
		return set
	}
	alone := &policy.Policy{Name: r.policy.Name, Match: r.policy.Match}
	if r.Ref.Kind == kindDeny {
		alone.Deny = []*policy.Rule{r.Rule}
	} else {
		alone.Values = []*policy.Rule{r.Rule}
	}
	return policy.NewSet(append(slices.Clone(set), alone))
}

// withoutDeny returns a set that lacks one of its denies, which may be nil.
func withoutDeny(set policy.Set, deny *rule) policy.Set {
	if deny == nil {
		return set
	}
	smaller := *deny.policy
	smaller.Deny = slices.DeleteFunc(slices.Clone(smaller.Deny), func(r *policy.Rule) bool { return r == deny.Rule })
	set = slices.Clone(set)
	set[slices.Index(set, deny.policy)] = &smaller
	return set
}
