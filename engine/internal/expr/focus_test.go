package expr

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
	"nodeinfo.dev/nodeinfo/engine/results"
)

func randomComparison(random *rand.Rand, depth int) string {
	text := func() string {
		return "'" + fixture.Pick(random, "a", "b", "", "label", "value", "label/a", "value/a") + "'"
	}
	operand := func() string {
		return fixture.Pick(random, "attr.name", "attr.key", "attr.source", "attr.value", "ns.name", "node.name", "ns.labels['a']",
			"ns.labels[?"+text()+"].orValue("+text()+")", "ns.annotations[?'a'].orValue('')", "ns.labels[?'a'].orValue(ns.name)")
	}
	if depth > 0 && random.IntN(3) > 0 {
		shape := fixture.Pick(random, "%s && %s", "%s && %s", "%s || %s", "(%s) && (%s)", "!(%s) && %s", "(%s) == (%s)", "(%s) ? true : (%s)")
		return fmt.Sprintf(shape, randomComparison(random, depth-1), randomComparison(random, depth-1))
	}
	if random.IntN(8) == 0 {
		return fixture.Pick(random, text(), "ns.name") + fixture.Pick(random, " in ns.labels", " in ns.labels", " in ns.annotations", " in node.labels")
	}
	return operand() + fixture.Pick(random, " == "+text(), " != "+text(), ".startsWith("+text()+")", ".startsWith("+operand()+")", " in ["+text()+", "+text()+"]", " in ["+text()+", "+operand()+"]",
		" in [?ns.labels[?'b']]", " == "+operand(), " in ["+strings.Repeat("'label/a', ", 200)+"'c']")
}

// tooCostly is an attribute that no rule could pay to read.
var tooCostly = attribute.New("label", strings.Repeat("a", 2_000_000))

func randomSubject(random *rand.Rand) Input {
	return Input{
		Namespace: &attribute.Namespace{Name: fixture.Pick(random, "a", "c"), Labels: map[string]string{fixture.Pick(random, "a", "b"): fixture.Pick(random, "a", "")}},
		Node:      attribute.DeletedNode(),
		Attribute: fixture.Pick(random, "label/a", "label/b", "label/a/b", "value/a", "value/b", tooCostly),
	}
}

func TestAnIndexFindsAllThatIsNotPlainlyFalse(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	conditions := make([]*Expression, 500)
	for i := range conditions {
		conditions[i], _ = new(Compiler).Compile(results.KindDeny, randomComparison(random, 2))
	}
	index := NewIndex(conditions, func(e *Expression) *Expression { return e })
	for range 200 {
		input := randomSubject(random)
		ns, a := fixture.Pick(random, input.Namespace, input.Namespace, nil), fixture.Pick(random, input.Attribute, input.Attribute, "")
		want := slices.DeleteFunc(slices.Clone(conditions), func(e *Expression) bool { return e.IsPlainlyFalse(ns, a) })
		if got := index.For(ns, a); !slices.Equal(got, want) {
			t.Fatalf("it finds %d for %.20s in %v, and not %d", len(got), a, ns, len(want))
		}
	}
}

func TestWhatIsPlainlyFalseIsFalseForCEL(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	skipped := 0
	for range 1500 {
		source := randomComparison(random, 2)
		condition, _ := new(Compiler).Compile(results.KindDeny, source)
		for range 10 {
			input := randomSubject(random)
			if !condition.IsPlainlyFalse(input.Namespace, input.Attribute) {
				continue
			}
			skipped++
			state := &evaluation{Input: input}
			if result, err := condition.evaluate(state); err != nil || result.Value() != false || state.usedNode || state.usedAttributeText {
				t.Fatalf("%s gives %v, %v for %.20s in %v", source, result, err, input.Attribute, input.Namespace)
			}
		}
	}
	if skipped < 500 {
		t.Errorf("only %d evaluations were spared", skipped)
	}
}
