//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

func scale(t *testing.T, replicas int) {
	t.Helper()
	check(t, c.Install(fmt.Sprint("--set=replicas=", replicas)))
}

// stopController returns a function that starts it again, which the test need not call.
func stopController(t *testing.T) (start func()) {
	t.Helper()
	start = func() { scale(t, 2) }
	t.Cleanup(start)
	scale(t, 0)
	return start
}

func hangController(t *testing.T) (resume func()) {
	t.Helper()
	signal := func(s syscall.Signal) {
		for _, replica := range must(c.Replicas())(t) {
			if process, err := replica.Process(); err == nil { // its liveness probe may have ended it
				check(t, process.Signal(s))
			}
		}
	}
	resume = func() {
		signal(syscall.SIGCONT)
		check(t, c.Settle())
	}
	t.Cleanup(resume)
	signal(syscall.SIGSTOP)
	return resume
}

func TestOutage(t *testing.T) {
	for name, disrupt := range map[string]func(*testing.T) func(){"stopped": stopController, "hanging": hangController} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t)
			m.setRack(cluster.Node, "r1")
			wired := func(pod *corev1.Pod) *corev1.Pod {
				return parse[*corev1.Pod](t, plugin(t, 0, manifest(t, pod), "wire", "-f", "-").Stdout)
			}
			gated, preBound := wired(m.asking("gated", nil)), wired(m.asking("pre-bound", nil))
			preBound.Spec.NodeName = cluster.Node
			ungated := wired(m.asking("ungated", keys{engine.KeyGate: "false"}))
			m.place(m.asking("running", nil), m.node("r0"))

			restore := disrupt(t)
			for _, pod := range []*corev1.Pod{m.pod("plain", nil), gated, preBound, ungated, m.asking("never-wired", keys{engine.KeyGate: "false"})} {
				m.create(pod)
			}
			_, err := m.try(m.asking("shorthand", nil))
			wantRefusal(t, err, "wire.nodeinfo.dev")
			if strings.Contains(err.Error(), "/secret/") {
				t.Errorf("the tenant was shown the secret path: %v", err)
			}
			equal(t, reading{}, m.firstRead("plain", "main"))
			equal(t, reading{}, m.firstRead("never-wired", "main"))
			equal(t, readingRack(""), m.firstRead("ungated", "main"))
			m.awaitHeld("gated")
			m.awaitHeld("pre-bound")
			m.setRack(m.get("running").Spec.NodeName, "")

			restore()
			equal(t, readingRack("r1"), m.firstRead("gated", "main"))
			equal(t, readingRack("r1"), m.firstRead("pre-bound", "main"))
			m.awaitFile("ungated", "r1")
			m.await("running", lackingRack)
		})
	}
}

func TestWithNoController(t *testing.T) {
	m := newTeam(t)
	node := m.node("r1")
	m.place(m.asking("running", nil), node)
	m.create(m.asking("held", nil))
	m.awaitHeld("held")
	start := stopController(t)

	m.wantOddPodsUnhindered(node)
	m.wantStaticPodUntouched()

	// The guards hold.
	wantRefusal(t, m.patch("running", "annotations", map[string]*string{rackKey: new("forged")}), guardMessage)
	m.wantForgedBindingsRefused(node, "forged-bindings.nodeinfo.dev")
	padded, byHand := manyKeys(300), m.pod("by-hand", nil)
	padded[engine.KeyReady] = "true"
	askByHand(byHand, map[string]engine.Attribute{"RACK": rack})
	byHand.Spec.Containers[0].Env = nil
	for _, pod := range []*corev1.Pod{m.pod("forged", keys{rackKey: "x", engine.KeyGate: "false"}), m.pod("padded", padded), byHand} {
		_, err := m.try(pod)
		wantRefusal(t, err, "wire.nodeinfo.dev")
	}

	// A request that another webhook adds cannot be wired either.
	injected := newTeamWithoutPolicy(t)
	injected.injectSidecar(rackFromReference)
	_, err := injected.try(injected.pod("app", nil))
	wantRefusal(t, err, "final.wire.nodeinfo.dev")

	// Nothing in kube-system is refused, so the reconciler must clean up there.
	system := c.CoreV1().Pods("kube-system")
	copied := cluster.NewPod("kube-system", m.name, keys{rackKey: "copied"})
	copied.Spec.SchedulerName = cluster.ByHand
	must(system.Create(t.Context(), copied, metav1.CreateOptions{}))(t)

	// The break-glass of docs/operations.md. Any value would open the gate, which is why ready is never "false".
	kubectl(t, `{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "`+m.name+`"},
		"rules": [{"apiGroups": ["nodeinfo.dev"], "resources": ["nodeinfopolicies"], "verbs": ["override"]}]}`, "create", "-f", "-")
	kubectl(t, "", "create", "clusterrolebinding", m.name, "--clusterrole="+m.name, "--user=tenant")
	eventually(t, func() error {
		return m.patch("held", "annotations", map[string]*string{rackKey: new("by-hand"), engine.KeyReady: new("false")})
	})
	kubectl(t, "", "delete", "clusterrole,clusterrolebinding", m.name)
	equal(t, "by-hand", m.firstRead("held", "main").Env["RACK"])

	_, err = c.ApplyPolicy(m.name, m.denying())
	wantRefusal(t, err, "policies.nodeinfo.dev")
	kubectl(t, "", "delete", "nodeinfopolicy", m.name)

	start()
	m.await("running", lackingRack)
	m.await("held", lackingRack)
	eventually(t, func() error {
		return differs(nil, must(system.Get(t.Context(), m.name, metav1.GetOptions{}))(t).Annotations)
	})
	check(t, system.Delete(t.Context(), m.name, metav1.DeleteOptions{}))
}

// It follows docs/operations.md.
func TestBreakingGlassTakesNodeinfoOutOfAdmission(t *testing.T) {
	m := newTeam(t)
	t.Cleanup(func() { check(t, c.Install()) })
	kubectl(t, "", "delete", "mutatingwebhookconfiguration,validatingwebhookconfiguration", "nodeinfo")
	wantUntouched := func() {
		eventually(t, func() error {
			pod, err := m.pods.Create(t.Context(), m.asking("app", keys{"nodeinfo.dev/typo": ""}), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if err != nil {
				return err
			}
			return differs(nil, pod.Spec.Containers[0].Env)
		})
	}
	wantUntouched()
	awaitDoctor(t, 1, "no MutatingWebhookConfiguration")
	kubectl(t, "", "delete", "pods", "--all", "-n", cluster.System, "--wait=false")
	wantUntouched()

	check(t, c.Install())
	awaitDoctor(t, 0)
	wantFromAdmission(t, m.create(m.preBound("app", m.node("r1"))), holding("r1"))
}
