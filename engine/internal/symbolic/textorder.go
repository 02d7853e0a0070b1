package symbolic

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// compareTexts orders a string and a short constant in ASCII, such as a date. The strings that sort after a constant are a regular language.
func (e *Evaluator) compareTexts(a, b *Term) (o order, isExact bool) {
	const longest = 64
	if !a.isString() || !b.isString() || a.kind == kindConstant && b.kind == kindConstant {
		return order{}, false
	}
	if a.kind == kindConstant {
		reverse, isExact := e.compareTexts(b, a)
		return order{isLess: reverse.isAtMost.Not(), isAtMost: reverse.isLess.Not()}, isExact
	}
	limit, isConstant := b.text()
	if !isConstant || len(limit) > longest || strings.ContainsFunc(limit, func(r rune) bool { return r > unicode.MaxASCII }) {
		return order{}, false
	}
	return order{isLess: e.matches(a, sortingAfter(limit, ``)).Not(), isAtMost: e.matches(a, sortingAfter(limit, `(?s:.)`)).Not()}, true
}

// sortingAfter returns a pattern for the strings that first differ from a limit by a greater character, or that have all of it and then some more.
func sortingAfter(limit, more string) string {
	pattern := more
	for _, character := range slices.Backward([]byte(limit)) {
		pattern = fmt.Sprintf(`(?:[^\x00-\x%02[1]x]|\x%02[1]x%[2]s)`, character, pattern)
	}
	return `\A` + pattern
}
