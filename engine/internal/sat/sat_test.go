package sat

import (
	"math/rand/v2"
	"slices"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
)

// isSatisfiable tries every assignment. Bit v of an assignment is the value of variable v.
func isSatisfiable(variables int, clauses [][]Literal) bool {
	for assignment := range 1 << variables {
		holds := func(l Literal) bool { return assignment>>l.variable()&1 != int(l&1) }
		isFalse := func(c []Literal) bool { return !slices.ContainsFunc(c, holds) }
		if !slices.ContainsFunc(clauses, isFalse) {
			return true
		}
	}
	return false
}

func TestAgreesWithTryingEveryAssignmentAsClausesAreAdded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		var solver Solver
		variables := 1 + random.IntN(9)
		for range variables {
			solver.NewVariable()
		}
		var clauses [][]Literal
		for result := Satisfiable; result == Satisfiable; {
			for range 1 + random.IntN(6) {
				c := make([]Literal, 2+random.IntN(3))
				for i := range c {
					c[i] = Literal(random.IntN(2 * variables))
				}
				clauses = append(clauses, c)
				solver.Add(c...)
			}
			result = solver.Solve(budget.Of(1_000_000))
			if want := isSatisfiable(variables, clauses); result == GaveUp || (result == Satisfiable) != want {
				t.Fatalf("got result %d for %v, but satisfiable is %v", result, clauses, want)
			}
			for _, c := range clauses {
				if result == Satisfiable && !slices.ContainsFunc(c, solver.IsTrue) {
					t.Fatalf("the solution of %v breaks %v", clauses, c)
				}
			}
		}
	}
}

// pigeonholes asks for one pigeon more than there are holes, each in a hole of its own.
func pigeonholes(holes int) *Solver {
	solver := &Solver{}
	var earlier [][]Literal
	for range holes + 1 {
		pigeon := make([]Literal, holes)
		for hole := range pigeon {
			pigeon[hole] = solver.NewVariable()
			for _, other := range earlier {
				solver.Add(pigeon[hole].Not(), other[hole].Not())
			}
		}
		solver.Add(pigeon...)
		earlier = append(earlier, pigeon)
	}
	return solver
}

func TestHardProblemIsSolvedOrGivenUp(t *testing.T) {
	if got := pigeonholes(6).Solve(budget.Of(10_000_000)); got != Unsatisfiable {
		t.Errorf("7 pigeons in 6 holes: got result %d", got)
	}
	if got := pigeonholes(14).Solve(budget.Of(100_000)); got != GaveUp {
		t.Errorf("15 pigeons in 14 holes, on a small budget: got result %d", got)
	}
}
