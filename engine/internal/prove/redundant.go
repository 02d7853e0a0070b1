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
	// standIns has the rules that decide, without those that are gone, the cases that were tried.
	var standIns []rule
	q := question{test: func(inputs counterexample.Inputs) bool {
		bearing := p.current.bearingOn(inputs)
		outcome := p.outcomeOf(without(bearing), inputs)
		for _, r := range rulesOf(bearing) {
			isCause := slices.ContainsFunc(outcome.Causes[:min(len(outcome.Causes), few)], func(c results.Cause) bool { return c.Rule == r.Ref })
			if isCause && !slices.Contains(standIns, r) {
				standIns = append(standIns, r)
			}
		}
		return !looksTheSame(p.outcomeOf(bearing, inputs), outcome)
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
	// Most others repeat what one rule does. To show that takes no longer in a large set.
	isUncovered := func(r rule) bool { return !p.isCovered(r, standIns, isGone) }
	if !slices.ContainsFunc(newest, isUncovered) || !slices.ContainsFunc(targets, p.current.mayBeGiven) {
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

// isCovered reports whether, wherever an allow, a deny or a definition has an effect, provably one of some others has
// the same. Those must not be gone. It is false if that would rest on an exception that is gone.
func (p *Prover) isCovered(r rule, others []rule, isGone map[results.RuleRef]bool) bool {
	hasLostException := func(deny rule) bool {
		return slices.ContainsFunc(deny.excepted().Except, func(exception *policy.Rule) bool { return isGone[exception.Ref] })
	}
	others = slices.DeleteFunc(slices.Clone(others), func(other rule) bool {
		return other.Ref.Kind != r.Ref.Kind || hasLostException(other)
	})
	if len(others) == 0 || hasLostException(r) {
		return false
	}
	if r.Ref.Kind == kindValue {
		isAlone := p.matchOf(r).IsTrue
		for _, other := range others {
			if other.Ref.Name == r.Ref.Name && other.Source() == r.Source() && other.Err() == nil && r.Err() == nil {
				isAlone = p.graph.And(isAlone, p.matchOf(other).IsTrue.Not())
			}
		}
		return p.isImpossible(isAlone)
	}
	var isAlone []logic.Formula
	for _, subject := range p.subjectsOf(r.Ref.Kind) {
		own, theirs := p.vote(r, subject), p.tally(others, subject)
		isAlone = append(isAlone, p.graph.And(own.IsTrue, theirs.IsTrue.Not()))
		if r.Ref.Kind == kindDeny {
			isAlone = append(isAlone, p.graph.And(own.Fails, theirs.IsTrue.Not(), theirs.Fails.Not()))
		}
	}
	return p.isImpossible(p.graph.Or(isAlone...))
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
		return p.graph.And(t.IsPresent, p.objects(r, t.Subject), p.someAllow(r.policy, t))
	default:
		return p.graph.And(t.IsPresent, p.matchOf(r).IsTrue, p.testShared(r.Rule, t.Subject).IsTrue, p.someAllow(r.policy, t))
	}
}

// few is how many of a set's rules are taken into a question that must not grow with the set.
const few = 20

// someAllow says where an allow of one policy gives a target, or one of the set's first few does.
func (p *Prover) someAllow(owner *policy.Policy, t target) logic.Formula {
	allows := p.current.allowIndex.For(nil, t.Name())
	allows = allows[:min(len(allows), few)]
	for _, allow := range owner.Allow {
		allows = append(allows, rule{allow, owner})
	}
	return p.tally(allows, t.Subject).IsTrue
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
