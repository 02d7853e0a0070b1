// Package policy compiles NodeInfoPolicy objects, and gathers them into the set that
// decides together, which a baseline may limit. It checks what concerns a policy as a whole, such as its names and
// limits, and leaves each expression to package expr.
package policy

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Rule is one compiled expression of a policy: its match, an allow, a deny or a value.
type Rule struct {
	Ref results.RuleRef
	// Help is what the rule's author tells tenants of the attributes that it shows.
	Help string
	*expr.Expression
}

// Policy is a compiled NodeInfoPolicy. It must not be changed.
type Policy struct {
	Name   string
	Match  *Rule
	Allow  []*Rule
	Deny   []*Rule
	Values []*Rule
	// Size estimates, in bytes, the memory that the policy takes.
	Size int64

	// isBroken is true if compiling it gave an error.
	isBroken bool
	// digest is worked out on first use, since most commands never need it.
	digest func() Digest
}

// DeniesNotIn returns a policy with p's match, and only those of p's denies that a later version of it lacks.
// That version may be nil. It returns nil if there are no such denies.
func (p *Policy) DeniesNotIn(later *Policy) *Policy {
	denies := slices.Clone(p.Deny)
	if later != nil && later.Match.isWrittenAs(p.Match) {
		denies = slices.DeleteFunc(denies, func(deny *Rule) bool { return slices.ContainsFunc(later.Deny, deny.isWrittenAs) })
	}
	if len(denies) == 0 {
		return nil
	}
	// It is no policy that anyone wrote, so it must not be the same as one.
	return &Policy{Name: p.Name, Match: p.Match, Deny: denies, digest: func() Digest { return Digest{} }}
}

func (r *Rule) isWrittenAs(other *Rule) bool {
	return r.Source() == other.Source() && (r.Err() == nil) == (other.Err() == nil)
}

// Rules returns the match, and then the allows, denies and values.
func (p *Policy) Rules() []*Rule {
	return slices.Concat([]*Rule{p.Match}, p.Allow, p.Deny, p.Values)
}

// Matches reports whether the policy's match is true for a namespace.
func (p *Policy) Matches(ns *attribute.Namespace) bool {
	match := p.Match.Test(expr.Input{Namespace: ns})
	return match.IsTrue && match.Err == nil
}

// AppliesTo reports whether the policy takes part in the decisions for a namespace.
func (p *Policy) AppliesTo(ns *attribute.Namespace) bool {
	match := p.Match.Test(expr.Input{Namespace: ns})
	return combine.Applies(combine.AnswerOf(match.IsTrue, match.Err))
}
