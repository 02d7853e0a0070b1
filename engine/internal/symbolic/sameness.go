package symbolic

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// This file says where a term is sure to be the same on a node and on its twin. It may say so too seldom, and never too often.
//
// Within the body of an opaque loop, a term stands for one value for each item. So there it is not enough that
// two strings are equal: they must be made from the same inputs. That is what isInLoop asks for.

type samenessKey struct {
	term     *Term
	isInLoop bool
}

// summary returns a term that stands for some values, so that an opaque term can have them as an argument.
func (e *Evaluator) summary(values ...value) *Term {
	name := "summary"
	for _, v := range values {
		name += e.describe(v)
	}
	t := e.intern(Term{kind: kindObject, celType: objectType, name: name})
	t.summarized = values
	return t
}

// screenOf returns an operand that stands for all that the denies of a view do.
func (e *Evaluator) screenOf(view View) *Term {
	return e.intern(Term{kind: kindInput, celType: types.DynType, name: fmt.Sprint("view ", view)})
}

// IsSame says where a term is the same on both nodes.
func (t *Twin) IsSame(term *Term) logic.Formula { return t.isSame(term, false) }

func (t *Twin) isSame(term *Term, isInLoop bool) logic.Formula {
	if term.variable != nil && !isInLoop {
		return t.graph.Equal(term.variable, t.copyVariable(term.variable))
	}
	if entry := t.entryOfText[term]; entry != nil {
		return t.entryIsSame(entry, isInLoop)
	}
	return t.hasSameInputs(term, isInLoop)
}

func (t *Twin) areSame(terms []*Term, isInLoop bool) logic.Formula {
	conditions := make([]logic.Formula, len(terms))
	for i, term := range terms {
		conditions[i] = t.isSame(term, isInLoop)
	}
	return t.graph.And(conditions...)
}

// hasSameInputs says where all that a term is made from is the same. An entry of the node is made from nothing.
func (t *Twin) hasSameInputs(term *Term, isInLoop bool) logic.Formula {
	key := samenessKey{term, isInLoop}
	if _, ok := t.sameness[key]; !ok {
		t.graph.Steps.Spend(1 + len(term.args))
		t.sameness[key] = t.compareInputs(term, isInLoop)
	}
	return t.sameness[key]
}

func (t *Twin) compareInputs(term *Term, isInLoop bool) logic.Formula {
	switch {
	case term.constant != nil, term.isShared, term == t.namespaceName, term == t.nodeName:
		return logic.True
	case t.entryOfText[term] != nil:
		return t.entryHasSameInputs(t.entryOfText[term], isInLoop)
	case term.kind == kindInput:
		return logic.False
	case term.subject != nil && term.subject.Entry != nil:
		return t.entryIsSame(term.subject.Entry, isInLoop)
	case term.summarized != nil:
		return t.valuesAreSame(term.summarized)
	case term.isResultOf(addressesOperation):
		return t.entryIsSame(t.entry(Map{Source: attribute.SourceAddress}, term.args[0]), isInLoop)
	case term.kind == kindObject && term.subject == nil, term.kind == kindInputMap:
		return t.sourcesAreSame(term.sources)
	default:
		return t.areSame(term.args, isInLoop)
	}
}

func (t *Twin) entryHasSameInputs(entry *Entry, isInLoop bool) logic.Formula {
	if entry.Map.OfNamespace {
		return t.isSame(entry.Key, isInLoop)
	}
	if !slices.Contains(t.entries, entry) {
		t.graph.Steps.Spend(len(t.entries))
		t.entries = append(t.entries, entry)
	}
	return logic.False
}

// EntryIsSame says where both nodes have an attribute with the same text, or neither has it.
func (t *Twin) EntryIsSame(entry *Entry) logic.Formula { return t.entryIsSame(entry, false) }

