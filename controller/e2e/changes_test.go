//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

// It runs alone, because any other test's change of the real node would reconcile its pod too.
func TestFileFollowsNodeNamespaceAndPolicy(t *testing.T) {
	m := newTeam(t)
	m.setRack(cluster.Node, "r1")
	m.create(m.asking("app", nil))
	equal(t, readingRack("r1"), m.firstRead("app", "main"))
	labelNamespace := func(value string) {
		must(c.Patch("/api/v1/namespaces/"+m.name, metadataPatch("labels", keys{"nodeinfo": value})))(t)
	}
	for _, step := range []struct {
		change func()
		file   string
	}{
		{func() { m.setRack(cluster.Node, "r2") }, "r2"},
		{func() { m.setRack(cluster.Node, "") }, ""},
		{func() { m.setRack(cluster.Node, "r3") }, "r3"},
		{func() { labelNamespace("no") }, ""},
		{func() { labelNamespace("yes") }, "r3"},
		{func() { m.apply(m.denying()) }, ""},
		{func() { m.apply(m.policy()) }, "r3"},
		{func() { kubectl(t, "", "delete", "nodeinfopolicy", m.name) }, ""},
	} {
		step.change()
		m.awaitFile("app", step.file)
	}
	m.await("app", lackingRack)
	pod := m.get("app")
	must(time.Parse(time.RFC3339, pod.Annotations[engine.KeyChangedAt]))(t)
	equal(t, 0, pod.Status.ContainerStatuses[0].RestartCount)
	m.awaitEvent("app", "NodeInfoChanged")
}

func TestEnvFollowsRestartsAndTheGateHoldsThem(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.setRack(cluster.Node, "r1")
	m.create(m.asking("app", nil))
	equal(t, readingRack("r1"), m.firstRead("app", "main"))
	m.setRack(cluster.Node, "")
	m.awaitFile("app", "")
	awaitCounted := func(state string) {
		eventually(t, func() error {
			count, err := must(c.Leader())(t).Metric("nodeinfo_namespace_held_pods", m.name, state)
			return errors.Join(err, differs(1, count))
		})
	}
	awaitCounted("running")
	m.endContainer("app")
	m.awaitHeld("app")
	awaitCounted("waiting")
	m.setRack(cluster.Node, "r2")
	eventually(t, func() error { return differs(readingRack("r2"), m.firstRead("app", "main")) })
}

func TestHeldPodsStartOnceTheValueAppears(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	pod := m.asking("app", nil)
	// The gate must not need a mount point under /run.
	pod.Spec.Volumes = []corev1.Volume{{Name: "run", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "run", MountPath: "/run", ReadOnly: true}}
	m.create(pod)
	batch := m.asking("job", nil)
	batch.Labels = keys{"app": "job"}
	kubectl(t, manifest(t, jobOf(batch)), "create", "-f", "-")
	job := m.awaitPodOf("job").Name
	m.create(m.asking("optional", keys{engine.KeyOptional: string(rack)}))

	equal(t, readingRack(""), m.firstRead("optional", "main"))
	m.awaitHeld("app")
	m.awaitHeld(job)
	equal(t, lackingRack, owned(m.get("app").Annotations))
	equal(t, "Required node attributes are not available: value/rack", m.awaitEvent("app", "NodeInfoUnavailable"))
	if held := must(c.Metric("nodeinfo_held_pods"))(t); held < 2 {
		t.Errorf("nodeinfo_held_pods is %v", held)
	}
	equal(t, 2, must(must(c.Leader())(t).Metric("nodeinfo_namespace_held_pods", m.name, "waiting"))(t))

	changes := must(m.pods.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=app"}))(t)
	defer changes.Stop()
	m.setRack(cluster.Node, "r1")
	for change := range changes.ResultChan() {
		if annotations := change.Object.(*corev1.Pod).Annotations; annotations[rackKey] != "" {
			equal(t, keys{rackKey: "r1"}, owned(annotations)) // the value goes ahead of the release
			break
		}
	}
	equal(t, readingRack("r1"), m.firstRead("app", "main"))
	for _, container := range []string{"init", "sidecar", "main"} {
		equal(t, readingRack("r1"), m.firstRead(job, container))
	}
	kubectl(t, "", "wait", "-n", m.name, "--for=condition=Complete", "job/job", "--timeout=2m")

	// A finished pod gains nothing, and still loses what is denied.
	m.setRack(cluster.Node, "r2")
	m.await("app", holding("r2"))
	equal(t, holding("r1"), owned(m.get(job).Annotations))
	m.apply(m.denying())
	m.await(job, lackingRack)
}

func TestPerZoneServiceSelectsItsPods(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	other := m.node("south")
	m.setRack(cluster.Node, "north")
	labelled := keys{engine.KeyLabels: string(rack)}
	m.create(m.pod("here", labelled))
	m.place(m.pod("there", labelled), other)
	m.place(m.asking("unlabelled", nil), other)
	for name, ip := range (keys{"there": "10.202.3.1", "unlabelled": "10.202.3.2"}) { // as their kubelet would
		must(c.Patch("/api/v1/namespaces/"+m.name+"/pods/"+name+"/status", fmt.Sprintf(`{"status": {"podIP": %q, "podIPs": [{"ip": %[1]q}]}}`, ip)))(t)
	}
	for _, zone := range []string{"north", "south"} {
		must(c.Tenant.CoreV1().Services(m.name).Create(t.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: zone},
			Spec:       corev1.ServiceSpec{Selector: keys{rackKey: zone}, Ports: []corev1.ServicePort{{Port: 80}}},
		}, metav1.CreateOptions{}))(t)
	}
	awaitEndpoints := func(want map[string][]string) {
		t.Helper()
		eventually(t, func() error {
			got := map[string][]string{}
			for _, slice := range must(c.DiscoveryV1().EndpointSlices(m.name).List(t.Context(), metav1.ListOptions{}))(t).Items {
				for _, endpoint := range slice.Endpoints {
					service := slice.Labels["kubernetes.io/service-name"]
					got[service] = slices.Sorted(slices.Values(append(got[service], endpoint.TargetRef.Name)))
				}
			}
			return differs(want, got)
		})
	}
	awaitEndpoints(map[string][]string{"north": {"here"}, "south": {"there"}})
	m.setRack(other, "north")
	awaitEndpoints(map[string][]string{"north": {"here", "there"}})

	unfit := engine.PolicySpec{Match: m.policy().Match, Values: []engine.Rule{{Name: "rack", Expression: "'not a label'"}}}
	warnings := must(cluster.Run(m.manifestOf(unfit), "kubectl", "replace", "-f", "-"))(t).Stderr
	check(t, lacks(warnings, "2 pods would have a label changed or removed"))
	awaitEndpoints(nil)
	equal(t, "No label is set for attributes that a label cannot hold: value/rack", m.awaitEvent("there", "NodeInfoLabelInvalid"))
	m.await("there", holding("not a label"))
}

