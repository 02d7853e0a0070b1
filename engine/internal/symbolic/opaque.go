package symbolic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// sourceSet has one bit for each of [attribute.Sources].
type sourceSet uint16

func setOf(source string) sourceSet { return 1 << slices.Index(attribute.Sources, source) }

// nodeSources holds every source but value.
var nodeSources = (1<<len(attribute.Sources) - 1) &^ setOf(attribute.SourceValue)

func (s sourceSet) names() []string {
	var names []string
	for _, source := range attribute.Sources {
		if s&setOf(source) != 0 {
			names = append(names, source)
		}
	}
	return names
}

// Origin is a part of an expression.
type Origin struct {
	program *program
	part    ast.Expr
}

// Source returns the text of the whole expression.
func (o Origin) Source() string { return o.program.source }

// Excerpt returns the text of the part, and where it starts.
func (o Origin) Excerpt() expr.Excerpt {
	return expr.ExcerptOf(o.program.source, o.program.tree, o.part)
}

// withOrigin notes that something comes from the part that is being evaluated, if there is one.
// It keeps the first part of each expression.
func (e *Evaluator) withOrigin(origins []Origin) []Origin {
	if e.run == nil {
		return origins
	}
	if len(origins) > 0 && origins[len(origins)-1].program == e.run.program {
		return origins
	}
	return append(origins, Origin{program: e.run.program, part: e.run.part})
}

// opaque returns the result of an operation, of which only the type is known. All that it depends on must
// be among the arguments, since a [Twin] takes it to be the same wherever they are.
func (e *Evaluator) opaque(operation string, celType *types.Type, args ...*Term) *Term {
	t := Term{kind: kindOpaque, celType: celType, name: operation + " as " + celType.String(), args: args}
	if canContainMap(celType) {
		t.sources = sourcesIn(args)
	}
	known := e.intern(t)
	known.origins = e.withOrigin(known.origins)
	if known.isString() && known.variable == nil {
		e.giveVariable(known, e.domains.anyText)
		e.noteEdit(known)
	}
	return known
}

// isResultOf reports whether t is the opaque result of an operation whose name is one word.
func (t *Term) isResultOf(operation string) bool {
	return t.kind == kindOpaque && strings.HasPrefix(t.name, operation+" ")
}

// canContainMap reports whether a value of some type may be, or lead to, a map of the node.
func canContainMap(t *types.Type) bool {
	switch t.Kind() {
	case types.MapKind, types.DynKind, types.StructKind, types.AnyKind, types.TypeParamKind:
		return true
	default:
		return slices.ContainsFunc(t.Parameters(), canContainMap)
	}
}

// question is a yes-or-no question about some terms, to which the answer is not worked out.
type question struct {
	name string
	args []*Term
	// term holds the question's origins.
	term *Term
}

// flag returns the atom that is true where the answer to a question about some terms is yes.
func (e *Evaluator) flag(name string, args ...*Term) logic.Formula {
	t := e.opaque(name+"?", types.BoolType, args...)
	f, ok := e.flags[t]
	if !ok {
		f = e.graph.NewFlag()
		e.flags[t] = f
		e.questions[f] = question{name: name, args: args, term: t}
	}
	return f
}

// opaqueCall returns the value of an operation that is not followed. If it is total, it never fails.
//
// An operation in a value may read the maps of the node that its operands hold. What it finds
// there depends on the denies, so its result is then tied to the current view.
func (e *Evaluator) opaqueCall(operation string, celType *types.Type, isTotal bool, args ...*Term) value {
	var result value
	if within := sourcesIn(args); within != 0 && e.run.view != noView {
		args = append(slices.Clip(args), e.screenOf(e.run.view))
		result.reads = reads{whole: within, isScreened: e.flag(operation+" is screened", args...)}
	}
	fails := logic.False
	if !isTotal {
		fails = e.failureOf(operation, args...)
	}
	outcome := e.either(fails, failure, e.just(e.opaque(operation, celType, args...)))
	result.fails = outcome.fails
	result.choices = outcome.choices
	return result
}

// reaching returns an operand that stands for the maps of some sources.
func (e *Evaluator) reaching(sources sourceSet) *Term {
	return e.intern(Term{kind: kindObject, celType: types.DynType, name: fmt.Sprint("sources ", sources), sources: sources})
}

// InexactOrigins returns the parts of expressions that an atom stands for only loosely. There
// are none if every model of the atom is a real case.
func (e *Evaluator) InexactOrigins(atom logic.Formula) []Origin {
	var origins []Origin
	if q, isQuestion := e.questions[atom.Positive()]; isQuestion {
		origins = slices.Clone(q.term.origins)
		for _, arg := range q.args {
			origins = append(origins, arg.origins...)
		}
	}
	for _, variable := range e.graph.VariablesOf(atom) {
		origins = append(origins, e.termOfVariable[variable].origins...)
	}
	return origins
}

// PatternOrigins returns the parts of expressions that test a string on the pattern of an atom.
func (e *Evaluator) PatternOrigins(atom logic.Formula) []Origin {
	return e.patternOrigins[atom.Positive()]
}

// IsInexact reports whether an atom speaks of an opaque term.
func (e *Evaluator) IsInexact(atom logic.Formula) bool {
	if _, isQuestion := e.questions[atom.Positive()]; isQuestion {
		return true
	}
	isOpaque := func(v *logic.Variable) bool { return e.termOfVariable[v].kind == kindOpaque }
	return slices.ContainsFunc(e.graph.VariablesOf(atom), isOpaque)
}
