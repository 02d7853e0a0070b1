package symbolic

import (
	"slices"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// This file follows what asks about the members of lists of strings: in, the functions of sets, and an index.

func isListOfStrings(t *Term) bool {
	return t.kind == kindList && areStrings(t.args) || t.kind == kindOpaque && t.celType.IsExactType(types.NewListType(types.StringType))
}

// callOnSets follows sets.contains, sets.equivalent and sets.intersects.
func (e *Evaluator) callOnSets(function string, args []*Term) (value, bool) {
	if len(args) != 2 || !isListOfStrings(args[0]) || !isListOfStrings(args[1]) {
		return failure, false
	}
	hasAll := func(list, sought *Term) logic.Formula {
		return e.someElement(sought, func(element *Term) logic.Formula { return e.isAmong(element, list).Not() }).Not()
	}
	first, second := args[0], args[1]
	switch function {
	case "sets.contains":
		return e.boolean(hasAll(first, second)), true
	case "sets.equivalent":
		return e.boolean(e.graph.And(hasAll(first, second), hasAll(second, first))), true
	case "sets.intersects":
		if second.kind == kindList {
			first, second = second, first
		}
		return e.boolean(e.someElement(first, func(element *Term) logic.Formula { return e.isAmong(element, second) })), true
	default:
		return failure, false
	}
}

// someElement says where a list of strings has one that passes a test.
func (e *Evaluator) someElement(list *Term, test func(*Term) logic.Formula) logic.Formula {
	if list.kind == kindList {
		var passes []logic.Formula
		for _, element := range list.args {
			passes = append(passes, test(element))
		}
		return e.graph.Or(passes...)
	}
	passes := func(i item) value { return e.boolean(test(i.content)) }
	return e.truthOf(e.exists(e.throughGathering(list, passes, e.boolean(logic.False)))).IsTrue
}

// isAmong says where a list of strings has one.
func (e *Evaluator) isAmong(element, list *Term) logic.Formula {
	isAmong := e.someElement(list, func(other *Term) logic.Formula { return e.SameText(other, element) })
	s, isSplit := splittingOf(list)
	if !isSplit || s.limit != 0 {
		return isAmong
	}
	e.noteFact(topic{atom: isAmong}, func() logic.Formula {
		c := anyPart(s.separator)
		word, isConstant := element.text()
		if !isConstant {
			isAll := e.matches(s.whole, entirely(c.content()))
			return e.graph.And(
				e.graph.Implies(isAll, e.graph.Same(isAmong, e.SameText(element, s.whole))),
				e.graph.Implies(isAmong, e.hasPart("contains", s.whole, element, ``)))
		}
		content, _ := regular.Whole(regular.Exactly(word), s.separator) // Its anchors are at its ends.
		return e.graph.Same(isAmong, e.matches(s.whole, entirely(c.before, content, c.after)))
	})
	return isAmong
}

// hasAllOf reports whether an opaque list of strings plainly has each element of another.
func hasAllOf(list, other *Term) bool {
	// madeFrom goes back through the functions that keep only elements of their operand.
	madeFrom := func(t *Term, functions ...string) *Term {
		for slices.ContainsFunc(functions, t.isResultOf) {
			t = t.args[0]
		}
		return t
	}
	return isListOfStrings(list) && isListOfStrings(other) &&
		madeFrom(list, "sort", "distinct", "reverse") == madeFrom(other, "sort", "distinct", "reverse", "slice")
}

// elementAt follows a constant index into an opaque list. It gives an optional.
func (e *Evaluator) elementAt(list, index *Term) value {
	element := item{key: index, content: e.opaque("element", list.celType.Parameters()[0], list, index)}
	element.isMember = e.isWithin(bound{term: e.sizeOf(list).choices[0].Term, limit: index, isInclusive: true}).Not()
	if !slices.Contains(e.elements[list], element) {
		e.elements[list] = append(e.elements[list], element)
		e.noteLongPart(list, element)
	}
	return e.either(element.isMember, e.wrapped(e.just(element.content)), e.just(e.optional()))
}
