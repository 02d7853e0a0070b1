//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

func TestAPodThatAsksForNothingGetsWhatPreviewShows(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	asks, values := offerAwkwardValues(team)
	spec := team.projectionWithEnv()
	spec.Annotations[projectedAnnotation] = "value/list"
	for name, a := range asks {
		spec.Env[name] = string(a)
		spec.Annotations[projectedDomain+name] = string(a)
		spec.Labels[projectedDomain+name] = string(a)
	}
	delete(spec.Labels, projectedDomain+"ALL")
	spec.Env["OWN"] = "value/list"
	team.project(spec)

	pod := team.readingAnnotation("app")
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "OWN", Value: "mine"}}
	shown := parse[preview](t, plugin(t, 0, manifest(t, pod), "preview", "-f", "-", "--node", cluster.Node, "-o", "json").Stdout).Results[0]
	check(t, contains(plugin(t, 0, manifest(t, pod), "preview", "-f", "-", "--as=tenant").Stdout, projectedAnnotation))
	team.create(pod)
	read := team.firstRead("app", "main")

	equal(t, "mine", read.Env["OWN"])
	delete(read.Env, "OWN")
	equal(t, reading{Env: shown.Containers[0].Env, Files: shown.Containers[0].Files}, read)
	delete(values, "HIDDEN")
	equal(t, reading{Env: values, Files: keys{"/info/rack": values["LIST"]}}, read)
	team.awaitPod("app", func(stored *corev1.Pod) error {
		annotations := projected(stored.Annotations)
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, engine.CarrierPrefix) })
		return errors.Join(same(shown.Labels, projected(stored.Labels)), same(shown.Annotations, annotations))
	})
}

func TestProjectedKeysFollowThePolicyTheNodeAndTheProjection(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	node := team.node("r1")
	team.place(team.pod("before", nil), node)
	own := team.pod("own", keys{projectedAnnotation: "mine"})
	own.Labels = keys{projectedLabel: "mine"}
	team.place(own, node)

	team.project(team.projectionWithEnv())
	bound := team.place(team.pod("bound", nil), node)
	equal(t, keys{projectedAnnotation: "r1", engine.CarrierPrefix + projectedEnv: "r1"}, projected(bound.Annotations))
	if kube.AtLeast(labelsCopiedSince) {
		equal(t, "r1", bound.Labels[projectedLabel])
	}
	equal(t, nil, bound.Spec.Volumes)
	preBound := team.pod("pre-bound", nil)
	preBound.Spec.NodeName = node
	team.create(preBound)
	awaitAll := func(rack string) {
		t.Helper()
		for _, name := range []string{"before", "bound", "pre-bound"} {
			team.awaitProjected(name, rack)
		}
		team.awaitProjected("own", "mine")
	}
	awaitAll("r1")
	equal(t, nil, team.audit().found("drift"))
	check(t, contains(fmt.Sprint(team.audit().found("projection-missed")), "Pod/own", "Pod/before"))

	eventually(t, func() error {
		return errors.Join(
			same("1 4", kubectl(t, "", "get", "nodeinfoprojection", team.name, "-o", "jsonpath={.status.namespaces} {.status.pods}")),
			same("1", kubectl(t, "", "get", "nodeinfopolicy", team.name, "-o", "jsonpath={.status.namespaces}")))
	})
	check(t, contains(kubectl(t, "", "get", "nodeinfoprojections"), "NAMESPACES", "PODS"))
	check(t, contains(kubectl(t, "", "get", "nodeinfopolicies"), "NAMESPACES"))

	team.setRack(node, "r2")
	awaitAll("r2")
	team.apply(team.denying())
	awaitAll("")
	equal(t, nil, projected(team.place(team.pod("denied", nil), node).Annotations))
	team.apply(team.policy())
	awaitAll("r2")
	check(t, kube.DeleteProjection(team.name))
	awaitAll("")
}

func TestAProjectionAndAPodsOwnRequestWorkTogether(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	team.setRack(cluster.Node, "r1")
	team.project(team.projectionWithEnv())
	team.create(team.asking("following", nil))
	team.create(team.asking("pinned", keys{engine.KeyPinned: string(rack)}))
	want := readingRack("r1")
	want.Env[projectedEnv] = "r1"
	for _, name := range []string{"following", "pinned"} {
		equal(t, want, team.firstRead(name, "main"))
		team.awaitProjected(name, "r1")
	}

	team.setRack(cluster.Node, "r2")
	team.awaitProjected("following", "r2")
	team.awaitFile("following", "r2")
	team.awaitPod("pinned", func(pod *corev1.Pod) error { return same(string(rack), pod.Annotations[engine.KeyPinDiffers]) })
	team.awaitProjected("pinned", "r1")

	check(t, kube.DeleteProjection(team.name))
	equal(t, havingRack("r2"), owned(team.awaitProjected("following", "").Annotations))
}

