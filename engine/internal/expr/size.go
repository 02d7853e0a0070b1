package expr

import (
	"regexp/syntax"

	"github.com/google/cel-go/common/ast"
)

// The parts of an expression's size, in bytes. Each comes from the memory that it takes
// once compiled. A change to them would move sets of policies that users have stored
// across their limit.
const (
	// sizePerNode is for each name, constant, operator and call.
	sizePerNode = 128
	// A constant regular expression is compiled along with its rule.
	sizePerRegex       = 1024
	sizePerInstruction = 48
	sizePerRangeBound  = 8
)

// sizeOfTree estimates the memory that the program of a valid expression takes.
func sizeOfTree(tree *ast.AST) int64 {
	var size int64
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		size += sizePerNode
		if pattern, ok := constantRegexOf(e); ok {
			size += sizePerRegex + sizeOfRegex(pattern)
		}
	}))
	return size
}

// constantRegexOf returns the pattern of e, if e calls a regex function with a valid constant.
func constantRegexOf(e ast.Expr) (*syntax.Regexp, bool) {
	if e.Kind() != ast.CallKind || !isRegexFunction(e.AsCall().FunctionName()) {
		return nil, false
	}
	// In the AST, the receiver of text.matches(pattern) is not among the arguments.
	index := regexArgument
	if e.AsCall().IsMemberFunction() {
		index--
	}
	text, isConstant := stringLiteral(e.AsCall().Args()[index])
	if !isConstant {
		return nil, false
	}
	pattern, err := syntax.Parse(text, syntax.Perl)
	return pattern, err == nil
}

func sizeOfRegex(pattern *syntax.Regexp) int64 {
	size := int64(sizePerInstruction)
	switch pattern.Op {
	case syntax.OpLiteral:
		size *= int64(len(pattern.Rune))
	case syntax.OpCharClass:
		size += sizePerRangeBound * int64(len(pattern.Rune))
	}
	for _, part := range pattern.Sub {
		size += sizeOfRegex(part)
	}
	if pattern.Op == syntax.OpRepeat {
		size *= int64(max(pattern.Min, pattern.Max, 1))
	}
	return size
}
