package survey

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// matchGroup is the policies whose matches read the same parts of a namespace.
type matchGroup struct {
	parts    []expr.Part
	policies []*policy.Policy
	// applying has, by the content of those parts, the policies whose match is true or fails.
	applying map[string][]applying
}

type applying struct {
	policy *policy.Policy
	match  results.Step
}

func groupMatches(policies policy.Enforced) []*matchGroup {
	var groups []*matchGroup
	groupOf := map[string]*matchGroup{}
	isGrouped := map[*policy.Policy]bool{}
	for _, p := range slices.Concat(policies.Stored, policies.Approved) {
		parts := p.Match.Dependencies().Namespace
		key := fmt.Sprintf("%#v", parts)
		if groupOf[key] == nil {
			groupOf[key] = &matchGroup{parts: parts, applying: map[string][]applying{}}
			groups = append(groups, groupOf[key])
		}
		if !isGrouped[p] {
			isGrouped[p], groupOf[key].policies = true, append(groupOf[key].policies, p)
		}
	}
	return groups
}

func (g *matchGroup) applyingIn(ns *attribute.Namespace) []applying {
	var key cacheKey
	key.addNamespace(ns, g.parts)
	found, isKnown := g.applying[key.String()]
	if isKnown {
		return found
	}
	for _, p := range g.policies {
		if match := decision.Match(p, ns, nil); match.IsTrue || match.Err != nil {
			found = append(found, applying{policy: p, match: match})
		}
	}
	g.applying[key.String()] = found
	return found
}

// selectIn evaluates each match once for all the namespaces that agree on what it reads.
func (s *Survey) selectIn(ns *attribute.Namespace) *decision.Selection {
	if s.lastSelection != nil && s.lastSelection.Namespace == ns {
		return s.lastSelection
	}
	matchOf := map[*policy.Policy]results.Step{}
	for _, group := range s.matches {
		for _, a := range group.applyingIn(ns) {
			matchOf[a.policy] = a.match
		}
	}
	s.lastSelection = decision.SelectBy(func(p *policy.Policy) results.Step {
		if match, applies := matchOf[p]; applies {
			return match
		}
		return results.Step{Rule: p.Match.Ref}
	}, s.policies, ns)
	return s.lastSelection
}
