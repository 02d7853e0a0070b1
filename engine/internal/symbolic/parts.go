package symbolic

import (
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// To compare a string with one that is joined from an unknown and constants is to cut a piece out of it. So
// name == 'team-' + owner is tied to name.substring(5) == owner, and key.startsWith(team + '/') to key.split('/')[0] == team.

// hasPiece says where a string has a piece that equals another.
func (e *Evaluator) hasPiece(whole *Term, c cut, content *Term) logic.Formula {
	found := e.each(e.cutOut(whole, c), func(t *Term) value { return e.boolean(e.SameText(t, content)) })
	return e.truthOf(found).IsTrue
}

// unknownWithin returns the one unknown part of a joined string, with the constants around it. It is nil for any other string.
func unknownWithin(joined *Term) (unknown *Term, before, after string) {
	variable, frame := frameOf(joined)
	if variable == nil || joined.kind != kindJoined {
		return nil, "", ""
	}
	return joined.args[min(len(frame.Prefix), 1)], frame.Prefix, frame.Suffix
}

// noteParts takes a flag which says that a string equals another, which may be joined.
func (e *Evaluator) noteParts(isSame logic.Formula, whole, joined *Term) {
	unknown, before, after := unknownWithin(joined)
	if unknown == nil || whole.variable == nil || utf8.RuneCountInString(before+after) > farthestCut {
		return
	}
	e.noteFact(topic{atom: isSame}, func() logic.Formula {
		between := cut{before: runes(utf8.RuneCountInString(before)), after: runes(utf8.RuneCountInString(after)), separator: regular.NoRune, length: anyLength}
		hasConstants := e.matches(whole, entirely(regexp.QuoteMeta(before), anyText, regexp.QuoteMeta(after)))
		return e.graph.Same(isSame, e.graph.And(hasConstants, e.hasPiece(whole, between, unknown)))
	})
	if before == "" {
		e.noteFirstPart(isSame, isSame, whole, joined, `\z`)
	}
	if after == "" {
		e.noteLastPart(isSame, whole, joined, `\A`)
	}
}

// noteFirstPart takes a formula, with one of its atoms, which says that a string starts with another. The anchor is what must follow that.
func (e *Evaluator) noteFirstPart(atom, startsWith logic.Formula, whole, joined *Term, anchor string) {
	unknown, before, after := unknownWithin(joined)
	separator, isFollowed := separatorIn(e.stringTerm(after[:min(len(after), 1)]))
	if !isFollowed || before != "" || whole.variable == nil {
		return
	}
	e.noteNamedFact(topic{atom: atom}, fmt.Sprint("first ", joined.id), func() logic.Formula {
		hasConstant := e.matches(whole, `\A`+nthPart(separator, 0).content()+regexp.QuoteMeta(after)+anchor)
		hasBoth := e.graph.And(hasConstant, e.hasPiece(whole, nthPart(separator, 0), unknown))
		return e.graph.Or(e.matches(unknown, quoted(separator)), e.graph.Same(startsWith, hasBoth))
	})
}

// noteLastPart is the same for a flag which says that a string ends with another.
func (e *Evaluator) noteLastPart(endsWith logic.Formula, whole, joined *Term, anchor string) {
	unknown, before, after := unknownWithin(joined)
	separator, isFollowed := separatorIn(e.stringTerm(before[max(len(before)-1, 0):]))
	if !isFollowed || after != "" || whole.variable == nil {
		return
	}
	e.noteNamedFact(topic{atom: endsWith}, "last", func() logic.Formula {
		hasConstant := e.matches(whole, anchor+regexp.QuoteMeta(before)+lastPart(separator).content()+`\z`)
		hasBoth := e.graph.And(hasConstant, e.hasPiece(whole, lastPart(separator), unknown))
		return e.graph.Or(e.matches(unknown, quoted(separator)), e.graph.Same(endsWith, hasBoth))
	})
}

// noteAnyPart takes a flag which says that a string contains another. With a separator on either side of both, that is what in asks of a split.
func (e *Evaluator) noteAnyPart(contains logic.Formula, whole, part *Term) {
	list, beforeList, afterList := unknownWithin(whole)
	sought, before, after := unknownWithin(part)
	separator, isFollowed := separatorIn(e.stringTerm(before))
	if !isFollowed || after != before || beforeList != before || afterList != before {
		return
	}
	isAmong := e.isAmong(sought, e.opaque("split", types.NewListType(types.StringType), list, e.stringTerm(before)))
	e.noteNamedFact(topic{atom: contains}, "any", func() logic.Formula {
		return e.graph.Or(e.matches(sought, quoted(separator)), e.graph.Same(contains, isAmong))
	})
}
