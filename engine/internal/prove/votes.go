package prove

import (
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// ballot is one allow or deny, asked about one attribute.
type ballot struct {
	rule    rule
	subject *symbolic.Subject
}

func (p *Prover) matchOf(r rule) symbolic.Truth { return p.testShared(r.policy.Match, nil) }

// vote says where an allow or a deny counts as true, and where as failed, by [combine.Vote].
func (p *Prover) vote(r rule, subject *symbolic.Subject) symbolic.Truth {
	if r.IsPlainlyFalse(nil, subject.Name()) {
		return symbolic.Truth{}
	}
	p.graph.Steps.Spend(2)
	if !r.excepted().ReadsAttr() {
		subject = nil
	}
	key := ballot{rule: r, subject: subject}
	if known, ok := p.votes[key]; ok {
		return known
	}
	ownSubject := subject
	if !r.ReadsAttr() {
		ownSubject = nil
	}
	truth := p.evaluator.TestWithCost(r.Expression, ownSubject)
	if truth == (symbolic.Truth{}) {
		// Most rules are plainly false for most attributes, and then the match does not matter.
		p.votes[key] = truth
		return truth
	}

	for _, exception := range r.excepted().Except {
		truth = p.apply(combine.Excepted, truth, p.testShared(exception, subject))
	}
	p.votes[key] = p.apply(combine.Vote, p.matchOf(r), truth)
	return p.votes[key]
}

// testShared says where a match or an exception is true, and where it fails. Several rules of a policy share that.
func (p *Prover) testShared(shared *policy.Rule, subject *symbolic.Subject) symbolic.Truth {
	if !shared.ReadsAttr() {
		subject = nil
	}
	key := ballot{rule: rule{Rule: shared}, subject: subject}
	if _, ok := p.votes[key]; !ok {
		p.votes[key] = p.evaluator.TestWithCost(shared.Expression, subject)
	}
	return p.votes[key]
}

// apply says where a function of package combine gives true, and where a failure, given where its two arguments do.
func (p *Prover) apply(function func(a, b combine.Answer) combine.Answer, first, second symbolic.Truth) symbolic.Truth {
	var where [3]logic.Formula
	for a, whereFirst := range p.answers(first) {
		for b, whereSecond := range p.answers(second) {
			if result := function(combine.Answer(a), combine.Answer(b)); result != combine.False {
				where[result] = p.graph.Or(where[result], p.graph.And(whereFirst, whereSecond))
			}
		}
	}
	return symbolic.Truth{IsTrue: where[combine.True], Fails: where[combine.Failed]}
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
		if vote := p.vote(r, subject); vote != (symbolic.Truth{}) {
			isTrue, fails = append(isTrue, vote.IsTrue), append(fails, vote.Fails)
		}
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
		w.denials[subject] = w.tally(w.denyIndex.For(nil, subject.Name()), subject)
	}
	return w.denials[subject]
}

func (w *world) allowance(subject *symbolic.Subject) symbolic.Truth {
	if _, ok := w.allowances[subject]; !ok {
		w.allowances[subject] = w.tally(w.allowIndex.For(nil, subject.Name()), subject)
	}
	return w.allowances[subject]
}
