package expr

import (
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
)

// pricedCalls reach each price that is more than one pass over the arguments. X is a text.
var pricedCalls = []string{
	"X.replace('', X)", "X.replace('a', 'bcd', 5).contains('b')", "X.split('').join(X)", "X.split('a').join('--').size()",
	"X.indexOf(X) + X.lastIndexOf('a')", "X.split('a').distinct()", "sets.equivalent(X.split('a'), [X, X])",
	"lists.range(40).map(i, X + string(i)).join()", "'%.100f %s'.format([dyn(1.5), dyn(X)]).size()",
	"'%x %f %b'.format([dyn(X), dyn(1e308), dyn(-1)]).size()", "'%s'.format([[X, X, X, X, X]]).size()",
	"X == 'a' || X.endsWith('a') || dyn(X) != 'b'", "X in ['a', 'b', 'c', 'd', 'e']", "[1].all(i, X in ['a', 'b', 'c', 'd'] || X == 'a')",
	"X.matches('[a-z]{9}')", "X.find('a+').size()", "X.findAll('a').size()", "'a'.matches(X)",
	"[X, X].map(s, s + s).filter(s, s != '') + [X]", "{X: [X]}.transformMap(k, v, v + [k]) == {}", "[X, 'a'].sortBy(s, s + s)",
	"[[X], [X, X]].flatten().reverse().slice(0, 2).sort().max().size()", "node.labels[?X]", "X in node.labels",
	"dyn(node).labels[X]", "optional.of(X).value().trim()", "optional.ofNonZeroValue(X).hasValue()", "size(['a', 'b'] + [X])",
	"url('/' + X).getEscapedPath().size()", "semver('1.0.0-' + X).major()", "string(bytes(X)).upperAscii().charAt(0)",
	"node.addresses.ExternalIP.all(a, a != X)", "cel.bind(m, node.addresses, 'ExternalIP' in m && has(m.ExternalIP))",
	"{'k': X}.all(k, v, (k + v).size() > 0)", "(true ? dyn([X]) : dyn({X: X})).exists(s, s == 'b')",
}

func TestNoEvaluationCostsMoreThanItsEstimate(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	var texts []string
	for _, call := range pricedCalls {
		for _, operand := range []string{"attr.value", "attr.key", "ns.annotations.a", "node.labels['a']"} {
			texts = append(texts, strings.ReplaceAll(call, "X", operand))
		}
	}
	written := len(texts)
	for range 1500 {
		texts = append(texts, fixture.RandomExpression(random, fixture.Result, fixture.Scope{Node: true, Attr: true}, random.IntN(3)).String())
	}

	bounded := 0
	for i, text := range texts {
		expression, problems := CompileQuery(text)
		if expression.Err() != nil {
			if i < written {
				t.Errorf("%s: %v", text, problems)
			}
			continue
		}
		for _, length := range []int{0, 63, 700} {
			input, lengths := inputOfLength(length)
			tree := expression.AST()
			most := NewEstimator(tree, !strings.Contains(text, "dyn")).Estimate(lengths).Total(tree.Expr())
			state := &evaluation{Input: input}
			_, _ = expression.evaluate(state)
			if state.spent > most {
				t.Errorf("%s costs %d on texts of %d runes, and is estimated at %d", text, state.spent, length, most)
			}
			if most <= costLimit && state.spent > 0 {
				bounded++
			}
		}
	}
	if bounded < written {
		t.Errorf("only %d evaluations that cost something were bounded", bounded)
	}
}

// inputOfLength returns an input whose texts are as long as some lengths allow.
func inputOfLength(length int) (Input, Lengths) {
	text := strings.Repeat("a😀", length/2)
	label := strings.Repeat("a", min(length, LongestText(attribute.SourceLabel)))
	labels, annotations := pairs{"a": label, "b": label}, pairs{"a": text, "b": text}
	ns, node := fixture.Namespace("ns", labels), fixture.Node(labels, annotations)
	ns.Annotations = annotations
	for range length / 2 {
		node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: "a"})
	}
	input := Input{
		Namespace: attribute.NewNamespace(ns), Node: new(attribute.NewNode(node)),
		Attribute: attribute.New(attribute.SourceAnnotation, text), AttributeText: text,
	}
	return input, Lengths{AttrKey: length, AttrText: length, Text: func(bool, string, string) int { return length }}
}

// The prover takes each of these to be the same work.
func TestALookUpCostsTheSameHoweverItIsWritten(t *testing.T) {
	input, _ := inputOfLength(100)
	for _, text := range []string{
		"node.addresses.ExternalIP", "node.addresses['ExternalIP']", "node.addresses[?'ExternalIP']", "node.addresses.?ExternalIP",
		"has(node.addresses.ExternalIP)", "node.?addresses.ExternalIP", "node.addresses[true ? 'ExternalIP' : ''][0]",
	} {
		state := &evaluation{Input: input}
		if _, err := mustCompile(t, text).evaluate(state); err != nil || state.spent != len(input.Node.Addresses()) {
			t.Errorf("%s costs %d, and gives %v", text, state.spent, err)
		}
	}
}
