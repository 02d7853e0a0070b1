package symbolic

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// Evaluator evaluates expressions on one unknown namespace and node. It remembers its results,
// and is not safe for concurrent use.
type Evaluator struct {
	graph   *logic.Graph
	domains domains
	known   Known

	terms                   map[string]*Term
	trueTerm, falseTerm     *Term
	namespace, node         *Term
	namespaceName, nodeName *Term
	entries                 map[entryKey]*Entry
	flags                   map[*Term]logic.Formula

	// These lead back from the solver's atoms and variables.
	termOfVariable   map[*logic.Variable]*Term
	entryOfFlag      map[logic.Formula]*Entry
	entryOfText      map[*Term]*Entry
	questions        map[logic.Formula]question
	bounds           map[logic.Formula]bound
	shapes           map[logic.Formula]shape
	quantifiers      map[logic.Formula]*quantifier
	quantifierOfSize map[*Term]*quantifier
	gatherings       map[*Term]*gathering
	// elements holds, for each opaque list, the items that an index has named.
	elements       map[*Term][]item
	patternOrigins map[logic.Formula][]Origin
	facts          map[topic][]fact
	instances      map[logic.Formula]instance
	pieces         map[*logic.Variable]piece

	// formulasOver holds some formulas by their atoms.
	formulasOver map[string][]logic.Formula

	programs map[string]*program
	results  map[runKey]value
	// validPatterns remembers which patterns compile.
	validPatterns map[string]bool
	costs         costs
	// run is the evaluation that is under way.
	run *run
}

// Known is what is given of the namespace and the node. It takes the place of the unknown
// wherever a constant key is looked up. With the zero value, nothing is known.
type Known struct {
	Namespace *attribute.Namespace
	Node      *attribute.Node
	// NodeLabels is some of the labels of a node that is otherwise unknown.
	NodeLabels map[string]string
}

// lookUp returns what a map has under a key. isKnown is false if that is not given.
func (k Known) lookUp(m Map, key string) (text string, isPresent, isKnown bool) {
	switch {
	case m == namespaceLabels && k.Namespace != nil:
		text, isPresent = k.Namespace.Labels[key]
		return text, isPresent, true
	case m.OfNamespace && k.Namespace != nil:
		text, isPresent = k.Namespace.Annotations[key]
		return text, isPresent, true
	case !m.OfNamespace && k.Node != nil:
		text, isPresent = k.Node.Get(attribute.New(m.Source, key))
		return text, isPresent, true
	case !m.OfNamespace && m.Source == attribute.SourceLabel:
		text, isPresent = k.NodeLabels[key]
		return text, isPresent, isPresent
	}
	return "", false, false
}

// View names a set of denies through which values see the node. Values that use a whole map of
// the node may give other results in another view.
type View int

// noView is how conditions see the node: whole.
const noView View = 0

type runKey struct {
	program *program
	subject *Subject
	view    View
}

// run is the state of evaluating one expression.
type run struct {
	runKey
	// part is what is being evaluated.
	part ast.Expr
	// variables holds what loops and cel.bind have named, innermost last.
	variables []binding
	// loopDepth counts the opaque loops around part.
	loopDepth int
	// gaveUp is set once the expression has done something that is not followed at all.
	gaveUp bool
}

type binding struct {
	name  string
	value value
	// usage is set while charges are listed, if the value may cost something.
	usage *usage
}

// New returns an evaluator whose formulas are in graph. They speak only of inputs that agree with what is known.
func New(graph *logic.Graph, known Known) *Evaluator {
	e := &Evaluator{
		graph:            graph,
		domains:          newDomains(graph.Languages),
		known:            known,
		terms:            map[string]*Term{},
		entries:          map[entryKey]*Entry{},
		flags:            map[*Term]logic.Formula{},
		termOfVariable:   map[*logic.Variable]*Term{},
		entryOfFlag:      map[logic.Formula]*Entry{},
		entryOfText:      map[*Term]*Entry{},
		questions:        map[logic.Formula]question{},
		bounds:           map[logic.Formula]bound{},
		shapes:           map[logic.Formula]shape{},
		quantifiers:      map[logic.Formula]*quantifier{},
		quantifierOfSize: map[*Term]*quantifier{},
		gatherings:       map[*Term]*gathering{},
		elements:         map[*Term][]item{},
		patternOrigins:   map[logic.Formula][]Origin{},
		facts:            map[topic][]fact{},
		instances:        map[logic.Formula]instance{},
		pieces:           map[*logic.Variable]piece{},
		formulasOver:     map[string][]logic.Formula{},
		programs:         map[string]*program{},
		results:          map[runKey]value{},
		validPatterns:    map[string]bool{},
		costs:            newCosts(),
	}
	e.trueTerm = e.termOf(types.True, "")
	e.falseTerm = e.termOf(types.False, "")
	e.namespace = e.intern(Term{kind: kindObject, celType: objectType, name: "ns"})
	e.node = e.intern(Term{kind: kindObject, celType: objectType, name: "node", sources: nodeSources})
	e.namespaceName = e.input("ns.name", e.domains.namespaceName)
	e.nodeName = e.input("node.name", e.domains.nodeName)
	if known.Namespace != nil {
		e.namespaceName = e.stringTerm(known.Namespace.Name)
	}
	if known.Node != nil {
		e.nodeName = e.stringTerm(known.Node.Name())
	}
	return e
}

