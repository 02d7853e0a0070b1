package symbolic

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// evalLoop evaluates a comprehension, which is what macros such as exists, filter and optMap become.
// So does cel.bind: it is a loop over nothing, whose accumulator is the variable. An accumulator is
// evaluated only when it is used, so its failure and its reads go with each use of its name.
func (e *Evaluator) evalLoop(loop ast.ComprehensionExpr) value {
	initial := e.eval(loop.AccuInit())
	return e.each(e.eval(loop.IterRange()), func(collection *Term) value {
		if collection.kind == kindList || collection.kind == kindMap {
			return e.unroll(loop, initial, collection, func([]binding, logic.Formula) {})
		}
		return e.opaqueLoop(loop, initial, collection)
	})
}

// evalWith evaluates a part with some more variables in scope.
func (e *Evaluator) evalWith(part ast.Expr, variables ...binding) value {
	outer := e.run.variables
	e.run.variables = slices.Concat(outer, variables)
	result := e.eval(part)
	e.run.variables = outer
	return result
}

// item is a key or an index, with its content.
type item struct {
	isMember     logic.Formula
	key, content *Term
}

// loopVariables names the accumulator and one item. A loop with one variable gets a list's element, or a map's key.
func (e *Evaluator) loopVariables(loop ast.ComprehensionExpr, accumulator value, i item, collection *Term) []binding {
	variables := []binding{{name: loop.AccuVar(), value: accumulator}}
	switch {
	case loop.HasIterVar2():
		return append(variables, binding{name: loop.IterVar(), value: e.just(i.key)}, binding{name: loop.IterVar2(), value: e.just(i.content)})
	case collection.is(types.ListKind):
		return append(variables, binding{name: loop.IterVar(), value: e.just(i.content)})
	default:
		return append(variables, binding{name: loop.IterVar(), value: e.just(i.key)})
	}
}

// unroll runs a loop over a list or a map whose items are known. It tells beforeStep of each, and where the loop gets to it.
func (e *Evaluator) unroll(loop ast.ComprehensionExpr, accumulator value, collection *Term, beforeStep func([]binding, logic.Formula)) value {
	pairs := collection.args
	if collection.kind == kindList {
		pairs = e.withIndexes(pairs)
	}
	var allReads reads
	isRunning := logic.True
	for pair := range slices.Chunk(pairs, 2) {
		variables := e.loopVariables(loop, accumulator, item{key: pair[0], content: pair[1]}, collection)
		condition := e.evalWith(loop.LoopCondition(), variables...)
		allReads = e.addReads(allReads, isRunning, condition.reads)
		isRunning = e.graph.And(isRunning, e.isFalse(e.truthOf(condition)).Not())
		if isRunning == logic.False {
			break
		}
		beforeStep(variables, isRunning)
		step := e.evalWith(loop.LoopStep(), variables...)
		allReads = e.addReads(allReads, isRunning, step.reads)
		step.reads = reads{}
		accumulator = e.either(isRunning, step, accumulator)
	}
	result := e.evalWith(loop.Result(), binding{name: loop.AccuVar(), value: accumulator})
	result.reads = e.addReads(allReads, logic.True, result.reads)
	return result
}

// opaqueLoop stands for a loop over a collection whose items are not known. The loop is known by what
// its body does to any item, so that renaming its variable or reformatting it changes nothing.
func (e *Evaluator) opaqueLoop(loop ast.ComprehensionExpr, initial value, collection *Term) value {
	isLoose := func(t *types.Type) bool { return t.Kind() == types.DynKind }
	if !e.run.program.isTyped || mentions(collection.celType, isLoose) {
		return e.giveUp()
	}
	var final value
	if test, _ := searchTestOf(loop); test != nil {
		final = e.search(loop, collection)
	} else if shape, isGathering := gatheringShapeOf(loop); isGathering {
		final = e.gather(loop, shape, collection)
	} else {
		final = e.fold(loop, initial, collection)
	}
	loopReads := final.reads
	final.reads = reads{}
	result := e.evalWith(loop.Result(), binding{name: loop.AccuVar(), value: final})
	result.reads = e.addReads(loopReads, logic.True, result.reads)
	return result
}

