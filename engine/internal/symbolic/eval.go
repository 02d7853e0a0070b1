package symbolic

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// eval gives the value of one part of the expression. It follows cel-go's interpreter in what it
// evaluates when, since a look-up that is never made cannot be denied.
func (e *Evaluator) eval(part ast.Expr) value {
	e.graph.Steps.Spend(1)
	if e.hasGivenUp() {
		return failure
	}
	outer := e.run.part
	e.run.part = part
	defer func() { e.run.part = outer }()

	result := e.evalPart(part)
	if e.run.program.isMisread(part, result) {
		return e.giveUp()
	}
	return result
}

func (e *Evaluator) evalPart(part ast.Expr) value {
	switch part.Kind() {
	case ast.LiteralKind:
		return e.just(e.termOf(part.AsLiteral(), ""))
	case ast.IdentKind:
		return e.evalName(part.AsIdent())
	case ast.SelectKind:
		return e.evalSelection(part.AsSelect())
	case ast.CallKind:
		return e.evalCall(part.AsCall())
	case ast.ListKind:
		return e.evalList(part.AsList())
	case ast.MapKind:
		return e.evalMap(part.AsMap())
	case ast.ComprehensionKind:
		return e.evalLoop(part.AsComprehension())
	default:
		return e.giveUp()
	}
}

// resultType is the type of the part that is being evaluated.
func (e *Evaluator) resultType() *types.Type { return e.run.program.typeOf(e.run.part) }

func (e *Evaluator) evalName(name string) value {
	for _, variable := range slices.Backward(e.run.variables) {
		if variable.name == name {
			return variable.value
		}
	}
	switch {
	case name == "ns":
		return e.just(e.namespace)
	case name == "node":
		return e.just(e.node)
	case name == "attr" && e.run.subject != nil:
		return e.just(e.run.subject.object)
	default:
		return e.giveUp()
	}
}

// evalCall evaluates the operators that may skip an operand. All other calls are strict.
func (e *Evaluator) evalCall(call ast.CallExpr) value {
	operands := call.Args()
	if call.IsMemberFunction() {
		operands = slices.Concat([]ast.Expr{call.Target()}, operands)
	}
	switch call.FunctionName() {
	case operators.LogicalAnd:
		return e.evalLogical(operands, false)
	case operators.LogicalOr:
		return e.evalLogical(operands, true)
	case operators.Conditional:
		return e.evalConditional(operands[0], operands[1], operands[2])
	case operators.NotStrictlyFalse:
		operand := e.eval(operands[0])
		result := e.boolean(e.isFalse(e.truthOf(operand)).Not())
		result.reads = operand.reads
		return result
	case operators.Index:
		return e.evalIndex(operands[0], operands[1], false)
	case operators.OptIndex, operators.OptSelect:
		return e.evalIndex(operands[0], operands[1], true)
	case "or":
		return e.evalFallback(operands[0], operands[1], false)
	case "orValue":
		return e.evalFallback(operands[0], operands[1], true)
	default:
		return e.evalStrictCall(call.FunctionName(), operands)
	}
}

// evalLogical evaluates || if true settles it, and && if false does. It goes from left to right, and
// stops at an operand that settles it. An operand that fails does not stop it.
func (e *Evaluator) evalLogical(operands []ast.Expr, settledBy bool) value {
	var allReads reads
	isSettled, someFails := logic.False, logic.False
	for _, operand := range operands {
		if isSettled == logic.True {
			break
		}
		v := e.eval(operand)
		allReads = e.addReads(allReads, isSettled.Not(), v.reads)
		truth := e.truthOf(v)
		settles := truth.IsTrue
		if !settledBy {
			settles = e.isFalse(truth)
		}
		isSettled = e.graph.Or(isSettled, settles)
		someFails = e.graph.Or(someFails, truth.Fails)
	}

	isTrue := isSettled
	if !settledBy {
		isTrue = e.graph.And(isSettled.Not(), someFails.Not())
	}
	result := e.threeValued(isTrue, e.graph.And(isSettled.Not(), someFails))
	result.reads = allReads
	return result
}

func (e *Evaluator) evalConditional(condition, ifTrue, ifFalse ast.Expr) value {
	return e.each(e.asBool(e.eval(condition)), func(t *Term) value {
		if t == e.trueTerm {
			return e.eval(ifTrue)
		}
		return e.eval(ifFalse)
	})
}

// evalFallback evaluates optional.or(fallback), or optional.orValue(fallback) if it unwraps.
func (e *Evaluator) evalFallback(optional, fallback ast.Expr, unwraps bool) value {
	return e.each(e.eval(optional), func(t *Term) value {
		switch {
		case t.kind != kindOptional:
			return e.giveUp()
		case len(t.args) == 0:
			return e.eval(fallback)
		case unwraps:
			return e.just(t.args[0])
		default:
			return e.just(t)
		}
	})
}

// buildInOrder builds a literal from each combination of the terms of its parts. It stops at the first part that fails.
func (e *Evaluator) buildInOrder(values []value, build func([]*Term) value) value {
	var allReads reads
	isReached := logic.True
	for _, v := range values {
		allReads = e.addReads(allReads, isReached, v.reads)
		isReached = e.graph.And(isReached, v.fails.Not())
	}
	result := e.combine(values, build)
	result.reads = e.addReads(allReads, logic.True, result.reads)
	return result
}

func (e *Evaluator) evalList(list ast.ListExpr) value {
	var values []value
	for _, element := range list.Elements() {
		values = append(values, e.eval(element))
	}
	return e.buildInOrder(values, func(terms []*Term) value {
		var elements []*Term
		for i, t := range terms {
			switch {
			case !list.IsOptional(int32(i)):
				elements = append(elements, t)
			case t.kind == kindOptional:
				elements = append(elements, t.args...)
			default:
				return e.opaqueCall(fmt.Sprint("list ", list.OptionalIndices()), e.resultType(), e.run.program.isTyped, terms...)
			}
		}
		return e.just(e.list(elements))
	})
}

func (e *Evaluator) evalMap(literal ast.MapExpr) value {
	var values []value
	var keys []Choice
	var isOptional []bool
	for _, entry := range literal.Entries() {
		key := e.eval(entry.AsMapEntry().Key())
		values, keys = append(values, key, e.eval(entry.AsMapEntry().Value())), append(keys, key.choices...)
		isOptional = append(isOptional, entry.AsMapEntry().IsOptional())
	}
	if slices.ContainsFunc(keys, func(key Choice) bool { return !isKeyType(key.Term) || !key.Term.is(keys[0].Term.celType.Kind()) }) {
		// Such a key may be refused, and cel-go prints and merges keys such as 1 and 1u in any order.
		return e.giveUp()
	}
	return e.buildInOrder(values, func(terms []*Term) value {
		entries := map[*Term]*Term{}
		isWritten := map[*Term]bool{}
		for i := range isOptional {
			key, content := terms[2*i], terms[2*i+1]
			isPlain := key.constant != nil && !isWritten[key]
			isWritten[key] = true
			switch {
			case !isPlain || isOptional[i] && content.kind != kindOptional:
				return e.opaqueCall(fmt.Sprint("map ", isOptional), e.resultType(), e.run.program.isTyped, terms...)
			case !isOptional[i]:
				entries[key] = content
			case len(content.args) > 0:
				entries[key] = content.args[0]
			}
		}
		return e.just(e.mapOf(entries))
	})
}

// isKeyType reports whether a term has a type whose values equal none of another such type.
func isKeyType(t *Term) bool { return t.isString() || t.is(types.IntKind) || t.is(types.BoolKind) }
