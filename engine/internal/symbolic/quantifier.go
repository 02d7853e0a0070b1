package symbolic

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// quantifier is an opaque loop of exists or all, or what asks the same: in, and whether filter keeps anything. Two things are known of it. If an item
// settles it or makes it fail, then there is such an item, its witness. And what it says of all the items
// holds for each that is known by name, which includes the witnesses of other loops over the same collection.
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

// item is a key or an index, with its content.
type item struct {
	isMember     logic.Formula
	key, content *Term
}

// noteQuantifier records a loop whose accumulator ends as final, if it is a quantifier.
func (e *Evaluator) noteQuantifier(loop ast.ComprehensionExpr, collection *Term, final value) {
	// Within another opaque loop, nothing reaches the solver.
	if e.run.loopDepth > 0 || e.hasGivenUp() {
		return
	}
	step := loop.LoopStep().AsCall()
	settledBy := step.FunctionName() != operators.LogicalAnd
	settles := func(v value) Truth {
		truth := e.truthOf(v)
		if !settledBy {
			truth.IsTrue = e.isFalse(truth)
		}
		return truth
	}
	q := &quantifier{collection: collection}
	if collection.sources != 0 {
		q.view = e.run.view
	}
	var test ast.Expr
	switch isLogical := !settledBy || step.FunctionName() == operators.LogicalOr; {
	case isLogical && loop.AccuInit().AsLiteral() == types.Bool(!settledBy):
		q.outcome, test = settles(final), step.Args()[1]
	case step.FunctionName() == operators.Conditional && isFilter(loop) && final.fails == logic.False:
		size := e.opaque("size", types.IntType, final.choices[0].Term)
		q.outcome.IsTrue, test = e.isWithin(bound{term: size, limit: e.termOf(types.IntZero, ""), isInclusive: true}).Not(), step.Args()[0]
	default:
		return
	}

	name := e.summary(final)
	keyType, contentType, isList := e.itemTypes(loop, collection)
	q.witness = item{
		isMember: e.graph.Or(q.outcome.IsTrue, q.outcome.Fails),
		key:      e.opaque("witness key", keyType, name),
		content:  e.opaque("witness content", contentType, name),
	}
	if collection.kind == kindInputMap {
		key := e.input("witness of "+name.name, e.domains.keys[collection.inputMap.Source])
		isSeen := q.witness.isMember
		if q.witness = e.itemOf(e.entry(collection.inputMap, key)); q.view != noView {
			q.witness.isMember = e.graph.And(q.witness.isMember, isSeen)
		}
	}
	if s, isSplit := splittingOf(collection); isSplit && s.limit == 0 && q.witness.content.isString() {
		e.notePiece(q.witness.content, piece{cut: anyPart(s.separator), whole: s.whole, exists: q.witness.isMember, isOneOfMany: true})
	}

	context := *e.run
	q.test = func(i item) Truth {
		outer := e.run
		e.run = new(context)
		defer func() { e.run = outer }()
		variables := loopVariables(loop, failure, e.just(i.key), e.just(i.content), isList)
		truth := settles(e.evalWith(test, variables...))
		if e.hasGivenUp() {
			return Truth{IsTrue: e.graph.NewFlag(), Fails: e.graph.NewFlag()}
		}
		return truth
	}
	for _, atom := range e.graph.Atoms(q.outcome.IsTrue) {
		e.quantifiers[atom] = q
	}
}

// isFilter reports whether a loop whose step is a condition starts with an empty list, and adds one element where that is true.
func isFilter(loop ast.ComprehensionExpr) bool {
	branches := loop.LoopStep().AsCall().Args()[1:]
	sum := branches[0].AsCall()
	return loop.AccuInit().Kind() == ast.ListKind && loop.AccuInit().AsList().Size() == 0 && branches[1].AsIdent() == loop.AccuVar() &&
		sum.FunctionName() == operators.Add && sum.Args()[0].AsIdent() == loop.AccuVar() && sum.Args()[1].AsList().Size() == 1
}

const amongQuestion = "is among"

// isAmong says where an opaque list of strings has one. The string itself is the witness.
func (e *Evaluator) isAmong(element, list *Term) logic.Formula {
	isAmong := e.flag(amongQuestion, element, list)
	if e.quantifiers[isAmong] == nil {
		e.quantifiers[isAmong] = &quantifier{
			collection: list,
			outcome:    Truth{IsTrue: isAmong},
			witness:    item{isMember: isAmong, key: e.opaque("witness key", types.IntType, element, list), content: element},
			test:       func(i item) Truth { return Truth{IsTrue: e.SameText(i.content, element)} },
		}
	}
	if s, isSplit := splittingOf(list); isSplit && s.limit == 0 {
		e.noteFact(topic{atom: isAmong}, func() logic.Formula {
			c := anyPart(s.separator)
			word, isConstant := element.text()
			if !isConstant {
				isAll := e.matches(s.whole, entirely(c.content()))
				return e.graph.And(
					e.graph.Implies(isAll, e.graph.Same(isAmong, e.SameText(element, s.whole))),
					e.graph.Implies(isAmong, e.hasPart("contains", s.whole, element, ``)))
			}
			content, _ := regular.Whole(regular.Exactly(word), s.separator) // Its anchors are at its ends.
			return e.graph.Same(isAmong, e.matches(s.whole, entirely(c.before, content, c.after)))
		})
	}
	return isAmong
}

// knownItems returns items that a list is known to have.
func (e *Evaluator) knownItems(list *Term) []item {
	s, isSplit := splittingOf(list)
	if !isSplit || s.limit == 1 {
		return nil
	}
	first := e.pieceOf(s.whole, nthPart(s.separator, 0)).choices[0].Term.args[0]
	return []item{{isMember: logic.True, key: e.termOf(types.IntZero, ""), content: first}}
}

func (e *Evaluator) itemOf(entry *Entry) item {
	return item{isMember: entry.IsPresent, key: entry.Key, content: e.contentOf(entry)}
}

// quantifierAxioms says what is known of the quantifiers among some atoms.
func (e *Evaluator) quantifierAxioms(atoms []logic.Formula) []logic.Formula {
	var quantifiers []*quantifier
	for _, atom := range atoms {
		if q := e.quantifiers[atom]; q != nil && !slices.Contains(quantifiers, q) {
			quantifiers = append(quantifiers, q)
		}
	}
	if len(quantifiers) == 0 {
		return nil
	}
	entries := e.EntriesOf(atoms)

	var axioms []logic.Formula
	for _, q := range quantifiers {
		ofWitness := q.test(q.witness)
		axioms = append(axioms,
			e.graph.Implies(q.outcome.IsTrue, e.graph.And(q.witness.isMember, ofWitness.IsTrue)),
			e.graph.Implies(q.outcome.Fails, e.graph.And(q.witness.isMember, ofWitness.Fails)))

		items := e.knownItems(q.collection)
		for _, entry := range entries {
			if q.collection.kind == kindInputMap && entry.Map == q.collection.inputMap && q.view == noView {
				items = append(items, e.itemOf(entry))
			}
		}
		for _, other := range quantifiers {
			if other.collection == q.collection && other.view == q.view && other != q {
				items = append(items, other.witness)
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
