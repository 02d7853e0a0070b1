package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

func (c *onePod) LabelsBehind(_ context.Context, pod *state.Pod, a engine.Attribute) ([]engine.LabelChoice, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: pod.Namespace}}
	return c.set.LabelsBehind(engine.NewNamespace(namespace), a), c.err
}

// steeredPod returns a pod that requires value/rack and asks for node affinity, with more fields for its spec.
func steeredPod(spec string) string {
	return strings.Replace(fmt.Sprintf(askingPod, spec), `"annotations": {`, `"annotations": {"nodeinfo.dev/node-affinity": "true", `, 1)
}

func affinityOf(t *testing.T, pod []byte) *corev1.Affinity {
	t.Helper()
	var decoded corev1.Pod
	if err := json.Unmarshal(pod, &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded.Spec.Affinity
}

func TestAffinityIsAddedOnceAndKeepsThePodsOwn(t *testing.T) {
	const (
		hasRack   = `{"key": "rack", "operator": "Exists"}`
		hasPool   = `{"key": "pool", "operator": "In", "values": ["a"]}`
		required  = `"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [%s]}]}`
		preferred = `"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": {}}]`
	)
	needsRack := fmt.Sprintf(required, hasRack)
	for own, want := range map[string]string{
		`null`:                                  `{"nodeAffinity": {` + needsRack + `}}`,
		`{"podAffinity": {}}`:                   `{"podAffinity": {}, "nodeAffinity": {` + needsRack + `}}`,
		`{"nodeAffinity": {` + preferred + `}}`: `{"nodeAffinity": {` + preferred + `, ` + needsRack + `}}`,
		`{"nodeAffinity": {` + fmt.Sprintf(required, hasPool) + `}}`: `{"nodeAffinity": {` + fmt.Sprintf(required, hasPool+", "+hasRack) + `}}`,
	} {
		pod := []byte(steeredPod(`"affinity": ` + own + `, `))
		for _, dryRun := range []bool{true, false} {
			var err error
			pod, err = admit(t, newOnePod(), secretPath, "Pod", string(pod), dryRun)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(affinityOf(t, []byte(`{"spec": {"affinity": `+want+`}}`)), affinityOf(t, pod)); diff != "" {
				t.Errorf("with the affinity %s: %s", own, diff)
			}
		}
	}
}

func TestNoAffinityIsAddedOnAPublicPathOrForAPodWithANode(t *testing.T) {
	for path, spec := range map[string]string{"/wire": "", secretPath: `"nodeName": "n", `} {
		pod, err := admit(t, newOnePod(), path, "Pod", steeredPod(spec), false)
		if err != nil || affinityOf(t, pod) != nil {
			t.Errorf("on %s, got %s and %v", path, pod, err)
		}
	}
}

func TestAStaleReplicaAdmitsWithoutAffinityAndSaysSo(t *testing.T) {
	cluster := newOnePod()
	cluster.err = state.ErrStale
	pod, err := admit(t, cluster, secretPath, "Pod", steeredPod(""), false)
	if err != nil || affinityOf(t, pod) != nil {
		t.Errorf("got %s and %v", pod, err)
	}
	review, err := reviewOf("Pod", steeredPod(""), false)
	if err != nil {
		t.Fatal(err)
	}
	if reply := post(cluster, secretPath, review).Body.String(); !strings.Contains(reply, "node affinity could not be added") {
		t.Errorf("there is no warning in %s", reply)
	}
}
