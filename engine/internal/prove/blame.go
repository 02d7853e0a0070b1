package prove

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// suspect is a rule that may be to blame for the violation of a claim.
type suspect struct {
	results.Place
	// blame says where it is to blame for a violation on a target. It may say so too often.
	blame func(target) logic.Formula
	// bearsOn, if set, is false where blame is sure to be, and takes far less work.
	bearsOn func(target) bool
	// isToBlame asks the real engine whether it is to blame for a case that violates the claim.
	isToBlame counterexample.Test
	// guess, if set, says from the rule alone where it is likely to be to blame. To try that takes no longer in a large set.
	guess func(target) logic.Formula

	isConvicted bool
	doubt       *results.Doubt
}

// inquiry looks for one counterexample for each rule that violates a claim, so that a change that is
// meant cannot hide one that is not.
type inquiry struct {
	*Prover
	other    *world
	suspects []*suspect
	// violation has the formula for where the claim is false for a target, and isViolated asks the real engine the same.
	violation  func(target) question
	isViolated counterexample.Test
	sentence   func(counterexample.Example) string
	// violationAround, if set, is the formula of violation for only the policies that apply in a namespace. It is false if most do.
	violationAround func(*attribute.Namespace, target) logic.Formula

	// mostCounterexamples is zero if there is no limit.
	mostCounterexamples int

	claim results.Claim
}

// run fills in the claim. It is proved only if no target's violation has a model.
func (q *inquiry) run(targets []target) results.Claim {
	if len(q.suspects) == 0 {
		return q.claim // No rule has changed, or none shows anything.
	}
	for _, t := range targets {
		if q.hasEnough() {
			break
		}
		if q.graph.Steps.IsSpent() {
			q.giveUp(t)
			break
		}
		q.examine(t)
	}
	for _, s := range q.suspects {
		if !s.isConvicted && s.doubt != nil {
			q.addDoubt(*s.doubt)
		}
	}
	return q.claim
}

func (q *inquiry) hasEnough() bool {
	return q.mostCounterexamples > 0 && len(q.claim.Counterexamples) >= q.mostCounterexamples
}

// giveUp records that the steps ran out on a target, so that the rest is not examined.
func (q *inquiry) giveUp(t target) {
	unfinished := question{target: t, other: q.other, about: q.anySuspect()}
	q.addDoubt(*q.doubt(unfinished, reasonTooHard, nil))
}

// anySuspect returns a rule to name where none is known to be to blame.
func (q *inquiry) anySuspect() results.Place {
	i := slices.IndexFunc(q.suspects, func(s *suspect) bool { return !s.isConvicted })
	return q.suspects[max(i, 0)].Place
}

func (q *inquiry) addDoubt(doubt results.Doubt) {
	isSame := func(other results.Doubt) bool { return other.Place == doubt.Place && other.Offset == doubt.Offset }
	if !slices.ContainsFunc(q.claim.Doubts, isSame) {
		q.claim.Doubts = append(q.claim.Doubts, doubt)
	}
}

func (q *inquiry) examine(t target) {
	// The formula for a value compares each pair of its definitions, so it is not built if guesses are enough.
	if t.isValue() && q.areAllGuessedRight(t) {
		return
	}
	whole := q.violation(t)
	whole.test, whole.target, whole.other = q.isViolated, t, q.other
	if whole.formula == logic.False {
		return
	}
	problem := q.problemOf(whole.formula)
	if _, result := problem.Solve(); result == logic.Unsatisfiable {
		return
	}

	open := slices.DeleteFunc(slices.Clone(q.suspects), func(s *suspect) bool { return s.isConvicted })
	blames := map[*suspect]logic.Formula{}
	for _, s := range open {
		if q.graph.Steps.IsSpent() {
			q.giveUp(t)
			return
		}
		blames[s] = s.blame(t)
	}
	open = slices.DeleteFunc(open, func(s *suspect) bool { return blames[s] == logic.False })
	if !t.isValue() { // The guesses at a value have been tried.
		open = slices.DeleteFunc(open, func(s *suspect) bool { return q.isGuessedRight(s, whole) })
	}
	for len(open) > 0 && !q.hasEnough() {
		if q.graph.Steps.IsSpent() {
			q.giveUp(t)
			return
		}
		i := q.nextSuspect(problem, open, blames)
		if i < 0 {
			break
		}
		q.try(open[i], whole, blames[open[i]])
		open = slices.Delete(open, i, i+1)
	}

	// The verdict must not rest on the blame being complete.
	hasDoubt := slices.ContainsFunc(q.suspects, func(s *suspect) bool { return s.doubt != nil })
	if len(q.claim.Counterexamples) == 0 {
		q.tryWithoutSuspect(whole, hasDoubt)
	}
}

