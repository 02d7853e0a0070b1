package prove

import (
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Redundant returns those of some rules that can all be removed together, provably with no change to what
// is visible. It tries them in order, so of two that do the same it returns the first. The rules that it
// could show neither to be needed nor to be redundant are unknown.
func (p *Prover) Redundant(candidates []results.RuleRef) (redundant, unknown []results.RuleRef) {
	kept := p.current.set
	for _, candidate := range candidates {
		p.renewBudget(stepsPerClaim)
		without := kept.Keeping(func(ref results.RuleRef) bool { return ref != candidate })
		switch found := p.askWhetherDiffers(without, candidate); {
		case found.isNo():
			redundant, kept = append(redundant, candidate), without
		case found.example == nil:
			unknown = append(unknown, candidate)
		}
	}
	return redundant, unknown
}

// askWhetherDiffers looks for a case in which a set shows something else than the prover's. The set must
// decide as that does, but for the lack of one rule.
func (p *Prover) askWhetherDiffers(set policy.Set, lacking results.RuleRef) answer {
	other := p.newWorld(set, rulesOf(set))
	targets := p.current.targets()
	switch lacking.Kind {
	case kindAllow:
		targets = p.sourceTargets()
	case kindValue:
		targets = []target{p.valueTarget(lacking.Name)}
	}
	differs := func(t target) logic.Formula {
		return p.graph.Or(p.current.showsMoreThan(other, t), other.showsMoreThan(p.current, t))
	}
	test := func(inputs counterexample.Inputs) bool {
		return !looksTheSame(p.current.outcome(inputs), other.outcome(inputs))
	}
	return p.askEach(question{test: test, other: other, about: results.Place{Rule: lacking}}, targets, differs)
}
