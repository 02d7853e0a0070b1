package regular

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// This file makes patterns out of others. Each that it is given must be valid.

// NoRune stands where no rune is left out.
const NoRune = -1

var anyRune = []rune{0, unicode.MaxRune}

// AnyWithout returns a pattern for any one rune but the given one.
func AnyWithout(r rune) string { return classWithout(anyRune, r) }

// Normal returns one spelling for the patterns that are built alike, such as \d and [0-9].
func Normal(pattern string) string {
	return printer{class: plainClass, anchor: func(op syntax.Op) string { return anchors[op] }}.print(parse(pattern))
}

// Unanchored returns a pattern for every text that a pattern may match, wherever that stands.
func Unanchored(pattern string) string {
	return printer{class: plainClass, anchor: func(syntax.Op) string { return "" }}.print(parse(pattern))
}

// Whole returns a pattern with no anchors. It describes the whole strings in which a pattern finds a match, and that lack
// a rune. It reports false if the pattern has an anchor anywhere but at the ends of its alternatives.
func Whole(pattern string, without rune) (whole string, isExact bool) {
	isExact = true
	p := printer{
		class:  func(ranges []rune) string { return classWithout(ranges, without) },
		anchor: func(syntax.Op) string { isExact = false; return "" },
	}
	whole = p.printWhole(parse(pattern))
	return whole, isExact
}

// BeforeReplacing takes a pattern from [Whole], and returns one for the strings that it describes once
// each of one rune is replaced by another. The replacement is [NoRune] if the rune is taken out.
func BeforeReplacing(pattern string, old, replacement rune) string {
	takenOut := ""
	if replacement == NoRune {
		takenOut = plainClass([]rune{old, old}) + "*"
	}
	class := func(ranges []rune) string {
		if classWithout(ranges, replacement) != plainClass(ranges) {
			return plainClass(append(slices.Clip(ranges), old, old))
		}
		return classWithout(ranges, old) + takenOut
	}
	return takenOut + printer{class: class}.print(parse(pattern))
}

func parse(pattern string) *syntax.Regexp {
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	return tree
}

// printer writes a tree as a pattern. The String method of a tree does too, but takes milliseconds for each class such as [^a].
type printer struct {
	// class writes what reads one rune of some ranges.
	class  func(ranges []rune) string
	anchor func(syntax.Op) string
}

var anchors = map[syntax.Op]string{
	syntax.OpBeginLine: `(?m:^)`, syntax.OpEndLine: `(?m:$)`, syntax.OpBeginText: `\A`, syntax.OpEndText: `\z`,
	syntax.OpWordBoundary: `\b`, syntax.OpNoWordBoundary: `\B`,
}

// print gives one group.
func (p printer) print(tree *syntax.Regexp) string {
	var parts []string
	for _, sub := range tree.Sub {
		parts = append(parts, p.print(sub))
	}
	separator := ""
	switch tree.Op {
	case syntax.OpAlternate:
		separator = "|"
	case syntax.OpNoMatch, syntax.OpCharClass:
		parts = append(parts, p.class(tree.Rune))
	case syntax.OpAnyChar:
		parts = append(parts, p.class(anyRune))
	case syntax.OpAnyCharNotNL:
		parts = append(parts, p.class([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}))
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); other != r && tree.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				ranges = append(ranges, other, other)
			}
			parts = append(parts, p.class(ranges))
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		parts = append(parts, repetitionOf(tree))
	default:
		if anchors[tree.Op] != "" {
			parts = append(parts, p.anchor(tree.Op))
		}
	}
	return "(?:" + strings.Join(parts, separator) + ")"
}

func repetitionOf(tree *syntax.Regexp) string {
	repetition := map[syntax.Op]string{syntax.OpStar: "*", syntax.OpPlus: "+", syntax.OpQuest: "?"}[tree.Op]
	if repetition == "" {
		repetition = strings.Replace(fmt.Sprintf("{%d,%d}", tree.Min, tree.Max), "-1", "", 1)
	}
	if tree.Flags&syntax.NonGreedy != 0 {
		return repetition + "?"
	}
	return repetition
}

// printWhole lets any text stand before and after each alternative, unless that has an anchor there.
func (p printer) printWhole(tree *syntax.Regexp) string {
	if tree.Op == syntax.OpAlternate || tree.Op == syntax.OpCapture {
		var alternatives []string
		for _, sub := range tree.Sub {
			alternatives = append(alternatives, p.printWhole(sub))
		}
		return "(?:" + strings.Join(alternatives, "|") + ")"
	}
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	before, after := p.class(anyRune)+"*", p.class(anyRune)+"*"
	if len(parts) > 0 && parts[0].Op == syntax.OpBeginText {
		before, parts = "", parts[1:]
	}
	if last := len(parts) - 1; last >= 0 && parts[last].Op == syntax.OpEndText {
		after, parts = "", parts[:last]
	}
	return "(?:" + before + p.print(&syntax.Regexp{Op: syntax.OpConcat, Sub: parts}) + after + ")"
}

func plainClass(ranges []rune) string { return classWithout(ranges, NoRune) }

func classWithout(ranges []rune, r rune) string {
	var class strings.Builder
	add := func(low, high rune) {
		if low <= high {
			fmt.Fprintf(&class, `\x{%x}-\x{%x}`, low, high)
		}
	}
	for pair := range slices.Chunk(ranges, 2) {
		add(pair[0], min(pair[1], r-1))
		add(max(pair[0], r+1), pair[1])
	}
	if class.Len() == 0 {
		return `[^\x00-\x{10ffff}]`
	}
	return "[" + class.String() + "]"
}
