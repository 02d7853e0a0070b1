package symbolic

import (
	"regexp"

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

// noteCase ties a flag, which says that two strings are the same, to those strings as they were before a change of case.
func (e *Evaluator) noteCase(isSame logic.Formula, a, b *Term) {
	if a.kind != kindCased && b.kind != kindCased || withoutCase(a).variable == nil || withoutCase(b).variable == nil {
		return
	}
	e.noteFact(topic{atom: isSame}, func() logic.Formula {
		lacks := func(t *Term, letterCase regular.Case) logic.Formula {
			if letterCase == regular.SameCase {
				return logic.True
			}
			return e.matches(withoutCase(t), changedLetters[letterCase]).Not()
		}
		wereSame := e.SameText(withoutCase(a), withoutCase(b))
		fact := e.graph.Implies(e.graph.And(lacks(a, a.letterCase), lacks(b, b.letterCase)), e.graph.Same(isSame, wereSame))
		switch {
		case a.letterCase == b.letterCase:
			return e.graph.And(fact, e.graph.Implies(wereSame, isSame))
		case a.kind != kindCased:
			return e.graph.And(fact, e.graph.Implies(isSame, lacks(a, b.letterCase)))
		case b.kind != kindCased:
			return e.graph.And(fact, e.graph.Implies(isSame, lacks(b, a.letterCase)))
		}
		return fact
	})
}
