package narrow

import (
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
)

// use is what one namespace has from one rule.
type use struct {
	// wanted has what is asked for, and the rule gives or may give. It is sorted.
	wanted []engine.Attribute
	// hasUnwanted is true if the rule also gives something that nothing asks for.
	hasUnwanted bool
}

// uses returns, for each allow and value that gives something unwanted, its use in each namespace that needs it.
func (n *narrower) uses() map[engine.RuleRef]map[string]use {
	uses := map[engine.RuleRef]map[string]use{}
	for name, views := range n.views {
		for _, view := range views {
			for _, exposure := range view.Exposures {
				for _, rule := range exposure.Rules {
					if uses[rule] == nil {
						uses[rule] = map[string]use{}
					}
					u := uses[rule][name]
					if n.isWanted(name, exposure.Attribute) {
						u.wanted = append(u.wanted, exposure.Attribute)
					} else {
						u.hasUnwanted = true
					}
					uses[rule][name] = u
				}
			}
		}
	}

	compiled := map[string]*engine.Policy{}
	for _, policy := range n.scope.Policies.Compiled() {
		compiled[policy.Name()] = policy
	}
	for rule, byNamespace := range uses {
		if !slices.ContainsFunc(slices.Collect(maps.Values(byNamespace)), func(u use) bool { return u.hasUnwanted }) {
			delete(uses, rule)
			continue
		}
		alone := engine.NewPolicySet(compiled[rule.Policy]).Keeping(func(other engine.RuleRef) bool { return other == rule })
		for _, name := range n.scope.Names {
			u := byNamespace[name]
			u.wanted = append(u.wanted, n.mayGive(compiled[rule.Policy], alone, name)...)
			slices.Sort(u.wanted)
			u.wanted = slices.Compact(u.wanted)
			if len(u.wanted) > 0 || slices.Contains(n.doubted, name) {
				byNamespace[name] = u
			} else {
				delete(byNamespace, name)
			}
		}
	}
	return uses
}

// mayGive lists what a namespace asks for by name, and some rules of one policy could give it on a node that is yet to come.
func (n *narrower) mayGive(owner *engine.Policy, rules *engine.PolicySet, namespace string) []engine.Attribute {
	var attributes []engine.Attribute
	for _, version := range n.scope.Versions[namespace] {
		if !owner.AppliesTo(version.Namespace) {
			continue
		}
		for a := range n.demands[namespace] {
			if a != engine.All && rules.OutcomeOnAnyNode(version.Namespace, nil, a).Visible {
				attributes = append(attributes, a)
			}
		}
	}
	return attributes
}
