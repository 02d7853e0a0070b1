package prove

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Redundant returns those of some rules that can all be removed together, provably with no change to what
// is visible. It tries them in order, so of two that do the same it returns the first. The rules that it
// could show neither to be needed nor to be redundant are unknown.
func (p *Prover) Redundant(candidates []results.RuleRef) (redundant, unknown []results.RuleRef) {
	rulesAt := map[results.RuleRef][]rule{}
	for _, owner := range p.current.set {
		for _, r := range owner.Rules() {
			rulesAt[r.Ref] = append(rulesAt[r.Ref], rule{r, owner})
		}
	}
	isGone := map[results.RuleRef]bool{}
	for _, candidate := range candidates {
		p.renewBudget(stepsPerClaim)
		isGone[candidate] = true
		verdict := p.isRedundant(rulesAt[candidate], isGone)
		isGone[candidate] = verdict == results.Proved
		switch verdict {
		case results.Proved:
			redundant = append(redundant, candidate)
		case results.Unknown:
			unknown = append(unknown, candidate)
		}
	}
	return redundant, unknown
}

// isRedundant claims that the policies show the same without the rules that are gone. The newest of those are the rules of
// one candidate. The others must be redundant together, so only what the newest can touch is compared.
func (p *Prover) isRedundant(newest []rule, isGone map[results.RuleRef]bool) results.Verdict {
	without := func(set policy.Set) policy.Set {
		return set.Keeping(func(ref results.RuleRef) bool { return !isGone[ref] })
	}
	q := question{test: func(inputs counterexample.Inputs) bool {
		bearing := p.current.bearingOn(inputs)
		return !looksTheSame(p.outcomeOf(bearing, inputs), p.outcomeOf(without(bearing), inputs))
	}}
	var targets []target
	for _, r := range newest {
		q.about = results.Place{Rule: r.Ref}
		// Most rules are needed in the first case that they are about, whatever the other rules are.
		for _, q.target = range p.targetsTouchedBy(r) {
			if q.formula = p.takesEffect(r, q.target); p.easyExample(q) != nil {
				return results.Violated
			}
			targets = append(targets, q.target)
		}
	}
	if !slices.ContainsFunc(targets, p.current.mayBeGiven) {
		return results.Proved
	}
	set := without(p.current.set)
	q.other = p.newWorld(set, rulesOf(set))
	found := p.askEach(q, targets, func(t target) logic.Formula {
		return p.graph.Or(p.current.showsMoreThan(q.other, t), q.other.showsMoreThan(p.current, t))
	})
	switch {
	case found.isNo():
		return results.Proved
	case found.example != nil:
		return results.Violated
	default:
		return results.Unknown
	}
}

// mayBeGiven is false only if no rule gives a target anywhere. Removing rules cannot change that.
func (w *world) mayBeGiven(t target) bool {
	if t.isValue() {
		return w.definitions[t.valueName] != nil
	}
	return w.allowance(t.Subject).IsTrue != logic.False
}

// takesEffect says where an allow or a definition gives a target, where a deny objects to one that is allowed, or where an exception lifts that.
func (p *Prover) takesEffect(r rule, t target) logic.Formula {
	switch {
	case r.Ref.Kind == kindAllow || r.Ref.Kind == kindValue:
		return p.graph.And(t.IsPresent, p.current.gives(r, t))
	case t.isValue():
		return logic.False
	case r.Ref.Kind == kindDeny:
		return p.graph.And(t.IsPresent, p.objects(r, t.Subject), p.someAllow(t))
	default:
		return p.graph.And(t.IsPresent, p.matchOf(r).IsTrue, p.testShared(r.Rule, t.Subject).IsTrue, p.someAllow(t))
	}
}

// someAllow says where one of the first few allows gives a target.
func (p *Prover) someAllow(t target) logic.Formula {
	const few = 20
	allows := p.current.allowIndex.For(nil, t.Name())
	return p.tally(allows[:min(len(allows), few)], t.Subject).IsTrue
}

// targetsTouchedBy returns all in which a rule can have a part.
func (p *Prover) targetsTouchedBy(r rule) []target {
	denies := []*policy.Rule{r.Rule}
	switch r.Ref.Kind {
	case kindAllow, kindValue:
		return p.targetsOf(r)
	case results.KindExcept:
		denies = r.policy.Deny
	}
	var targets []target
	for _, deny := range denies {
		named, isLimited := deny.NamedAttributes()
		if !isLimited {
			return p.current.targets()
		}
		for _, a := range named {
			targets = append(targets, p.targetOf(a))
			for _, name := range p.current.valuesThatMayRead(a) {
				targets = append(targets, p.valueTarget(name))
			}
		}
	}
	return targets
}

// valuesThatMayRead names those that may look up an attribute, or use the whole of its map.
func (w *world) valuesThatMayRead(a attribute.Attribute) []string {
	if w.readers == nil {
		w.readers = map[string][]string{}
		for _, r := range rulesOf(w.set) {
			if reads := r.Dependencies().Reads(); r.Ref.Kind == kindValue {
				for _, read := range reads.Attributes {
					w.readers[string(read)] = append(w.readers[string(read)], r.Ref.Name)
				}
				for _, source := range reads.Sources {
					w.readers[source] = append(w.readers[source], r.Ref.Name)
				}
			}
		}
	}
	return slices.Concat(w.readers[string(a)], w.readers[a.Source()])
}
