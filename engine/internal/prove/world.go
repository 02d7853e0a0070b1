package prove

import (
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// rule is an allow, a deny or a value, with the policy that it stands in.
type rule struct {
	*policy.Rule
	policy *policy.Policy
}

// excepted returns the rule with the exceptions that can lift it.
func (r rule) excepted() policy.Excepted { return r.policy.WithExceptions(r.Rule) }

// world is what one set of policies shows, as formulas.
type world struct {
	*Prover
	set            policy.Set
	view           symbolic.View
	allows, denies []rule
	definitions    map[string][]rule
	// These find the allows, denies and policies that bear on an attribute or a namespace.
	allowIndex, denyIndex *expr.Index[rule]
	matchIndex            *expr.Index[*policy.Policy]

	// The rest remembers results.
	denials, allowances map[*symbolic.Subject]symbolic.Truth
	values              map[string]*valueOutcome
	selections          []*decision.Selection
	// readers has, by an attribute or a source, the names of the values that may read it.
	readers       map[string][]string
	rulesBySource map[string][]*policy.Rule
}

// rulesOf lists the allows, denies and values of a set.
func rulesOf(set policy.Set) []rule {
	var rules []rule
	for _, owner := range set {
		for _, r := range slices.Concat(owner.Allow, owner.Deny, owner.Values) {
			rules = append(rules, rule{r, owner})
		}
	}
	return rules
}

// newWorld returns the world of a set. Its formulas are made from rules, which must decide as the set's own do.
func (p *Prover) newWorld(set policy.Set, rules []rule) *world {
	p.cover(set)
	p.worlds++
	w := &world{
		Prover:      p,
		set:         set,
		view:        symbolic.View(p.worlds),
		definitions: map[string][]rule{},
		denials:     map[*symbolic.Subject]symbolic.Truth{},
		allowances:  map[*symbolic.Subject]symbolic.Truth{},
		values:      map[string]*valueOutcome{},
	}
	for _, r := range rules {
		switch r.Ref.Kind {
		case kindAllow:
			w.allows = append(w.allows, r)
		case kindDeny:
			w.denies = append(w.denies, r)
		default:
			w.definitions[r.Ref.Name] = append(w.definitions[r.Ref.Name], r)
		}
	}
	conditionOf := func(r rule) *expr.Expression { return r.Expression }
	w.allowIndex, w.denyIndex = expr.NewIndex(w.allows, conditionOf), expr.NewIndex(w.denies, conditionOf)
	w.matchIndex = expr.NewIndex(set, func(owner *policy.Policy) *expr.Expression { return owner.Match.Expression })
	return w
}

// facts says where each [combine.Fact] is true.
type facts map[combine.Fact]logic.Formula

// applies says where a row of a table applies. It panics on a fact that it is not given, since to take
// one as false could prove what a new row makes untrue.
func (p *Prover) applies(row combine.Row, known facts) logic.Formula {
	var conditions []logic.Formula
	for i, fact := range slices.Concat(row.When, row.Unless) {
		where, ok := known[fact]
		if !ok {
			panic("the prover does not know a fact of package combine")
		}
		if i >= len(row.When) {
			where = where.Not()
		}
		conditions = append(conditions, where)
	}
	return p.graph.And(conditions...)
}

// noneApplies says where no row of a table applies. For a whole table, that is where an attribute is visible.
func (p *Prover) noneApplies(table combine.Table, known facts) logic.Formula {
	var someApplies []logic.Formula
	for _, row := range table {
		someApplies = append(someApplies, p.applies(row, known))
	}
	return p.graph.Or(someApplies...).Not()
}

// shows says where a target is visible.
//
// Text that is too long, or that holds a NUL, is taken to be visible. Such text is withheld whatever the
// policies are, so where two sets give the same text, they also agree on withholding it.
func (w *world) shows(t target) logic.Formula {
	if t.isValue() {
		return w.noneApplies(combine.ForValue, w.factsOfValue(t.valueName))
	}
	return w.showsIfAllowed(t, w.allowance(t.Subject))
}

// showsIfAllowed says where an attribute of the node is visible, given what the allows say.
func (w *world) showsIfAllowed(t target, allows symbolic.Truth) logic.Formula {
	if allows.IsTrue == logic.False {
		return logic.False
	}
	denies := w.denial(t.Subject)
	return w.noneApplies(combine.ForNodeAttribute, facts{
		combine.DenyIsTrue:   denies.IsTrue,
		combine.DenyFails:    denies.Fails,
		combine.NodeHasIt:    t.IsPresent,
		combine.AllowIsTrue:  allows.IsTrue,
		combine.AllowFails:   allows.Fails,
		combine.IsUnapproved: logic.False,
		combine.IsNotText:    logic.False,
		combine.IsTooLong:    logic.False,
	})
}

// gives says where an allow is true for a target, or where a definition gives it some text.
func (w *world) gives(r rule, t target) logic.Formula {
	switch {
	case t.isValue() && slices.Contains(w.definitions[t.valueName], r):
		return w.someIsTrue(w.define(r).texts)
	case !t.isValue() && r.Ref.Kind == kindAllow:
		return w.vote(r, t.Subject).IsTrue
	default:
		return logic.False
	}
}

// showsThrough says where a target is visible, and one allow or definition is among those that give it.
// That is a far smaller formula than [world.shows] where many rules give the same attribute.
func (w *world) showsThrough(r rule, t target) logic.Formula {
	gives := w.gives(r, t)
	if gives == logic.False || !t.isValue() {
		return w.showsIfAllowed(t, symbolic.Truth{IsTrue: gives})
	}
	outcome := w.value(t.valueName)
	known := maps.Clone(outcome.facts)
	known[combine.ResultsDiffer] = w.differ(w.define(r).texts, outcome.texts)
	return w.graph.And(gives, w.noneApplies(combine.ForValue, known))
}
