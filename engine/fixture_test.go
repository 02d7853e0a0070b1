package engine

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
)

func TestMain(m *testing.M) {
	fixture.SeedPropertyTests()
	m.Run()
}

type pairs = map[string]string

func spec(lines ...string) PolicySpec { return fixture.Spec(lines...) }

func compileSpec(name string, s PolicySpec) (*Policy, []Problem) {
	return Compile(&NodeInfoPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: s})
}

// fataler is what a *testing.T and a *rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// setOf names the policies p0, p1 and so on. They must compile.
func setOf(t fataler, specs ...PolicySpec) *PolicySet {
	t.Helper()
	policies := make([]*Policy, len(specs))
	for i, s := range specs {
		policies[i] = mustCompile(t, fmt.Sprint("p", i), s)
	}
	return NewPolicySet(policies...)
}

func mustCompile(t fataler, name string, s PolicySpec) *Policy {
	t.Helper()
	policy, problems := compileSpec(name, s)
	if HasErrors(problems) {
		t.Fatalf("%+v does not compile: %v", s, problems)
	}
	return policy
}

func namespace(name string, labels pairs) *Namespace {
	return NewNamespace(fixture.Namespace(name, labels))
}

func nodeWith(labels, annotations pairs) *Node { return NewNode(fixture.Node(labels, annotations)) }

func sampleNode() *Node { return NewNode(fixture.SampleNode()) }

// brief writes an outcome as "=value" or as its reason.
func brief(o Outcome) string {
	if o.Visible {
		return "=" + o.Value
	}
	return string(o.Reason) + o.Value
}

// asking returns a wired pod with one container and these annotations.
func asking(annotations pairs) *corev1.Pod {
	return Wire(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Annotations: annotations},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}},
	}).Pod
}
