package reconcile

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

const rackProjection = `{match: "true", labels: {l: value/rack}, annotations: {a: value/rack}}`

// putPlainPod stores a pod on the node "n" that asks for nothing.
func (f fixture) putPlainPod(namespace, name string, alter func(*corev1.Pod)) {
	pod := apitest.Pod(namespace, name, "n", nil)
	if alter != nil {
		alter(pod)
	}
	f.Put(apitest.Encode(pod))
}

// putOwnedPod stores a ReplicaSet that selects the pods without a label, and one of its pods.
func (f fixture) putOwnedPod(name, absentLabel string) {
	absent := metav1.LabelSelectorRequirement{Key: absentLabel, Operator: metav1.LabelSelectorOpDoesNotExist}
	f.Put(apitest.Encode(appsv1.ReplicaSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name},
		Spec:       appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{absent}}},
	}))
	owner := apitest.Get[appsv1.ReplicaSet](f.Server, "replicasets", "team", name)
	f.putPlainPod("team", name, func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
	})
}

// wantProjected gives the leader a few seconds, and then checks a pod's labels, and its annotations that are not nodeinfo's.
func (f fixture) wantProjected(name string, want keys) {
	f.t.Helper()
	time.Sleep(3 * time.Second)
	pod := f.pod("team", name)
	got := keys{}
	maps.Copy(got, pod.Labels)
	maps.Copy(got, pod.Annotations)
	maps.DeleteFunc(got, func(key, _ string) bool { return strings.Contains(key, "nodeinfo.dev/") })
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func both(text string) keys { return keys{"l": text, "a": text} }

func TestRunningPodsGainFollowAndLoseProjectedKeys(t *testing.T) {
	withLeader(t, func(f fixture) {
		f.putPlainPod("team", "plain", nil)
		f.putPlainPod("team", "own", func(pod *corev1.Pod) { pod.Labels = keys{"l": "mine"} })
		time.Sleep(time.Second)
		wantAll := func(text string) {
			f.t.Helper()
			want, own := both(text), keys{"l": "mine", "a": text}
			if text == "" {
				want, own = nil, keys{"l": "mine"}
			}
			f.wantProjected("plain", want)
			f.wantProjected("app", want)
			f.wantProjected("own", own)
		}

		f.PutProjection("p", rackProjection)
		wantAll("r1")
		f.PutNode("n", keys{"rack": "r2"})
		wantAll("r2")
		f.Patch("pods", "team", "plain", `{"metadata": {"labels": {"l": "edited"}, "annotations": {"a": null}}}`)
		wantAll("r2")
		f.PutPolicy("deny", denyingPolicy)
		wantAll("")
		f.Delete("nodeinfopolicies", "", "deny")
		wantAll("r2")
		f.PutBaseline(nil)
		wantAll("")
		f.Delete("nodeinfobaselines", "", "baseline")
		wantAll("r2")
		f.Delete("nodeinfoprojections", "", "p")
		wantAll("")
		f.want(delivered("r2"))

		writes := f.Count("pods", "patch")
		time.Sleep(time.Hour)
		if record, hasRecord := f.pod("team", "plain").Annotations[engine.KeyProjected]; hasRecord || f.Count("pods", "patch") != writes {
			f.t.Errorf("at rest, the record is %q, and there were %d more writes", record, f.Count("pods", "patch")-writes)
		}
	})
}

func TestAPodSelectorSeesOnlyAPodsOwnLabelsAndFollowsThem(t *testing.T) {
	withLeader(t, func(f fixture) {
		f.PutProjection("p", rackProjection)
		f.putPlainPod("team", "plain", func(pod *corev1.Pod) { pod.Labels = keys{"tier": "web"} })
		f.wantProjected("plain", keys{"tier": "web", "l": "r1", "a": "r1"})

		// The cache has not kept the label "tier" so far.
		f.PutProjection("web", `{match: "true", podSelector: {matchLabels: {tier: web}}, annotations: {web: value/rack}}`)
		f.PutProjection("chained", `{match: "true", podSelector: {matchLabels: {l: r1}}, annotations: {chained: value/rack}}`)
		f.wantProjected("plain", keys{"tier": "web", "l": "r1", "a": "r1", "web": "r1"})
		f.Patch("pods", "team", "plain", `{"metadata": {"labels": {"tier": null}}}`)
		f.wantProjected("plain", both("r1"))
	})
}

func TestALabelWaitsForTheOwnersSelectorAndAWithdrawalDoesNot(t *testing.T) {
	withLeader(t, func(f fixture) {
		failOwnerReads := func() {
			f.Intercept(func(r apitest.Request) error {
				if r.Resource == "replicasets" {
					return errors.New("down")
				}
				return nil
			})
		}
		f.putOwnedPod("selects", "l")
		f.putOwnedPod("other", "other")
		failOwnerReads()
		f.PutProjection("p", rackProjection)
		f.wantProjected("other", keys{"a": "r1"})

		f.Intercept(nil)
		time.Sleep(time.Minute)
		f.wantProjected("other", both("r1"))
		f.wantProjected("selects", keys{"a": "r1"})

		failOwnerReads()
		f.PutPolicy("deny", denyingPolicy)
		f.wantProjected("other", nil)
	})
}

func TestAKeyThatMovesToAnotherProjectionStaysOnThePod(t *testing.T) {
	withLeaderOf(t, state.Options{SettleTime: 5 * time.Second}, func(f fixture) {
		f.PutProjection("p", rackProjection)
		time.Sleep(time.Minute)
		writes := f.Count("pods", "patch")
		f.Delete("nodeinfoprojections", "", "p")
		f.wantProjected("app", both("r1"))
		f.PutProjection("moved", rackProjection)
		time.Sleep(time.Minute)
		if more := f.Count("pods", "patch") - writes; more > 0 {
			f.t.Errorf("%d writes", more)
		}
		f.Delete("nodeinfoprojections", "", "moved")
		time.Sleep(5 * time.Second)
		f.wantProjected("app", nil)
	})
}

func TestAWithdrawalGoesAheadOfANewProjection(t *testing.T) {
	withLeader(t, func(f fixture) {
		const count = 400
		f.PutNamespace("large", nil)
		f.PutPolicy("large", strings.Replace(rackPolicy, "team", "large", 1))
		for i := range count {
			f.putPlainPod("large", fmt.Sprint("pod-", i), nil)
		}
		f.Intercept(func(r apitest.Request) error {
			if r.Verb == "patch" && r.Resource == "pods" {
				time.Sleep(time.Second)
			}
			return nil
		})
		f.PutProjection("p", rackProjection)
		time.Sleep(3 * time.Second)
		f.Delete("nodeinfopolicies", "", "rack")
		f.want(lacking)
		if queued := f.metric("nodeinfo_queued_projected_pods"); queued < count/2 {
			f.t.Errorf("only %v pods were still waiting for the projection", queued)
		}
		time.Sleep(2 * time.Minute)
		if got := f.pod("large", "pod-0").Labels["l"]; got != "r1" {
			f.t.Errorf("in the end, a pod has %q", got)
		}
	})
}

func TestTheStatusOfAProjection(t *testing.T) {
	withLeader(t, func(f fixture) {
		want := func(summary string) {
			f.t.Helper()
			time.Sleep(10 * time.Second)
			status := apitest.Get[v1alpha1.NodeInfoProjection](f.Server, "nodeinfoprojections", "", "p").Status
			got := fmt.Sprint(meta.IsStatusConditionTrue(status.Conditions, "Ready"), *status.Namespaces, *status.Pods)
			if got != summary {
				f.t.Errorf("ready, namespaces and pods are %s, want %s", got, summary)
			}
		}
		f.PutNamespace("left-out", nil)
		f.putPlainPod("left-out", "unserved", nil)
		f.putPlainPod("team", "finished", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded })
		f.PutProjection("p", rackProjection)
		want("true 1 1")
		f.PutNamespace("second", nil)
		f.putPlainPod("second", "plain", nil)
		want("true 2 2")
		if matched := *apitest.Get[engine.NodeInfoPolicy](f.Server, "nodeinfopolicies", "", "rack").Status.Namespaces; matched != 1 {
			f.t.Errorf("the policy matches %d namespaces", matched)
		}

		f.PutProjection("p", `{match: "true", env: {RACK: value/rack}}`)
		want("false 2 2")
		f.addsEnv.Store(true)
		want("true 2 2")
		f.PutProjection("p", `{match: "ns.nme", env: {RACK: value/rack}}`)
		want("false 0 0")
	})
}
