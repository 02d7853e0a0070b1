package symbolic

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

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
	// endsAt is set in the first part of a split on a text of several runes, and is that text.
	endsAt string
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
		return runes(c.length)
	}
	return regular.AnyWithout(c.separator) + `*`
}

func entirely(patterns ...string) string { return `\A(?:` + strings.Join(patterns, "") + `)\z` }

// pieceOf returns an optional that has a piece of a string, wherever there is one.
func (e *Evaluator) pieceOf(whole *Term, c cut) value {
	if c == (cut{separator: regular.NoRune, length: anyLength}) {
		return e.just(e.optional(whole))
	}
	if whole.kind == kindCased {
		// No cut goes by a letter.
		return e.each(e.pieceOf(whole.args[0], c), func(found *Term) value {
			if isNone(found) {
				return e.just(found)
			}
			return e.just(e.optional(e.inCase(found.args[0], whole.letterCase)))
		})
	}
	exists := logic.True
	if c != nthPart(c.separator, 0) && c != lastPart(c.separator) {
		exists = e.matches(whole, entirely(c.before, c.content(), c.after))
	}
	t := e.opaque(fmt.Sprintf("piece %#v", c), types.StringType, whole)
	e.notePiece(t, piece{cut: c, whole: whole, exists: exists})
	return e.either(exists, e.just(e.optional(t)), e.just(e.optional()))
}

func (e *Evaluator) notePiece(t *Term, p piece) {
	e.pieces[t.variable] = p
	e.noteFact(ofVariable(t), func() logic.Formula {
		isAll := e.matches(p.whole, entirely(p.content()))
		if isEmpty, _ := regexp.MatchString(entirely(p.before, p.after), ""); !isEmpty {
			isAll = logic.False
		}
		hasItsForm := e.graph.In(t.variable, e.graph.Languages.MustMatch(entirely(p.content())))
		return e.graph.Implies(p.exists, e.graph.And(hasItsForm, e.graph.Same(isAll, e.SameText(t, p.whole))))
	})
}

// noteTestOfPiece ties an atom, which says that a pattern finds a match in a framed variable, to the whole that the variable is a piece of.
func (e *Evaluator) noteTestOfPiece(atom logic.Formula, variable *logic.Variable, frame regular.Frame, pattern string) {
	const longestPattern = 4096 // To look for a longer one anywhere in the whole takes seconds.
	if frame.Prefix+frame.Suffix != "" || len(e.graph.VariablesOf(atom)) == 0 || len(pattern) > longestPattern {
		return
	}
	e.noteTestOfEdit(atom, e.termOfVariable[variable], frame.Case, pattern)
	p, isPiece := e.pieces[variable]
	if !isPiece {
		return
	}
	e.noteFact(topic{atom: atom}, func() logic.Formula {
		content, isRegular := regular.Whole(pattern, p.separator)
		if !isRegular {
			return logic.True
		}
		inWhole := e.matches(e.inCase(p.whole, frame.Case), entirely(p.before, content, p.after))
		if p.length == anyLength && !p.isOneOfMany {
			return e.graph.Implies(p.exists, e.graph.Same(atom, inWhole))
		}
		fact := e.graph.Implies(atom, inWhole)
		if word, isWord := wordOf(pattern); isWord && p.isKnownBy(word) {
			fact = e.graph.Same(atom, inWhole)
		}
		return e.graph.Implies(p.exists, fact)
	})
}

// isKnownBy reports whether the piece is a word wherever that stands as its cut says. Otherwise the word may stand somewhere else, or be only a part of it.
func (p piece) isKnownBy(word string) bool {
	return utf8.RuneCountInString(word) == p.length || p.endsAt != "" && strings.Index(word+p.endsAt, p.endsAt) == len(word)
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
