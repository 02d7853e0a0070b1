package symbolic

import (
	"fmt"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// This file asks the solver small questions, so that formulas which are built differently and mean the same can be taken as one.

func (e *Evaluator) isImpossible(f logic.Formula) bool {
	if f == logic.False || f == logic.True {
		return f == logic.False
	}
	const mostSteps = 20_000
	problem := e.graph.NewProblem(e.graph.Steps.Part(mostSteps))
	problem.Require(f)
	_, result := problem.Solve()
	return result == logic.Unsatisfiable
}

// implies is [logic.Graph.Implies], or true if that is easily shown to hold everywhere.
func (e *Evaluator) implies(condition, consequence logic.Formula) logic.Formula {
	f := e.graph.Implies(condition, consequence)
	return e.graph.Or(f, logic.Constant(e.isImpossible(f.Not())))
}

// firstLike returns the first formula that it was given with the same atoms and the same meaning.
func (e *Evaluator) firstLike(f logic.Formula) logic.Formula {
	atoms := e.graph.Atoms(f)
	if len(atoms) < 2 {
		return f
	}
	key := fmt.Sprint(atoms)
	for _, earlier := range e.formulasOver[key] {
		if e.isImpossible(e.graph.Same(earlier, f).Not()) {
			return earlier
		}
	}
	e.formulasOver[key] = append(e.formulasOver[key], f)
	return f
}
