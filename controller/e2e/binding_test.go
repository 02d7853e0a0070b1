//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

// bindThrough posts a Binding with no UID and no target kind to "bindings" or "pods/binding".
func (team *teamFixture) bindThrough(resource string, meta metav1.ObjectMeta, node string) error {
	request := kube.Tenant.CoreV1().RESTClient().Post().Namespace(team.name).Resource("bindings")
	if resource != "bindings" {
		request = kube.Tenant.CoreV1().RESTClient().Post().Namespace(team.name).Resource("pods").Name(meta.Name).SubResource("binding")
	}
	return request.Body(&corev1.Binding{ObjectMeta: meta, Target: corev1.ObjectReference{Name: node}}).Do(team.t.Context()).Error()
}

func TestEveryKindOfBindingDelivers(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	node := team.node("r1")
	wantFromAdmission(t, team.place(team.asking("scheduler", nil), node), havingRack("r1"))
	for i, resource := range []string{"bindings", "pods/binding"} {
		pod := team.unbound(team.asking(fmt.Sprint("bare-", i), nil))
		check(t, team.bindThrough(resource, metav1.ObjectMeta{Name: pod.Name}, node))
		wantFromAdmission(t, team.get(pod.Name), havingRack("r1"))
	}
	nameless := team.asking("", nil)
	nameless.GenerateName = "generated-"
	nameless.Spec.NodeName = node
	wantFromAdmission(t, team.create(nameless), havingRack("r1"))
}

func TestNamespacesGetOnlyWhatTheirPolicyAllows(t *testing.T) {
	t.Parallel()
	ours := newTeam(t)
	theirs := newTeam(t)
	node := ours.node("r1")
	wantFromAdmission(t, ours.place(ours.asking("a", nil), node), havingRack("r1"))
	wantFromAdmission(t, theirs.place(theirs.asking("a", nil), node), lackingRack)
	raw := "label/" + ours.rackLabel()
	wantFromAdmission(t, ours.place(ours.pod("raw", keys{engine.EnvPrefix + "RAW": raw}), node), keys{engine.KeyMissing: raw})

	plain := ours.place(ours.pod("plain", nil), node)
	equal(t, nil, plain.Annotations)
	equal(t, nil, plain.Spec.Volumes)
}

// The API server would store an oversized Binding's annotations, and then refuse every status update.
func TestDeliveryStaysWithinTheAnnotationLimit(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	node := team.node("r1")
	must(kube.Patch("/api/v1/nodes/"+node, metadataPatch("annotations", keys{"large": strings.Repeat("v", 20<<10)})))(t)
	team.apply(engine.PolicySpec{
		Match:  team.policy().Match,
		Values: []engine.Rule{{Name: "rack", Expression: "node.annotations[?'large']"}},
	})
	padding := keys{"padding": strings.Repeat("p", 240<<10)}

	team.place(team.asking("padded-pod", padding), node)
	pod := team.unbound(team.asking("padded-binding", nil))
	check(t, team.bindThrough("pods/binding", metav1.ObjectMeta{Name: pod.Name, UID: pod.UID, Annotations: padding}, node))
	for _, name := range []string{"padded-pod", "padded-binding"} {
		wantFromAdmission(t, team.get(name), lackingRack)
		check(t, apivalidation.ValidateAnnotationsSize(team.get(name).Annotations))
		patch := []byte(`{"status": {"message": "fine"}}`)
		must(team.pods.Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"))(t)
	}
}

func TestRecreatedPodNeverGetsItsOldValues(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	nodes := []string{team.node("a-0"), team.node("b-0")}
	changes := must(team.pods.Watch(t.Context(), metav1.ListOptions{}))(t)
	defer changes.Stop()
	for i := range 30 {
		team.place(team.asking("same", nil), nodes[i%2])
		// This sends the reconciler after the pod, just as it is replaced.
		team.setRack(nodes[i%2], fmt.Sprintf("%c-%d", 'a'+i%2, i+1))
		check(t, team.pods.Delete(t.Context(), "same", *metav1.NewDeleteOptions(0)))
	}
	team.unbound(team.pod("last", nil))
	delivered := 0
	for change := range changes.ResultChan() {
		pod := change.Object.(*corev1.Pod)
		if pod.Name == "last" {
			break
		}
		if value, has := pod.Annotations[rackKey]; has {
			equal(t, keys{"a": nodes[0], "b": nodes[1]}[value[:1]], pod.Spec.NodeName)
			delivered++
		}
	}
	if delivered < 30 {
		t.Errorf("saw only %d deliveries", delivered)
	}
}

func TestMirrorPodRegistersAndGetsNothing(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	team.setRack(cluster.Node, "r1")
	team.wantStaticPodUntouched()
}

func (team *teamFixture) wantStaticPodUntouched() {
	team.t.Helper()
	file := filepath.Join(kube.Dir, "manifests", team.name+".yaml")
	check(team.t, os.WriteFile(file, []byte(manifest(team.t, team.asking("static", keys{"nodeinfo.dev/typo": "x"}))), 0o600))
	defer os.Remove(file)
	equal(team.t, reading{}, team.firstRead("static-"+cluster.Node, "main"))
	mirror := team.get("static-" + cluster.Node)
	equal(team.t, nil, owned(mirror.Annotations))
	equal(team.t, nil, mirror.Spec.Containers[0].Env)
}

func TestMalformedRequestsAreRefusedWithTheFix(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	for key, fault := range map[string]struct{ value, hint string }{
		"nodeinfo.dev/optinal":    {"value/rack", "nodeinfo.dev/optional"},
		engine.EnvPrefix + "ZONE": {"lable/zone", `"label"`},
		engine.KeyContainers:      {"mian", `"main"`},
		engine.KeyOptional:        {"rack", "SOURCE/KEY"},
	} {
		_, err := team.try(team.pod("bad", keys{key: fault.value}))
		wantRefusal(t, err, key, fault.hint)

		// These pods are never refused, only warned.
		for _, pod := range []*corev1.Pod{
			team.pod("bad", keys{key: fault.value, engine.KeyGate: "false"}),
			cluster.NewPod("kube-system", "bad", keys{key: fault.value}),
		} {
			out := must(cluster.Run(manifest(t, pod), "kubectl", "create", "--dry-run=server", "-f", "-"))(t)
			check(t, contains(out.Stderr, "Warning: nodeinfo:", fault.hint))
		}
	}
}

func TestKubeSystemIsServedAndOwnNamespaceIsNot(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	node := team.node("r1")
	spec := team.policy()
	spec.Match = fmt.Sprintf("ns.name in ['kube-system', '%s']", cluster.System)
	team.apply(spec)
	for namespace, want := range map[string]keys{"kube-system": havingRack("r1"), cluster.System: nil} {
		pod := cluster.NewPod(namespace, team.name, keys{engine.EnvPrefix + "RACK": string(rack)})
		pod.Spec.NodeName = node
		wantFromAdmission(t, must(kube.CoreV1().Pods(namespace).Create(t.Context(), pod, metav1.CreateOptions{}))(t), want)
		check(t, kube.CoreV1().Pods(namespace).Delete(t.Context(), team.name, *metav1.NewDeleteOptions(0)))
	}
}