func (t *Twin) entryIsSame(entry *Entry, isInLoop bool) logic.Formula {
	hasSameKey := t.isSame(entry.Key, isInLoop)
	switch {
	case entry.Map.OfNamespace:
		return hasSameKey
	case isInLoop && entry.Key.constant == nil && !entry.Key.isShared:
		return t.graph.And(hasSameKey, t.sourcesAreSame(setOf(entry.Map.Source)))
	default:
		return t.graph.And(hasSameKey, t.Agree(entry.IsPresent), t.graph.Implies(entry.IsPresent, t.isSame(entry.Text, false)))
	}
}

// sourcesAreSame says where the nodes agree on whole maps. It speaks of one key of each, which the solver is free to
// choose, so if the maps differ anywhere, it can find where.
func (t *Twin) sourcesAreSame(sources sourceSet) logic.Formula {
	isSame := logic.True
	for _, source := range sources.names() {
		isSame = t.graph.And(isSame, t.entryIsSame(t.sharedEntry(Map{Source: source}, "the whole"), false))
	}
	return isSame
}

func (t *Twin) valuesAreSame(values []value) logic.Formula {
	var conditions []logic.Formula
	for _, v := range values {
		formulas := []logic.Formula{v.fails}
		for _, choice := range v.choices {
			formulas = append(formulas, choice.When)
			conditions = append(conditions, t.isSame(choice.Term, true))
		}
		for _, f := range formulas {
			for _, atom := range t.graph.Atoms(f) {
				conditions = append(conditions, t.atomIsSame(atom))
			}
		}
	}
	return t.graph.And(conditions...)
}

// atomIsSame is for an atom that may be within a loop.
func (t *Twin) atomIsSame(atom logic.Formula) logic.Formula {
	if entry := t.entryOfFlag[atom]; entry != nil {
		return t.entryIsSame(entry, true)
	}
	variables := t.graph.VariablesOf(atom)
	if variables == nil {
		return t.flagHasSameInputs(atom, true)
	}
	isSame := logic.True
	for _, variable := range variables {
		isSame = t.graph.And(isSame, t.isSame(t.termOfVariable[variable], true))
	}
	return isSame
}

func (t *Twin) flagHasSameInputs(flag logic.Formula, isInLoop bool) logic.Formula {
	if q, isQuestion := t.questions[flag]; isQuestion {
		return t.areSame(q.args, isInLoop)
	}
	if entry := t.entryOfFlag[flag]; entry != nil {
		return t.entryHasSameInputs(entry, isInLoop)
	}
	if b := t.costs.bills[flag]; b != nil {
		return t.billIsSame(b)
	}
	return logic.False
}

// billIsSame says where an evaluation reads the same on both nodes, and so costs the same.
func (t *Twin) billIsSame(b *bill) logic.Formula {
	isSame := logic.True
	switch {
	case b.subject == nil:
	case b.expression.Dependencies().Reads().AttrValue:
		isSame = t.IsSame(b.subject.object)
	default:
		isSame = t.IsSame(b.subject.Key)
	}
	for _, part := range b.expression.Dependencies().Node {
		switch {
		case part.Source() == "":
		case part.IsKeyed:
			isSame = t.graph.And(isSame, t.EntryIsSame(t.entry(Map{Source: part.Source()}, t.stringTerm(part.Key))))
		case b.view == noView:
			isSame = t.graph.And(isSame, t.sourcesAreSame(setOf(part.Source())))
		default:
			return logic.False
		}
	}
	return isSame
}

// MayBeEqual is true wherever a string on the first node equals another on the twin. It is exact if one is
// a constant, or if both are one unknown string between the same constants.
func (t *Twin) MayBeEqual(first, second *Term) logic.Formula {
	a, frameOfA := frameOf(first)
	b, frameOfB := frameOf(second)
	switch {
	case second.constant != nil:
		return t.SameText(first, second)
	case first.constant != nil:
		return t.Copy(t.SameText(first, second))
	case a != nil && b != nil && frameOfA == frameOfB && frameOfA.Case == regular.SameCase:
		return t.graph.Equal(a, t.copyVariable(b))
	default:
		return logic.True
	}
}
