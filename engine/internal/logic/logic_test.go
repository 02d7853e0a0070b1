package logic

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// The variables of the random formulas hold one of these, so that every assignment can be tried.
var universe = []string{"", "a", "b", "aa", "ab", "ba", "bb"}

type assignment [3]string

// generator builds random formulas, each with a plain function that means the same.
type generator struct {
	random    *rand.Rand
	graph     *Graph
	variables []*Variable
}

func (g *generator) formula(depth int) (Formula, func(assignment) bool) {
	if depth == 0 {
		return g.atom()
	}
	a, meansA := g.formula(depth - 1)
	b, meansB := g.formula(g.random.IntN(depth))
	switch g.random.IntN(5) {
	case 0:
		return g.graph.Or(a, b), func(s assignment) bool { return meansA(s) || meansB(s) }
	case 1:
		return g.graph.Same(a, b), func(s assignment) bool { return meansA(s) == meansB(s) }
	case 2:
		return g.graph.And(a, b.Not()), func(s assignment) bool { return meansA(s) && !meansB(s) }
	default:
		return g.graph.And(a, b), func(s assignment) bool { return meansA(s) && meansB(s) }
	}
}

func (g *generator) atom() (Formula, func(assignment) bool) {
	i := g.random.IntN(len(g.variables))
	switch g.random.IntN(3) {
	case 0:
		j := g.random.IntN(len(g.variables))
		return g.graph.Equal(g.variables[i], g.variables[j]), func(s assignment) bool { return s[i] == s[j] }
	case 1:
		word := universe[g.random.IntN(len(universe))]
		return g.graph.In(g.variables[i], g.graph.Languages.Word(word)), func(s assignment) bool { return s[i] == word }
	default:
		patterns := []string{"a", "^a", "b$", "^.$", "..", "^ab$"}
		pattern := regexp.MustCompile(patterns[g.random.IntN(len(patterns))])
		language := g.graph.Languages.MustMatch(pattern.String())
		return g.graph.In(g.variables[i], language), func(s assignment) bool { return pattern.MatchString(s[i]) }
	}
}

func TestSolveAgreesWithTryingEveryAssignment(t *testing.T) {
	var assignments []assignment
	for i := range len(universe) * len(universe) * len(universe) {
		assignments = append(assignments, assignment{universe[i%7], universe[i/7%7], universe[i/49]})
	}
	random := rand.New(rand.NewPCG(1, 1))
	results := map[Result]int{}
	for round := range 2000 {
		graph := NewGraph(budget.Of(0))
		domain := &Domain{Constraints: []regular.Constraint{{Language: graph.Languages.MustMatch("^[ab]{0,2}$"), IsIn: true}}}
		g := generator{random, graph, []*Variable{graph.NewVariable(domain), graph.NewVariable(domain), graph.NewVariable(domain)}}
		formula, means := g.formula(4)

		problem := graph.NewProblem(budget.Of(10_000_000))
		problem.Require(formula)
		model, result := problem.Solve()
		if result == Satisfiable && len(model.Unsettled) > 0 {
			result = GaveUp
		}
		results[result]++
		if result == Unsatisfiable && slices.ContainsFunc(assignments, means) {
			t.Fatalf("formula %d has a solution, but is said to have none", round)
		}
		if result != Satisfiable {
			continue
		}
		found := assignment{model.Strings[g.variables[0]], model.Strings[g.variables[1]], model.Strings[g.variables[2]]}
		if !means(found) || !slices.Contains(assignments, found) {
			t.Fatalf("formula %d is false for its model %q", round, found)
		}
	}
	if results[Satisfiable] < 400 || results[Unsatisfiable] < 400 || results[GaveUp] > 20 {
		t.Errorf("the results are lopsided: %v", results)
	}
}
