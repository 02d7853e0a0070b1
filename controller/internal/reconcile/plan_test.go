package reconcile

import (
	"maps"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

type keys = map[string]string

const rack = "value.nodeinfo.dev/rack"

var now = time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC)

// podWith asks for value/rack through a prefix, and has held the annotations for the given time.
func podWith(prefix string, annotations keys, age time.Duration) *state.Pod {
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "c"}}}}
	pod.Annotations = keys{prefix + "rack": "value/rack"}
	maps.Copy(pod.Annotations, annotations)
	slim := state.NewPod(engine.Wire(pod).Pod)
	slim.Seen = now.Add(-age)
	return slim
}

func deciding(expression string) *engine.Decision {
	policy, _ := engine.Compile(&engine.NodeInfoPolicy{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: engine.PolicySpec{
		Match: "true", Values: []engine.Rule{{Name: "rack", Expression: expression}},
	}})
	return engine.NewPolicySet(policy).Decide(engine.NewNamespace(&corev1.Namespace{}), engine.NewNode(&corev1.Node{}))
}

func wantPatch(t *testing.T, p plan, resourceVersion, want string) {
	t.Helper()
	text, err := p.patch("u", resourceVersion, nil)
	got := strings.NewReplacer("nodeinfo.dev/", "", `"`, "").Replace(string(text))
	if err != nil || got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestPlan(t *testing.T) {
	const env, file, absent, stamp = engine.EnvPrefix, engine.FilePrefix, "node.labels[?'a']", "changed-at:2030-01-02T03:04:05Z"
	ready, held := keys{rack: "a", engine.KeyReady: "true", engine.KeyChangedAt: "earlier"}, keys{engine.KeyMissing: "value/rack"}
	for name, test := range map[string]struct {
		pod         *state.Pod
		expression  string
		annotations string
		wait        time.Duration
	}{
		"an unchanged result is no write":         {podWith(env, ready, 0), "'a'", "", 0},
		"an error is no write":                    {podWith(env, ready, 0), "node.labels.a", "", 0},
		"a change is stamped":                     {podWith(file, ready, 0), "'b'", stamp + ",value.rack:b", 0},
		"a withdrawal closes the gate":            {podWith(env, ready, 0), absent, stamp + ",missing:value/rack,ready:null,value.rack:null", 0},
		"an answer with no value has no stamp":    {podWith(env, nil, 0), absent, "missing:value/rack", 0},
		"env is released at once":                 {podWith(env, held, 0), "'a'", stamp + ",missing:null,ready:true,value.rack:a", 0},
		"files are written ahead of the release":  {podWith(file, held, time.Hour), "'a'", stamp + ",missing:null,value.rack:a", fileDelay},
		"the release waits out the delay":         {podWith(file, keys{rack: "a"}, time.Second/2), "'a'", "", fileDelay - time.Second/2},
		"the release follows":                     {podWith(file, keys{rack: "a"}, fileDelay), "'a'", "ready:true", 0},
		"a second change starts the delay afresh": {podWith(file, keys{rack: "a"}, fileDelay), "'b'", stamp + ",value.rack:b", fileDelay},
	} {
		t.Run(name, func(t *testing.T) {
			p := planFor(test.pod, deciding(test.expression), now)
			want := "{metadata:{uid:u,resourceVersion:7}}"
			if test.annotations != "" {
				want = "{metadata:{uid:u,resourceVersion:7,annotations:{" + test.annotations + "}}}"
			}
			wantPatch(t, p, "7", want)
			if p.wait != test.wait || p.empty() != (test.annotations == "") {
				t.Errorf("waits %s, and empty is %v", p.wait, p.empty())
			}
		})
	}
}

// A forced patch names no version, so it must never add.
func TestWithdrawalOnlyRemoves(t *testing.T) {
	pod := podWith(engine.EnvPrefix, keys{rack: "a", engine.KeyReady: "true"}, 0)
	for _, expression := range []string{"'b'", "node.labels[?'a']"} {
		wantPatch(t, planFor(pod, deciding(expression), now).withdrawal(pod), "", "{metadata:{uid:u,annotations:{ready:null,value.rack:null}}}")
	}
	pod = podWith(engine.EnvPrefix, nil, 0)
	if w := planFor(pod, deciding("'a'"), now).withdrawal(pod); !w.empty() {
		t.Errorf("a gain became %v", w)
	}
}