// Truth says for which inputs a condition is true, and for which it fails. It is never both.
type Truth struct {
	IsTrue, Fails logic.Formula
}

// Test evaluates a match, or else an allow or a deny about a subject.
func (e *Evaluator) Test(condition *expr.Expression, subject *Subject) Truth {
	if condition.Err() != nil {
		return Truth{Fails: logic.True}
	}
	if !condition.ReadsAttr() {
		subject = nil
	}
	return e.truthOf(e.evaluate(condition, subject, noView))
}

// Result is what the definition of a value gives, where no deny stops one of its look-ups.
type Result struct {
	Fails logic.Formula
	// Texts holds strings. At most one holds for an input, and none where the result is none or a failure.
	Texts   []Choice
	Lookups []Lookup
	// WholeSources lists the sources that are read in ways that are not followed. The result depends
	// on the view only if there are any. IsScreened says where a deny stops such a read.
	WholeSources []string
	IsScreened   logic.Formula
}

// Define evaluates the definition of a value in a view, which must be above zero.
func (e *Evaluator) Define(definition *expr.Expression, view View) Result {
	if definition.Err() != nil {
		return Result{Fails: logic.True}
	}
	v := e.evaluate(definition, nil, view)
	result := Result{Fails: v.fails, Lookups: v.lookups, WholeSources: v.whole.names(), IsScreened: v.isScreened}
	for _, choice := range v.choices {
		if choice.Term.isString() {
			result.Texts = append(result.Texts, choice)
		}
	}
	return result
}

// stepsPerExpression bounds one evaluation. Past it, the whole expression is one opaque term.
const stepsPerExpression = 1_000_000

// evaluate gives the value of a condition, or in a view the text of a value, which may be none.
func (e *Evaluator) evaluate(expression *expr.Expression, subject *Subject, view View) value {
	key := runKey{program: e.programOf(expression), subject: subject, view: view}
	if known, ok := e.results[key]; ok {
		return known
	}
	root := key.program.tree.Expr()
	allSteps := e.graph.Steps
	e.graph.Steps = allSteps.Part(stepsPerExpression)
	e.run = &run{runKey: key, part: root}
	result := e.finish(e.eval(root))

	if e.hasGivenUp() {
		e.graph.Steps = budget.Of(stepsPerExpression)
		e.run = &run{runKey: key, part: root}
		result = e.finish(e.wholeAsOpaque(expression))
	}
	e.run = nil
	e.graph.Steps = allSteps
	e.results[key] = result
	return result
}

// giveUp ends the evaluation. Whatever it gives from here on is thrown away.
func (e *Evaluator) giveUp() value {
	e.run.gaveUp = true
	return failure
}

func (e *Evaluator) hasGivenUp() bool {
	return e.run != nil && (e.run.gaveUp || e.graph.Steps.IsSpent())
}

// wholeAsOpaque stands in for an expression that is not followed. It is known by how it is built.
func (e *Evaluator) wholeAsOpaque(expression *expr.Expression) value {
	var sources sourceSet
	for _, part := range expression.Dependencies().Node {
		if part.Source() != "" {
			sources |= setOf(part.Source())
		}
	}
	whole := e.fingerprintsOf(e.run.runKey)[e.run.part.ID()]
	args := []*Term{e.stringTerm(whole.String()), e.reaching(sources)}
	if e.run.subject != nil {
		args = append(args, e.run.subject.object)
	}
	return e.opaqueCall("expression", types.DynType, false, args...)
}
