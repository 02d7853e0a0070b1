package prove

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/example"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// question asks whether there is a namespace and a node of some kind.
type question struct {
	// formula is true of every such pair, and test of nothing else.
	formula logic.Formula
	test    example.Test
	// target has no subject in a question about a match.
	target target
	// about is the rule that a doubt should name if it can.
	about Place
	// other is the second world that the formula speaks of, if there is one.
	other *world
}

// answer has an example, or a doubt. With neither, there is provably no example.
type answer struct {
	example *example.Example
	doubt   *Doubt
}

func (a answer) isNo() bool { return a.example == nil && a.doubt == nil }

// The reasons for a doubt.
const (
	reasonInexact     = "the prover does not follow that exactly, and no input that it tried settles it"
	reasonTooHard     = "the prover ran out of steps"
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

// ask looks for an example. Where a model gives none, it rules that model out and tries another. To run out
// of models in that way is no proof, since one that was ruled out may have stood for a real case.
func (p *Prover) ask(q question) answer {
	if q.formula == logic.False {
		return answer{}
	}
	if p.graph.Steps.IsSpent() {
		return answer{doubt: p.doubt(q, reasonTooHard, nil)}
	}
	problem := p.problemOf(q.formula)
	var doubt *Doubt
	for range mostModels {
		model, result := problem.Solve()
		if result == logic.GaveUp && doubt == nil {
			doubt = p.doubt(q, reasonTooHard, nil)
		}
		if result != logic.Satisfiable {
			break
		}
		if x, found := p.search(q, model).Run(); found {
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

func (p *Prover) search(q question, model *logic.Model) example.Search {
	var related []*symbolic.Entry
	if q.other != nil && q.target.isValue() {
		for _, source := range p.current.value(q.target.valueName).wholeSources {
			related = append(related, q.other.witnessOf(source).Entry)
		}
	}
	// A try asks the real engine, which evaluates each policy's match and then some of its rules.
	stepsPerTry := 2000 + 200*len(p.current.set)
	return example.Search{
		Evaluator: p.evaluator,
		Model:     model,
		Subject:   q.target.Subject,
		Related:   related,
		Test:      q.test,
		MayGoOn: func() bool {
			p.graph.Steps.Spend(stepsPerTry)
			return !p.graph.Steps.IsSpent()
		},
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

// doubt names the best of some origins. That is one in the rule that the question is about, and
// else one in a rule that only one of the two worlds has.
func (p *Prover) doubt(q question, reason string, origins []symbolic.Origin) *Doubt {
	doubt := &Doubt{Place: q.about, Reason: reason}
	if q.target.Subject != nil {
		doubt.Subject = q.target.String()
	}
	current := placesBySource(p.current, q.about, false)
	other := placesBySource(q.other, q.about, true)
	doubt.Excerpt = sourceOf(q.about, current, other)

	bestRank := 0
	for _, origin := range origins {
		place, isCurrent := current[origin.Source()]
		otherPlace, isOther := other[origin.Source()]
		if !isCurrent {
			place = otherPlace
		}
		if !isCurrent && !isOther {
			continue
		}
		rank := 1 + 4*count(isCurrent != isOther) + 2*count(place.Rule.Policy == q.about.Rule.Policy) + count(place == q.about)
		if rank > bestRank {
			bestRank = rank
			excerpt := origin.Excerpt()
			doubt.Place, doubt.Excerpt, doubt.Offset = place, excerpt.Text, excerpt.Offset
		}
	}
	return doubt
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// placesBySource finds a rule of a world by its text. Of several with one text, it prefers those of one policy.
func placesBySource(w *world, preferred Place, inOther bool) map[string]Place {
	places := map[string]Place{}
	if w == nil {
		return places
	}
	for _, owner := range w.set {
		for _, r := range owner.Rules() {
			known, isKnown := places[r.Source()]
			if !isKnown || known != preferred && owner.Name == preferred.Rule.Policy {
				places[r.Source()] = Place{Rule: r.Ref, InOther: inOther}
			}
		}
	}
	return places
}

func sourceOf(wanted Place, indexes ...map[string]Place) string {
	for _, places := range indexes {
		for source, place := range places {
			if place == wanted {
				return source
			}
		}
	}
	return ""
}

// decide asks the real engine.
func decide(set policy.Set, namespace *attribute.Namespace, node *attribute.Node) *decision.Decision {
	return decision.New(decision.Select(set, namespace), node)
}

func outcomeOf(set policy.Set, inputs example.Inputs) decision.Outcome {
	return decide(set, inputs.Namespace, inputs.Node).Outcome(inputs.Attribute)
}

// looksTheSame reports whether a pod would get the same from two outcomes.
func looksTheSame(a, b decision.Outcome) bool { return a.Visible == b.Visible && a.Value == b.Value }

func isCause(outcome decision.Outcome, ref policy.RuleRef) bool {
	return outcome.Visible && slices.ContainsFunc(outcome.Causes, func(c decision.Cause) bool { return c.Rule == ref })
}
