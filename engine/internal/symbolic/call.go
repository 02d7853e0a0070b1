package symbolic

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/parser"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// evalStrictCall evaluates all the operands, even after one that fails, and then makes the call.
func (e *Evaluator) evalStrictCall(function string, operands []ast.Expr) value {
	var allReads reads
	values := make([]value, len(operands))
	for i, operand := range operands {
		values[i] = e.eval(operand)
		allReads = e.addReads(allReads, logic.True, values[i].reads)
	}
	result := e.combine(values, func(args []*Term) value { return e.call(function, args) })
	result.reads = e.addReads(allReads, logic.True, result.reads)
	return result
}

// call applies a function to terms. It follows the function where it can, then runs the real one
// if every argument is known, and otherwise gives an opaque result.
func (e *Evaluator) call(function string, args []*Term) value {
	for _, follow := range []func(string, []*Term) (value, bool){e.callOnContainer, e.callOnSets, e.callOnStrings, e.callOnOrdered, e.callInNormalForm} {
		if result, isFollowed := follow(function, args); isFollowed {
			return result
		}
	}
	overload := e.run.program.overloadOf(e.run.part)
	if result, isKnown := e.callOnConstants(function, overload, args); isKnown {
		return result
	}
	return e.callOpaquely(function, overload, args)
}

// mapInsertFunction builds the result of transformMap.
const mapInsertFunction = "cel.@mapInsert"

func (e *Evaluator) callOnConstants(function, overload string, args []*Term) (value, bool) {
	values, areKnown := constantsOf(args)
	if !areKnown || function == mapInsertFunction {
		return failure, false
	}
	const stepsPerCall = 20
	e.graph.Steps.Spend(stepsPerCall)
	result, isDone := expr.Call(function, overload, values)
	if !isDone {
		return e.giveUp(), true
	}
	if types.IsError(result) {
		return failure, true
	}
	const mostElements = 1000
	if list, isList := result.(traits.Lister); isList && list.Size().(types.Int) > mostElements {
		return e.giveUp(), true
	}
	maker := function
	for _, arg := range args {
		maker += fmt.Sprint(" ", arg.id)
	}
	return e.just(e.termOf(result, maker)), true
}

// parserOf gives, for a function that tests a value, the function that fails exactly where the test is not true.
var parserOf = map[string]string{"isIP": "ip", "isCIDR": "cidr", "isQuantity": "quantity", "isSemver": "semver", "isInteger": "asInteger"}

// neverFailing holds the functions that give a result for all arguments of the right types.
var neverFailing = []string{
	operators.In, "size", "first", "last", "hasValue",
	"optional.ofNonZeroValue", "trim", "split", "replace", "join", "isIP", "isCIDR", "isSemver",
	"family", "isLoopback", "isUnspecified", "isGlobalUnicast", "isLinkLocalUnicast", "isLinkLocalMulticast",
	"isInteger", "asApproximateFloat", "compareTo", "isLessThan", "isGreaterThan", "major", "minor", "patch",
	"isURL", "getScheme", "getPort", "getEscapedPath", "masked", "prefixLength", "sign",
}

func (e *Evaluator) callOpaquely(function, overload string, args []*Term) value {
	if !e.run.program.isTyped {
		return e.opaqueCall(function+" "+overload, types.DynType, false, args...)
	}
	isTotal := e.neverFails(function, args)
	if function == "isURL" {
		// A few texts pass the test and cannot be parsed.
		return e.boolean(e.graph.Or(e.failureOf("url", args...).Not(), e.flag(function, args...)))
	}
	parser, isTest := parserOf[function]
	if !isTest {
		return e.opaqueCall(function, e.resultType(), isTotal, args...)
	}
	isValid := e.failureOf(parser, args...).Not()
	if isTotal {
		return e.boolean(isValid)
	}
	return e.threeValued(isValid, e.graph.And(isValid.Not(), e.flag(function+" fails", args...)))
}

func (e *Evaluator) neverFails(function string, args []*Term) bool {
	switch function {
	case operators.Equals:
		// Kubernetes cannot compare a quantity with one that add or sub gave.
		return !args[0].mayContain(func(t *types.Type) bool { return t.TypeName() == apiservercel.QuantityType.TypeName() })
	case operators.Add, operators.Subtract:
		_, isSmall := smallNumber(args[1])
		return args[0].is(types.ListKind) || isSmall && slices.ContainsFunc([]string{"size", "indexOf", "lastIndexOf"}, args[0].isResultOf)
	case "indexOf", "lastIndexOf":
		return len(args) == 2 && areStrings(args)
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return isKeyType(args[0]) && isKeyType(args[1])
	case operators.Divide, operators.Modulo:
		divisor, _ := args[1].constant.(types.Int)
		return divisor > 0
	case "find", "findAll":
		pattern, isConstant := args[1].text()
		return isConstant && expr.CheckRegex(pattern) == nil
	default:
		return slices.Contains(neverFailing, function)
	}
}

