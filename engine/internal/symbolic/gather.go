package symbolic

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// A list that map or filter gives is known by the collection that it was first made from. A loop over it is a loop over
// that, so two steps are the same as one that does both, and whether a filter keeps anything is the same as exists.

// gathering is such a list.
type gathering struct {
	source *Term
	// elementOf gives, for an item of the source, an optional with what the list has for it.
	elementOf func(item) value
	// counted is the one collection that stands for all of that length.
	counted *Term
}

// gatheringShape is the parts of a loop that adds an element to a list, or one to a count, for some items.
type gatheringShape struct {
	// condition is nil if every item counts, and element is nil if they are only counted.
	condition, element ast.Expr
}

func gatheringShapeOf(loop ast.ComprehensionExpr) (shape gatheringShape, isGathering bool) {
	step := loop.LoopStep().AsCall()
	if step.FunctionName() == operators.Conditional && step.Args()[2].AsIdent() == loop.AccuVar() {
		shape.condition, step = step.Args()[0], step.Args()[1].AsCall()
	}
	if step.FunctionName() != operators.Add || step.Args()[0].AsIdent() != loop.AccuVar() || loop.LoopCondition().AsLiteral() != types.True {
		return shape, false
	}
	initial, added := loop.AccuInit(), step.Args()[1]
	if initial.Kind() == ast.ListKind && initial.AsList().Size() == 0 && added.AsList().Size() == 1 && !added.AsList().IsOptional(0) {
		shape.element = added.AsList().Elements()[0]
		return shape, true
	}
	return shape, initial.AsLiteral() == types.IntZero && added.AsLiteral() == types.IntOne
}

// throughGathering turns a function of a list's items into one of the items that the list was made from, and returns their
// collection. It gives otherwise for an item that was left out.
func (e *Evaluator) throughGathering(list *Term, ofItem func(item) value, otherwise value) (*Term, func(item) value) {
	g := e.gatherings[list]
	if g == nil {
		return list, ofItem
	}
	return g.source, func(i item) value {
		// The list is used only where it has failed for no item.
		element := g.elementOf(i)
		return e.either(element.fails, otherwise, e.each(element, func(t *Term) value {
			if isNone(t) {
				return otherwise
			}
			return ofItem(item{content: t.args[0]})
		}))
	}
}

// gather gives the last accumulator of a loop of map, filter or exists_one.
func (e *Evaluator) gather(loop ast.ComprehensionExpr, shape gatheringShape, collection *Term) value {
	none, counts := e.just(e.optional()), e.just(e.optional(e.trueTerm))
	g := &gathering{source: collection}
	g.elementOf = e.later(loop, collection, func() value {
		isKept := e.boolean(logic.True)
		if shape.condition != nil {
			isKept = e.asBool(e.eval(shape.condition))
		}
		return e.each(isKept, func(t *Term) value {
			switch {
			case t != e.trueTerm:
				return none
			case shape.element == nil:
				return counts
			default:
				return e.wrapped(e.eval(shape.element))
			}
		})
	})
	if !loop.HasIterVar2() {
		g.source, g.elementOf = e.throughGathering(collection, g.elementOf, none)
	}
	countOf := func(i item) value {
		return e.each(g.elementOf(i), func(t *Term) value { return e.either(logic.Constant(isNone(t)), none, counts) })
	}
	tally := &gathering{source: g.source, elementOf: countOf}
	ticks := e.listOf(tally, types.NewListType(types.BoolType))
	if shape.element == nil {
		return e.each(ticks, e.sizeOf)
	}
	g.counted = tally.counted
	return e.listOf(g, e.run.program.typeOf(loop.LoopStep()))
}

// listOf returns the list of a gathering. One that has no counted collection gets its own list, or its source if that is as long.
func (e *Evaluator) listOf(g *gathering, celType *types.Type) value {
	e.run.loopDepth++
	element := g.elementOf(e.anyItem(g.source))
	e.run.loopDepth--
	list := e.overItems("gather", celType, element.fails == logic.False, g.source, element)
	if e.hasGivenUp() {
		return failure
	}
	term := list.choices[0].Term
	switch {
	case g.counted != nil:
	case element.fails == logic.False && e.choicesOf(element, isNone) == logic.False && sourcesReachedBy(element) == 0:
		g.counted = g.source
	default:
		g.counted = term
	}
	if e.gatherings[term] == nil {
		e.gatherings[term] = g
	}
	return list
}

// sizeOf follows size on a list or a map whose items are not known.
func (e *Evaluator) sizeOf(collection *Term) value {
	if g := e.gatherings[collection]; g != nil {
		collection = g.counted
	}
	size := e.opaqueCall("size", types.IntType, true, collection)
	size.reads = e.readsOfListing(collection, size.reads)
	term := size.choices[0].Term
	if e.run.loopDepth == 0 && e.quantifierOfSize[term] == nil {
		hasSome := e.isWithin(bound{term: term, limit: e.termOf(types.IntZero, ""), isInclusive: true}).Not()
		source, test := e.throughGathering(collection, func(item) value { return e.boolean(logic.True) }, e.boolean(logic.False))
		e.quantifierOfSize[term] = e.newQuantifier(source, Truth{IsTrue: hasSome}, term, test)
	}
	return size
}
