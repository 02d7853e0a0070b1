package expr

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// CostLimit is the most that an evaluation may cost without failing.
const CostLimit = costLimit

// Lengths gives the most runes that an expression's inputs can have.
type Lengths struct {
	AttrKey, AttrText int
	// NodeEntries, if not zero, bounds the entries in each map of the node, and its addresses of one type. NodeField then bounds the texts
	// that the API server does not.
	NodeEntries, NodeField int
	// Text is asked about each constant key that is looked up in a map of the namespace or the node.
	Text func(ofNamespace bool, source, key string) int
}

// Estimator bounds the cost of one expression from its tree alone. It is not safe for concurrent use.
type Estimator struct {
	tree    *ast.AST
	isTyped bool
	isFree  map[int64]bool
	// instructions remembers the size of each constant pattern.
	instructions map[string]int
}

// NewEstimator returns an estimator for a tree from [Expression.AST]. If isTyped, the tree's types hold at run time.
func NewEstimator(tree *ast.AST, isTyped bool) *Estimator {
	return &Estimator{tree: tree, isTyped: isTyped, isFree: freeCalls(tree), instructions: map[string]int{}}
}

// Estimate bounds what each part of an expression costs, each time that it is evaluated.
type Estimate struct {
	*Estimator
	// LongestKey bounds the keys that are looked up on the node.
	LongestKey int
	// HasComputedPattern is true if what one part costs can depend on the parts before it, since the last
	// pattern that was compiled is kept.
	HasComputedPattern bool

	lengths Lengths
	// These are by a part's ID, and hold no zero.
	prices       map[int64][]Price
	total, items map[int64]int
	variables    []namedExtent
	// sum is the cost of the parts that have been visited.
	sum int
}

type namedExtent struct {
	name string
	*extent
}

// Estimate bounds the cost on all inputs that are within some lengths, and within the API server's limits.
func (e *Estimator) Estimate(lengths Lengths) *Estimate {
	estimate := &Estimate{Estimator: e, lengths: lengths, prices: map[int64][]Price{}, total: map[int64]int{}, items: map[int64]int{}}
	estimate.visit(e.tree.Expr())
	return estimate
}

// Total bounds the cost of a part, with that of its operands.
func (e *Estimate) Total(part ast.Expr) int { return e.total[part.ID()] }

// Parts counts the parts of the expression, and so the work of an estimate.
func (e *Estimator) Parts() int { return len(e.tree.TypeMap()) }

func (e *Estimate) charge(part ast.Expr, prices ...Price) {
	for _, price := range prices {
		if price.Most > 0 {
			e.prices[part.ID()] = append(e.prices[part.ID()], price)
			e.sum = plus(e.sum, price.Most)
		}
	}
}

// visit records the cost of a part, and returns the extent of its result.
func (e *Estimate) visit(part ast.Expr) *extent {
	before := e.sum
	e.sum = 0
	result := e.extentOf(part)
	if e.sum > 0 {
		e.total[part.ID()] = e.sum
	}
	if result.items > 0 {
		e.items[part.ID()] = result.items
	}
	e.sum = plus(before, e.sum)
	return result
}

func (e *Estimate) extentOf(part ast.Expr) *extent {
	switch part.Kind() {
	case ast.LiteralKind:
		return textExtent(lengthIn(part))
	case ast.IdentKind:
		return e.named(part.AsIdent())
	case ast.SelectKind:
		field := part.AsSelect().FieldName()
		found := e.lookUp(part, e.visit(part.AsSelect().Operand()), textExtent(len(field)), &field)
		// On an optional, cel-go does not always give a bool for has.
		if part.AsSelect().IsTestOnly() && e.isTyped && !isOptional(e.tree.GetType(part.AsSelect().Operand().ID())) {
			return sizeless
		}
		return found
	case ast.CallKind:
		return e.call(part)
	case ast.ListKind:
		var item *extent
		for _, element := range part.AsList().Elements() {
			item = either(item, e.visit(element))
		}
		return listExtent(part.AsList().Size(), item)
	case ast.MapKind:
		var key, item *extent
		for _, entry := range part.AsMap().Entries() {
			key = either(key, asKey(e.visit(entry.AsMapEntry().Key())))
			item = either(item, e.visit(entry.AsMapEntry().Value()))
		}
		return mapExtent(part.AsMap().Size(), key, item)
	case ast.ComprehensionKind:
		return e.loop(part)
	default:
		e.charge(part, Price{For: Other, Most: Unbounded})
		e.LongestKey, e.HasComputedPattern = Unbounded, true
		return anything
	}
}

