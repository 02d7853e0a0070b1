package symbolic

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// This file finds the piece that a call of split, substring, charAt or find gives.

// separatorIn returns the one rune of a constant, if a change of case leaves that alone.
func separatorIn(t *Term) (rune, bool) {
	text, _ := t.text()
	return rune((text + " ")[0]), len(text) == 1 && text[0] < utf8.RuneSelf && !unicode.IsLetter(rune(text[0]))
}

func smallNumber(t *Term) (int, bool) {
	number, isInt := t.constant.(types.Int)
	return int(number), isInt && 0 <= number && number <= farthestCut
}

// splitting is a call of split that is followed.
type splitting struct {
	whole     *Term
	separator rune
	// limit is the most parts, or 0 for any number.
	limit int
}

func splittingOf(list *Term) (splitting, bool) {
	args, isSplit := list.calledOn("split")
	if !isSplit {
		return splitting{}, false
	}
	s := splitting{whole: args[0]}
	var isFollowed bool
	if s.separator, isFollowed = separatorIn(args[1]); len(args) == 2 || !isFollowed {
		return s, isFollowed
	}
	s.limit, isFollowed = smallNumber(args[2])
	return s, isFollowed && s.limit > 0
}

// longSeparatorOf returns what a call of split with no limit cuts at, if that is a constant of several runes and no letters.
func longSeparatorOf(list *Term) (separator string, isLong bool) {
	args, isSplit := list.calledOn("split")
	if !isSplit || len(args) != 2 {
		return "", false
	}
	separator, _ = args[1].text()
	return separator, len(separator) > 1 && !strings.ContainsFunc(separator, unicode.IsLetter)
}

// afterSeparators is a pattern for any text that ends with the last of at least so many.
func afterSeparators(separator string, count int) string {
	return repeated(anyText+regexp.QuoteMeta(separator), count)
}

// noteLongPart takes an element of a list, which may come from such a split.
func (e *Evaluator) noteLongPart(list *Term, element item) {
	separator, isLong := longSeparatorOf(list)
	if !isLong {
		return
	}
	index, _ := smallNumber(element.key)
	c := cut{before: afterSeparators(separator, index), after: `(?:` + regexp.QuoteMeta(separator) + anyText + `)?`, separator: regular.NoRune, length: anyLength}
	p := piece{cut: c, whole: list.args[0], exists: element.isMember, isOneOfMany: true}
	if index == 0 {
		p.endsAt = separator
	}
	e.pieces[element.content.variable] = p
}

// findPart follows an index into the result of split, from its start or as its size less one.
func (e *Evaluator) findPart(list, index *Term) (value, bool) {
	s, isSplit := splittingOf(list)
	if !isSplit {
		return failure, false
	}
	if sized, offset := offsetOf(index, "size"); len(sized) == 1 && sized[0] == list && offset == -1 && s.limit == 0 {
		return e.pieceOf(s.whole, lastPart(s.separator)), true
	}
	i, isSmall := smallNumber(index)
	switch {
	case !isSmall:
		return failure, false
	case s.limit == 0 || i < s.limit-1:
		return e.pieceOf(s.whole, nthPart(s.separator, i)), true
	case i == s.limit-1:
		return e.pieceOf(s.whole, restAfter(s.separator, i)), true
	default:
		return e.just(e.optional()), true
	}
}

// offsetOf takes a number that is the result of a function, with or without a small constant added or taken off. The operands are nil for any other.
func offsetOf(number *Term, function string) (operands []*Term, offset int) {
	for operator, sign := range map[string]int{operators.Add: 1, operators.Subtract: -1} {
		if args, isResult := number.calledOn(operator); isResult {
			if amount, isSmall := smallNumber(args[1]); isSmall {
				if operands, isResult := args[0].calledOn(function); isResult {
					return operands, sign * amount
				}
			}
		}
	}
	if operands, isResult := number.calledOn(function); isResult {
		return operands, 0
	}
	return nil, 0
}

