package symbolic

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// priced is a condition with its bill.
type priced struct {
	*expr.Expression
	*bill
}

// costOn leaves out the part that the limit does not count, which is the same for all sources of one length.
func (p priced) costOn(input expr.Input) int {
	var spent, base int
	nothing, _ := new(expr.Compiler).Compile(results.KindDeny, fmt.Sprintf("%-*s", len(p.Source()), "true"))
	input.Spent = &base
	nothing.Test(input)
	input.Spent = &spent
	_, _ = p.Evaluate(input)
	return spent - base
}

// kinOf returns conditions that share much of their work.
func kinOf(random *rand.Rand) []string {
	first, second := derive(random, "TEST", 1+random.IntN(2)), derive(random, "TEST", 1)
	if random.IntN(4) == 0 {
		phrase := fixture.RandomExpression(random, fixture.Bool, fixture.Scope{Node: true, Attr: true}, random.IntN(3))
		first, second = phrase.String(), phrase.Changed(random).String()
	}
	kin := []string{first, second, derive(random, "TEST", 1)}
	for range 3 {
		shape := fixture.Pick(random, "(%s) && (%s)", "(%[2]s) || (%[1]s)", "cel.bind(b, %s, b == b && (%s))", "cel.bind(b, %s, (%s) || b)",
			"cel.bind(b, %s, node.labels.exists(l, b) || (%s))", "[%s, %s][0]", "[1, 2].all(n, %s) == (%s)", "{'a': %s, 'b': %s}.a", "dyn(%s) == (%s)", "attr.key != '' && (%s) || (%s)")
		kin = append(kin, fmt.Sprintf(shape, first, second))
	}
	return kin
}

// billsOf leaves out the conditions that do not compile.
func billsOf(sources []string) (e *Evaluator, kin []priced) {
	e = New(logic.NewGraph(budget.Of(1_000_000_000)), Known{})
	for _, source := range sources {
		if condition, _ := new(expr.Compiler).Compile(results.KindDeny, source); condition.Err() == nil {
			key := runKey{program: e.programOf(condition)}
			if condition.ReadsAttr() {
				key.subject = e.Attribute("annotation/a")
			}
			kin = append(kin, priced{condition, e.billOf(condition, key)})
		}
	}
	return e, kin
}

// These work on one text, and differ by a few parts or in where they stop.
func TestNoNearMissIsTakenToBeNoCheaperThanOneThatCostsMore(t *testing.T) {
	var sources []string
	for _, macro := range []string{"exists(k, %s)", "all(k, %s)", "filter(k, %s) == []"} {
		for _, test := range []string{
			"k == 'a'", "k == 'b'", "k != 'a'", "!(k == 'a')", "cel.bind(b, true, k == 'a')", "k == 'a' && true && true && true && 1 == 1", "k == 'a' && true && true && true && true",
			"k.matches('^a')", "k == 'c' || k.contains('a')",
		} {
			sources = append(sources, "ns.annotations.a.split(',')."+fmt.Sprintf(macro, test))
		}
	}
	for _, test := range []string{
		"sets.contains(X.split(','), ['a', 'b'])", "sets.intersects(X.split(','), ['a', 'b', 'c'])", "sets.equivalent(['a', 'b'], X.split(','))",
		"X.findAll('a').size() > 0", "X.findAll('y').size() > 0", "X.matches('a')", "X.matches('[ab]z')", "X.contains('a') || X.contains('y')",
	} {
		sources = append(sources, strings.ReplaceAll(test, "X", "ns.annotations.a"))
	}
	e, kin := billsOf(sources)
	long, compared := strings.Repeat("z", 70), 0
	for _, text := range []string{"a," + long + ",b", "b," + long + ",a", long + ",a", "a,a,a"} {
		compared += compareKin(t, trial{Evaluator: e, input: withTexts(randomInput(rand.New(rand.NewPCG(1, 1))), text, "")}, kin)
	}
	if len(kin) != len(sources) || compared < len(kin) {
		t.Errorf("%d comparisons of %d conditions could have been wrong", compared, len(kin))
	}
}

func TestNoBillIsTakenToBeNoLowerThanOneThatCostsMore(t *testing.T) {
	compared := 0
	for seed := *firstSeed; seed < *firstSeed+*expressionCount; seed++ {
		random := rand.New(rand.NewPCG(7, uint64(seed)))
		e, kin := billsOf(kinOf(random))
		for range 3 {
			compared += compareKin(t, trial{Evaluator: e, input: inputOfSomeLength(random)}, kin)
		}
	}
	if compared < 5**expressionCount {
		t.Errorf("only %d comparisons could have been wrong", compared)
	}
}

func inputOfSomeLength(random *rand.Rand) expr.Input {
	input := randomInput(random)
	input.Attribute = "annotation/a"
	input.AttributeText, _ = input.Node.Get(input.Attribute)
	text := func() string {
		return fixture.Pick(random, awkwardTexts[:25]...) + strings.Repeat(fixture.Pick(random, "", "a", "é", "-", ",", "-"+strings.Repeat("b", 33)), fixture.Pick(random, 1, 3, 40))
	}
	return withTexts(input, text(), text())
}

// compareKin returns how many of its comparisons depended on the input.
func compareKin(t *testing.T, current trial, kin []priced) (compared int) {
	t.Helper()
	costs := make([]int, len(kin))
	for i, p := range kin {
		costs[i] = p.costOn(current.input)
	}
	for i, low := range kin {
		for j, high := range kin {
			if costs[i] <= costs[j] || costs[i] > expr.CostLimit {
				continue
			}
			isSaid := current.passesLimitToo(low.bill, high.bill, costs[j], func(*bill, charge) logic.Formula { return logic.False })
			if isSaid == logic.False {
				continue
			}
			compared++
			if !current.allows(isSaid.Not()) {
				t.Fatalf("%s\ncosts %d, and is taken to cost no more than\n%s\nwhich costs %d, on %.60q", low.Source(), costs[i], high.Source(), costs[j], current.input.Namespace.Annotations)
			}
		}
	}
	return compared
}

func TestWorkIsMadeUpForOnlyIfItIsForAllAmounts(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	answers := map[bool]int{}
	for range 2000 {
		backings := make([]backing, 3)
		for i := range backings {
			backings[i] = backing{charge: charge{factor: 1 + random.IntN(3), most: 1 + random.IntN(6)}, backed: random.IntN(7)}
		}
		limit := random.IntN(25)
		isSaid := passesLimit(backings, limit)
		answers[isSaid]++
		for digits := 0; isSaid && digits < 7*7*7; digits++ {
			low, high := 0, 0
			for i, b := range backings {
				amount := min(digits/[]int{1, 7, 49}[i]%7, b.most)
				low, high = low+amount*b.factor, high+amount*b.backed
			}
			if low > limit && high <= limit {
				t.Fatalf("%+v can come to %d and %d, with a limit of %d", backings, low, high, limit)
			}
		}
	}
	if min(answers[true], answers[false]) < 200 {
		t.Errorf("the answers are lopsided: %v", answers)
	}
}
