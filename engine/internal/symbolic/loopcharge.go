package symbolic

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// addLoop lists the charges for a comprehension: so much for each item, and then what its body costs.
func (b *biller) addLoop(part ast.Expr, isReached logic.Formula) {
	loop := part.AsComprehension()
	if isBinding(loop) {
		b.addBinding(part, isReached)
		return
	}
	if b.estimate.Total(loop.AccuInit())+b.estimate.Total(loop.LoopCondition())+b.estimate.Total(loop.Result()) > 0 {
		b.addWhole(part, isReached)
		return
	}
	b.add(loop.IterRange(), isReached)
	for _, choice := range b.eval(loop.IterRange()).choices {
		p := pricing{biller: b, part: part, isReached: b.graph.And(isReached, choice.When), most: b.estimate.MostItems(loop.IterRange())}
		p.items(choice.Term, expr.CostOfStep(loop))
		if choice.Term.kind == kindList || choice.Term.kind == kindMap {
			p.addRounds(choice.Term)
		} else {
			p.addSums(choice.Term)
		}
	}
}

// addWith is [biller.add] with some more variables in scope.
func (b *biller) addWith(part ast.Expr, isReached logic.Formula, variables ...binding) {
	outer := b.run.variables
	b.run.variables = slices.Concat(outer, variables)
	b.add(part, isReached)
	b.run.variables = outer
}

// addRounds lists the charges for the body of a loop, for each of its known items.
func (p pricing) addRounds(collection *Term) {
	loop, outer := p.part.AsComprehension(), p.round
	p.unroll(loop, p.eval(loop.AccuInit()), collection, func(variables []binding, isRunning logic.Formula) {
		p.round = outer
		for _, variable := range variables[1:] {
			p.round += p.describe(variable.value)
		}
		p.addWith(loop.LoopStep(), p.graph.And(p.isReached, isRunning), variables...)
	})
	p.round = outer
}

// addSums lists the charges for the body of an opaque loop. Each is the sum, over the items, of a charge for any one of them.
func (p pricing) addSums(collection *Term) {
	loop := p.part.AsComprehension()
	outer := p.run.part
	p.run.part = p.part
	result := p.opaqueLoop(loop, p.eval(loop.AccuInit()), collection)
	p.run.part = outer
	if p.hasGivenUp() {
		return
	}

	body := &biller{Evaluator: p.Evaluator, estimate: p.estimate, prints: p.prints, round: p.round, loopsReached: append(slices.Clip(p.loopsReached), p.isReached)}
	p.run.loopDepth++
	anyItem := p.anyItem(collection)
	// What the accumulator holds at an item is particular to this loop.
	accumulator := p.just(p.opaque(fmt.Sprint("accumulator of ", p.prints[p.part.ID()], p.round), p.run.program.typeOf(loop.LoopStep()), collection))
	if result.fails != logic.False {
		accumulator = p.either(p.flag("is an error", p.summary(accumulator)), failure, accumulator)
	}
	variables := p.loopVariables(loop, accumulator, anyItem, collection)
	step, stops := loop.LoopStep(), ""
	if test, _ := searchTestOf(loop); test != nil {
		step, stops = test, p.describe(p.evalWith(loop.LoopStep(), p.loopVariables(loop, p.eval(loop.AccuInit()), anyItem, collection)...))+p.describe(p.eval(loop.AccuInit()))
	}
	body.addWith(step, logic.True, variables...)
	if loop.HasIterVar2() && collection.sources != 0 {
		pricing{biller: body, part: p.part, isReached: logic.True, most: expr.Unbounded}.measured(1, "content", anyItem.key)
	}
	p.run.loopDepth--

	if collection.sources != 0 && p.run.subject != nil {
		pricing{biller: p.biller, part: p.part, isReached: p.isReached, most: expr.Unbounded}.measured(1, "listing", collection)
	}
	var search *quantifier
	if stops != "" && p.run.loopDepth == 0 {
		if search = p.quantifierOf(p.truthOf(result)); search != nil {
			stops = ""
		}
	}
	for _, c := range body.charges {
		p.addSum(c, collection, stops, search)
	}
}

// addSum lists the sum of a charge over the items of a loop. If the loop can stop early, a quantifier says where, or else a text names its test.
func (p pricing) addSum(c charge, collection *Term, stops string, search *quantifier) {
	forItems := p.graph.And(c.isReached, c.forItems)
	if c.amount == p.amountOf("unit") && forItems == logic.True && stops == "" && search == nil {
		p.items(collection, c.factor)
		return
	}
	p.most = min(p.most*c.most, expr.Unbounded)
	sum := p.chargeFor(c.factor, fmt.Sprint("sum of ", c.measure, stops), []*Term{collection})
	sum.rate, sum.forItems, sum.search, sum.operands = c.rate, forItems, search, nil
	p.charge(sum)
}

// usage says where a variable is used. Its content is evaluated, and paid for, on the first use.
type usage struct {
	isUsed, mayBeUsed logic.Formula
	// depth counts the opaque loops around the variable.
	depth int
}

func (b *biller) addBinding(part ast.Expr, isReached logic.Formula) {
	loop := part.AsComprehension()
	variable := binding{name: loop.AccuVar(), value: b.eval(loop.AccuInit())}
	if !b.matters(loop.AccuInit()) {
		b.addWith(loop.Result(), isReached, variable)
		return
	}
	u := &usage{depth: len(b.loopsReached)}
	variable.usage = u
	b.addWith(loop.Result(), isReached, variable)
	if b.graph.And(u.mayBeUsed, u.isUsed.Not()) != logic.False {
		name := fmt.Sprint(b.prints[part.ID()], b.round)
		if b.costs.isUsed[name] == logic.False {
			b.costs.isUsed[name] = b.graph.NewFlag()
		}
		u.isUsed = b.graph.Or(u.isUsed, b.graph.And(u.mayBeUsed, b.costs.isUsed[name]))
	}
	b.add(loop.AccuInit(), u.isUsed)
}

// usageOf is nil unless a name is that of a variable whose content may cost something.
func (b *biller) usageOf(name string) *usage {
	for _, variable := range slices.Backward(b.run.variables) {
		if variable.name == name {
			return variable.usage
		}
	}
	return nil
}

func (b *biller) noteUse(name string, isReached logic.Formula) {
	if u := b.usageOf(name); u != nil && u.depth == len(b.loopsReached) {
		u.isUsed = b.graph.Or(u.isUsed, isReached)
	} else {
		b.notePossibleUse(name, isReached)
	}
}

func (b *biller) notePossibleUse(name string, isReached logic.Formula) {
	u := b.usageOf(name)
	if u == nil {
		return
	}
	if u.depth < len(b.loopsReached) {
		isReached = b.loopsReached[u.depth]
	}
	u.mayBeUsed = b.graph.Or(u.mayBeUsed, isReached)
}
