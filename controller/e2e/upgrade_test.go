//go:build e2e

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

func TestUpgradeFromTheLastRelease(t *testing.T) {
	t.Cleanup(func() { check(t, c.Install()) })
	check(t, c.InstallRelease())
	equal(t, 2, must(c.Metric("nodeinfo_build_info", "0.1.0"))(t))

	m := newTeam(t)
	m.setRack(cluster.Node, "r0")
	wired := must(cluster.Run(manifest(t, m.asking("wired", nil)), cluster.Path(cluster.Release+"/bin/kubectl-nodeinfo"), "wire", "-f", "-"))(t).Stdout
	m.create(parse[*corev1.Pod](t, wired))
	m.create(m.asking("shorthand", keys{engine.KeyLabels: string(rack)}))
	m.place(m.asking("held", nil), "nowhere")
	m.awaitFile("shorthand", "r0")
	m.setRack(cluster.Node, "r1") // so that the old leader has written to them too
	m.awaitFile("shorthand", "r1")
	m.awaitFile("wired", "r1")
	before := must(m.pods.List(t.Context(), metav1.ListOptions{}))(t)
	changes := must(m.pods.Watch(t.Context(), metav1.ListOptions{ResourceVersion: before.ResourceVersion}))(t)
	defer changes.Stop()

	wantNoGap(t, func() {
		// The command of docs/install.md.
		must(cluster.Run("", "helm", "upgrade", "nodeinfo", cluster.Path("controller/chart"), "-n", cluster.System, "--reset-then-reuse-values", "--wait"))(t)
		check(t, c.Settle())
	})
	equal(t, 0, must(c.Metric("nodeinfo_build_info", "0.1.0"))(t))

	// Every version that a pod has had since is looked at, so a value that went and came back would show.
	m.unbound(m.pod("last", nil))
	was := map[string]corev1.Pod{}
	for _, pod := range before.Items {
		was[pod.Name] = pod
	}
	for change := range changes.ResultChan() {
		pod := change.Object.(*corev1.Pod)
		if pod.Name == "last" {
			break
		}
		equal(t, was[pod.Name].Annotations, pod.Annotations)
		equal(t, was[pod.Name].Labels, pod.Labels)
	}
	awaitDoctor(t, 0)

	m.setRack(cluster.Node, "r2")
	m.awaitFile("wired", "r2")
	m.apply(m.denying())
	m.awaitFile("shorthand", "")
	equal(t, 0, m.get("shorthand").Status.ContainerStatuses[0].RestartCount)
}
