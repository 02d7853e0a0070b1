package symbolic

import (
	"slices"
	"sync"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// A fact ties an opaque term to what it was made from, such as a piece of a string to the whole. It is true of every
// input, and says nothing where the term's operation fails. It is worked out only if a question has an atom that it is about.

// topic is an atom, or all the atoms of a variable.
type topic struct {
	atom     logic.Formula
	variable *logic.Variable
}

// noteFact keeps the first fact about a topic. Any other is the same, since the same call has made it.
func (e *Evaluator) noteFact(about topic, fact func() logic.Formula) {
	if about.variable == nil {
		about.atom = about.atom.Positive()
	}
	if e.facts[about] == nil {
		e.facts[about] = sync.OnceValue(fact)
	}
}

func ofVariable(t *Term) topic { return topic{variable: t.variable} }

// factAxioms returns the facts about some atoms, and those about the atoms of these.
func (e *Evaluator) factAxioms(atoms []logic.Formula) []logic.Formula {
	var axioms []logic.Formula
	isSeen := map[topic]bool{}
	for queue := slices.Clone(atoms); len(queue) > 0 && len(e.facts) > 0 && !e.graph.Steps.IsSpent(); queue = queue[1:] {
		topics := []topic{{atom: queue[0].Positive()}}
		for _, variable := range e.graph.VariablesOf(queue[0]) {
			topics = append(topics, topic{variable: variable})
		}
		for _, about := range topics {
			if fact := e.facts[about]; fact != nil && !isSeen[about] {
				isSeen[about] = true
				axioms, queue = append(axioms, fact()), append(queue, e.graph.Atoms(fact())...)
			}
		}
	}
	return axioms
}

// calledOn returns the operands of an opaque term, if it is the result of a function in a typed expression.
func (t *Term) calledOn(function string) (args []*Term, isResult bool) {
	return t.args, t.kind == kindOpaque && t.name == function+" as "+t.celType.String() && !t.is(types.DynKind)
}