func TestATenantCannotChangeOrKeepAProjectedKey(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	team.project(team.projectionWithEnv())
	team.place(team.pod("app", nil), team.node("r1"))
	original := team.awaitProjected("app", "r1")

	check(t, team.patch("app", "labels", map[string]*string{projectedLabel: new("edited")}))
	check(t, team.patch("app", "annotations", map[string]*string{projectedAnnotation: nil}))
	team.awaitProjected("app", "r1")
	check(t, team.patch("app", "annotations", map[string]*string{engine.KeyProjected: nil}))
	equal(t, original.Annotations[engine.KeyProjected], team.get("app").Annotations[engine.KeyProjected])
	wantRefusal(t, team.patch("app", "annotations", map[string]*string{engine.KeyProjected: nil}, "status"), engine.KeyProjected)

	// A copy gets its own node's text, or none.
	equal(t, "r2", team.place(copyOf(original, "copy"), team.node("r2")).Annotations[projectedAnnotation])
	team.awaitProjected("copy", "r2")
	bare := team.place(copyOf(original, "bare"), team.node(""))
	if strings.Contains(fmt.Sprint(bare.Labels, bare.Annotations), "r1") {
		t.Errorf("the copy kept the text of another node: %v", bare.ObjectMeta)
	}

	team.apply(team.denying())
	team.awaitProjected("app", "")
	team.awaitProjected("copy", "")
}

func TestAProjectedLabelTakesNoPodOutOfItsReplicaSet(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	node := team.node("r1")
	absent := metav1.LabelSelectorRequirement{Key: projectedLabel, Operator: metav1.LabelSelectorOpDoesNotExist}
	notR2 := metav1.LabelSelectorRequirement{Key: projectedLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"r2"}}
	podOf := keys{}
	wantLabel := keys{}
	deploy := func(when string) {
		podOf["absent-"+when] = team.replicate("absent-"+when, node, nil, absent)
		podOf["not-r2-"+when] = team.replicate("not-r2-"+when, node, nil, notR2)
		podOf["own-"+when] = team.replicate("own-"+when, node, keys{projectedLabel: "mine"})
		podOf["plain-"+when] = team.replicate("plain-"+when, node, nil)
		wantLabel["own-"+when] = "mine"
	}
	wantSamePods := func(rack string) {
		t.Helper()
		wantLabel["plain-before"], wantLabel["plain-after"] = rack, rack
		for app, name := range podOf {
			pod := team.awaitPod(name, func(pod *corev1.Pod) error {
				return errors.Join(same(rack, pod.Annotations[projectedAnnotation]), same(wantLabel[app], pod.Labels[projectedLabel]))
			})
			equal(t, 1, len(pod.OwnerReferences))
			equal(t, 1, len(team.podsOf(app)))
		}
	}

	deploy("before")
	team.project(team.projection())
	deploy("after")
	wantSamePods("r1")
	team.setRack(node, "r2")
	wantSamePods("r2")
	team.apply(team.denying())
	wantSamePods("")
}

func TestAProjectionThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	for key, reason := range map[string]string{
		engine.KeyReady:          "nodeinfo.dev",
		"kubernetes.io/os":       "Kubernetes",
		corev1.LabelTopologyZone: "Kubernetes",
		"pod-template-hash":      "pod-template-hash",
		"a\x1b[31m":              `spec.labels["a\x1b[31m"]`,
	} {
		spec := team.projection()
		spec.Labels[key] = string(rack)
		_, err := cluster.Run(team.projectionManifest(spec), "kubectl", "apply", "-f", "-")
		wantRefusal(t, err, "projections.nodeinfo.dev", reason)
	}
}

func TestAProjectionStopsNoPodInAnOutage(t *testing.T) {
	for name, disrupt := range map[string]func(*testing.T) func(){"stopped": stopController, "hanging": hangController} {
		t.Run(name, func(t *testing.T) {
			team := newTeam(t)
			team.setRack(cluster.Node, "r1")
			team.project(team.projectionWithEnv())
			team.place(team.pod("original", nil), team.node("r0"))
			original := team.awaitProjected("original", "r0")

			restore := disrupt(t)
			team.create(team.pod("plain", nil))
			copied := copyOf(original, "copy")
			copied.Spec.SchedulerName = ""
			team.create(copied)
			check(t, team.patch("original", "labels", map[string]*string{"edited": new("yes")}))
			wantRefusal(t, team.patch("original", "annotations", map[string]*string{engine.KeyProjected: nil}), engine.KeyProjected)
			_, err := cluster.Run("", "kubectl", "annotate", "pod", "original", "-n", team.name, engine.KeyProjected+"-")
			wantRefusal(t, err, "only the nodeinfo controller")
			equal(t, reading{}, team.firstRead("plain", "main"))
			team.awaitRunning("copy")

			restore()
			team.awaitProjected("plain", "r1")
			equal(t, "r1", team.awaitProjected("copy", "r1").Annotations[engine.CarrierPrefix+projectedEnv])
		})
	}
}

// This test counts the webhooks that are on, so it runs alone.
func TestOnlyAProjectionWithEnvAddsAWebhookCall(t *testing.T) {
	team := newTeam(t)
	envRules := func() string {
		const path = `jsonpath={.webhooks[?(@.name=="env.nodeinfo.dev")].rules[*].resources}`
		return kubectl(t, "", "get", "mutatingwebhookconfiguration", "zzzzzz-nodeinfo", "-o", path)
	}
	team.project(team.projection())
	eventually(t, func() error { return same("", envRules()) })
	node := team.node("r1")
	team.project(team.projectionWithEnv())
	equal(t, `["pods"]`, envRules())
	team.wantOddPodsUnhindered(node)

	// An upgrade applies the chart's webhook again, which has no rules.
	check(t, kube.Install())
	eventually(t, func() error { return same(`["pods"]`, envRules()) })
	awaitDoctor(t, 0, "projection")

	check(t, kube.DeleteProjection(team.name))
	eventually(t, func() error { return same("", envRules()) })
}
