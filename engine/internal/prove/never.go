package prove

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// NeverShown returns those of some attributes that a namespace provably sees on no node that has some labels. If
// each could be seen, but provably never all on one node, it returns them all. It returns none where it cannot tell.
func NeverShown(policies policy.Enforced, ns *attribute.Namespace, labels map[string]string, attributes []attribute.Attribute) []attribute.Attribute {
	policies = enforcedIn(policies, ns)
	p := newProver(policies.Stored, symbolic.Known{Namespace: ns, NodeLabels: labels})
	showsWithin := p.showsWithin(policies)

	// Every namespace gets *, even if it is an empty object.
	attributes = slices.DeleteFunc(slices.Clone(attributes), func(a attribute.Attribute) bool { return a == attribute.All })
	var never []attribute.Attribute
	var shown []logic.Formula
	for _, a := range attributes {
		shows := showsWithin(p.targetOf(a))
		shown = append(shown, shows)
		if p.isImpossible(shows) {
			never = append(never, a)
		}
	}
	if len(never) == 0 && len(attributes) > 1 && p.isImpossible(p.graph.And(shown...)) {
		return attributes
	}
	return never
}

// enforcedIn returns the policies, and those of their baseline, that apply in a namespace. The real engine settles
// each match, so that one which is false, and which the prover cannot follow, does no harm.
func enforcedIn(policies policy.Enforced, ns *attribute.Namespace) policy.Enforced {
	policies.Stored = applyingIn(policies.Stored, ns)
	if !policies.IsLimited {
		return policies
	}
	return policy.Within(policies.Stored, applyingIn(policies.Approved, ns))
}
