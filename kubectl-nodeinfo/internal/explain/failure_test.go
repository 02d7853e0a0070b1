package explain

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

func TestAFailureSaysWhatIsWrongWithoutTheNodesText(t *testing.T) {
	node := engine.NewNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: "a", Labels: map[string]string{"word": "canary-corp", "number": "90210"},
	}})
	ns := engine.NewNamespace(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "web"}})

	// A wanted message that ends in "..." has the note that text is not shown.
	for expression, want := range map[string]string{
		`node.labels['rack'] == ''`:                        "no such key: rack",
		`node.labels.rack == ''`:                           "no such key: rack",
		`node.labels[node.labels.word] == ''`:              "no such key ...",
		`{'a': true}[node.labels.word.substring(1)]`:       "no such key ...",
		`{1: true}[int(node.labels.number)]`:               "no such key ...",
		`[true][int(node.labels.number)]`:                  "index out of bounds ...",
		`'a'.substring(int(node.labels.number)) == ''`:     "index out of range ...",
		`int(node.labels.word) > 0`:                        "type conversion error from 'string' to 'int'",
		`1 / (int(node.labels.number) - 90210) > 0`:        "division by zero",
		`ip(node.labels.word.upperAscii()).isLoopback()`:   "not a valid IP address ...",
		`cidr(node.labels.word).prefixLength() > 0`:        "network address parse error during conversion from string ...",
		`url(node.labels.word).getHost() == ''`:            "URL parse error during conversion from string ...",
		`timestamp(node.labels.word) > timestamp(0)`:       "type conversion error from 'string' to 'google.protobuf.Timestamp'",
		`'a'.matches(node.labels.word + '(')`:              "error parsing regexp ...",
		`semver(node.labels.word + '.1.1').major() > 0`:    "a function refused its argument ...",
		`node.labels[?'rack'].value() == ''`:               "optional.none() dereference",
		`quantity(node.labels.number + 'Kii').isInteger()`: "unable to parse quantity's suffix",
		`lists.range(9999).all(i, lists.range(i) != [1])`:  "cost limit exceeded",
	} {
		source := &engine.NodeInfoPolicy{Spec: engine.PolicySpec{Match: "true", Allow: []engine.Rule{{Name: "a", Expression: expression}}}}
		source.Name = "p"
		policy, problems := engine.Compile(source)
		if engine.HasErrors(problems) {
			t.Errorf("%s: %v", expression, problems)
			continue
		}
		cause := engine.NewPolicySet(policy).Decide(ns, node).Outcome("label/word").Causes[0]
		got := describeFailure(engine.KindAllow, expression, cause.Err)
		if want = strings.Replace(want, "...", notShown, 1); got != want {
			t.Errorf("%s: got %q from %q, want %q", expression, got, cause.Err, want)
		}
	}
}
