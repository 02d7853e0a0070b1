package symbolic

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// This file has the facts of the functions that edit a string: where they leave it as it is, and where they do not.

const whiteSpace = `[\t-\r\x{85}\p{Z}]`

// noteEdit takes the opaque result of a function.
func (e *Evaluator) noteEdit(result *Term) {
	if args, isFound := result.calledOn("find"); isFound {
		e.noteFound(result, args[0], args[1])
		return
	}
	var changes string
	if _, isTrim := result.calledOn("trim"); isTrim {
		changes = `\A` + whiteSpace + `|` + whiteSpace + `\z`
	} else if args, isReplace := result.calledOn("replace"); isReplace {
		old, _ := args[1].text()
		times, _ := args[len(args)-1].constant.(types.Int)
		if old == "" || args[2].constant == nil || args[1] == args[2] || len(args) > 3 && times == 0 {
			return
		}
		changes = regexp.QuoteMeta(old)
	} else {
		return
	}
	original := result.args[0]
	e.noteFact(ofVariable(result), func() logic.Formula {
		return e.graph.Same(e.matches(original, changes), e.SameText(result, original).Not())
	})
}

// noteFound ties what find gives to the text in which it has looked.
func (e *Evaluator) noteFound(found, whole, pattern *Term) {
	text, isConstant := pattern.text()
	if !isConstant || !e.isValidPattern(text) {
		return
	}
	e.noteFact(ofVariable(found), func() logic.Formula {
		form := regular.Unanchored(text)
		isEmpty := e.SameText(found, e.stringTerm(""))
		return e.graph.And(
			e.graph.Implies(e.matches(whole, text), e.matches(found, entirely(form))),
			e.graph.Implies(e.matches(whole, text).Not(), isEmpty))
	})
	anywhere := cut{before: anyText, after: anyText, separator: regular.NoRune, length: anyLength}
	e.pieces[found.variable] = piece{cut: anywhere, whole: whole, exists: logic.True, isOneOfMany: true}
}

// sameInCase compares two unknown strings of which one or both have had their case changed. That comes down to whether they are the same but for case.
func (e *Evaluator) sameInCase(a, b *Term) logic.Formula {
	if a.kind != kindCased {
		a, b = b, a
	}
	first, second := withoutCase(a), withoutCase(b)
	if first.id > second.id {
		first, second = second, first
	}
	isAlike := logic.True
	if first != second {
		isAlike = e.flag(sameTextQuestion, e.inCase(first, regular.LowerCase), e.inCase(second, regular.LowerCase))
		e.noteFact(topic{atom: isAlike}, func() logic.Formula {
			isSame := e.SameText(first, second)
			fact := e.graph.Implies(isSame, isAlike)
			for _, letters := range []string{`[A-Z]`, `[a-z]`} {
				fact = e.graph.And(fact, e.graph.Implies(isAlike, e.graph.Or(isSame, e.matches(first, letters), e.matches(second, letters))))
			}
			return fact
		})
	}
	if a.letterCase == b.letterCase {
		return isAlike
	}
	return e.graph.And(isAlike, e.matches(b, changedLetters[a.letterCase]).Not())
}

// noteTestOfEdit ties an atom, which says that a pattern finds a match in the result of trim or replace in some case, to the original.
func (e *Evaluator) noteTestOfEdit(atom logic.Formula, result *Term, letterCase regular.Case, pattern string) {
	if args, isTrim := result.calledOn("trim"); isTrim {
		e.noteFact(topic{atom: atom}, func() logic.Formula {
			content, isRegular := regular.Whole(pattern, regular.NoRune)
			if !isRegular {
				return logic.True
			}
			inOriginal := e.matches(e.inCase(args[0], letterCase), entirely(whiteSpace+`*`, content, whiteSpace+`*`))
			if word, isWord := wordOf(pattern); isWord && word == strings.TrimSpace(word) {
				return e.graph.Same(atom, inOriginal)
			}
			return e.graph.Implies(atom, inOriginal)
		})
	}
	if args, isReplace := result.calledOn("replace"); isReplace && len(args) == 3 {
		old, _ := args[1].text()
		replacement, isConstant := args[2].text()
		if letterCase != regular.SameCase && slices.ContainsFunc(args[1:], mayHaveLetters) {
			return
		}
		if !isConstant || utf8.RuneCountInString(old) != 1 || utf8.RuneCountInString(replacement) > 1 {
			return
		}
		e.noteFact(topic{atom: atom}, func() logic.Formula {
			content, isRegular := regular.Whole(pattern, regular.NoRune)
			if !isRegular {
				return logic.True
			}
			before := regular.BeforeReplacing(content, []rune(old)[0], append([]rune(replacement), regular.NoRune)[0])
			return e.graph.Same(atom, e.matches(e.inCase(args[0], letterCase), entirely(before)))
		})
	}
}
