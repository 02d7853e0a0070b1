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

type fact struct {
	name    string
	formula func() logic.Formula
}

// noteFact keeps the first fact about a topic. Any other is the same, since the same call has made it.
func (e *Evaluator) noteFact(about topic, formula func() logic.Formula) {
	e.noteNamedFact(about, "", formula)
}

// noteNamedFact is for a topic that different calls have facts about.
func (e *Evaluator) noteNamedFact(about topic, name string, formula func() logic.Formula) {
	about.atom = about.atom.Positive()
	if !slices.ContainsFunc(e.facts[about], func(known fact) bool { return known.name == name }) {
		e.facts[about] = append(e.facts[about], fact{name: name, formula: sync.OnceValue(formula)})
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
			for i := 0; !isSeen[about] && i < len(e.facts[about]); i++ {
				formula := e.facts[about][i].formula()
				axioms, queue = append(axioms, formula), append(queue, e.graph.Atoms(formula)...)
			}
			isSeen[about] = true
		}
	}
	return axioms
}

// calledOn returns the operands of an opaque term, if it is the result of a function in a typed expression.
func (t *Term) calledOn(function string) (args []*Term, isResult bool) {
	return t.args, t.kind == kindOpaque && t.name == function+" as "+t.celType.String() && !t.is(types.DynKind)
}