// lengthIn returns the length of a literal that is text.
func lengthIn(literal ast.Expr) int {
	switch value := literal.AsLiteral().(type) {
	case types.String:
		return runesIn(string(value))
	case types.Bytes:
		return len(value)
	default:
		return 0
	}
}

func (e *Estimate) named(name string) *extent {
	for _, variable := range slices.Backward(e.variables) {
		if variable.name == name {
			return variable.extent
		}
	}
	if name == "ns" || name == "node" || name == "attr" {
		return &extent{variable: name}
	}
	return anything
}

// lookUp pays for finding a key in a container. The name is nil unless the key is a constant string.
func (e *Estimate) lookUp(part ast.Expr, container, key *extent, name *string) *extent {
	switch {
	case container.variable != "" && container.field == "" && name != nil:
		return e.field(container.variable, *name)
	case container.variable != "" && container.field == "":
		return anything
	}
	found := orSizeless(container.item)
	if container.field != "" && name != nil {
		source := sourceOfField[container.field]
		found = e.contentExtent(source, e.lengths.Text(container.variable == "ns", source, *name))
	}
	if container.mayBeNodeMap {
		e.LongestKey = max(e.LongestKey, key.runes)
		e.charge(part, Price{For: Lookup, Most: plus(CostOfText(key.runes), found.items)})
	}
	return found
}

func (e *Estimate) field(variable, name string) *extent {
	const longestSource = len(attribute.SourceAllocatable + "/")
	source, isMap := sourceOfField[name]
	switch {
	case variable == "attr" && name == "value":
		return textExtent(e.lengths.AttrText)
	case variable == "attr" && name == "source":
		return textExtent(longestSource)
	case variable == "attr":
		return textExtent(plus(longestSource, e.lengths.AttrKey))
	case !isMap:
		return textExtent(validation.DNS1123SubdomainMaxLength)
	}
	entries := Unbounded
	if variable == "node" {
		entries = cmp.Or(e.lengths.NodeEntries, entries)
	}
	m := mapExtent(entries, textExtent(e.withinField(LongestKey(source))), e.contentExtent(source, LongestText(source)))
	m.variable, m.field, m.mayBeNodeMap = variable, name, variable == "node"
	return m
}

func (e *Estimate) withinField(runes int) int {
	if runes == Unbounded {
		return cmp.Or(e.lengths.NodeField, runes)
	}
	return runes
}

// contentExtent bounds what CEL finds in an entry of a source, given the most runes in its text.
func (e *Estimate) contentExtent(source string, runes int) *extent {
	switch {
	case source != attribute.SourceAddress:
		return textExtent(e.withinField(runes))
	case e.lengths.NodeEntries > 0:
		return listExtent(e.lengths.NodeEntries, textExtent(e.withinField(runes)))
	default:
		return piecesExtent(runes)
	}
}

// loop pays for a comprehension. Its step is taken on the first accumulator, since no macro's step costs
// more for a longer one: it only adds to it.
func (e *Estimate) loop(part ast.Expr) *extent {
	loop := part.AsComprehension()
	collection, first := e.visit(loop.IterRange()), e.visit(loop.AccuInit())
	outer := e.variables
	defer func() { e.variables = outer }()

	key, item := orSizeless(collection.key), orSizeless(collection.item)
	if !loop.HasIterVar2() && !collection.isMap {
		key = either(collection.key, item)
	}
	e.variables = slices.Concat(outer, []namedExtent{{loop.AccuVar(), first}, {loop.IterVar(), key}, {loop.IterVar2(), item}})
	sum := e.sum
	e.visit(loop.LoopCondition())
	step := e.visit(loop.LoopStep())
	e.sum = sum
	perItem := plus(CostOfStep(loop), plus(e.Total(loop.LoopCondition()), e.Total(loop.LoopStep())))
	e.sum = plus(e.sum, times(collection.items, perItem))

	last := first
	if collection.items > 0 {
		last = joined(first, repeated(step, collection.items))
	}
	e.variables = slices.Concat(outer, []namedExtent{{loop.AccuVar(), last}})
	return e.visit(loop.Result())
}
