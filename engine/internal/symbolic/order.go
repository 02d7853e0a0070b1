package symbolic

import (
	"fmt"
	"math"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// A number, a quantity or a version is opaque, but where it stands among the constants that it is
// compared with is not. So raising the limit in "more than 8Gi" is known to narrow a rule.

// order says where one term is less than another, and where it is at most the other.
type order struct {
	isLess, isAtMost logic.Formula
}

func (e *Evaluator) isLevel(o order) logic.Formula { return e.graph.And(o.isAtMost, o.isLess.Not()) }

// bound is the meaning of a flag: that a term is below a constant, or no more than it.
type bound struct {
	term        *Term
	limit       *Term
	isInclusive bool
}

// callOnOrdered follows the comparison of an opaque term with a constant, or with another.
func (e *Evaluator) callOnOrdered(function string, args []*Term) (value, bool) {
	switch function {
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		if o, isExact := e.compareTexts(args[0], args[1]); isExact {
			return e.resultOfOrder(function, o), true
		}
		if !args[0].is(types.IntKind) && !args[0].is(types.DoubleKind) {
			return failure, false
		}
	case "isLessThan", "isGreaterThan", "compareTo":
		if args[0].is(types.IntKind) || args[0].is(types.DoubleKind) {
			return failure, false
		}
	default:
		return failure, false
	}
	o, isExact := e.compare(args[0], args[1])
	if !isExact {
		return failure, false
	}
	hasNoOrder := logic.False
	for _, arg := range args {
		if arg.kind == kindOpaque && arg.is(types.DoubleKind) {
			hasNoOrder = e.graph.Or(hasNoOrder, e.isNaN(arg))
		}
	}
	return e.either(hasNoOrder, failure, e.resultOfOrder(function, o)), true
}

func (e *Evaluator) resultOfOrder(function string, o order) value {
	switch function {
	case operators.Less, "isLessThan":
		return e.boolean(o.isLess)
	case operators.LessEquals:
		return e.boolean(o.isAtMost)
	case operators.Greater, "isGreaterThan":
		return e.boolean(o.isAtMost.Not())
	case operators.GreaterEquals:
		return e.boolean(o.isLess.Not())
	default:
		sign := func(n types.Int) value { return e.just(e.termOf(n, "")) }
		return e.either(o.isLess, sign(-1), e.either(o.isAtMost, sign(0), sign(1)))
	}
}

// compare orders two terms of one ordered type, unless both are constant.
func (e *Evaluator) compare(a, b *Term) (order, bool) {
	typeName := a.celType.TypeName()
	isOrdered := a.is(types.IntKind) || a.is(types.DoubleKind) || typeName == apiservercel.QuantityType.TypeName() || typeName == apiservercel.SemverType.TypeName()
	limit, _ := b.constant.(types.Double)
	switch {
	case !isOrdered || math.IsNaN(float64(limit)) || b.celType.TypeName() != typeName:
		return order{}, false
	case a.kind == kindOpaque && b.kind == kindConstant:
		isAtMost := e.isWithin(bound{term: a, limit: b, isInclusive: true})
		isLess := e.graph.And(isAtMost, e.isWithin(bound{term: a, limit: b}))
		return order{isLess: isLess, isAtMost: isAtMost}, true
	case a == b && a.kind == kindOpaque:
		return order{isAtMost: logic.True}, true
	case a.kind == kindOpaque && b.kind == kindOpaque && a.id < b.id:
		isAtMost := e.flag("is at most", a, b)
		return order{isLess: e.graph.And(isAtMost, e.flag("is less", a, b)), isAtMost: isAtMost}, true
	case b.kind == kindOpaque:
		reverse, isExact := e.compare(b, a)
		return order{isLess: reverse.isAtMost.Not(), isAtMost: reverse.isLess.Not()}, isExact
	default:
		return order{}, false
	}
}

func (e *Evaluator) isWithin(b bound) logic.Formula {
	if limit, isInt := b.limit.constant.(types.Int); isInt {
		if !b.isInclusive && limit == math.MinInt64 {
			return logic.False
		}
		if !b.isInclusive {
			return e.isWithin(bound{term: b.term, limit: e.termOf(limit-1, ""), isInclusive: true})
		}
		if isShortEnough, isExact := e.hasAtMostSize(b.term, limit); isExact {
			return isShortEnough
		}
		if isEarlyEnough, isExact := e.isFoundBy(b.term, limit); isExact {
			return isEarlyEnough
		}
	}
	f := e.flag(fmt.Sprint("is within ", b.isInclusive), b.term, b.limit)
	e.bounds[f] = b
	e.noteFact(topic{atom: f}, func() logic.Formula { return e.meaningOf(f, b) })
	return f
}

// longestRepeat bounds the lengths that are followed, since each takes an automaton of as many states.
const longestRepeat = 300

// hasAtMostSize follows a limit on a size. That of a string is a regular language.
func (e *Evaluator) hasAtMostSize(size *Term, limit types.Int) (logic.Formula, bool) {
	switch {
	case !size.isResultOf("size"):
		return logic.False, false
	case limit < 0, limit == 0 && size.args[0].isResultOf(addressesOperation):
		// The node has a list for a type only if it has an address of that type.
		return logic.False, true
	case size.args[0].isString() && limit < longestRepeat:
		return e.matches(size.args[0], fmt.Sprintf(`\A(?s:.){%d}`, limit+1)).Not(), true
	}
	if args, isFound := size.args[0].calledOn("findAll"); isFound && limit == 0 && len(args) == 2 {
		pattern, isConstant := args[1].text()
		if isConstant && e.isValidPattern(pattern) {
			return e.matches(args[0], pattern).Not(), true
		}
	}
	return e.hasAtMostParts(size.args[0], limit)
}

// compareBounds orders two bounds on one term, the tighter first.
func compareBounds(a, b bound) int {
	var sign ref.Val
	if kind := a.limit.constant.Type(); kind == types.IntType || kind == types.DoubleType {
		sign = a.limit.constant.(traits.Comparer).Compare(b.limit.constant)
	} else {
		sign, _ = expr.Call("compareTo", "", []ref.Val{a.limit.constant, b.limit.constant})
	}
	switch {
	case sign != types.IntZero:
		return int(sign.(types.Int))
	case a.isInclusive == b.isInclusive:
		return 0
	case a.isInclusive:
		return 1
	default:
		return -1
	}
}
