package prove

import (
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// rule is an allow, a deny or a value, with the policy that it stands in.
type rule struct {
	*policy.Rule
	policy *policy.Policy
}

// world is what one set of policies shows, as formulas.
type world struct {
	*Prover
	set            policy.Set
	view           symbolic.View
	allows, denies []rule
	definitions    map[string][]rule

	// The rest remembers results.
	denials, allowances map[*symbolic.Subject]symbolic.Truth
	values              map[string]*valueOutcome
	selections          []*decision.Selection
	rulesBySource       map[string][]*policy.Rule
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
	return w
}

// target is what one question is about: any attribute of one source of the node, or one value.
type target struct {
	*symbolic.Subject
	valueName string
}

func (t target) isValue() bool { return t.Source == attribute.SourceValue }

func (t target) String() string {
	if t.isValue() {
		return string(attribute.New(attribute.SourceValue, t.valueName))
	}
	return t.Source + "/*"
}

// sourceTargets returns one target for each source of the node, the most usual first.
func (p *Prover) sourceTargets() []target {
	sources := []string{attribute.SourceLabel}
	for _, source := range attribute.Sources {
		if source != attribute.SourceLabel && source != attribute.SourceValue {
			sources = append(sources, source)
		}
	}
	var targets []target
	for _, source := range sources {
		targets = append(targets, target{Subject: p.evaluator.AnyAttribute(source)})
	}
	return targets
}

func (p *Prover) valueTarget(name string) target {
	return target{Subject: p.evaluator.Value(name, nil), valueName: name}
}

// targets covers every attribute that the world could show.
func (w *world) targets() []target {
	targets := w.sourceTargets()
	for _, name := range slices.Sorted(maps.Keys(w.definitions)) {
		targets = append(targets, w.valueTarget(name))
	}
	return targets
}

// ballot is one allow or deny, asked about one attribute.
type ballot struct {
	rule    *policy.Rule
	subject *symbolic.Subject
}

func (p *Prover) matchOf(r rule) symbolic.Truth {
	key := ballot{rule: r.policy.Match}
	if _, ok := p.votes[key]; !ok {
		p.votes[key] = p.evaluator.Test(r.policy.Match.Expression, nil)
	}
	return p.votes[key]
}

// vote says where an allow or a deny counts as true, and where as failed, by [combine.Vote].
func (p *Prover) vote(r rule, subject *symbolic.Subject) symbolic.Truth {
	p.graph.Steps.Spend(2)
	if !r.ReadsAttr() {
		subject = nil
	}
	key := ballot{rule: r.Rule, subject: subject}
	if known, ok := p.votes[key]; ok {
		return known
	}
	truth := p.evaluator.Test(r.Expression, subject)
	if truth == (symbolic.Truth{}) {
		// Most rules are plainly false for most attributes, and then the match does not matter.
		p.votes[key] = truth
		return truth
	}

	var where [3]logic.Formula
	for matchAnswer, whereMatch := range p.answers(p.matchOf(r)) {
		for ruleAnswer, whereRule := range p.answers(truth) {
			counted := combine.Vote(combine.Answer(matchAnswer), combine.Answer(ruleAnswer))
			if counted != combine.False {
				where[counted] = p.graph.Or(where[counted], p.graph.And(whereMatch, whereRule))
			}
		}
	}
	p.votes[key] = symbolic.Truth{IsTrue: where[combine.True], Fails: where[combine.Failed]}
	return p.votes[key]
}

// answers says where a condition gives each [combine.Answer].
func (p *Prover) answers(truth symbolic.Truth) [3]logic.Formula {
	return [3]logic.Formula{
		combine.False:  p.graph.And(truth.IsTrue.Not(), truth.Fails.Not()),
		combine.True:   truth.IsTrue,
		combine.Failed: truth.Fails,
	}
}

// tally says where some of a list of rules counts as true, and where some counts as failed. Both can hold.
func (p *Prover) tally(rules []rule, subject *symbolic.Subject) symbolic.Truth {
	var isTrue, fails []logic.Formula
	for _, r := range rules {
		if p.graph.Steps.IsSpent() {
			return symbolic.Truth{IsTrue: p.graph.NewFlag(), Fails: p.graph.NewFlag()}
		}
		vote := p.vote(r, subject)
		isTrue = append(isTrue, vote.IsTrue)
		fails = append(fails, vote.Fails)
	}
	return symbolic.Truth{IsTrue: p.graph.Or(isTrue...), Fails: p.graph.Or(fails...)}
}

// objects says where a deny is true or fails.
func (p *Prover) objects(deny rule, subject *symbolic.Subject) logic.Formula {
	vote := p.vote(deny, subject)
	return p.graph.Or(vote.IsTrue, vote.Fails)
}

func (w *world) denial(subject *symbolic.Subject) symbolic.Truth {
	if _, ok := w.denials[subject]; !ok {
		w.denials[subject] = w.tally(w.denies, subject)
	}
	return w.denials[subject]
}

func (w *world) allowance(subject *symbolic.Subject) symbolic.Truth {
	if _, ok := w.allowances[subject]; !ok {
		w.allowances[subject] = w.tally(w.allows, subject)
	}
	return w.allowances[subject]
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
		combine.DenyIsTrue:  denies.IsTrue,
		combine.DenyFails:   denies.Fails,
		combine.NodeHasIt:   t.IsPresent,
		combine.AllowIsTrue: allows.IsTrue,
		combine.AllowFails:  allows.Fails,
		combine.IsNotText:   logic.False,
		combine.IsTooLong:   logic.False,
	})
}

// gives says where an allow is true for a target, or where a definition gives it some text.
func (w *world) gives(r rule, t target) logic.Formula {
	switch {
	case t.isValue() && slices.Contains(w.definitions[t.valueName], r):
		return w.someHolds(w.define(r).texts)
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
