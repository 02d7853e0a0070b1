package prove

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Guarantees makes one claim for each deny of some other policies: that adding it, under its
// policy's match, would change nothing that is visible.
func (p *Prover) Guarantees(guarantees policy.Set) []results.Claim {
	var claims []results.Claim
	for _, owner := range guarantees {
		for _, deny := range owner.Deny {
			p.startClaim()
			claims = append(claims, p.guarantee(rule{deny, owner}))
		}
	}
	return claims
}

// mostBreaches bounds the rules that are named for one guarantee. Unlike a change, none of them can be approved, and so hide another.
const mostBreaches = 10

func (p *Prover) guarantee(deny rule) results.Claim {
	claim := results.Claim{Name: deny.Ref.String()}
	if slices.ContainsFunc(p.current.denies, func(r rule) bool { return r.writing() == deny.writing() }) {
		return claim // A deny that is there twice does no more than one.
	}

	guardedSet := withRule(p.current.set, &deny)
	guarded := p.newWorld(guardedSet, append(rulesOf(p.current.set), deny))
	q := &inquiry{
		Prover:              p,
		other:               guarded,
		claim:               claim,
		mostCounterexamples: mostBreaches,
		// A deny can also show something: a value that loops over a map gives other text once a key is left out.
		violation: func(t target) question {
			if t.isValue() && p.readsWholeMap(t.valueName) {
				return question{formula: p.graph.Or(p.current.showsMoreThan(guarded, t), guarded.showsMoreThan(p.current, t))}
			}
			wouldDeny := p.wouldDeny(&deny, t)
			if wouldDeny == logic.False {
				return question{formula: logic.False}
			}
			return question{formula: p.graph.And(wouldDeny, p.current.shows(t))}
		},
		isViolated: func(inputs counterexample.Inputs) bool {
			return !looksTheSame(p.current.outcome(inputs), guarded.outcome(inputs))
		},
		sentence: func(x counterexample.Example) string { return breachInWords(x, p.current, guarded) },
	}
	for _, r := range rulesOf(p.current.set) {
		if r.Ref.Kind == kindDeny {
			continue
		}
		q.suspects = append(q.suspects, &suspect{
			Place:     results.Place{Rule: r.Ref},
			blame:     func(t target) logic.Formula { return p.current.gives(r, t) },
			isToBlame: func(inputs counterexample.Inputs) bool { return isCause(p.current.outcome(inputs), r.Ref) },
		})
	}
	return q.run(p.current.targets())
}

func breachInWords(x counterexample.Example, current, guarded *world) string {
	inputs, _ := x.Inputs()
	now := current.outcome(inputs)
	then := guarded.outcome(inputs)
	name := counterexample.Quoted(string(x.Attribute))
	switch {
	case !then.Visible:
		return fmt.Sprintf("%s sees %s on %s", x.NamespaceInWords(), name, x.NodeInWords())
	case !now.Visible:
		return fmt.Sprintf("%s would see %s on %s only with the deny", x.NamespaceInWords(), name, x.NodeInWords())
	default:
		return fmt.Sprintf("%s sees %s as %+q on %s, and with the deny would see %+q",
			x.NamespaceInWords(), name, now.Value, x.NodeInWords(), then.Value)
	}
}

// ShownEverywhere returns those of some attributes that every namespace provably sees on one node.
func ShownEverywhere(set policy.Set, node *attribute.Node, attributes []attribute.Attribute) []attribute.Attribute {
	p := newProver(set, symbolic.Known{Node: node})
	// The formulas take no account of the limits on text, which one real decision does.
	plain := counterexample.Example{NamespaceName: "example", NodeName: "example"}
	inputs, _ := plain.Inputs()
	inPlainNamespace := decide(set, inputs.Namespace, node)

	var shown []attribute.Attribute
	for _, a := range attributes {
		if a == attribute.All || !inPlainNamespace.Outcome(a).Visible {
			continue
		}
		if p.isImpossible(p.current.shows(p.targetOf(a)).Not()) {
			shown = append(shown, a)
		}
	}
	return shown
}