// callOnContainer follows the functions of optionals, lists and maps, and those that take any type.
func (e *Evaluator) callOnContainer(function string, args []*Term) (value, bool) {
	if len(args) == 0 {
		return failure, false
	}
	first := args[0]
	switch {
	case function == "dyn":
		return e.just(first), true
	case function == "optional.of":
		return e.just(e.optional(first)), true
	case function == "optional.ofNonZeroValue" && first.isString():
		return e.either(e.SameText(first, e.stringTerm("")), e.just(e.optional()), e.just(e.optional(first))), true
	case function == "hasValue" && first.kind == kindOptional:
		return e.boolean(logic.Constant(len(first.args) > 0)), true
	case function == "value" && first.kind == kindOptional && len(first.args) > 0:
		return e.just(first.args[0]), true
	case function == operators.LogicalNot && first.kind == kindConstant && first.is(types.BoolKind):
		return e.boolean(logic.Constant(first == e.falseTerm)), true
	case function == operators.Equals:
		isEqual, isExact := e.equal(first, args[1])
		return e.boolean(isEqual), isExact
	case function == operators.NotEquals:
		return e.notEqual(first, args[1]), true
	case function == operators.In:
		return e.contains(args[1], first)
	case function == operators.Add && first.is(types.ListKind) && e.joinShowsInComparison(args):
		return e.giveUp(), true
	case function == operators.Add && first.kind == kindList && args[1].kind == kindList:
		return e.just(e.list(slices.Concat(first.args, args[1].args))), true
	case function == "size" && first.kind == kindList:
		return e.just(e.termOf(types.Int(len(first.args)), "")), true
	case function == "size" && first.kind == kindMap:
		return e.just(e.termOf(types.Int(len(first.args)/2), "")), true
	case function == "size" && e.run.program.isTyped && (first.is(types.ListKind) || first.is(types.MapKind)):
		return e.sizeOf(first), true
	case function == "last" && e.run.program.isTyped:
		s, isSplit := splittingOf(first)
		if !isSplit || s.limit > 0 {
			return failure, false
		}
		return e.pieceOf(s.whole, lastPart(s.separator)), true
	case function == "first" && first.is(types.ListKind) && e.run.program.isTyped:
		return e.find(first, e.termOf(types.IntZero, "")), true
	default:
		return failure, false
	}
}

// joinShowsInComparison reports whether the sum of two lists could be told from a list with the same elements.
// Where a value of one of Kubernetes' types cannot be compared with another, == fails on a sum, and goes on to the
// next element of any other list. What a loop adds up is no such sum.
func (e *Evaluator) joinShowsInComparison(lists []*Term) bool {
	isOfKubernetes := func(t *types.Type) bool {
		return t.Kind() == types.StructKind || t.Kind() == types.OpaqueKind && !isOptionalType(t)
	}
	isInLoop := e.run.part.AsCall().Args()[0].AsIdent() == parser.HiddenAccumulatorName
	return !isInLoop && (lists[0].mayContain(isOfKubernetes) || lists[1].mayContain(isOfKubernetes))
}

// notEqual is true wherever == is not, even where that fails.
func (e *Evaluator) notEqual(a, b *Term) value {
	args := []*Term{a, b}
	equality, isKnown := e.callOnContainer(operators.Equals, args)
	if !isKnown {
		equality, isKnown = e.callOnConstants(operators.Equals, "", args)
	}
	if !isKnown {
		equality = e.callOpaquely(operators.Equals, "equals", args)
	}
	result := e.boolean(e.truthOf(equality).IsTrue.Not())
	result.reads = equality.reads
	return result
}

// contains follows `element in container`.
func (e *Evaluator) contains(container, element *Term) (value, bool) {
	switch {
	case container.is(types.MapKind) && element.isString():
		return e.isPresent(e.find(container, element)), true
	case container.kind == kindList && container.sources|element.sources == 0:
		var isSome []logic.Formula
		for _, other := range container.args {
			isEqual, isExact := e.equal(element, other)
			if !isExact {
				return failure, false
			}
			isSome = append(isSome, isEqual)
		}
		return e.boolean(e.graph.Or(isSome...)), true
	case isListOfStrings(container) && element.isString():
		return e.boolean(e.isAmong(element, container)), true
	default:
		return failure, false
	}
}

// equal follows == on strings, integers and bools, and on lists and optionals of those.
func (e *Evaluator) equal(a, b *Term) (isEqual logic.Formula, isExact bool) {
	switch {
	case a.sources|b.sources != 0:
		// To price a comparison is to list the keys of each map in it, however the comparison ends.
		return logic.False, false
	case a.isString() && b.isString():
		return e.SameText(a, b), true
	case a.kind == kindConstant && b.kind == kindConstant && isKeyType(a) && isKeyType(b):
		return logic.Constant(a == b), true
	case a.is(types.IntKind) && b.is(types.IntKind):
		order, isExact := e.compare(a, b)
		return e.isLevel(order), isExact
	case b.kind == kindList && len(b.args) == 0 && a.kind == kindOpaque && isListOfStrings(a):
		return e.isWithin(bound{term: e.sizeOf(a).choices[0].Term, limit: e.termOf(types.IntZero, ""), isInclusive: true}), true
	case a.kind != b.kind || a.kind != kindList && a.kind != kindOptional:
		return logic.False, false
	case len(a.args) != len(b.args):
		return logic.False, true
	}
	isEqual = logic.True
	for i := range a.args {
		isElementEqual, isExact := e.equal(a.args[i], b.args[i])
		if !isExact {
			return logic.False, false
		}
		isEqual = e.graph.And(isEqual, isElementEqual)
	}
	return isEqual, true
}
