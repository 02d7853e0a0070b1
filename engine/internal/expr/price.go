package expr

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types/ref"
)

// Price is one term of what a call or a look-up costs. The terms of a part add up to exactly its own cost, which a test
// of the prover holds them to.
type Price struct {
	For Work
	// Operand is the index of the one that is worked on, among [OperandsOf].
	Operand int
	// Most bounds the price.
	Most int
	// Instructions is the size of the pattern of a [Pass].
	Instructions int
}

// Work is what a price is for.
type Work uint8

const (
	// Fixed work costs exactly the price's Most.
	Fixed Work = iota
	// Reading is one pass over all of an operand.
	Reading
	// Items is a unit for each element of a list.
	Items
	// Separators is a unit for each place at which split cuts its operand.
	Separators
	// Pass is a search of a text for a constant pattern.
	Pass
	// Lookup is finding a key in an operand, if that is a map of the node.
	Lookup
	// Other is any other work. Its cost depends on the function and its operands alone.
	Other
)

// Prices returns those of a call or a look-up, without those of its operands.
func (e *Estimate) Prices(part ast.Expr) []Price { return e.prices[part.ID()] }

// MostItems bounds the length of the list or the map that a part gives.
func (e *Estimate) MostItems(part ast.Expr) int { return e.items[part.ID()] }

// CostOfText is the price for [Reading] a text of so many runes.
func CostOfText(runes int) int { return runes / runesPerUnit }

// CostOfReading is the price for [Reading] any value.
func CostOfReading(v ref.Val) int { return costOfReading(v, costLimit) }

// CostOfPass is the price for a [Pass] over a text of so many runes.
func CostOfPass(runes, instructions int) int { return times(runes, instructions) / runesPerUnit }

// CostOfStep is what a loop pays for each item before it begins. That is the size of its body, with the loops within it marked.
func CostOfStep(loop ast.ComprehensionExpr) int {
	const nodesPerMark = 2
	cost := countNodes(loop.LoopStep())
	ast.PostOrderVisit(loop.LoopStep(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.ComprehensionKind {
			cost += nodesPerMark
		}
	}))
	return cost
}
