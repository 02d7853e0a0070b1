package expr

import (
	"fmt"
	"math/rand/v2"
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
		shape := fixture.Pick(random, "%s && %s", "%s || %s", "(%s) && (%s)", "!(%s) && %s", "(%s) == (%s)", "(%s) ? true : (%s)")
		return fmt.Sprintf(shape, randomComparison(random, depth-1), randomComparison(random, depth-1))
	}
	return operand() + fixture.Pick(random, " == "+text(), " != "+text(), " in ["+text()+", "+text()+"]", " in ["+text()+", "+operand()+"]",
		" in [?ns.labels[?'b']]", " == "+operand(), " in ["+strings.Repeat("'label/a', ", 200)+"'c']")
}

func TestWhatIsPlainlyFalseIsFalseForCEL(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	skipped := 0
	for range 1500 {
		source := randomComparison(random, 2)
		condition, _ := new(Compiler).Compile(results.KindDeny, source)
		for range 10 {
			input := Input{
				Namespace: &attribute.Namespace{Name: fixture.Pick(random, "a", "c"), Labels: map[string]string{fixture.Pick(random, "a", "b"): fixture.Pick(random, "a", "")}},
				Node:      attribute.DeletedNode(),
				Attribute: attribute.New(fixture.Pick(random, "label", "value"), fixture.Pick(random, "a", "b", "a/b", strings.Repeat("a", longestFocused-len("label/")))),
			}
			if !condition.IsPlainlyFalse(input.Namespace, input.Attribute) {
				continue
			}
			skipped++
			state := &evaluation{Input: input}
			if result, err := condition.evaluate(state); err != nil || result.Value() != false || state.usedNode || state.usedAttributeText {
				t.Fatalf("%s gives %v, %v for %s in %v", source, result, err, input.Attribute, input.Namespace)
			}
		}
	}
	if skipped < 500 {
		t.Errorf("only %d evaluations were spared", skipped)
	}
}
