package symbolic

import (
	"slices"
	"unicode/utf8"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// SameText says where two strings are equal.
func (e *Evaluator) SameText(a, b *Term) logic.Formula {
	if a == b || a.kind == kindConstant && b.kind == kindConstant {
		return logic.Constant(a == b)
	}
	a, b, startsAgree := e.withoutCommonStart(a, b)
	a, b, endsAgree := e.withoutCommonEnd(a, b)
	if !startsAgree || !endsAgree {
		return logic.False
	}
	if a.kind == kindConstant || b.kind != kindConstant && a.id > b.id {
		a, b = b, a
	}

	text, isConstant := b.text()
	switch {
	case a.kind == kindConstant:
		return logic.Constant(a == b)
	case isConstant && a.variable != nil:
		isWord := e.graph.In(a.variable, e.graph.Languages.Word(text))
		if a.kind == kindInput {
			e.instances[isWord] = instance{variable: a.variable, text: text}
		}
		e.noteTestOfPiece(isWord, a.variable, regular.Frame{}, regular.Exactly(text))
		return isWord
	case isConstant && hasOneUnknown(a):
		return e.matches(a, regular.Exactly(text))
	case a.variable != nil && b.variable != nil:
		return e.graph.Equal(a.variable, b.variable)
	case withoutCase(a).variable != nil && withoutCase(b).variable != nil:
		return e.sameInCase(a, b)
	default:
		isSame := e.flag(sameTextQuestion, a, b)
		e.noteParts(isSame, a, b)
		e.noteParts(isSame, b, a)
		e.noteEnds(isSame, a, b)
		e.noteEnds(isSame, b, a)
		return e.graph.And(e.hasShape(a, b, `\A`, `\z`), e.hasShape(b, a, `\A`, `\z`), isSame)
	}
}

func hasOneUnknown(t *Term) bool {
	variable, _ := frameOf(t)
	return variable != nil
}

const sameTextQuestion = "is the same text"

// changedLetters matches the strings that a change of case changes.
var changedLetters = map[regular.Case]string{regular.LowerCase: `[A-Z]`, regular.UpperCase: `[a-z]`}

// withoutCommonStart takes off what two strings plainly both start with. It reports false if they
// plainly differ at some position.
func (e *Evaluator) withoutCommonStart(a, b *Term) (restOfA, restOfB *Term, canAgree bool) {
	partsOfA, partsOfB := partsOf(a), partsOf(b)
	for len(partsOfA) > 0 && len(partsOfB) > 0 && partsOfA[0] == partsOfB[0] {
		partsOfA, partsOfB = partsOfA[1:], partsOfB[1:]
	}
	if len(partsOfA) == 0 || len(partsOfB) == 0 {
		return e.join(partsOfA...), e.join(partsOfB...), true
	}

	textOfA, isConstantA := partsOfA[0].text()
	textOfB, isConstantB := partsOfB[0].text()
	if !isConstantA || !isConstantB {
		return e.join(partsOfA...), e.join(partsOfB...), true
	}
	length := min(len(textOfA), len(textOfB))
	if textOfA[:length] != textOfB[:length] {
		return a, b, false
	}
	restOfA = e.join(e.stringTerm(textOfA[length:]), e.join(partsOfA[1:]...))
	restOfB = e.join(e.stringTerm(textOfB[length:]), e.join(partsOfB[1:]...))
	return restOfA, restOfB, true
}

// withoutCommonEnd is [Evaluator.withoutCommonStart] from the other end.
func (e *Evaluator) withoutCommonEnd(a, b *Term) (restOfA, restOfB *Term, canAgree bool) {
	if a.kind != kindJoined && b.kind != kindJoined {
		return a, b, true
	}
	restOfA, restOfB, canAgree = e.withoutCommonStart(e.mirrored(a), e.mirrored(b))
	return e.mirrored(restOfA), e.mirrored(restOfB), canAgree
}

// mirrored reverses the order of a string's parts, and the runes of its constants.
func (e *Evaluator) mirrored(t *Term) *Term {
	var parts []*Term
	for _, part := range slices.Backward(partsOf(t)) {
		if text, isConstant := part.text(); isConstant && utf8.RuneCountInString(text) > 1 {
			runes := []rune(text)
			slices.Reverse(runes)
			part = e.stringTerm(string(runes))
		}
		parts = append(parts, part)
	}
	return e.join(parts...)
}
