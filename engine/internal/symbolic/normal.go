package symbolic

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// callInNormalForm gives one opaque term for the calls that are sure to give the same, such as 2 * n and n * 2.
func (e *Evaluator) callInNormalForm(function string, args []*Term) (value, bool) {
	if _, areKnown := constantsOf(args); areKnown || !e.run.program.isTyped {
		return failure, false
	}
	again := func(args ...*Term) value { return e.callOpaquely(function, "", args) }
	first, last := args[0], args[len(args)-1]
	switch function {
	case operators.Add, operators.Multiply:
		if first.is(types.IntKind) && (first.constant != nil || last.constant == nil && first.id > last.id) {
			return again(last, first), true
		}
	case operators.Divide:
		const largest = 1 << 31
		inner, isQuotient := first.calledOn(operators.Divide)
		if !isQuotient {
			break
		}
		earlier, _ := inner[1].constant.(types.Int)
		later, _ := last.constant.(types.Int)
		if min(earlier, later) > 0 && max(earlier, later) < largest {
			return again(inner[0], e.termOf(earlier*later, "")), true
		}
	case "trim", "replace":
		if first.kind == kindCased && !slices.ContainsFunc(args[1:], mayHaveLetters) {
			edited := e.call(function, slices.Concat(first.args, args[1:]))
			return e.each(edited, func(t *Term) value { return e.just(e.inCase(t, first.letterCase)) }), true
		}
		inner, isSecond := first.calledOn("replace")
		if isSecond && len(args) == 3 && len(inner) == 3 && comesFirst(args[1:], inner[1:]) {
			return e.each(again(inner[0], args[1], args[2]), func(t *Term) value { return again(t, inner[1], inner[2]) }), true
		}
	case "find", "findAll":
		if pattern, isConstant := args[1].text(); isConstant && len(args) == 2 && e.isValidPattern(pattern) {
			return again(first, e.stringTerm(regular.Normal(pattern))), true
		}
	case "family":
		// Kubernetes refuses an IPv4 address that is written as an IPv6 one.
		if text, isParsed := first.calledOn("ip"); isParsed && text[0].isString() {
			return e.either(e.matches(text[0], `:`), e.just(e.termOf(types.Int(6), "")), e.just(e.termOf(types.Int(4), ""))), true
		}
	}
	return failure, false
}

func mayHaveLetters(t *Term) bool {
	text, isConstant := t.text()
	return !isConstant || strings.ContainsFunc(text, unicode.IsLetter)
}

// comesFirst takes two replacements, each as its old and its new text. It reports whether the order makes no difference, and the first sorts before the second.
func comesFirst(a, b []*Term) bool {
	var texts [4]string
	for i, t := range slices.Concat(a, b) {
		var isConstant bool
		if texts[i], isConstant = t.text(); !isConstant {
			return false
		}
	}
	areRunes := utf8.RuneCountInString(texts[0]) == 1 && utf8.RuneCountInString(texts[2]) == 1
	return areRunes && texts[0] < texts[2] && !strings.Contains(texts[1], texts[2]) && !strings.Contains(texts[3], texts[0])
}
