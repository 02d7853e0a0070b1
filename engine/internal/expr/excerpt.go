package expr

import (
	"regexp"
	"unicode/utf8"

	"github.com/google/cel-go/common/ast"
)

// Excerpt is a part of an expression's text.
type Excerpt struct {
	Text string
	// Offset is in runes.
	Offset int
}

// token matches a string, a word or any other character of some CEL. A comment counts as one token.
var token = regexp.MustCompile(`(?s)//[^\n]*|[bB]?[rR](?:'''.*?'''|""".*?"""|'[^']*'|"[^"]*")|` +
	`[bB]?(?:'''(?:\\.|.)*?'''|"""(?:\\.|.)*?"""|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|-?\d[\w.]*|[.][?]?\w+|\w+\(?|\S`)

// followsName matches a name, and the first character of a token that goes on from it.
var followsName = regexp.MustCompile(`^[.]?\w+[.(]$`)

// ExcerptOf returns the text of one part of a tree that was parsed from source. CEL records only
// one position for each node, so the excerpt runs from the part's first token to its last, and
// then outwards until its brackets balance.
func ExcerptOf(source string, tree *ast.AST, part ast.Expr) Excerpt {
	first, last := len(source), 0
	runes := []rune(source)
	ast.PostOrderVisit(part, ast.NewExprVisitor(func(e ast.Expr) {
		span, found := tree.SourceInfo().GetOffsetRange(e.ID())
		if found && int(span.Start) < len(runes) {
			offset := len(string(runes[:span.Start]))
			first = min(first, offset)
			last = max(last, offset)
		}
	}))

	tokens := token.FindAllStringIndex(source, -1)
	from, to := 0, len(tokens)-1
	for i, span := range tokens {
		if span[0] <= first && first <= last {
			from = i
		}
		if span[0] <= last && first <= last {
			to = i
		}
	}
	from, to = balance(source, tokens, from, to)
	// CEL records no position for the name of a macro, or of a function such as sets.contains.
	for from > 0 && followsName.MatchString(source[tokens[from-1][0]:tokens[from][0]+1]) {
		from--
	}
	start, end := tokens[from][0], tokens[to][1]
	return Excerpt{Text: source[start:end], Offset: utf8.RuneCountInString(source[:start])}
}

// balance widens a range of tokens until each bracket in it has its partner there too.
func balance(source string, tokens [][]int, from, to int) (int, int) {
	depthChange := func(i int) int {
		switch source[tokens[i][1]-1] {
		case '(', '[', '{':
			return 1
		case ')', ']', '}':
			return -1
		default:
			return 0
		}
	}
	depth, lowest := 0, 0
	for i := from; i <= to; i++ {
		depth += depthChange(i)
		lowest = min(lowest, depth)
	}
	for unopened := -lowest; unopened > 0 && from > 0; {
		from--
		unopened -= depthChange(from)
	}
	for unclosed := depth - lowest; unclosed > 0 && to < len(tokens)-1; {
		to++
		unclosed += depthChange(to)
	}
	return from, to
}
