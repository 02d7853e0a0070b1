package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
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
	// Matches is what findAll pays for those that it finds of a constant pattern, beyond its [Pass].
	Matches
	// Comparing is each element of the first operand with each of the second.
	Comparing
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

// pricesOfReading is what a call pays for reading one argument.
func (e *Estimate) pricesOfReading(function string, index int, operands []ast.Expr, args []*extent) []Price {
	operand, arg := operands[index], args[index]
	kind := types.DynKind
	if e.isTyped {
		kind = e.tree.GetType(operand.ID()).Kind()
	}
	isCollection := kind == types.ListKind || kind == types.MapKind || e.isTyped && isOptional(e.tree.GetType(operand.ID()))
	collection := someList
	if arg.isMap || kind == types.MapKind {
		collection = someMap
	}
	cost, isConstant := costOfConstant(operand)
	switch {
	case isConstant:
		return []Price{{For: Fixed, Most: cost / constantDiscount}}
	case mayBeConstant(operand) || kind == types.DynKind && readsAllOf(function, index, collection):
		return []Price{{For: Other, Operand: index, Most: arg.reading}}
	case kind == types.DynKind:
		return []Price{{For: Other, Operand: index, Most: CostOfText(arg.runes)}}
	case isCollection && !readsAllOf(function, index, collection):
		return nil
	default:
		return []Price{{For: Reading, Operand: index, Most: arg.reading}}
	}
}

// costOfConstant is [costOfReading] for a literal, or for a list of them.
func costOfConstant(operand ast.Expr) (cost int, isConstant bool) {
	if operand.Kind() != ast.ListKind {
		return CostOfText(lengthIn(operand)), operand.Kind() == ast.LiteralKind
	}
	for _, element := range operand.AsList().Elements() {
		if element.Kind() != ast.LiteralKind {
			return 0, false
		}
		cost += 1 + CostOfText(lengthIn(element))
	}
	return cost, true
}

// mayBeConstant reports whether CEL may build a list or a map once, and not on each evaluation.
func mayBeConstant(operand ast.Expr) bool {
	isComputed := func(element ast.Expr) bool { return element.Kind() != ast.LiteralKind && !mayBeConstant(element) }
	return operand.Kind() == ast.MapKind || operand.Kind() == ast.ListKind && !slices.ContainsFunc(operand.AsList().Elements(), isComputed)
}

// extraPrices is [extraCost], and the price of a regular expression.
func (e *Estimate) extraPrices(function string, operands []ast.Expr, args []*extent) []Price {
	price := Price{For: Other, Operand: len(operands), Most: e.mostExtraCost(function, operands, args)}
	if price.Most == 0 || !e.isTyped {
		return []Price{price}
	}
	last, isConstant := stringLiteral(operands[len(operands)-1])
	switch {
	case function == operators.Add:
		price.For, price.Operand = Items, 1
	case function == "split" && len(operands) == 2 && last != "":
		price.For, price.Operand = Separators, 0
	case (function == "matches" || function == "find") && isConstant:
		return []Price{{For: Fixed, Most: 1}, {For: Pass, Most: price.Most - 1, Instructions: e.instructionsOf(last)}}
	case function == "findAll" && len(operands) == 2 && isConstant:
		price.For = Matches
		return append(e.extraPrices("find", operands, args), price)
	case strings.HasPrefix(function, "sets."):
		price.For = Comparing
	}
	return []Price{price}
}
