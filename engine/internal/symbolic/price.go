package symbolic

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// This file names the amounts that a call pays for by what they measure, and not by the call. To read a text is the same
// work in contains as in split, so two ways to write a rule can be compared.

// pricing lists the charges for one price, where a call has certain operands.
type pricing struct {
	*biller
	part      ast.Expr
	isReached logic.Formula
	// most bounds the whole price.
	most int
}

// addPrices lists the price of a call or a look-up itself. That depends on the values of its operands, and not on how they are reached.
func (b *biller) addPrices(part ast.Expr, isReached logic.Formula, operands ...value) {
	var reached sourceSet
	for _, operand := range operands {
		isReached, reached = b.graph.And(isReached, operand.fails.Not()), reached|sourcesReachedBy(value{choices: operand.choices})
	}
	for _, price := range b.estimate.Prices(part) {
		// A charge is split into no more cases than it depends on.
		dependsOn := operands
		switch {
		case price.For == expr.Fixed:
			dependsOn = nil
		case price.For == expr.Items || price.For == expr.Pass || price.For == expr.Reading && reached == 0:
			dependsOn, price.Operand = operands[price.Operand:price.Operand+1], 0
		}
		b.eachCase(dependsOn, isReached, nil, func(when logic.Formula, terms []*Term) {
			pricing{biller: b, part: part, isReached: when, most: price.Most}.add(price, terms)
		})
	}
}

// eachCase visits every combination of some values' choices, after the terms that are already chosen.
func (b *biller) eachCase(values []value, when logic.Formula, terms []*Term, visit func(logic.Formula, []*Term)) {
	switch {
	case when == logic.False || b.hasGivenUp():
	case len(values) == 0:
		visit(when, terms)
	default:
		for _, choice := range values[0].choices {
			b.eachCase(values[1:], b.graph.And(when, choice.When), append(slices.Clip(terms), choice.Term), visit)
		}
	}
}

func (p pricing) add(price expr.Price, terms []*Term) {
	function := p.part.AsCall().FunctionName()
	constants, areKnown := constantsOf(terms)
	switch price.For {
	case expr.Fixed:
		p.units(price.Most)
	case expr.Lookup:
		if function == operators.In {
			p.lookUp(terms[1], terms[0])
		} else {
			p.lookUp(terms[0], terms[1])
		}
	case expr.Items:
		p.items(terms[price.Operand], 1)
	case expr.Pass:
		p.pass(terms[0], price.Instructions)
	case expr.Matches:
		if pattern, _ := terms[1].text(); p.isValidPattern(pattern) {
			p.isReached = p.graph.And(p.isReached, p.matches(terms[0], pattern))
		}
		p.other(price, terms)
	case expr.Comparing:
		p.comparing(terms[0], terms[1])
	case expr.Reading:
		if sourcesIn(terms) == 0 || terms[price.Operand].isString() {
			p.read(terms[price.Operand])
		} else {
			p.other(price, terms)
		}
	case expr.Separators, expr.Other:
		switch {
		case areKnown && expr.IsCostless(function, constants):
		case price.For == expr.Separators:
			p.measured(1, "separators", terms...)
		default:
			p.other(price, terms)
		}
	}
}

func (p pricing) units(count int) {
	p.charge(charge{amount: p.amountOf("unit"), factor: count, isReached: p.isReached, most: 1, part: p.part, operands: []*Term{}})
}

// measured lists an amount that depends on some terms alone. What a map of the node costs also depends on how the expression sees it.
func (p pricing) measured(factor int, measure string, terms ...*Term) {
	p.charge(p.chargeFor(factor, measure, terms))
}

func (p pricing) chargeFor(factor int, measure string, terms []*Term) charge {
	things := []string{measure}
	for _, t := range terms {
		things = append(things, fmt.Sprint(t.id))
	}
	if sourcesIn(terms) != 0 {
		things = append(things, fmt.Sprint(p.run.view))
	}
	return charge{amount: p.amountOf(things...), factor: factor, isReached: p.isReached, most: p.most, part: p.part, operands: terms}
}

