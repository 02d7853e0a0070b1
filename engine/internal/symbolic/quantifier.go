package symbolic

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// quantifier is an opaque loop of exists or all, or what asks the same: in, the functions of sets, and whether a size is
// above zero. Two things are known of it. If an item settles it or makes it fail, then there is such an item, its witness. And what it
// says of all the items holds for each that is known by name, which includes the witnesses of others over the same collection.
type quantifier struct {
	collection *Term
	// view is noView unless the collection may have lost some keys to the denies.
	view View
	// outcome is true where some item settles the loop: one that is true for exists, or false for all.
	outcome Truth
	witness item
	// test gives the same for one item.
	test func(item) Truth
}

// searchTestOf returns the test of a loop of exists or all, and the result that settles it. The test is nil for any other loop.
func searchTestOf(loop ast.ComprehensionExpr) (test ast.Expr, settledBy bool) {
	step := loop.LoopStep().AsCall()
	settledBy = step.FunctionName() == operators.LogicalOr
	if !settledBy && step.FunctionName() != operators.LogicalAnd || loop.AccuInit().AsLiteral() != types.Bool(!settledBy) {
		return nil, false
	}
	return step.Args()[1], settledBy
}

// search gives the last accumulator of a loop of exists or all. The second is the first, with its test and its result negated.
func (e *Evaluator) search(loop ast.ComprehensionExpr, collection *Term) value {
	test, settledBy := searchTestOf(loop)
	negatedForAll := func(v value) value {
		return e.each(e.asBool(v), func(t *Term) value { return e.boolean(logic.Constant((t == e.trueTerm) == settledBy)) })
	}
	settles := e.later(loop, collection, func() value { return negatedForAll(e.eval(test)) })
	if loop.HasIterVar2() {
		return negatedForAll(e.exists(collection, settles))
	}
	return negatedForAll(e.exists(e.throughGathering(collection, settles, e.boolean(logic.False))))
}

// exists is true if a test is true for some item of an opaque collection, and otherwise fails if the test does for some.
func (e *Evaluator) exists(collection *Term, test func(item) value) value {
	e.run.loopDepth++
	ofAnyItem := test(e.anyItem(collection))
	e.run.loopDepth--
	result := e.overItems("exists", types.BoolType, ofAnyItem.fails == logic.False, collection, ofAnyItem)
	// Within another opaque loop, nothing reaches the solver.
	if outcome := e.truthOf(result); e.run.loopDepth == 0 && !e.hasGivenUp() && e.quantifierOf(outcome) == nil {
		q := e.newQuantifier(collection, outcome, e.summary(value{fails: result.fails, choices: result.choices}), test)
		for _, atom := range e.graph.Atoms(outcome.IsTrue) {
			e.quantifiers[atom] = q
		}
	}
	return result
}

// quantifierOf returns the one whose outcome, or its negation, is given. It may be nil.
func (e *Evaluator) quantifierOf(outcome Truth) *quantifier {
	if atoms := e.graph.Atoms(outcome.IsTrue); len(atoms) > 0 {
		return e.quantifiers[atoms[0]]
	}
	return nil
}

// newQuantifier returns one whose witness goes by a name.
func (e *Evaluator) newQuantifier(collection *Term, outcome Truth, name *Term, test func(item) value) *quantifier {
	q := &quantifier{collection: collection, outcome: outcome}
	if collection.sources != 0 {
		q.view = e.run.view
	}
	context := *e.run
	q.test = func(i item) Truth {
		outer := e.run
		e.run = new(context)
		defer func() { e.run = outer }()
		truth := e.truthOf(test(i))
		if e.hasGivenUp() {
			return Truth{IsTrue: e.graph.NewFlag(), Fails: e.graph.NewFlag()}
		}
		return truth
	}

	keyType, contentType := itemTypes(collection)
	hasWitness := e.graph.Or(outcome.IsTrue, outcome.Fails)
	q.witness = item{isMember: hasWitness, key: e.opaque("witness key", keyType, name), content: e.opaque("witness content", contentType, name)}
	if collection.kind == kindInputMap {
		key := e.input(fmt.Sprint("witness of ", name.id), e.domains.keys[collection.inputMap.Source])
		if q.witness = e.itemOf(e.entry(collection.inputMap, key)); q.view != noView {
			q.witness.isMember = e.graph.And(q.witness.isMember, hasWitness)
		}
	}
	if s, isSplit := splittingOf(collection); isSplit && s.limit == 0 {
		e.notePiece(q.witness.content, piece{cut: anyPart(s.separator), whole: s.whole, exists: hasWitness, isOneOfMany: true})
	}
	return q
}

