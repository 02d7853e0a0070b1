package admission

import (
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

// putPinned stores a pod on the node "n", which has pinned the rack that the node has now.
func (f policyFixture) putPinned(t *testing.T, name, ownerKind, ownerName string) {
	pod := apitest.Pod("team", name, "n", keys{engine.EnvPrefix + "RACK": "value/rack", engine.KeyPinned: "value/rack"})
	pod.CreationTimestamp, pod.Labels = metav1.Now(), keys{"pod-template-hash": "5d8f"}
	if ownerKind != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: ownerKind, Name: ownerName, Controller: new(true)}}
	}
	f.Put(apitest.Encode(pod))
	time.Sleep(time.Second)

	summary := state.NewPod(apitest.Get[corev1.Pod](f.Server, "pods", "team", name))
	maps.Copy(pod.Annotations, f.handler.deliver(t.Context(), &answer{}, summary, "n", nil).annotations)
	f.Put(apitest.Encode(pod))
}

func TestAChangeOfPolicyNamesTheWorkloadsThatWouldLoseAPinnedText(t *testing.T) {
	giving := func(rack string, denies ...engine.Rule) string {
		return policyOf("rack", engine.PolicySpec{Match: "true", Values: []engine.Rule{{Name: "rack", Expression: rack}}, Deny: denies})
	}
	const rack = "node.labels[?'rack']"
	withReplica(t, func(t *testing.T, f policyFixture) {
		f.PutNamespace("team", nil)
		f.PutNode("n", keys{"rack": "r1"})
		f.Put(giving(rack))
		f.putPinned(t, "db-0", "StatefulSet", "db")
		f.putPinned(t, "db-1", "StatefulSet", "db")
		f.putPinned(t, "web-5d8f-x", "ReplicaSet", "web-5d8f")
		f.PutNode("n", keys{"rack": "r2"})
		f.putPinned(t, "newer", "", "")

		const ofOlderPods = "nodeinfo: 2 workloads would lose a pinned text: team/Deployment/web, team/StatefulSet/db"
		for policy, want := range map[string]string{
			giving(rack + " // where"):                                                 "",
			giving(rack + ".or(node.labels[?'other'])"):                                ofOlderPods,
			giving(rack, engine.Rule{Name: "d", Expression: "attr.value == 'x'"}):      ofOlderPods,
			giving(rack, engine.Rule{Name: "d", Expression: "attr.name == 'label/x'"}): "",
			giving("'new'"): "nodeinfo: 3 workloads would lose a pinned text: team/Deployment/web, team/Pod/newer, team/StatefulSet/db",
		} {
			got := f.write(secretPath, policy, giving(rack)).Warnings
			if want == "" && len(got) > 0 || want != "" && !slices.Contains(got, want) {
				t.Errorf("%s: got %q", policy, got)
			}
		}
	})
}
