package symbolic

import (
	"fmt"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// Twin is a second unknown node, for questions about what tells two nodes apart. It has the first one's name,
// and is decided for the same namespace. Nothing is evaluated on it: its formulas are copies of the first's, with
// atoms of their own wherever those can depend on the node.
type Twin struct {
	*Evaluator
	copier *logic.Copier
	// variables leads from the first node's to the twin's, and copied lists the flags that have a copy.
	variables map[*logic.Variable]*logic.Variable
	copied    []logic.Formula
	// links holds what is true of every two nodes, about the atoms that have been copied.
	links []logic.Formula
	// entries holds those of the node that the copies speak of.
	entries  []*Entry
	sameness map[samenessKey]logic.Formula
}

// NewTwin returns a twin of which nothing has been said yet.
func (e *Evaluator) NewTwin() *Twin {
	t := &Twin{Evaluator: e, variables: map[*logic.Variable]*logic.Variable{}, sameness: map[samenessKey]logic.Formula{}}
	t.copier = e.graph.NewCopier(t.copyVariable, t.copyFlag)
	return t
}

// Copy says of the twin what a formula says of the first node.
func (t *Twin) Copy(f logic.Formula) logic.Formula { return t.copier.Copy(f) }

// Both says that a formula is true of both nodes.
func (t *Twin) Both(f logic.Formula) logic.Formula { return t.graph.And(f, t.Copy(f)) }

// Agree says that a formula is true of both nodes, or of neither.
func (t *Twin) Agree(f logic.Formula) logic.Formula { return t.graph.Same(f, t.Copy(f)) }

func (t *Twin) copyVariable(variable *logic.Variable) *logic.Variable {
	if known, ok := t.variables[variable]; ok {
		return known
	}
	term := t.termOfVariable[variable]
	isSame := t.hasSameInputs(term, false)
	if isSame == logic.True {
		t.variables[variable] = variable
		return variable
	}
	other := t.intern(Term{kind: term.kind, celType: term.celType, name: fmt.Sprint("twin of ", term.id)})
	if other.variable == nil {
		t.giveVariable(other, variable.Domain())
	}
	other.origins = term.origins
	t.variables[variable] = other.variable
	t.link(isSame, t.graph.Equal(variable, other.variable))
	return other.variable
}

func (t *Twin) copyFlag(flag logic.Formula) logic.Formula {
	t.copied = append(t.copied, flag)
	isSame := t.flagHasSameInputs(flag, false)
	if isSame == logic.True {
		return flag
	}
	other := t.graph.NewFlag()
	if q, isQuestion := t.questions[flag]; isQuestion {
		t.questions[other] = question{term: q.term}
	}
	if t.costs.bills[flag] != nil {
		t.costs.originalOf[other] = flag
	}
	t.link(isSame, t.graph.Same(flag, other))
	return other
}

func (t *Twin) link(condition, consequence logic.Formula) {
	t.links = append(t.links, t.graph.Implies(condition, consequence))
}

// CompareLoops lets the solver see into each loop of exists or all that a formula has over a map of the node: if the
// two nodes differ in its result, then they differ in its test of some one key. The formula must have been copied.
func (t *Twin) CompareLoops(f logic.Formula) {
	for _, q := range t.quantifiersAmong(t.graph.Atoms(f)) {
		if q.view != noView || q.collection.kind != kindInputMap || q.collection.inputMap.OfNamespace {
			continue
		}
		i := t.itemOf(t.sharedEntry(q.collection.inputMap, fmt.Sprint("loop ", q.outcome)))
		truth := q.test(i)
		testsAgree := t.graph.And(t.Agree(t.graph.And(i.isMember, truth.IsTrue)), t.Agree(t.graph.And(i.isMember, truth.Fails)))
		t.link(testsAgree, t.graph.And(t.Agree(q.outcome.IsTrue), t.Agree(q.outcome.Fails)))
	}
}

// sharedEntry returns an entry whose key is unknown, and the same on both nodes. Each role has a key of its own.
func (t *Twin) sharedEntry(m Map, role string) *Entry {
	key := t.input(fmt.Sprint("where twins differ in ", m, role), t.domains.keys[m.Source])
	key.isShared = true
	entry := t.entry(m, key)
	t.within(validLengths(m.Source), t.subjectOf(entry))
	return entry
}

// SharedValue returns a value whose text is unknown, and the same on both nodes.
func (t *Twin) SharedValue(name string) *Subject {
	text := t.input("the text that twins have for "+name, t.domains.anyText)
	text.isShared = true
	return t.Value(name, text)
}

// Subjects returns the attributes of the node that the copies so far speak of.
func (t *Twin) Subjects() []*Subject {
	subjects := make([]*Subject, len(t.entries))
	for i, entry := range t.entries {
		subjects[i] = t.subjectOf(entry)
	}
	return subjects
}

// Axioms returns what is true of every two nodes, about all that has been copied and the formula that it came from.
func (t *Twin) Axioms(original logic.Formula) logic.Formula {
	copied := t.Copy(t.Evaluator.Axioms(t.graph.And(original, t.graph.And(t.links...))))
	return t.graph.And(append(t.links, copied)...)
}

// ModelIn returns what a model says of the twin, as if that were the first node.
func (t *Twin) ModelIn(model *logic.Model) *logic.Model {
	own := &logic.Model{Strings: map[*logic.Variable]string{}}
	for variable, other := range t.variables {
		if text, ok := model.Strings[other]; ok {
			own.Strings[variable] = text
		}
	}
	isTrue := map[logic.Formula]bool{}
	for _, literal := range model.Literals {
		isTrue[literal] = true
	}
	for _, flag := range t.copied {
		if isTrue[t.Copy(flag)] {
			own.Literals = append(own.Literals, flag)
		}
	}
	return own
}
