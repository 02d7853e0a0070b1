package state

import (
	"slices"

	"k8s.io/utils/lru"

	"nodeinfo.dev/nodeinfo/engine"
)

// rememberedNamespaces bounds the memory of a PolicySet.
const rememberedNamespaces = 1024

// PolicySet is some policies that decide together. It remembers which of them apply
// in each namespace, so that a pod does not pay for the policies of every other team.
type PolicySet struct {
	policies []*engine.Policy
	// applying holds an *engine.PolicySet for each *engine.Namespace, which is one version of a Namespace.
	applying *lru.Cache
}

// NewPolicySet takes over the slice.
func NewPolicySet(policies []*engine.Policy) *PolicySet {
	return &PolicySet{policies: policies, applying: lru.New(rememberedNamespaces)}
}

func (set *PolicySet) decide(ns *engine.Namespace, node *engine.Node) *engine.Decision {
	if known, found := set.applying.Get(ns); found {
		return known.(*engine.PolicySet).Decide(ns, node)
	}
	policies := slices.DeleteFunc(slices.Clone(set.policies), func(p *engine.Policy) bool { return !p.AppliesTo(ns) })
	applying := engine.NewPolicySet(policies...)
	set.applying.Add(ns, applying)
	return applying.Decide(ns, node)
}

// NamespacesUnder returns the names of the namespaces in which any of the policies has a say.
func (s *State) NamespacesUnder(policies []*engine.Policy) map[string]bool {
	names := map[string]bool{}
	if len(policies) == 0 {
		return names
	}
	for _, ns := range s.namespaces.values(func(*input[*engine.Namespace]) bool { return true }) {
		if slices.ContainsFunc(policies, func(p *engine.Policy) bool { return p.AppliesTo(ns.value) }) {
			names[ns.value.Name()] = true
		}
	}
	return names
}
