package symbolic

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// What split and substring cut out of a string is an opaque string, but a test of it is a test of the whole. The second
// part between dashes is "a" just where the whole matches ^[^-]*-a(-.*)?$. Pieces that are cut alike are one term.

// cut says where a piece stands in its whole, which is before, the piece, and after.
type cut struct {
	before, after string
	// separator is a rune that the piece lacks, or else [regular.NoRune].
	separator rune
	// length is the number of its runes, or else anyLength.
	length int
}

// piece is an opaque string that was cut from another.
type piece struct {
	cut
	whole *Term
	// exists says where the whole has it.
	exists logic.Formula
	// isOneOfMany is true if the cut does not tell which it is.
	isOneOfMany bool
}

const (
	anyLength = -1
	anyText   = `(?s:.*)`
	// farthestCut bounds the indexes and offsets that are followed.
	farthestCut = 100
)

func repeated(pattern string, times int) string {
	if times == 0 {
		return ""
	}
	return fmt.Sprintf(`(?:%s){%d}`, pattern, times)
}

func quoted(r rune) string { return regexp.QuoteMeta(string(r)) }

// restAfter is all that follows so many separators, and nthPart the start of that, up to the next.
func restAfter(separator rune, count int) cut {
	return cut{before: repeated(regular.AnyWithout(separator)+`*`+quoted(separator), count), separator: regular.NoRune, length: anyLength}
}

func nthPart(separator rune, index int) cut {
	return cut{before: restAfter(separator, index).before, after: `(?:` + quoted(separator) + anyText + `)?`, separator: separator, length: anyLength}
}

func lastPart(separator rune) cut {
	return cut{before: `(?:` + anyText + quoted(separator) + `)?`, separator: separator, length: anyLength}
}

func anyPart(separator rune) cut {
	return cut{before: lastPart(separator).before, after: nthPart(separator, 0).after, separator: separator, length: anyLength}
}

// content is a pattern for any piece of the cut.
func (c cut) content() string {
	if c.length != anyLength {
		return repeated(`(?s:.)`, c.length)
	}
	return regular.AnyWithout(c.separator) + `*`
}

func entirely(patterns ...string) string { return `\A(?:` + strings.Join(patterns, "") + `)\z` }

// pieceOf returns an optional that has a piece of a string, wherever there is one.
func (e *Evaluator) pieceOf(whole *Term, c cut) value {
	if c == (cut{separator: regular.NoRune, length: anyLength}) {
		return e.just(e.optional(whole))
	}
	exists := logic.True
	if pattern := entirely(c.before, c.content(), c.after); c.length != anyLength || c.before != "" && c != lastPart(c.separator) {
		exists = e.matches(whole, pattern)
	}
	t := e.opaque(fmt.Sprintf("piece %#v", c), types.StringType, whole)
	e.notePiece(t, piece{cut: c, whole: whole, exists: exists})
	return e.either(exists, e.just(e.optional(t)), e.just(e.optional()))
}

func (e *Evaluator) notePiece(t *Term, p piece) {
	e.pieces[t.variable] = p
	e.noteFact(ofVariable(t), func() logic.Formula {
		isAll := e.matches(p.whole, entirely(p.content()))
		if isEmpty, _ := regexp.MatchString(entirely(p.before), ""); !isEmpty {
			isAll = logic.False
		}
		hasItsForm := e.graph.In(t.variable, e.graph.Languages.MustMatch(entirely(p.content())))
		return e.graph.Implies(p.exists, e.graph.And(hasItsForm, e.graph.Same(isAll, e.SameText(t, p.whole))))
	})
}

// noteTestOfPiece ties an atom, which says that a pattern finds a match in a framed variable, to the whole that the variable is a piece of.
func (e *Evaluator) noteTestOfPiece(atom logic.Formula, variable *logic.Variable, frame regular.Frame, pattern string) {
	p, isPiece := e.pieces[variable]
	if !isPiece || frame.Prefix+frame.Suffix != "" || len(e.graph.VariablesOf(atom)) == 0 {
		return
	}
	e.noteFact(topic{atom: atom}, func() logic.Formula {
		content, isRegular := regular.Whole(pattern, p.separator)
		if !isRegular {
			return logic.True
		}
		whole := p.whole
		if frame.Case != regular.SameCase {
			whole = e.inCase(whole, frame.Case)
		}
		inWhole := e.matches(whole, entirely(p.before, content, p.after))
		if p.length == anyLength && !p.isOneOfMany {
			return e.graph.Implies(p.exists, e.graph.Same(atom, inWhole))
		}
		// The pattern may have matched somewhere else, unless it has the piece's very length.
		fact := e.graph.Implies(atom, inWhole)
		if word, isWord := wordOf(pattern); isWord && utf8.RuneCountInString(word) == p.length {
			fact = e.graph.Same(atom, inWhole)
		}
		return e.graph.Implies(p.exists, fact)
	})
}

// wordOf returns the text of a pattern that [regular.Exactly] could have made.
func wordOf(pattern string) (string, bool) {
	compiled, err := regexp.Compile(strings.TrimSuffix(strings.TrimPrefix(pattern, `\A`), `\z`))
	if err != nil {
		return "", false
	}
	word, _ := compiled.LiteralPrefix()
	return word, regular.Exactly(word) == pattern
}

// separatorIn returns the one rune of a constant, if a change of case leaves that alone.
func separatorIn(t *Term) (rune, bool) {
	text, _ := t.text()
	return rune((text + " ")[0]), len(text) == 1 && !unicode.IsLetter(rune(text[0]))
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

// substring follows constant offsets, and those at which indexOf or lastIndexOf has found a separator.
func (e *Evaluator) substring(whole *Term, offsets []*Term) (value, bool) {
	foundAt := func(number *Term, function string, offset int) (rune, bool) {
		args, actual := offsetOf(number, function)
		if len(args) != 2 || args[0] != whole || actual != offset {
			return 0, false
		}
		return separatorIn(args[1])
	}
	has := func(separator rune) logic.Formula { return e.matches(whole, quoted(separator)) }
	cutOut := func(c cut) value {
		return e.each(e.pieceOf(whole, c), func(t *Term) value {
			if len(t.args) == 0 {
				return failure
			}
			return e.just(t.args[0])
		})
	}
	if sized, offset := offsetOf(offsets[len(offsets)-1], "size"); len(offsets) == 2 && len(sized) == 1 && sized[0] == whole && offset == 0 {
		offsets = offsets[:1]
	}
	start, isConstant := smallNumber(offsets[0])
	if len(offsets) == 1 {
		if separator, isFound := foundAt(offsets[0], "lastIndexOf", 1); isFound {
			return cutOut(lastPart(separator)), true
		}
		if separator, isFound := foundAt(offsets[0], "indexOf", 1); isFound {
			return e.either(has(separator), cutOut(restAfter(separator, 1)), e.just(whole)), true
		}
		if !isConstant {
			return failure, false
		}
		return cutOut(cut{before: repeated(`(?s:.)`, start), separator: regular.NoRune, length: anyLength}), true
	}
	if separator, isFound := foundAt(offsets[1], "indexOf", 0); isFound && isConstant && start == 0 {
		return e.either(has(separator), cutOut(nthPart(separator, 0)), failure), true
	}
	end, isEndConstant := smallNumber(offsets[1])
	if !isConstant || !isEndConstant || end < start {
		return failure, false
	}
	return cutOut(cut{before: repeated(`(?s:.)`, start), after: anyText, separator: regular.NoRune, length: end - start}), true
}
