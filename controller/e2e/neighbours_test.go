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

// addWebhook adds another party's webhook for the team's pods, after nodeinfo's main configuration.
func (team *teamFixture) addWebhook(w cluster.Webhook) (remove func()) {
	team.t.Helper()
	w.Name = "other-" + team.name
	w.Namespaces = []string{team.name}
	remove, err := kube.AddWebhook(w)
	team.t.Cleanup(remove)
	check(team.t, err)
	return remove
}

// injectSidecar adds a container called "injected", which reports what it reads, to each new pod.
func (team *teamFixture) injectSidecar(env ...corev1.EnvVar) {
	team.t.Helper()
	sidecar := team.pod("", nil).Spec.Containers[0]
	sidecar.Name = "injected"
	sidecar.Env = env
	patch := fmt.Sprintf(`[{"op": "add", "path": "/spec/containers/-", "value": %s}]`, must(json.Marshal(sidecar))(team.t))
	team.addWebhook(cluster.Webhook{Operation: registration.Create, Condition: "true", Patch: patch})
}

var rackFromReference = corev1.EnvVar{Name: "RACK", ValueFrom: &corev1.EnvVarSource{FieldRef: cluster.Reference(rack)}}

func TestInjectedSidecarIsWiredToo(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	team.setRack(cluster.Node, "r1")
	team.injectSidecar()
	for name, more := range map[string]keys{"all": nil, "named": {engine.KeyContainers: "injected"}} {
		pod := team.asking(name, more)
		pod.Spec.NodeName = cluster.Node
		wantFromAdmission(t, team.create(pod), havingRack("r1"))
		equal(t, readingRack("r1"), team.firstRead(name, "injected"))
	}
	equal(t, reading{}, team.firstRead("named", "main"))
	_, err := team.try(team.asking("never", keys{engine.KeyContainers: "never-injected"}))
	wantRefusal(t, err, "never-injected")
}

func TestARequestThatALaterWebhookAddsIsWiredAndGated(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	team.injectSidecar(rackFromReference)
	preBound := func(name string) *corev1.Pod {
		pod := team.pod(name, nil)
		pod.Spec.NodeName = cluster.Node
		return team.create(pod)
	}
	wantFromAdmission(t, preBound("early"), lackingRack)
	team.awaitHeld("early")
	team.setRack(cluster.Node, "r1")
	wantFromAdmission(t, preBound("late"), havingRack("r1"))
	for _, name := range []string{"early", "late"} {
		equal(t, reading{Env: keys{"RACK": "r1"}}, team.firstRead(name, "injected"))
	}
}

func TestAnotherWebhookMayLabelDuringAPatch(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	team.addWebhook(cluster.Webhook{
		Operation: registration.Update, Status: true, Condition: cluster.ByController,
		Patch: `[{"op": "add", "path": "/metadata/labels", "value": {"other": "was-here"}}]`,
	})
	node := team.node("r1")
	team.place(team.asking("app", nil), node)
	team.setRack(node, "r2")
	team.await("app", havingRack("r2"))
	equal(t, keys{"other": "was-here"}, team.get("app").Labels)
}