// fold gives the last accumulator of any loop.
func (e *Evaluator) fold(loop ast.ComprehensionExpr, initial value, collection *Term) value {
	e.run.loopDepth++
	accumulatorType := e.run.program.typeOf(loop.LoopStep())
	accumulator := e.placeholder("accumulator", accumulatorType, collection)
	body := func(accumulator value) (condition, step value) {
		variables := e.loopVariables(loop, accumulator, e.anyItem(collection), collection)
		return e.evalWith(loop.LoopCondition(), variables...), e.evalWith(loop.LoopStep(), variables...)
	}
	condition, step := body(e.either(e.flag("is an error", accumulator), failure, e.just(accumulator)))
	_, stepAfterSuccess := body(e.just(accumulator))
	e.run.loopDepth--

	isTotal := initial.fails == logic.False && stepAfterSuccess.fails == logic.False
	return e.overItems("loop", accumulatorType, isTotal, collection, initial, condition, step)
}

// overItems returns the opaque result of an operation on all the items of a collection, given what it makes of any one.
func (e *Evaluator) overItems(operation string, celType *types.Type, isTotal bool, collection *Term, ofAnyItem ...value) value {
	var reached sourceSet
	for _, v := range ofAnyItem {
		reached |= sourcesReachedBy(v)
	}
	operation = fmt.Sprint(operation, " ", e.run.loopDepth)
	result := e.opaqueCall(operation, celType, isTotal, collection, e.reaching(reached), e.summary(ofAnyItem...))
	if reached == 0 {
		result.reads = e.readsOfListing(collection, result.reads)
	}
	return result
}

// readsOfListing takes the reads of an operation that only goes through a collection. All such are stopped by the same denies.
func (e *Evaluator) readsOfListing(collection *Term, r reads) reads {
	if collection.kind == kindInputMap && r.whole != 0 {
		r.isScreened = e.flag("listing is screened", collection, e.screenOf(e.run.view))
	}
	return r
}

// placeholder stands for something that differs from one item of the innermost loop to the next.
func (e *Evaluator) placeholder(role string, celType *types.Type, collection *Term) *Term {
	return e.opaque(fmt.Sprint(role, " at depth ", e.run.loopDepth), celType, collection)
}

// anyItem stands for each item of the innermost loop.
func (e *Evaluator) anyItem(collection *Term) item {
	keyType, contentType := itemTypes(collection)
	return item{key: e.placeholder("key", keyType, collection), content: e.placeholder("content", contentType, collection)}
}

// itemTypes returns the types of the keys and the contents of a list or a map.
func itemTypes(collection *Term) (key, content *types.Type) {
	within := collection.celType.Parameters()
	if collection.is(types.ListKind) {
		return types.IntType, within[0]
	}
	return within[0], within[1]
}

// later returns a function that evaluates a loop's body for an item, as if the loop were still under way.
func (e *Evaluator) later(loop ast.ComprehensionExpr, collection *Term, evaluate func() value) func(item) value {
	context := *e.run
	return func(i item) value {
		outer := e.run
		e.run = new(context)
		defer func() { e.run = outer }()
		e.run.variables = slices.Concat(context.variables, e.loopVariables(loop, failure, i, collection))
		e.run.loopDepth = outer.loopDepth
		result := evaluate()
		outer.gaveUp = outer.gaveUp || e.run.gaveUp
		return result
	}
}

// sourcesReachedBy returns the sources that evaluating v reads, or that its result leads to.
func sourcesReachedBy(v value) sourceSet {
	reached := v.whole
	for _, lookup := range v.lookups {
		reached |= setOf(lookup.Subject.Source)
	}
	for _, choice := range v.choices {
		reached |= choice.Term.sources
	}
	return reached
}