// other lists a price that is known only by its call. A constant has a lower price if it is written out, and
// only a rule that reads attr pays for listing a map of the node.
func (p pricing) other(price expr.Price, terms []*Term) {
	paysForListing, isInLoop := sourcesIn(terms) != 0 && p.run.subject != nil, p.round != "" || len(p.loopsReached) > 0
	measure := fmt.Sprint(p.part.AsCall().FunctionName(), " ", price.Operand, p.run.program.isTyped, paysForListing, isInLoop)
	for _, operand := range expr.OperandsOf(p.part.AsCall()) {
		if kind := operand.Kind(); kind == ast.LiteralKind || kind == ast.ListKind || kind == ast.MapKind {
			measure += p.prints[operand.ID()].String()
		}
		measure += ","
	}
	p.measured(1, measure, terms...)
}

// ofSameLength returns one string for those that differ only in their case.
func (e *Evaluator) ofSameLength(t *Term) *Term {
	var parts []*Term
	for _, part := range partsOf(t) {
		parts = append(parts, withoutCase(part))
	}
	return e.join(parts...)
}

// read lists a pass over a term that holds no map of the node.
func (p pricing) read(t *Term) {
	switch {
	case t.constant != nil:
		p.units(expr.CostOfReading(t.constant))
	case t.isString():
		p.most = min(p.most, expr.CostOfText(p.longest(t)))
		p.measured(1, "text", p.ofSameLength(t))
	case t.kind == kindList || t.kind == kindOptional:
		if t.kind == kindList {
			p.units(len(t.args))
		}
		for _, element := range t.args {
			p.read(element)
		}
	case t.is(types.ListKind):
		p.items(t, 1)
		if s, isSplit := splittingOf(t); isSplit {
			p.most = min(p.most, expr.CostOfText(p.longest(s.whole)))
		}
		p.measured(1, "elements", t)
	case !isKeyType(t):
		p.measured(1, "all of", t)
	}
}

func (p pricing) pass(t *Term, instructions int) {
	if text, isConstant := t.text(); isConstant {
		p.units(expr.CostOfPass(utf8.RuneCountInString(text), instructions))
		return
	}
	// It is so many readings of the text, and what is left over from rounding each down.
	p.most = min(p.most, expr.CostOfText(p.longest(t)))
	p.measured(instructions, "text", p.ofSameLength(t))
	p.most = instructions - 1
	rest := p.chargeFor(1, "rest of a pass", []*Term{p.ofSameLength(t)})
	rest.rate = instructions
	p.charge(rest)
}

func (p pricing) comparing(list, others *Term) {
	switch {
	case others.kind != kindList || sourcesIn([]*Term{list, others}) != 0:
		p.measured(1, fmt.Sprint("comparing ", p.part.AsCall().FunctionName(), p.run.subject != nil), list, others)
	case list.constant != nil:
		p.units(expr.CostOfComparing(list.constant, len(others.args)))
	default:
		c := p.chargeFor(1, "comparing with some", []*Term{list})
		c.rate = len(others.args)
		p.charge(c)
	}
}

// items lists so many units for each item of a list or a map.
func (p pricing) items(t *Term, factor int) {
	if g := p.gatherings[t]; g != nil {
		t = g.counted
	}
	s, isSplit := splittingOf(t)
	switch {
	case t.kind == kindList:
		p.units(factor * len(t.args))
	case t.kind == kindMap:
		p.units(factor * len(t.args) / 2)
	case isSplit && len(t.args) == 2:
		p.units(factor)
		p.measured(factor, "separators", s.whole, t.args[1])
	default:
		p.measured(factor, "items", t)
	}
}

// lookUp lists the price of finding a key, which only a map of the node has.
func (p pricing) lookUp(container, key *Term) {
	if container.kind == kindOptional && len(container.args) > 0 {
		container = container.args[0]
	}
	switch {
	case container.sources == 0 || container.kind == kindList || container.kind == kindMap || container.kind == kindObject:
	case container.kind != kindInputMap || !key.isString():
		p.measured(1, fmt.Sprint("look-up ", p.prints[p.part.ID()]), container, key)
	default:
		p.read(key)
		if container.inputMap.Source == attribute.SourceAddress {
			entry := p.entry(container.inputMap, key)
			p.isReached = p.graph.And(p.isReached, entry.IsPresent)
			p.items(p.contentOf(entry), 1)
		}
	}
}
