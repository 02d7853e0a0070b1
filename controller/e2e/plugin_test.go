//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

func tempFile(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file.yaml")
	check(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func TestPreviewOfALivePod(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.place(m.asking("app", keys{engine.EnvPrefix + "ID": "info/machineID"}), m.node("r1"))
	args := []string{"preview", "pod/app", "-n", m.name}

	check(t, lacks(plugin(t, 1, "", append(args, "--explain")...).Stdout, "r1", m.name+"/rack", "Absent"))
	asTenant := plugin(t, 1, "", append(args, "--as=tenant", "--explain")...)
	text := asTenant.Stdout + asTenant.Stderr
	check(t, lacks(strings.Join(strings.Fields(text), " "), "r1", "info/machineID", "all that you can see"))
	if strings.Contains(text, "Absent") || strings.Contains(text, m.rackLabel()) {
		t.Errorf("the tenant was told why:\n%s", text)
	}
	seen := parse[preview](t, plugin(t, 1, "", append(args, "--as=tenant", "-o", "json")...).Stdout).Results[0]
	equal(t, keys{string(rack): "r1"}, seen.Attributes)
	equal(t, false, seen.Containers[0].Starts)

	// Files take the place of the cluster's policies.
	denied := parse[preview](t, plugin(t, 1, "", append(args, "-p", tempFile(t, m.manifestOf(m.denying())), "-o", "json")...).Stdout)
	equal(t, nil, denied.Results[0].Attributes)
}

type exposure struct{ Namespace, Attribute string }

type audit struct {
	Exposures []exposure
	Findings  []struct{ Check, Namespace, Object, Message string }
}

// audit ignores the exit code, which depends on findings that the caller may not care about.
func (m *team) audit(args ...string) audit {
	m.t.Helper()
	out, err := cluster.Run("", "kubectl", append([]string{"nodeinfo", "audit", "-n", m.name, "-o", "json"}, args...)...)
	if out.Code > 1 {
		m.t.Fatal(err)
	}
	return parse[audit](m.t, out.Stdout)
}

func (a audit) found(check string) (texts []string) {
	for _, f := range a.Findings {
		if f.Check == check {
			texts = append(texts, f.Object+" "+f.Message)
		}
	}
	return texts
}

func TestAuditDiffAndSnapshotOfTheCluster(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.setRack(cluster.Node, "r1")
	m.create(m.asking("app", keys{engine.KeyLabels: string(rack)}))
	m.firstRead("app", "main")
	eventually(t, func() error { return differs(keys{rackKey: "r1"}, m.get("app").Labels) })

	live := m.audit()
	equal(t, []exposure{{m.name, string(rack)}}, live.Exposures)
	equal(t, nil, slices.Concat(live.found("drift"), live.found("unwired"), live.found("stale-env")))
	// The tenant's wildcard Role really does reach its Namespace.
	check(t, lacks(fmt.Sprint(live.found("namespace-writable")), "tenant"))
	kubectl(t, "", "label", "namespace", m.name, "mine=yes", "--as=tenant")

	snapshot := tempFile(t, plugin(t, 0, "", "snapshot").Stdout)
	equal(t, live.Exposures, m.audit("--local", "-f", snapshot, "-p", tempFile(t, m.manifestOf(m.policy()))).Exposures)

	plugin(t, 0, "", "diff", "-n", m.name, "-p", tempFile(t, m.manifestOf(m.policy())))
	check(t, lacks(plugin(t, 1, "", "diff", "-n", m.name, "-p", tempFile(t, m.manifestOf(m.denying()))).Stdout, string(rack), "app"))

}

func TestPreviewAndAuditTellWhatARunningContainerHas(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.setRack(cluster.Node, "r1")
	m.create(m.asking("app", nil))
	started := m.firstRead("app", "main")
	time.Sleep(2 * time.Second) // the times that are compared are in whole seconds

	// now is what preview says that the container has, with "earlier" for text that has changed since.
	now := func(code int, args ...string) reading {
		var running *previewedRunning
		eventually(t, func() error {
			report := plugin(t, code, "", append(args, "preview", "pod/app", "-n", m.name, "-o", "json")...).Stdout
			running = parse[preview](t, report).Results[0].Containers[0].Running
			return differs(true, running != nil)
		})
		for _, name := range running.Earlier {
			running.Env[name] = "earlier"
		}
		return reading{running.Env, running.Files}
	}
	equal(t, started, now(0))

	m.setRack(cluster.Node, "r2")
	m.awaitFile("app", "r2")
	changed := reading{Env: keys{"RACK": "earlier"}, Files: keys{"/etc/nodeinfo/rack": "r2"}}
	equal(t, changed, now(0))
	equal(t, changed, now(0, "--as=tenant"))
	equal(t, 1, len(m.audit().found("stale-env")))

	m.setRack(cluster.Node, "")
	m.awaitFile("app", "")
	check(t, lacks(plugin(t, 1, "", "preview", "pod/app", "-n", m.name).Stdout, "runs, but a restart would be held", "<earlier value>"))

	m.setRack(cluster.Node, "r1")
	m.awaitFile("app", "r1")
	equal(t, started, now(0))
	equal(t, nil, m.audit().found("stale-env"))
}

// awaitDoctor waits for a report with that exit code and text.
func awaitDoctor(t *testing.T, code int, parts ...string) {
	t.Helper()
	eventually(t, func() error {
		out, _ := cluster.Run("", "kubectl", "nodeinfo", "doctor")
		if out.Code != code {
			return fmt.Errorf("doctor exited %d, want %d:\n%s%s", out.Code, code, out.Stdout, out.Stderr)
		}
		if strings.Contains(out.Stdout+out.Stderr, "/secret/") {
			t.Fatalf("doctor shows the secret path:\n%s", out.Stdout)
		}
		return lacks(strings.Join(strings.Fields(out.Stdout), " "), parts...)
	})
}

func TestDoctorAndAuditFindFaults(t *testing.T) {
	m := newTeam(t)
	node := m.node("r1")
	m.place(m.asking("drifting", nil), node)
	awaitDoctor(t, 0, "Pod/drifting")

	kubectl(t, "", "delete", "validatingadmissionpolicybinding", "nodeinfo-owned-keys")
	awaitDoctor(t, 1, "nodeinfo-owned-keys is not enforced")

	start := stopController(t)
	awaitDoctor(t, 1, "0 replicas are ready")
	m.setRack(node, "r2")
	m.place(m.asking("missed", keys{engine.KeyGate: "false"}), node)
	broken := m.audit()
	check(t, lacks(fmt.Sprint(broken.found("drift")), "drifting"))
	check(t, lacks(fmt.Sprint(broken.found("unwired")), "missed"))

	start()
	m.await("drifting", holding("r2"))
	equal(t, nil, m.audit().found("drift"))
	awaitDoctor(t, 0)
}

func TestDoctorFindsWhatShowsOnlyLater(t *testing.T) {
	m := newTeam(t)
	t.Cleanup(func() { check(t, c.Install()) })
	m.unbound(m.asking("shorthand", nil))
	m.unbound(parse[*corev1.Pod](t, plugin(t, 0, manifest(t, m.asking("wired", nil)), "wire", "-f", "-").Stdout))
	ungated := m.pod("ungated", nil)
	ungated.Spec.Containers[0].Env = []corev1.EnvVar{rackFromReference}
	m.unbound(ungated)
	dependents := []string{"Pod/shorthand refused", "Pod/wired held", "Pod/ungated refused"}
	awaitDoctor(t, 0, dependents...)
	asTenant := plugin(t, 2, "", "doctor", "-n", m.name, "--as=tenant").Stdout
	check(t, lacks(strings.Join(strings.Fields(asTenant), " "), append(dependents, "only namespace "+m.name)...))

	const hooks = "mutatingwebhookconfiguration/nodeinfo"
	kubectl(t, "", "patch", hooks, "--type=json", "-p",
		`[{"op": "add", "path": "/webhooks/1/namespaceSelector/matchExpressions/-", "value": {"key": "nodeinfo", "operator": "DoesNotExist"}}]`)
	awaitDoctor(t, 1, "pods.nodeinfo.dev was rewritten", "admissions.enforcer/disabled")
	check(t, c.Install("--force-conflicts"))
	awaitDoctor(t, 0)

	path := secretPath(t)
	kubectl(t, "", "delete", "secret", "nodeinfo", "-n", cluster.System)
	awaitDoctor(t, 1, "there is no Secret nodeinfo")
	check(t, c.Install())
	awaitDoctor(t, 0)
	awaitRotation(t, path)
}

func TestKubernetesOwnTopologyLabels(t *testing.T) {
	m := newTeam(t)
	node := m.node("r1")
	must(c.Patch("/api/v1/nodes/"+node, metadataPatch("labels", keys{corev1.LabelTopologyZone: "zone-1"})))(t)
	witness := m.place(m.asking("witness", nil), node)
	restart := func(flags ...string) {
		check(t, c.RestartAPIServer(flags...))
		check(t, c.Settle())
		time.Sleep(5 * time.Second) // the kubelet may yet report probes that failed during the restart
		check(t, c.Settle())
	}
	var want keys
	if version.MustParse(must(c.Discovery().ServerVersion())(t).GitVersion).AtLeast(version.MajorMinor(1, 34)) {
		want = keys{corev1.LabelTopologyZone: "zone-1"}
		t.Cleanup(func() { restart() })
		restart("--feature-gates=PodTopologyLabelsAdmission=true")
	}
	equal(t, want, m.place(m.asking("labelled", nil), node).Labels)
	equal(t, want != nil, len(m.audit().found("builtin-topology")) > 0)

	// With this feature a Binding's labels do reach the pod.
	m.wantForgedBindingsRefused(node, "only nodeinfo may set")
	equal(t, witness.ResourceVersion, m.get("witness").ResourceVersion)
}
