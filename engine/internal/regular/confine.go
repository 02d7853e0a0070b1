package regular

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// NoRune stands where no rune is left out.
const NoRune = -1

// AnyWithout returns a pattern for any one rune but the given one.
func AnyWithout(r rune) string {
	anyRune := &syntax.Regexp{Op: syntax.OpAnyChar}
	leaveOut(anyRune, r)
	return anyRune.String()
}

// Whole returns a pattern with no anchors. It describes the whole strings in which a pattern finds a match, and that lack
// a rune, which must be no letter. It reports false if the pattern has an anchor anywhere but at the ends of its alternatives.
func Whole(pattern string, without rune) (string, bool) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "", false
	}
	return whole(tree, without)
}

func whole(tree *syntax.Regexp, without rune) (string, bool) {
	if tree.Op == syntax.OpAlternate || tree.Op == syntax.OpCapture {
		var alternatives []string
		for _, sub := range tree.Sub {
			alternative, ok := whole(sub, without)
			if !ok {
				return "", false
			}
			alternatives = append(alternatives, alternative)
		}
		return "(?:" + strings.Join(alternatives, "|") + ")", true
	}

	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	before, after := AnyWithout(without)+"*", AnyWithout(without)+"*"
	if len(parts) > 0 && parts[0].Op == syntax.OpBeginText {
		before, parts = "", parts[1:]
	}
	if last := len(parts) - 1; last >= 0 && parts[last].Op == syntax.OpEndText {
		after, parts = "", parts[:last]
	}
	for _, part := range parts {
		if !leaveOut(part, without) {
			return "", false
		}
		before += "(?:" + part.String() + ")"
	}
	return "(?:" + before + after + ")", true
}

// leaveOut changes a tree so that it reads a rune nowhere. It reports false if the tree has an anchor.
func leaveOut(tree *syntax.Regexp, r rune) bool {
	switch tree.Op {
	case syntax.OpLiteral:
		if slices.Contains(tree.Rune, r) {
			*tree = syntax.Regexp{Op: syntax.OpNoMatch}
		}
	case syntax.OpAnyChar:
		*tree = classWithout([]rune{0, unicode.MaxRune}, r)
	case syntax.OpAnyCharNotNL:
		*tree = classWithout([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}, r)
	case syntax.OpCharClass:
		*tree = classWithout(tree.Rune, r)
	case syntax.OpCapture:
		tree.Name = "" // Two patterns that are put together may have the same names.
	}
	return !isAnchor(tree) && !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !leaveOut(sub, r) })
}

func classWithout(ranges []rune, r rune) syntax.Regexp {
	class := syntax.Regexp{Op: syntax.OpCharClass}
	add := func(low, high rune) {
		if low <= high {
			class.Rune = append(class.Rune, low, high)
		}
	}
	for pair := range slices.Chunk(ranges, 2) {
		add(pair[0], min(pair[1], r-1))
		add(max(pair[0], r+1), pair[1])
	}
	return class
}

// Unanchored returns a pattern for every text that a valid pattern may match, wherever that stands.
func Unanchored(pattern string) string {
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	var strip func(*syntax.Regexp)
	strip = func(tree *syntax.Regexp) {
		if isAnchor(tree) {
			tree.Op = syntax.OpEmptyMatch
		}
		for _, sub := range tree.Sub {
			strip(sub)
		}
	}
	strip(tree)
	return "(?:" + tree.String() + ")"
}

func isAnchor(tree *syntax.Regexp) bool {
	anchors := []syntax.Op{syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary}
	return slices.Contains(anchors, tree.Op)
}

// Normal returns one spelling for the valid patterns that are built alike, such as \d and [0-9].
func Normal(pattern string) string {
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	return tree.String()
}
