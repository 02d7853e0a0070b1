//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

// addWebhook adds one for the team's pods, after nodeinfo's main configuration.
func (m *team) addWebhook(w cluster.Webhook) (remove func()) {
	m.t.Helper()
	w.Name, w.Namespaces = "other-"+m.name, []string{m.name}
	remove, err := c.AddWebhook(w)
	m.t.Cleanup(remove)
	check(m.t, err)
	return remove
}

// injectSidecar adds a container called "injected", which reports what it reads, to each new pod.
func (m *team) injectSidecar(env ...corev1.EnvVar) {
	m.t.Helper()
	sidecar := m.pod("", nil).Spec.Containers[0]
	sidecar.Name, sidecar.Env = "injected", env
	patch := fmt.Sprintf(`[{"op": "add", "path": "/spec/containers/-", "value": %s}]`, must(json.Marshal(sidecar))(m.t))
	m.addWebhook(cluster.Webhook{Operation: registration.Create, Condition: "true", Patch: patch})
}

var rackFromReference = corev1.EnvVar{Name: "RACK", ValueFrom: &corev1.EnvVarSource{FieldRef: cluster.Reference(rack)}}

func TestInjectedSidecarIsWiredToo(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.setRack(cluster.Node, "r1")
	m.injectSidecar()
	for name, more := range map[string]keys{"all": nil, "named": {engine.KeyContainers: "injected"}} {
		pod := m.asking(name, more)
		pod.Spec.NodeName = cluster.Node
		wantFromAdmission(t, m.create(pod), holding("r1"))
		equal(t, readingRack("r1"), m.firstRead(name, "injected"))
	}
	equal(t, reading{}, m.firstRead("named", "main"))
	_, err := m.try(m.asking("never", keys{engine.KeyContainers: "never-injected"}))
	wantRefusal(t, err, "never-injected")
}

func TestARequestThatALaterWebhookAddsIsWiredAndGated(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.injectSidecar(rackFromReference)
	preBound := func(name string) *corev1.Pod {
		pod := m.pod(name, nil)
		pod.Spec.NodeName = cluster.Node
		return m.create(pod)
	}
	wantFromAdmission(t, preBound("early"), lackingRack)
	m.awaitHeld("early")
	m.setRack(cluster.Node, "r1")
	wantFromAdmission(t, preBound("late"), holding("r1"))
	for _, name := range []string{"early", "late"} {
		equal(t, reading{Env: keys{"RACK": "r1"}}, m.firstRead(name, "injected"))
	}
}

func TestAnotherWebhookMayLabelDuringAPatch(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.addWebhook(cluster.Webhook{
		Operation: registration.Update, Status: true, Condition: cluster.ByController,
		Patch: `[{"op": "add", "path": "/metadata/labels", "value": {"other": "was-here"}}]`,
	})
	node := m.node("r1")
	m.place(m.asking("app", nil), node)
	m.setRack(node, "r2")
	m.await("app", holding("r2"))
	equal(t, keys{"other": "was-here"}, m.get("app").Labels)
}
