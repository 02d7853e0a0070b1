package expr

import (
	"math"
	"regexp/syntax"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"nodeinfo.dev/nodeinfo/engine/results"
)

// This file bounds the prices of cost.go and regex.go. A test holds it to what evaluations really cost.

var (
	someList ref.Val = types.NewRefValList(types.DefaultTypeAdapter, nil)
	someMap  ref.Val = types.NewRefValMap(types.DefaultTypeAdapter, nil)
)

// isText reports whether an operand of one of [freeCalls] is sure to be a text, or the constant list of them.
func (e *Estimator) isText(operand ast.Expr) bool {
	celType := e.tree.GetType(operand.ID())
	return e.isTyped && celType.Kind() == types.StringKind || isTextLiteral(operand) || isListOfTexts(operand)
}

// mostExtraCost bounds [extraCost], and the price of a regular expression.
func (e *Estimate) mostExtraCost(function string, operands []ast.Expr, args []*extent) int {
	at := func(index int) *extent {
		if index >= len(args) {
			return sizeless
		}
		return args[index]
	}
	switch function {
	case operators.Add:
		return at(1).items
	case "replace":
		return times(plus(at(0).runes, 1), at(2).runes) / runesPerUnit
	case "split":
		return plus(at(0).runes, 1)
	case "join":
		return times(at(0).items, at(1).runes) / runesPerUnit
	case "indexOf", "lastIndexOf":
		return times(at(0).runes, at(1).runes) / runesPerUnit
	case "distinct":
		return times(at(0).reading, at(0).items)
	case "sets.contains", "sets.equivalent", "sets.intersects":
		return times(at(0).reading, at(1).items)
	case "lists.range":
		if length, isConstant := operands[0].AsLiteral().(types.Int); isConstant {
			return int(min(max(length, 0), Unbounded))
		}
		return Unbounded
	case "format":
		if layout, isConstant := stringLiteral(operands[0]); isConstant {
			return min(costOfPrecisions(layout), Unbounded)
		}
		return Unbounded
	case "matches", "find", "findAll":
		return e.mostForRegex(function, operands[regexArgument], at(0).runes, at(regexArgument).runes)
	default:
		return 0
	}
}

func (e *Estimate) mostForRegex(function string, pattern ast.Expr, textRunes, patternRunes int) int {
	compiling, instructions := 0, maxRegexInstructions
	if text, isConstant := stringLiteral(pattern); isConstant {
		instructions = e.instructionsOf(text)
	} else {
		e.HasComputedPattern = true
		compiling = plus(times(unitsPerPatternRune, patternRunes), instructions)
	}
	pass := 1 + CostOfPass(textRunes, instructions)
	if function == "findAll" {
		pass = times(pass, plus(textRunes, 2))
	}
	return plus(compiling, pass)
}

func (e *Estimator) instructionsOf(pattern string) int {
	if _, ok := e.instructions[pattern]; !ok {
		e.instructions[pattern] = maxRegexInstructions
		if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
			e.instructions[pattern] = countInstructions(tree)
		}
	}
	return e.instructions[pattern]
}

// resultExtent bounds the result of a call.
func resultExtent(function string, args []*extent) *extent {
	// longestScalar is more than the text of any number, time or address, and than what semver adds to a version.
	const longestScalar = 64
	if sizelessFunctions()[function] {
		return sizeless
	}
	switch function {
	case "optional.none":
		return sizeless
	case "dyn", "value", "optional.of", "optional.ofNonZeroValue", "slice", "sort", "distinct", "@sortByAssociatedKeys":
		return args[0]
	case "first", "last", "min", "max":
		return orSizeless(args[0].item)
	case "lowerAscii", "upperAscii", "trim", "substring", "charAt", "find":
		return textExtent(args[0].runes)
	case "string", "semver":
		return textExtent(plus(args[0].runes, longestScalar))
	case "split", "findAll":
		return piecesExtent(args[0].runes)
	case "replace":
		return textExtent(plus(args[0].runes, times(plus(args[0].runes, 1), args[2].runes)))
	case "join":
		separator := args[len(args)-1].runes
		return textExtent(times(args[0].items, plus(orSizeless(args[0].item).runes, separator)))
	case operators.Add:
		return joined(args[0], args[1])
	default:
		return anything
	}
}

// formatExtent bounds layout.format(list), if the layout is a constant and the list holds no list or map.
func formatExtent(layout ast.Expr, list *extent) *extent {
	// longestNumber is more than the digits of any number, and %x takes two digits for each byte of a text.
	const longestNumber, digitsPerRune = 512, 2 * utf8.UTFMax
	text, isConstant := stringLiteral(layout)
	item := orSizeless(list.item)
	if !isConstant || item.item != nil {
		return anything
	}
	perItem := plus(longestNumber, times(digitsPerRune, item.runes))
	return textExtent(plus(len(text)+costOfPrecisions(text), times(list.items, perItem)))
}

// sizelessFunctions holds the functions of which every overload gives a number, a bool or the like.
var sizelessFunctions = sync.OnceValue(func() map[string]bool {
	withoutSize := []*types.Type{
		types.BoolType, types.IntType, types.UintType, types.DoubleType, types.TimestampType, types.DurationType,
		apiservercel.QuantityType, apiservercel.IPType, apiservercel.CIDRType,
	}
	mayHaveSize := func(overload *decls.OverloadDecl) bool {
		return !slices.ContainsFunc(withoutSize, overload.ResultType().IsExactType)
	}
	functions := map[string]bool{}
	for name, function := range celEnvironments().checking[results.KindAllow].Functions() {
		functions[name] = !slices.ContainsFunc(function.OverloadDecls(), mayHaveSize)
	}
	return functions
})

// OperandsOf returns the arguments of a call, after its receiver if it has one.
func OperandsOf(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return slices.Concat([]ast.Expr{call.Target()}, call.Args())
	}
	return call.Args()
}

func (e *Estimate) call(part ast.Expr) *extent {
	function, operands := part.AsCall().FunctionName(), OperandsOf(part.AsCall())
	args := make([]*extent, len(operands))
	for i, operand := range operands {
		args[i] = e.visit(operand)
	}
	nameAt := func(index int) *string {
		if name, isConstant := stringLiteral(operands[index]); isConstant {
			return &name
		}
		return nil
	}

	switch function {
	case operators.LogicalAnd, operators.LogicalOr, operators.NotStrictlyFalse:
		return sizeless
	case operators.Conditional:
		return either(args[1], args[2])
	case "or", "orValue":
		return either(args[0], args[1])
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return e.lookUp(part, args[0], args[1], nameAt(1))
	case operators.In:
		e.lookUp(part, args[1], args[0], nameAt(0))
	}
	for i := range args {
		if !e.isFree[part.ID()] || !e.isText(operands[i]) {
			e.charge(part, e.pricesOfReading(function, i, operands, args)...)
		}
	}
	e.charge(part, e.extraPrices(function, operands, args)...)
	if function == "string" && e.isTyped && e.tree.GetType(operands[0].ID()).Kind() == types.IntKind {
		return textExtent(len(strconv.Itoa(math.MinInt64)))
	}
	if function == "format" {
		return formatExtent(operands[0], args[1])
	}
	return resultExtent(function, args)
}
