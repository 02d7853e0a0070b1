package symbolic

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// charge is one piece of work that an evaluation may have to pay for: an amount, times a factor. The cost of an
// evaluation is exactly the sum of the charges that it reaches.
type charge struct {
	amount
	factor    int
	isReached logic.Formula
	// most bounds the amount.
	most int
	part ast.Expr
	// operands, if set, holds all that the amount depends on.
	operands []*Term
}

// amount is a number that the input decides, such as the length of a list. Equal ones stand for the same number.
type amount struct {
	measure fingerprint
	// Of two amounts with one measure, the one with the lower rate is no higher.
	rate int
	// forItems is for a sum over the items of a loop, and says which of them count. For any other amount it is true.
	forItems logic.Formula
	// search is set if that loop can stop early.
	search *quantifier
}

func (c charge) bound() int { return min(c.factor*c.most, expr.Unbounded) }

// String tells a charge from any that could be another number.
func (c charge) String() string {
	stops := logic.False
	if c.search != nil {
		stops = c.search.outcome.IsTrue
	}
	return fmt.Sprint(c.measure, c.rate, c.forItems, stops, c.factor, c.isReached)
}

// biller lists the charges of the evaluation that is under way.
type biller struct {
	*Evaluator
	estimate *expr.Estimate
	prints   fingerprints
	charges  []charge
	// round names the items that the unrolled loops around a part have come to.
	round string
	// loopsReached says, for each opaque loop around a part, where it is reached. The outermost comes first.
	loopsReached []logic.Formula
}

func (b *biller) amountOf(things ...string) amount {
	return amount{measure: b.fingerprintOf(things...), forItems: logic.True}
}

// charge adds one, or adds to one that is the same but for its factor.
func (b *biller) charge(c charge) {
	const mostCharges = 500
	if c.bound() == 0 || c.isReached == logic.False {
		return
	}
	b.graph.Steps.Spend(len(b.charges))
	i := slices.IndexFunc(b.charges, func(other charge) bool {
		return other.amount == c.amount && b.isImpossible(b.graph.Same(other.isReached, c.isReached).Not())
	})
	switch {
	case i >= 0:
		b.charges[i].factor = min(b.charges[i].factor+c.factor, expr.Unbounded)
	case len(b.charges) < mostCharges:
		b.charges = append(b.charges, c)
	default:
		b.giveUp()
	}
}

// matters reports whether to evaluate a part may cost something.
func (b *biller) matters(part ast.Expr) bool {
	return b.estimate.Total(part) > 0 || slices.ContainsFunc(b.run.variables, func(v binding) bool { return v.usage != nil })
}

// add lists the charges for a part. It takes the part apart as far as it is sure of when each piece is evaluated.
func (b *biller) add(part ast.Expr, isReached logic.Formula) {
	if !b.matters(part) || isReached == logic.False || b.hasGivenUp() {
		return
	}
	switch part.Kind() {
	case ast.LiteralKind:
	case ast.IdentKind:
		b.noteUse(part.AsIdent(), isReached)
	case ast.CallKind:
		b.addCall(part, isReached)
	case ast.SelectKind:
		b.add(part.AsSelect().Operand(), isReached)
		if b.estimate.Prices(part) != nil {
			b.addPrices(part, isReached, b.eval(part.AsSelect().Operand()), b.just(b.stringTerm(part.AsSelect().FieldName())))
		}
	case ast.ListKind:
		b.addInOrder(part.AsList().Elements(), isReached, func(v value) logic.Formula { return v.fails.Not() })
	case ast.ComprehensionKind:
		b.addLoop(part, isReached)
	default:
		b.addWhole(part, isReached)
	}
}

// addWhole lists one charge for a part that is known only by how it is built.
func (b *biller) addWhole(part ast.Expr, isReached logic.Formula) {
	ast.PostOrderVisit(part, ast.NewExprVisitor(func(within ast.Expr) { b.notePossibleUse(within.AsIdent(), isReached) }))
	whole := b.amountOf("whole", b.prints[part.ID()].String(), b.round, fmt.Sprint(b.run.subject != nil))
	b.charge(charge{amount: whole, factor: 1, isReached: isReached, most: b.estimate.Total(part), part: part})
}

// addInOrder lists the charges for operands of which each decides whether the next is evaluated.
func (b *biller) addInOrder(operands []ast.Expr, isReached logic.Formula, goesOn func(value) logic.Formula) {
	for i, operand := range operands {
		b.add(operand, isReached)
		if isReached == logic.False || !slices.ContainsFunc(operands[i+1:], b.matters) {
			return
		}
		isReached = b.graph.And(isReached, goesOn(b.eval(operand)))
	}
}

func isNone(t *Term) bool { return t.kind == kindOptional && len(t.args) == 0 }

func (b *biller) addCall(part ast.Expr, isReached logic.Formula) {
	operands := expr.OperandsOf(part.AsCall())
	switch part.AsCall().FunctionName() {
	case operators.LogicalAnd:
		b.addInOrder(operands, isReached, func(v value) logic.Formula { return b.isFalse(b.truthOf(v)).Not() })
	case operators.LogicalOr:
		b.addInOrder(operands, isReached, func(v value) logic.Formula { return b.truthOf(v).IsTrue.Not() })
	case operators.Conditional:
		b.add(operands[0], isReached)
		truth := b.truthOf(b.eval(operands[0]))
		b.add(operands[1], b.graph.And(isReached, truth.IsTrue))
		b.add(operands[2], b.graph.And(isReached, b.isFalse(truth)))
	case "or", "orValue":
		b.addInOrder(operands, isReached, func(v value) logic.Formula { return b.choicesOf(v, isNone) })
	case operators.Index, operators.OptIndex, operators.OptSelect:
		b.addInOrder(operands, isReached, func(v value) logic.Formula { return b.graph.Or(v.fails, b.choicesOf(v, isNone)).Not() })
	default:
		for _, operand := range operands {
			b.add(operand, isReached)
		}
	}
	if b.estimate.Prices(part) != nil {
		values := make([]value, len(operands))
		for i, operand := range operands {
			values[i] = b.eval(operand)
		}
		b.addPrices(part, isReached, values...)
	}
}

// choicesOf says where a value is a term of some kind.
func (e *Evaluator) choicesOf(v value, isOfKind func(*Term) bool) logic.Formula {
	where := logic.False
	for _, choice := range v.choices {
		if isOfKind(choice.Term) {
			where = e.graph.Or(where, choice.When)
		}
	}
	return where
}
