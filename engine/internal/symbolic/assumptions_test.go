package symbolic

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// These tests call each function on many values, and hold it to what the prover assumes where it does not follow a call.

// samples makes values, and keeps them by their type and the function that they are for.
type samples struct {
	language *fixture.Language
	random   *rand.Rand
	input    expr.Input
	sources  map[string][]*expr.Expression
}

func newSamples() *samples {
	random := rand.New(rand.NewPCG(6, uint64(*firstSeed)))
	return &samples{
		language: fixture.NewLanguage(expr.Environment()), random: random, input: randomInput(random), sources: map[string][]*expr.Expression{},
	}
}

func (s *samples) writer() fixture.Writer {
	return s.language.Writer(s.random, fixture.Scope{Node: true, Attr: true}).Strict()
}

// source returns an expression that gives a value of a type. Each evaluation of it gives a new copy.
func (s *samples) source(t *types.Type) *expr.Expression {
	wanted := 30
	if len(t.Parameters()) > 0 {
		wanted = 4
	}
	for len(s.sources[t.String()]) < wanted {
		query, _ := expr.CompileQuery(s.writer().Of(t, s.random.IntN(2)).String())
		if value, err := query.Evaluate(s.input); err == nil && fixture.HasType(value, t) {
			s.sources[t.String()] = append(s.sources[t.String()], query)
		}
	}
	return fixture.Pick(s.random, s.sources[t.String()]...)
}

// arguments returns two copies of some for a function.
func (s *samples) arguments(function string, operands []*types.Type) (args, copies []ref.Val) {
	for _, t := range operands {
		if t.Kind() == types.StringKind && s.random.IntN(4) > 0 {
			text := types.String(fixture.Pick(s.random, fixture.TextsFor(function)...))
			args, copies = append(args, text), append(copies, text)
			continue
		}
		source := s.source(t)
		arg, _ := source.Evaluate(s.input)
		same, _ := source.Evaluate(s.input)
		args, copies = append(args, arg), append(copies, same)
	}
	return args, copies
}

// isSyntax holds the operators that are no calls, since they may skip an operand. The prover follows them exactly.
var isSyntax = map[string]bool{
	operators.LogicalAnd: true, operators.LogicalOr: true, operators.Conditional: true,
	operators.Index: true, operators.OptIndex: true, "or": true, "orValue": true,
}

func TestEachFunctionIsAsTheProverAssumes(t *testing.T) {
	s := newSamples()
	e := New(logic.NewGraph(budget.Of(1_000_000_000)), Known{})
	// gaveValue holds the functions that have done so where they were taken never to fail.
	gaveValue := map[string]bool{}
	for _, form := range s.language.Forms {
		if form.Function == "" || isSyntax[form.Function] || !s.language.CanReach(form) {
			continue
		}
		for _, signature := range s.writer().Signatures(form) {
			const calls = 60
			for range calls {
				args, copies := s.arguments(form.Function, signature.Operands)
				terms := make([]*Term, len(args))
				for i, arg := range args {
					terms[i] = e.opaque("argument", signature.Operands[i])
					if i > 0 && isKeyType(terms[i]) {
						terms[i] = e.termOf(arg, "") // Some calls are known not to fail by their constants.
					}
				}
				isTotal := e.neverFails(form.Function, terms)
				gaveValue[form.Function] = checkCall(t, signature, isTotal, args, copies) && isTotal || gaveValue[form.Function]
			}
		}
	}
	for _, function := range neverFailing {
		if !gaveValue[function] {
			t.Errorf("%s is taken never to fail, and is not tested", function)
		}
	}
}

// checkCall reports whether a call gave a value.
func checkCall(t *testing.T, form *fixture.Form, isTotal bool, args, copies []ref.Val) bool {
	t.Helper()
	result, isDone := expr.Call(form.Function, form.ID, args)
	if !isDone {
		return false
	}
	if !slices.EqualFunc(args, copies, fixture.AreIdentical) {
		t.Fatalf("%s changes its arguments %v", form.ID, copies)
	}
	again, _ := expr.Call(form.Function, form.ID, copies)
	switch {
	case types.IsError(result) != types.IsError(again) || !types.IsError(result) && !fixture.AreIdentical(result, again):
		t.Fatalf("%s of %v gives %v, and then %v", form.ID, args, result, again)
	case types.IsError(result) && isTotal:
		t.Fatalf("%s is taken never to fail, but does on %v: %v", form.ID, args, result)
	case !types.IsError(result) && !fixture.HasType(result, form.Result):
		t.Fatalf("%s of %v gives %q, which is no %s", form.ID, args, result, form.Result)
	}
	return !types.IsError(result)
}

func TestAParserFailsExactlyWhereItsTestIsNotTrue(t *testing.T) {
	s := newSamples()
	for _, test := range slices.Sorted(maps.Keys(parserOf)) {
		answers := map[bool]bool{}
		for _, form := range s.language.Forms {
			for i := 0; i < 200 && form.Function == test; i++ {
				args, _ := s.arguments(test, form.Operands)
				answer, _ := expr.Call(test, form.ID, args)
				parsed, _ := expr.Call(parserOf[test], "", args)
				answers[answer == types.True] = true
				if (answer == types.True) == types.IsError(parsed) {
					t.Fatalf("%s of %v gives %v, and %s gives %v", test, args, answer, parserOf[test], parsed)
				}
			}
		}
		if len(answers) < 2 {
			t.Errorf("%s gave only %v", test, answers)
		}
	}
}

// The axioms sort the bounds on a term. So each comparison must go by one order, which has no cycle.
func TestWhatTheProverOrdersHasOneOrder(t *testing.T) {
	s := newSamples()
	e := New(logic.NewGraph(budget.Of(1_000_000_000)), Known{})
	ordered := 0
	for _, celType := range s.language.Types {
		limits := make([]bound, 40)
		for i := range limits {
			value, _ := s.source(celType).Evaluate(s.input)
			limits[i].limit = &Term{kind: kindConstant, celType: celType, constant: value}
		}
		limits = slices.DeleteFunc(limits, func(b bound) bool {
			_, isOrdered := e.compare(e.opaque("any", celType), b.limit)
			return !isOrdered
		})
		if len(limits) == 0 {
			continue
		}
		ordered++
		less, greater := "isLessThan", "isGreaterThan"
		if celType.Kind() == types.IntKind || celType.Kind() == types.DoubleKind {
			less, greater = operators.Less, operators.Greater
		}
		slices.SortFunc(limits, compareBounds)
		for i, low := range limits {
			isPast := false
			for j, high := range limits[i+1:] {
				isPast = isPast || compareBounds(limits[i+j], high) != 0
				isLess, _ := expr.Call(less, "", []ref.Val{low.limit.constant, high.limit.constant})
				isGreater, _ := expr.Call(greater, "", []ref.Val{high.limit.constant, low.limit.constant})
				if isLess != types.Bool(isPast) || isGreater != isLess {
					t.Fatalf("%v is sorted before %v, but %s gives %v and %s %v", low.limit.constant, high.limit.constant, less, isLess, greater, isGreater)
				}
			}
		}
	}
	if ordered != 4 {
		t.Errorf("%d types are ordered, and not integers, doubles, quantities and versions", ordered)
	}
}
