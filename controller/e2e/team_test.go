//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

const (
	rack    = engine.Attribute("value/rack")
	rackKey = "value.nodeinfo.dev/rack"
)

type keys = map[string]string

// team is a namespace in which the tenant may do anything, with a policy of
// the same name. At first that gives value/rack from a node label of the team's own.
type team struct {
	t    *testing.T
	name string
	// pods acts as the tenant.
	pods corev1client.PodInterface
}

var teams atomic.Int32

func newTeam(t *testing.T) *team {
	t.Helper()
	m := newTeamWithoutPolicy(t)
	m.apply(m.policy())
	return m
}

func newTeamWithoutPolicy(t *testing.T) *team {
	t.Helper()
	name := fmt.Sprintf("team-%d", teams.Add(1))
	m := &team{t, name, c.Tenant.CoreV1().Pods(name)}
	check(t, c.AddNamespace(name, keys{"pod-security.kubernetes.io/enforce": "restricted", "nodeinfo": "yes"}))
	t.Cleanup(m.remove)
	meta, all := metav1.ObjectMeta{Name: "owner"}, []string{"*"}
	must(c.RbacV1().Roles(name).Create(t.Context(), &rbacv1.Role{
		ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: all, Resources: all, Verbs: all}},
	}, metav1.CreateOptions{}))(t)
	must(c.RbacV1().RoleBindings(name).Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "owner"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "tenant"}},
	}, metav1.CreateOptions{}))(t)
	eventually(t, func() error {
		_, err := m.pods.List(t.Context(), metav1.ListOptions{})
		return err
	})
	return m
}

func (m *team) remove() {
	if m.t.Failed() {
		out, _ := cluster.Run("", "kubectl", "get", "pods,events", "-n", m.name)
		m.t.Log(out.Stdout)
	}
	check(m.t, c.CoreV1().Namespaces().Delete(context.Background(), m.name, metav1.DeleteOptions{}))
	check(m.t, c.CoreV1().Pods(m.name).DeleteCollection(context.Background(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	kubectl(m.t, "", "delete", "nodeinfopolicy", m.name, "--ignore-not-found")
}

// rackLabel is the node label behind value/rack.
func (m *team) rackLabel() string { return m.name + ".example/rack" }

func (m *team) policy() engine.PolicySpec {
	return engine.PolicySpec{
		Match:  fmt.Sprintf("ns.name == '%s' && ns.labels[?'nodeinfo'].orValue('') == 'yes'", m.name),
		Values: []engine.Rule{{Name: "rack", Expression: fmt.Sprintf("node.labels[?'%s']", m.rackLabel())}},
	}
}

// denying is the policy with value/rack denied.
func (m *team) denying() engine.PolicySpec {
	spec := m.policy()
	spec.Deny = []engine.Rule{{Name: "rack", Expression: "attr.name == 'value/rack'"}}
	return spec
}

func (m *team) manifestOf(spec engine.PolicySpec) string {
	return manifest(m.t, engine.NodeInfoPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: engine.APIVersion, Kind: "NodeInfoPolicy"}, ObjectMeta: metav1.ObjectMeta{Name: m.name}, Spec: spec,
	})
}

func (m *team) apply(spec engine.PolicySpec) {
	m.t.Helper()
	must(c.ApplyPolicy(m.name, spec))(m.t)
}

// setRack removes the label if the value is empty.
func (m *team) setRack(node, value string) {
	m.t.Helper()
	label := &value
	if value == "" {
		label = nil
	}
	must(c.Patch("/api/v1/nodes/"+node, metadataPatch("labels", map[string]*string{m.rackLabel(): label})))(m.t)
}

func metadataPatch[V string | *string](field string, entries map[string]V) string {
	text, _ := json.Marshal(entries)
	return fmt.Sprintf(`{"metadata": {%q: %s}}`, field, text)
}

// node adds one with no kubelet, in the given rack.
func (m *team) node(rack string) string {
	m.t.Helper()
	name := fmt.Sprintf("%s-node-%d", m.name, teams.Add(1))
	check(m.t, c.AddNode(name, keys{m.rackLabel(): rack}))
	m.t.Cleanup(func() { _ = c.CoreV1().Nodes().Delete(context.Background(), name, metav1.DeleteOptions{}) })
	return name
}

// pod returns one for the real node, which reports what it first reads.
func (m *team) pod(name string, annotations keys) *corev1.Pod {
	pod := cluster.NewPod(m.name, name, annotations)
	pod.Spec.Containers[0].Command = []string{"sh", "-c", reportAndWait}
	pod.Spec.NodeSelector = keys{corev1.LabelHostname: cluster.Node}
	return pod
}

// asking returns a pod that asks for value/rack as the env var RACK and the file rack.
func (m *team) asking(name string, more keys) *corev1.Pod {
	annotations := keys{engine.EnvPrefix + "RACK": string(rack), engine.FilePrefix + "rack": string(rack)}
	maps.Copy(annotations, more)
	return m.pod(name, annotations)
}

// preBound returns an asking pod that is created with its node.
func (m *team) preBound(name, node string) *corev1.Pod {
	pod := m.asking(name, nil)
	pod.Spec.NodeName = node
	return pod
}

func (m *team) try(pod *corev1.Pod) (*corev1.Pod, error) {
	return m.pods.Create(m.t.Context(), pod, metav1.CreateOptions{})
}

func (m *team) create(pod *corev1.Pod) *corev1.Pod {
	m.t.Helper()
	return must(m.try(pod))(m.t)
}

func (m *team) get(name string) *corev1.Pod {
	m.t.Helper()
	return must(m.pods.Get(m.t.Context(), name, metav1.GetOptions{}))(m.t)
}

// unbound creates a pod that no scheduler will bind.
func (m *team) unbound(pod *corev1.Pod) *corev1.Pod {
	m.t.Helper()
	pod.Spec.SchedulerName = cluster.ByHand
	return m.create(pod)
}

// place creates and binds a pod, and returns it as it is just afterwards.
func (m *team) place(pod *corev1.Pod, node string) *corev1.Pod {
	m.t.Helper()
	check(m.t, cluster.Bind(c.Tenant, m.unbound(pod), node))
	return m.get(pod.Name)
}

// owned returns the controller-owned keys, but for the time of the last change.
func owned(all keys) keys {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !engine.IsOwned(key) || key == engine.KeyChangedAt })
	return kept
}

func holding(rack string) keys { return keys{rackKey: rack, engine.KeyReady: "true"} }

var lackingRack = keys{engine.KeyMissing: string(rack)}

func (m *team) await(name string, annotations keys) {
	m.t.Helper()
	eventually(m.t, func() error { return differs(annotations, owned(m.get(name).Annotations)) })
}

// wantFromAdmission checks that the pod got its answer with its node: the reconciler would have set changed-at.
func wantFromAdmission(t *testing.T, pod *corev1.Pod, annotations keys) {
	t.Helper()
	equal(t, annotations, owned(pod.Annotations))
	equal(t, "", pod.Annotations[engine.KeyChangedAt])
}

// awaitEvent returns the message of the pod's Event with that reason.
func (m *team) awaitEvent(pod, reason string) (message string) {
	m.t.Helper()
	eventually(m.t, func() error {
		events, err := c.Tenant.CoreV1().Events(m.name).List(m.t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod + ",reason=" + reason})
		if err != nil {
			return err
		} else if len(events.Items) == 0 {
			return fmt.Errorf("%s has no %s Event", pod, reason)
		}
		message = events.Items[0].Message
		return nil
	})
	return message
}
