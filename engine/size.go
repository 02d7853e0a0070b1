package engine

import (
	"regexp/syntax"

	"github.com/google/cel-go/common/ast"
)

// The parts of a policy's size, in bytes. Each is rounded up from the memory that
// it takes once compiled. A change to them would move sets of policies that users
// have stored across their limit.
const (
	sizePerExpression = 3072
	// sizePerTerm is for each name, constant, operator and call of an expression.
	sizePerTerm = 128
	// A constant regular expression is compiled along with its rule.
	sizePerPattern     = 1024
	sizePerInstruction = 48
	sizePerRangeBound  = 8
)

// Size estimates, in bytes, the memory that the policy takes in the controller.
// It depends only on the policy's spec, so it is the same on every machine.
func (p *Policy) Size() int64 { return p.size }

// sizeOfText is the part of a policy's size that does not depend on whether it compiles.
func sizeOfText(spec *PolicySpec) int64 {
	size := sizePerExpression + len(spec.Match)
	for _, list := range [][]Rule{spec.Allow, spec.Deny, spec.Values} {
		for _, r := range list {
			size += sizePerExpression + len(r.Name) + len(r.Expression) + len(r.Description)
		}
	}
	return int64(size)
}

// sizeOfTree is what the program of a valid expression adds to its policy's size.
func sizeOfTree(tree *ast.AST) int64 {
	var size int64
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		size += sizePerTerm
		if e.Kind() != ast.CallKind || !isRegexFunction(e.AsCall().FunctionName()) {
			return
		}
		// The pattern is the first argument of text.matches(pattern), and the second of matches(text, pattern).
		position := 1
		if e.AsCall().IsMemberFunction() {
			position = 0
		}
		text, isConstant := stringLiteral(e.AsCall().Args()[position])
		if pattern, err := syntax.Parse(text, syntax.Perl); isConstant && err == nil {
			size += sizePerPattern + sizeOfPattern(pattern)
		}
	}))
	return size
}

func sizeOfPattern(pattern *syntax.Regexp) int64 {
	size := int64(sizePerInstruction)
	switch pattern.Op {
	case syntax.OpLiteral:
		size *= int64(len(pattern.Rune))
	case syntax.OpCharClass:
		size += sizePerRangeBound * int64(len(pattern.Rune))
	}
	for _, part := range pattern.Sub {
		size += sizeOfPattern(part)
	}
	if pattern.Op == syntax.OpRepeat {
		size *= int64(max(pattern.Min, pattern.Max, 1))
	}
	return size
}