// knownItems returns items that a list is known to have.
func (e *Evaluator) knownItems(list *Term) []item {
	s, isSplit := splittingOf(list)
	if !isSplit || s.limit == 1 {
		return e.elements[list]
	}
	first := e.pieceOf(s.whole, nthPart(s.separator, 0)).choices[0].Term.args[0]
	return []item{{isMember: logic.True, key: e.termOf(types.IntZero, ""), content: first}}
}

func (e *Evaluator) itemOf(entry *Entry) item {
	return item{isMember: entry.IsPresent, key: entry.Key, content: e.contentOf(entry)}
}

// quantifiersAmong returns those that some atoms speak of.
func (e *Evaluator) quantifiersAmong(atoms []logic.Formula) []*quantifier {
	var quantifiers []*quantifier
	for _, atom := range atoms {
		for _, q := range []*quantifier{e.quantifiers[atom.Positive()], e.quantifierOfSize[e.bounds[atom.Positive()].term]} {
			if q != nil && !slices.Contains(quantifiers, q) {
				quantifiers = append(quantifiers, q)
			}
		}
	}
	return quantifiers
}

// quantifierAxioms says what is known of the quantifiers among some atoms, and of those that their witnesses are tested by.
func (e *Evaluator) quantifierAxioms(atoms []logic.Formula) []logic.Formula {
	var axioms []logic.Formula
	ofWitness := func(q *quantifier) {
		truth := q.test(q.witness)
		axioms = append(axioms,
			e.graph.Implies(q.outcome.IsTrue, e.graph.And(q.witness.isMember, truth.IsTrue)),
			e.graph.Implies(q.outcome.Fails, e.graph.And(q.witness.isMember, truth.Fails)))
	}
	outer := e.quantifiersAmong(atoms)
	if len(outer) == 0 {
		return nil
	}
	for _, q := range outer {
		ofWitness(q)
	}
	quantifiers := e.quantifiersAmong(slices.Concat(atoms, e.graph.Atoms(e.graph.And(axioms...))))
	for _, q := range quantifiers[len(outer):] {
		ofWitness(q)
	}
	return append(axioms, e.itemAxioms(quantifiers, e.EntriesOf(atoms))...)
}

// itemAxioms says that each item that is known by name counts in each quantifier over its collection.
func (e *Evaluator) itemAxioms(quantifiers []*quantifier, entries []*Entry) []logic.Formula {
	var axioms []logic.Formula
	for _, q := range quantifiers {
		items := slices.Clone(e.knownItems(q.collection))
		for _, entry := range entries {
			if q.collection.kind == kindInputMap && entry.Map == q.collection.inputMap && q.view == noView {
				items = append(items, e.itemOf(entry))
			}
		}
		for _, other := range quantifiers {
			if other.collection == q.collection && other.view == q.view && other != q {
				items = append(items, other.witness)
			} else if hasAllOf(q.collection, other.collection) && other != q {
				moved := other.witness
				moved.key = e.opaque("index", types.IntType, q.collection, moved.key)
				items = append(items, moved)
			}
		}
		for _, i := range items {
			if e.graph.Steps.IsSpent() {
				return axioms
			}
			truth := q.test(i)
			axioms = append(axioms,
				e.graph.Implies(e.graph.And(i.isMember, truth.IsTrue), q.outcome.IsTrue),
				e.graph.Implies(e.graph.And(i.isMember, truth.Fails), e.graph.Or(q.outcome.IsTrue, q.outcome.Fails)))
		}
	}
	return axioms
}
