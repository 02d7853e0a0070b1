package symbolic

import (
	"regexp"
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
		if text, isText := e.valueGiven(t, i.textOf).(types.String); isText {
			known = e.graph.And(known, e.SameText(t, e.stringTerm(string(text))))
		}
	}
	q := e.questions[atom]
	is := func(isTrue bool) logic.Formula { return e.graph.Same(atom, logic.Constant(isTrue)) }
	if b, isBound := e.bounds[atom]; isBound {
		if number := e.valueGiven(b.term, i.textOf); number != nil && !types.IsError(number) && !b.term.is(types.DoubleKind) {
			return is(compareBounds(bound{limit: &Term{constant: number}, isInclusive: true}, b) <= 0)
		}
	} else if function, isFailure := strings.CutSuffix(q.name, " fails"); isFailure {
		if result := e.callGiven(function, q.args, i.textOf); result != nil {
			return is(types.IsError(result))
		}
	} else if q.name == "is true" {
		if isTrue, isBool := e.valueGiven(q.args[0], i.textOf).(types.Bool); isBool {
			return is(bool(isTrue))
		}
	}
	return known
}

// plainFunctions holds those whose result depends on their operands alone, and that need no choice of an overload.
var plainFunctions = []string{
	"replace", "trim", "find", "substring", "indexOf", "lastIndexOf", "size", "split", "join", "int", "quantity", "asInteger",
	"semver", "major", "minor", "patch", "ip", "cidr", "family", "isLoopback", "isGlobalUnicast", "isInteger",
	"url", "getScheme", "getHost", "getHostname", "getPort", "getEscapedPath",
}

// givenTexts returns the text of an unknown string, if that is given.
type givenTexts func(*Term) (string, bool)

func (i instance) textOf(t *Term) (string, bool) { return i.text, t.variable == i.variable }

// valueGiven returns the value of a term, which may be an error. It is nil if that is not known.
func (e *Evaluator) valueGiven(t *Term, given givenTexts) ref.Val {
	if t.constant != nil {
		return t.constant
	}
	if t.variable != nil {
		if text, isGiven := given(t); isGiven {
			return types.String(text)
		}
	}
	function, _, _ := strings.Cut(t.name, " ")
	if args, isCall := t.calledOn(function); isCall {
		return e.callGiven(function, args, given)
	}
	p, isPiece := e.pieces[t.variable]
	if !isPiece && t.kind != kindCased && t.kind != kindJoined || p.isOneOfMany {
		return nil
	}
	var joined string
	for _, arg := range t.args {
		text, isText := e.valueGiven(arg, given).(types.String)
		if !isText {
			return nil
		}
		joined += string(text)
	}
	if isPiece {
		return p.of(joined)
	}
	return types.String(t.letterCase.Apply(joined))
}

// of returns the piece of a text, or nil if that has none.
func (c cut) of(whole string) ref.Val {
	found := regexp.MustCompile(entirely(c.before, `(`+c.content()+`)`, c.after)).FindStringSubmatch(whole)
	if found == nil {
		return nil
	}
	return types.String(found[1])
}

func (e *Evaluator) callGiven(function string, args []*Term, given givenTexts) ref.Val {
	if !slices.Contains(plainFunctions, function) {
		return nil
	}
	var values []ref.Val
	for _, arg := range args {
		value := e.valueGiven(arg, given)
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
