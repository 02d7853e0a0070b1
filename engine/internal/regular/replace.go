package regular

import (
	"regexp/syntax"
	"unicode"
)

// BeforeReplacing takes a pattern from [Whole], and returns one for the strings that it describes once
// each of one rune is replaced by another. The replacement is [NoRune] if the rune is taken out.
func BeforeReplacing(pattern string, old, replacement rune) string {
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	oldRune := &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune{old}}
	takenOut := &syntax.Regexp{Op: syntax.OpEmptyMatch}
	if replacement == NoRune {
		takenOut = &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{oldRune}}
	}
	before := withClasses(tree, func(ranges []rune) *syntax.Regexp {
		class := new(classWithout(ranges, old))
		if has(ranges, replacement) {
			class = &syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{class, oldRune}}
		}
		return sequence(class, takenOut)
	})
	return "(?:" + sequence(takenOut, before).String() + ")"
}

func sequence(parts ...*syntax.Regexp) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: parts}
}

func has(ranges []rune, r rune) bool {
	for i := 0; i < len(ranges); i += 2 {
		if ranges[i] <= r && r <= ranges[i+1] {
			return true
		}
	}
	return false
}

// withClasses returns a tree in which something else stands for each part that reads one rune, given the ranges of that.
func withClasses(tree *syntax.Regexp, instead func(ranges []rune) *syntax.Regexp) *syntax.Regexp {
	switch tree.Op {
	case syntax.OpAnyChar:
		return instead([]rune{0, unicode.MaxRune})
	case syntax.OpAnyCharNotNL:
		return instead([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune})
	case syntax.OpCharClass:
		return instead(tree.Rune)
	case syntax.OpLiteral:
		literal := sequence()
		for _, r := range tree.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); other != r && tree.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				ranges = append(ranges, other, other)
			}
			literal.Sub = append(literal.Sub, instead(ranges))
		}
		return literal
	default:
		for i, sub := range tree.Sub {
			tree.Sub[i] = withClasses(sub, instead)
		}
		return tree
	}
}
