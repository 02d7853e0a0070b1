package prove

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// question asks whether there is a namespace and a node of some kind.
type question struct {
	// formula is true of every such pair, and test of nothing else.
	formula logic.Formula
	test    counterexample.Test
	// target has no subject in a question about a match.
	target target
	// about is the rule that a doubt should name if it can.
	about results.Place
	// other is the second world that the formula speaks of, if there is one.
	other *world
	// twin is set if the formula speaks of two nodes.
	twin *symbolic.Twin
	// suits then has what must be true of each node alone.
	suits []counterexample.Test
}

// answer has an example, or a doubt. With neither, there is provably no example.
type answer struct {
	example *counterexample.Example
	doubt   *results.Doubt
}

func (a answer) isNo() bool { return a.example == nil && a.doubt == nil }

// The reasons for a doubt.
const (
	reasonInexact     = "the prover does not follow that exactly, and no input that it tried settles it"
	reasonTooHard     = "the prover ran out of steps"
	reasonCostly      = "on a very large input, that could run out of cost on one side only"
	reasonUnconfirmed = "the only examples that the prover found are not valid objects, or do not hold for the real engine"
)

// mostModels is how many models are tried before a question is left in doubt.
const mostModels = 5

// problemOf returns a problem whose models include every real case of a formula.
func (p *Prover) problemOf(formula logic.Formula) *logic.Problem {
	problem := p.graph.NewProblem(p.graph.Steps.Part(stepsPerQuestion))
	problem.Require(formula)
	problem.Require(p.evaluator.Axioms(formula))
	return problem
}

// isImpossible reports whether a formula is proved to have no model.
func (p *Prover) isImpossible(formula logic.Formula) bool {
	if formula == logic.False || p.graph.Steps.IsSpent() {
		return formula == logic.False
	}
	_, result := p.problemOf(formula).Solve()
	return result == logic.Unsatisfiable
}

// easyExample returns the example that the first model of a formula gives as it stands, or else nil.
func (p *Prover) easyExample(q question) *counterexample.Example {
	if q.formula == logic.False || p.graph.Steps.IsSpent() {
		return nil
	}
	if model, result := p.problemOf(p.withinCost(q.formula)).Solve(); result == logic.Satisfiable {
		if x, found := p.search(q, model, 0).Run(); found {
			return &x
		}
	}
	return nil
}

// withinCost narrows a formula to the inputs on which none of its rules runs out of cost.
func (p *Prover) withinCost(formula logic.Formula) logic.Formula {
	return p.graph.And(formula, p.evaluator.WithinCost(formula))
}

// ask looks for an example. It looks among the inputs on which a rule runs out of cost only if provably no other is one.
func (p *Prover) ask(q question) answer {
	isWithinCost := p.evaluator.WithinCost(q.formula)
	plain, costly := q, q
	plain.formula = p.graph.And(q.formula, isWithinCost)
	if found := p.askWithinCost(plain); !found.isNo() {
		return found
	}
	costly.formula = p.graph.And(q.formula, isWithinCost.Not())
	return p.askPastCost(costly)
}

// askPastCost looks for an example by growing one model.
func (p *Prover) askPastCost(q question) answer {
	if q.formula == logic.False {
		return answer{}
	}
	if p.graph.Steps.IsSpent() {
		return answer{doubt: p.doubt(q, reasonTooHard, nil)}
	}
	model, result := p.problemOf(q.formula).Solve()
	if result == logic.Unsatisfiable {
		return answer{}
	}
	if result == logic.GaveUp {
		return answer{doubt: p.doubt(q, reasonTooHard, nil)}
	}
	stepsAtStart := p.graph.Steps.Left()
	x, found := p.search(q, model, min(stepsPerGrowth, stepsForGrowth-p.grown)).Grow(func(inputs counterexample.Inputs) (load counterexample.Load) {
		p.current.addLoad(&load, inputs)
		if q.other != nil {
			q.other.addLoad(&load, inputs)
		}
		return load
	})
	p.grown += stepsAtStart - p.graph.Steps.Left()
	if found {
		return answer{example: &x}
	}
	var origins []symbolic.Origin
	for _, literal := range model.Literals {
		origins = append(origins, p.evaluator.CostlyOrigins(literal)...)
	}
	return answer{doubt: p.doubt(q, reasonCostly, origins)}
}

// askWithinCost tries models as they are. Where a model gives no example, it rules that model out and tries another. To run out
// of models in that way is no proof, since one that was ruled out may have stood for a real case.
func (p *Prover) askWithinCost(q question) answer {
	if q.formula == logic.False {
		return answer{}
	}
	if p.graph.Steps.IsSpent() {
		return answer{doubt: p.doubt(q, reasonTooHard, nil)}
	}
	problem := p.problemOf(q.formula)
	var doubt *results.Doubt
	for range mostModels {
		model, result := problem.Solve()
		if result == logic.GaveUp && doubt == nil {
			doubt = p.doubt(q, reasonTooHard, nil)
		}
		if result != logic.Satisfiable {
			break
		}
		if x, found := p.search(q, model, stepsPerSearch).Run(); found {
			return answer{example: &x}
		}

		suspects, reason, origins := p.weakPoints(model)
		if doubt == nil {
			doubt = p.doubt(q, reason, origins)
		}
		problem.Require(p.graph.And(suspects...).Not())
	}
	return answer{doubt: doubt}
}

// search returns one near a model, that may take so many steps.
func (p *Prover) search(q question, model *logic.Model, steps int) counterexample.Search {
	var related []*symbolic.Entry
	if q.other != nil && q.target.isValue() {
		for _, source := range p.current.value(q.target.valueName).wholeSources {
			related = append(related, q.other.witnessOf(source).Entry)
		}
	}
	// This pays for building the objects. The real engine's work on them is paid for as it is done.
	const stepsPerTry = 500
	stepsAtStart := p.graph.Steps.Left()
	return counterexample.Search{
		Evaluator: p.evaluator,
		Model:     model,
		Twin:      q.twin,
		Subject:   q.target.Subject,
		Related:   related,
		Test:      q.test,
		Suits:     q.suits,
		MayGoOn: func() bool {
			p.graph.Steps.Spend(stepsPerTry)
			return !p.graph.Steps.IsSpent() && stepsAtStart-p.graph.Steps.Left() < min(steps, p.longestSearch)
		},
		Pay: p.graph.Steps.Spend,
	}
}

// weakPoints returns the literals that may keep a model from being a real case, with why, and where they come from.
func (p *Prover) weakPoints(model *logic.Model) (literals []logic.Formula, reason string, origins []symbolic.Origin) {
	literals = slices.DeleteFunc(slices.Clone(model.Literals), func(f logic.Formula) bool { return !p.evaluator.IsInexact(f) })
	reason = reasonInexact
	originsOf := p.evaluator.InexactOrigins
	switch {
	case len(model.Unsettled) > 0:
		literals, reason, originsOf = model.Unsettled, reasonTooHard, p.evaluator.PatternOrigins
	case len(literals) == 0:
		literals, reason, originsOf = model.Literals, reasonUnconfirmed, p.evaluator.PatternOrigins
	}
	for _, literal := range literals {
		origins = append(origins, originsOf(literal)...)
	}
	return literals, reason, origins
}