func TestDoubtKeepsAValueAndGivesNone(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	node := m.node("r1")
	m.place(m.asking("old", keys{engine.EnvPrefix + "STEP": "value/step", engine.KeyOptional: "value/step"}), node)
	// Each policy also changes value/step, which shows when the pod has been reconciled under it.
	for step, spec := range map[string]engine.PolicySpec{
		"error":       {Values: []engine.Rule{{Name: "rack", Expression: "node.labels['absent']"}}},
		"failed-deny": {Values: []engine.Rule{{Name: "rack", Expression: "'r2'"}}, Deny: []engine.Rule{{Name: "d", Expression: "attr.key == 'rack' && node.labels['absent'] == ''"}}},
	} {
		spec.Match, spec.Values = m.policy().Match, append(spec.Values, engine.Rule{Name: "step", Expression: "'" + step + "'"})
		m.apply(spec)
		m.await("old", keys{rackKey: "r1", engine.KeyReady: "true", "value.nodeinfo.dev/step": step})
		wantFromAdmission(t, m.place(m.asking(step, nil), node), lackingRack)
	}
	if must(c.Metric("nodeinfo_evaluation_errors_total", "Error"))(t) == 0 {
		t.Error("no evaluation error was counted")
	}
}

func TestPodOnAnUnknownNodeWaitsForIt(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	late := m.name + "-late"
	wantFromAdmission(t, m.place(m.asking("early", nil), late), nil)
	check(t, c.AddNode(late, keys{m.rackLabel(): "r1"}))
	m.await("early", holding("r1"))

	check(t, c.CoreV1().Nodes().Delete(t.Context(), late, metav1.DeleteOptions{}))
	m.place(m.asking("witness", nil), m.node("r1"))
	m.setRack(m.get("witness").Spec.NodeName, "r2")
	m.await("witness", holding("r2"))
	equal(t, holding("r1"), owned(m.get("early").Annotations))
}

func TestDebugContainersAndCopies(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.setRack(cluster.Node, "r1")
	m.create(m.asking("app", nil))
	m.firstRead("app", "main")
	debug := []string{"debug", "-n", m.name, "app", "--image", cluster.Busybox, "--profile", "restricted", "-c", "debugger"}
	kubectl(t, "", slices.Concat(debug, []string{"--", "sh", "-c", report})...)
	equal(t, reading{}, m.firstRead("app", "debugger"))

	// The copy loses its annotations, and asks through its references.
	kubectl(t, "", append(debug, "--copy-to", "copy", "--share-processes=false")...)
	equal(t, readingRack("r1"), m.firstRead("copy", "main"))
}

func TestPodThatStopsAskingLosesItsValue(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.place(m.pod("app", keys{engine.KeyLabels: string(rack)}), m.node("r1"))
	eventually(t, func() error { return differs(keys{rackKey: "r1"}, m.get("app").Labels) })
	patch := metadataPatch("annotations", map[string]*string{engine.KeyLabels: nil})
	must(m.pods.Patch(t.Context(), "app", types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(t)
	eventually(t, func() error { return differs(nil, m.get("app").Annotations) })
	equal(t, nil, m.get("app").Labels)
}
