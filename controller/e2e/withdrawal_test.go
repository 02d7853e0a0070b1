//go:build e2e

package e2e

import (
	"crypto/rand"
	"strings"
	"testing"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

func TestAWebhookInTheWayStopsNoChangeOrWithdrawal(t *testing.T) {
	t.Parallel()
	for name, webhook := range map[string]cluster.Webhook{
		"it rewrites images":     {Status: true, Condition: cluster.ByController, Patch: cluster.RewriteImage},
		"it refuses pods":        {Condition: cluster.ByController},
		"it refuses pods/status": {Status: true, Condition: cluster.ByController + " && request.?subResource.orValue('') == 'status'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newTeam(t)
			webhook.Operation = registration.Update
			m.addWebhook(webhook)
			m.setRack(cluster.Node, "r1")
			m.create(m.asking("app", nil))
			m.awaitFile("app", "r1")
			m.setRack(cluster.Node, "r2")
			m.awaitFile("app", "r2")
			m.apply(m.denying())
			m.awaitFile("app", "")
			m.await("app", lackingRack)
			equal(t, cluster.Busybox, m.get("app").Spec.Containers[0].Image)
		})
	}
}

func TestAValueIsWithdrawnEvenIfTheFullPatchIsRefused(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.addWebhook(cluster.Webhook{
		Operation: registration.Update, Status: true, Condition: cluster.ByController + " && '" + engine.KeyMissing + "' in object.metadata.annotations",
	})
	m.place(m.asking("app", nil), m.node("r1"))
	m.apply(m.denying())
	m.await("app", nil)
}

func TestAValueIsWithdrawnFromAPodThatEtcdTakesNoMoreOf(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	pod := m.asking("full", nil)
	cluster.Enlarge(pod)
	wantFromAdmission(t, m.place(pod, m.node("r1")), holding("r1"))
	check(t, c.Fill(pod))
	m.apply(m.denying())
	m.awaitEvent("full", "NodeInfoPatchFailed")
	eventually(t, func() error {
		annotations := m.get("full").Annotations
		return differs("", annotations[rackKey]+annotations[engine.KeyReady])
	})
}

// The API server stores a Binding's annotations unchecked, and then refuses every update of the pod.
func TestAPodThatCouldNeverBeUpdatedIsGivenNothing(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.unbound(m.asking("invalid", nil))
	check(t, m.bindThrough("pods/binding", metav1.ObjectMeta{Name: "invalid", Annotations: keys{"not a key": ""}}, m.node("r1")))
	m.awaitEvent("invalid", "NodeInfoPatchRefused")
	equal(t, nil, owned(m.get("invalid").Annotations))
}

func TestDoubtEndsAtADenyOfWhatTheValueReads(t *testing.T) {
	t.Parallel()
	for name, castDoubt := range map[string]func(m *team, node string){
		"the match fails": func(m *team, _ string) {
			spec := m.policy()
			spec.Match = "ns.name == '" + m.name + "' && ns.labels['nodeinfo'] == 'yes'"
			m.apply(spec)
			kubectl(m.t, "", "label", "namespace", m.name, "nodeinfo-")
		},
		"the node is gone": func(m *team, node string) {
			check(m.t, c.CoreV1().Nodes().Delete(m.t.Context(), node, metav1.DeleteOptions{}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t)
			node := m.node("r1")
			m.place(m.asking("app", nil), node)
			castDoubt(m, node)
			equal(t, holding("r1"), owned(m.get("app").Annotations))
			must(c.ApplyPolicy(m.name+"-deny", engine.PolicySpec{
				Match: "ns.name == '" + m.name + "'", Deny: []engine.Rule{{Name: "input", Expression: "attr.key == '" + m.rackLabel() + "'"}},
			}))(t)
			defer kubectl(t, "", "delete", "nodeinfopolicy", m.name+"-deny")
			m.await("app", lackingRack)
		})
	}
}

// It runs alone, since doctor and the metric speak of the whole cluster.
func TestAWithdrawalThatIsImpossibleIsReported(t *testing.T) {
	m := newTeam(t)
	remove := m.addWebhook(cluster.Webhook{Operation: registration.Update, Status: true, Condition: cluster.ByController})
	m.place(m.asking("app", nil), m.node("r1"))
	m.apply(m.denying())

	equal(t, "Node attributes could not be taken off this pod: value/rack", m.awaitEvent("app", "NodeInfoWithdrawalFailed"))
	m.awaitEvent("app", "NodeInfoPatchRefused")
	equal(t, 1, must(c.Metric("nodeinfo_unwithdrawn_pods"))(t))
	awaitDoctor(t, 1, "policy no longer gives them: "+m.name+"/app", "refused or fail on "+m.name+"/app")

	remove()
	m.await("app", lackingRack)
	eventually(t, func() error { return differs(0, must(c.Metric("nodeinfo_unwithdrawn_pods"))(t)) })
	awaitDoctor(t, 0)
}

func TestDeletingTheCRDWithdrawsEverything(t *testing.T) {
	m := newTeam(t)
	node := m.node("r1")
	m.place(m.asking("app", nil), node)
	t.Cleanup(func() { check(t, c.Install()) })
	kubectl(t, "", "delete", "crd", "nodeinfopolicies.nodeinfo.dev")
	m.await("app", lackingRack)
	// Once its watch has ended, a replica answers from the knowledge that there are no policies.
	eventually(t, func() error {
		name := "new-" + strings.ToLower(rand.Text())
		pod, err := m.try(m.preBound(name, node))
		if err != nil {
			return err
		}
		return differs(lackingRack, owned(pod.Annotations))
	})
	check(t, c.Settle())

	check(t, c.Install())
	eventually(t, func() error {
		_, err := c.ApplyPolicy(m.name, m.policy())
		return err
	})
	m.await("app", holding("r1"))
}