// cutOut fails where the string has no such piece.
func (e *Evaluator) cutOut(whole *Term, c cut) value {
	return e.each(e.pieceOf(whole, c), func(t *Term) value {
		if len(t.args) == 0 {
			return failure
		}
		return e.just(t.args[0])
	})
}

func runes(count int) string { return repeated(`(?s:.)`, count) }

// charAt gives the empty string just past the end.
func (e *Evaluator) charAt(whole, index *Term) (value, bool) {
	if sized, offset := offsetOf(index, "size"); len(sized) == 1 && sized[0] == whole && offset < 0 {
		return e.cutOut(whole, cut{before: anyText, after: runes(-offset - 1), separator: regular.NoRune, length: 1}), true
	}
	i, isSmall := smallNumber(index)
	if !isSmall {
		return failure, false
	}
	one := e.cutOut(whole, cut{before: runes(i), after: anyText, separator: regular.NoRune, length: 1})
	return e.either(e.matches(whole, entirely(runes(i))), e.just(e.stringTerm("")), one), true
}

var upToSeparator = regexp.MustCompile(`^(\^?)\[\^\\?([^\w\\])\][+*](\$?)$`)

// findAtEnd follows find where its pattern takes all that is before the first separator, or after the last.
func (e *Evaluator) findAtEnd(whole, pattern *Term) (value, bool) {
	text, _ := pattern.text()
	found := upToSeparator.FindStringSubmatch(text)
	if found == nil || (found[1] == "") == (found[3] == "") || !e.isValidPattern(text) {
		return failure, false
	}
	separator, isFollowed := separatorIn(e.stringTerm(found[2]))
	c := lastPart(separator)
	if found[1] != "" {
		c = nthPart(separator, 0)
	}
	if !isFollowed {
		return failure, false
	}
	return e.cutOut(whole, c), true
}

// substring follows offsets that are a constant away from either end, and those at which indexOf or lastIndexOf has found a separator.
func (e *Evaluator) substring(whole *Term, offsets []*Term) (value, bool) {
	foundAt := func(number *Term, function string, offset int) (rune, bool) {
		args, actual := offsetOf(number, function)
		if len(args) != 2 || args[0] != whole || actual != offset {
			return 0, false
		}
		return separatorIn(args[1])
	}
	has := func(separator rune) logic.Formula { return e.matches(whole, quoted(separator)) }
	fromEnd := func(number *Term) (int, bool) {
		sized, offset := offsetOf(number, "size")
		return -offset, len(sized) == 1 && sized[0] == whole && offset <= 0
	}
	start, isFromStart := smallNumber(offsets[0])
	left, endsFromEnd := 0, true
	if len(offsets) == 2 {
		left, endsFromEnd = fromEnd(offsets[1])
	}
	c := cut{separator: regular.NoRune, length: anyLength}
	if isFromStart {
		c.before = runes(start)
	}
	if endsFromEnd {
		c.after = runes(left)
	}

	if separator, isFound := foundAt(offsets[0], "lastIndexOf", 1); isFound && endsFromEnd && left == 0 {
		return e.cutOut(whole, lastPart(separator)), true
	}
	if separator, isFound := foundAt(offsets[0], "indexOf", 1); isFound && endsFromEnd && left == 0 {
		return e.either(has(separator), e.cutOut(whole, restAfter(separator, 1)), e.just(whole)), true
	}
	if rest, isFromEnd := fromEnd(offsets[0]); isFromEnd && endsFromEnd && rest >= left {
		c.before, c.length = anyText, rest-left
		return e.cutOut(whole, c), true
	}
	switch {
	case !isFromStart:
		return failure, false
	case endsFromEnd:
		return e.cutOut(whole, c), true
	}
	if separator, isFound := foundAt(offsets[1], "indexOf", 0); isFound && start == 0 {
		return e.either(has(separator), e.cutOut(whole, nthPart(separator, 0)), failure), true
	}
	end, isConstant := smallNumber(offsets[1])
	if !isConstant || end < start {
		return failure, false
	}
	c.after, c.length = anyText, end-start
	return e.cutOut(whole, c), true
}
