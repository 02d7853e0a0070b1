package symbolic

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// Where a formula compares an input with a constant, the real functions can say what they make of that constant.
// So a rule that lists some texts is known to be narrower than any test that each of them passes.

// instance is one text of one unknown string.
type instance struct {
	variable *logic.Variable
	text     string
}

// instanceAxioms says what some atoms come to, for each text that one of them compares an input with.
func (e *Evaluator) instanceAxioms(atoms []logic.Formula) []logic.Formula {
	inexact := slices.DeleteFunc(slices.Clone(atoms), func(atom logic.Formula) bool { return !e.IsInexact(atom) })
	var axioms []logic.Formula
	for _, isInstance := range atoms {
		i, isWord := e.instances[isInstance]
		for j := 0; isWord && j < len(inexact) && !e.graph.Steps.IsSpent(); j++ {
			e.graph.Steps.Spend(1)
			axioms = append(axioms, e.graph.Implies(isInstance, e.forInstance(inexact[j], i)))
		}
	}
	return axioms
}

// forInstance returns what is true of an atom, or of its strings, where the instance holds.
func (e *Evaluator) forInstance(atom logic.Formula, i instance) logic.Formula {
	known := logic.True
	for _, variable := range e.graph.VariablesOf(atom) {
		t := e.termOfVariable[variable]
		if text, isText := e.valueIn(t, i).(types.String); isText {
			known = e.graph.And(known, e.SameText(t, e.stringTerm(string(text))))
		}
	}
	q := e.questions[atom]
	is := func(isTrue bool) logic.Formula { return e.graph.Same(atom, logic.Constant(isTrue)) }
	if b, isBound := e.bounds[atom]; isBound {
		if number := e.valueIn(b.term, i); number != nil && !types.IsError(number) && !b.term.is(types.DoubleKind) {
			return is(compareBounds(bound{limit: &Term{constant: number}, isInclusive: true}, b) <= 0)
		}
	} else if function, isFailure := strings.CutSuffix(q.name, " fails"); isFailure {
		if result := e.callIn(function, q.args, i); result != nil {
			return is(types.IsError(result))
		}
	} else if q.name == "is true" {
		if isTrue, isBool := e.valueIn(q.args[0], i).(types.Bool); isBool {
			return is(bool(isTrue))
		}
	}
	return known
}

// plainFunctions holds those whose result depends on their operands alone, and that need no choice of an overload.
var plainFunctions = []string{
	"replace", "trim", "find", "substring", "indexOf", "lastIndexOf", "size", "split", "join", "int", "quantity", "asInteger",
	"semver", "major", "minor", "patch", "ip", "cidr", "family", "isLoopback", "isGlobalUnicast", "isInteger",
}

// valueIn returns the value of a term for an instance, which may be an error. It is nil if that is not known.
func (e *Evaluator) valueIn(t *Term, i instance) ref.Val {
	switch {
	case t.constant != nil:
		return t.constant
	case t.variable == i.variable:
		return types.String(i.text)
	case t.kind == kindCased:
		if text, isText := e.valueIn(t.args[0], i).(types.String); isText {
			return types.String(t.letterCase.Apply(string(text)))
		}
	case t.kind == kindOpaque:
		function, _, _ := strings.Cut(t.name, " ")
		if args, isCall := t.calledOn(function); isCall {
			return e.callIn(function, args, i)
		}
	}
	return nil
}

func (e *Evaluator) callIn(function string, args []*Term, i instance) ref.Val {
	if !slices.Contains(plainFunctions, function) {
		return nil
	}
	var values []ref.Val
	for _, arg := range args {
		value := e.valueIn(arg, i)
		if value == nil || types.IsError(value) {
			return nil
		}
		values = append(values, value)
	}
	const stepsPerCall = 20
	e.graph.Steps.Spend(stepsPerCall)
	if result, isDone := expr.Call(function, "", values); isDone {
		return result
	}
	return nil
}