// nextSuspect returns the index of a suspect that may be to blame, or -1 if provably none is.
func (q *inquiry) nextSuspect(problem *logic.Problem, open []*suspect, blames map[*suspect]logic.Formula) int {
	var isSome []logic.Formula
	for _, s := range open {
		isSome = append(isSome, blames[s])
	}
	index, result := problem.SolveForOneOf(isSome)
	if result == logic.GaveUp {
		return 0
	}
	return index
}

// aboutSuspect returns a question for a violation that one suspect is to blame for.
func (q *inquiry) aboutSuspect(s *suspect, whole question, formula logic.Formula) question {
	whole.about, whole.formula = s.Place, formula
	whole.test = func(inputs counterexample.Inputs) bool { return q.isViolated(inputs) && s.isToBlame(inputs) }
	return whole
}

// convict takes an example, which may be nil.
func (q *inquiry) convict(s *suspect, x *counterexample.Example, test counterexample.Test) {
	if x != nil {
		s.isConvicted = true
		q.addCounterexample(x.Shrink(test), s.Place)
	}
}

// areAllGuessedRight reports whether the claim is violated, and guesses leave no suspect that may be to blame on a target.
func (q *inquiry) areAllGuessedRight(t target) bool {
	areAll := true
	for _, s := range q.suspects {
		if !s.isConvicted && (s.bearsOn == nil || s.bearsOn(t)) {
			areAll = q.isGuessedRight(s, question{target: t, other: q.other}) && areAll
		}
	}
	return areAll && len(q.claim.Counterexamples) > 0
}

// isGuessedRight tries a suspect's guess. If other rules get in the way, it tries again with those that apply in the same namespace.
func (q *inquiry) isGuessedRight(s *suspect, whole question) bool {
	if s.guess == nil {
		return false
	}
	own := q.aboutSuspect(s, whole, s.guess(whole.target))
	test := own.test
	var tried *attribute.Namespace
	own.test = func(inputs counterexample.Inputs) bool {
		tried = inputs.Namespace
		return test(inputs)
	}
	x := q.easyExample(own)
	if x == nil && tried != nil && q.violationAround != nil {
		own.formula = q.graph.And(own.formula, q.violationAround(tried, whole.target))
		x = q.easyExample(own)
	}
	q.convict(s, x, test)
	return s.isConvicted
}

func (q *inquiry) try(s *suspect, whole question, blame logic.Formula) {
	own := q.aboutSuspect(s, whole, q.graph.And(whole.formula, blame))
	found := q.ask(own)
	q.convict(s, found.example, own.test)
	if s.doubt == nil {
		s.doubt = found.doubt
	}
}

// tryWithoutSuspect looks for any violation, and blames the rule that shows the attribute.
func (q *inquiry) tryWithoutSuspect(whole question, hasDoubt bool) {
	whole.about = q.anySuspect()
	found := q.ask(whole)
	if found.doubt != nil && !hasDoubt {
		q.addDoubt(*found.doubt)
	}
	if found.example == nil {
		return
	}
	x := found.example.Shrink(whole.test)
	inputs, _ := x.Inputs()
	if outcome := q.current.outcome(inputs); outcome.Visible {
		whole.about = results.Place{Rule: outcome.Causes[0].Rule}
	}
	q.addCounterexample(x, whole.about)
}

func (q *inquiry) addCounterexample(x counterexample.Example, place results.Place) {
	q.claim.Counterexamples = append(q.claim.Counterexamples, results.Counterexample{Case: caseOf(x, q.sentence(x)), Place: place})
}
