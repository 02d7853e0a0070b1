//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// defaultSettleTime undoes [shortSettleTime].
const defaultSettleTime = "--set=settleTime=5s"

// The team's node has a secret label, which one of these allows and the other denies.
const (
	secretText = "the-secret"
	allowAll   = `allow: [{name: labels, expression: "attr.source == 'label'"}]`
	denySecret = `deny: [{name: secret, expression: "attr.key.endsWith('/secret')"}]`
)

// secretFixture is a team whose node has a secret, and a folder for its policies. It records every
// version of the team's pods, and fails the test if one has ever had the secret.
type secretFixture struct {
	*teamFixture
	dir, node string

	mu       sync.Mutex
	versions []*corev1.Pod
}

func newSecretFixture(t *testing.T) *secretFixture {
	t.Helper()
	f := &secretFixture{teamFixture: newTeamWithoutPolicy(t), dir: t.TempDir()}
	f.node = f.teamFixture.node("r1")
	kubectl(t, "", "label", "node", f.node, f.name+".example/secret="+secretText)
	changes := must(f.pods.Watch(t.Context(), metav1.ListOptions{}))(t)
	go func() {
		for change := range changes.ResultChan() {
			if pod, isPod := change.Object.(*corev1.Pod); isPod {
				f.mu.Lock()
				f.versions = append(f.versions, pod)
				f.mu.Unlock()
			}
		}
	}()
	t.Cleanup(func() { kubectl(t, "", "delete", "nodeinfopolicies,nodeinfobaselines", "--all", "--wait=false") })
	return f
}

// write saves a policy for the team as policies/NAME.yaml. Each of the parts is a field of its spec.
func (f *secretFixture) write(name string, parts ...string) {
	f.t.Helper()
	const layout = "{apiVersion: %s, kind: NodeInfoPolicy, metadata: {name: %s}, spec: {match: \"ns.name == '%s'\", %s}}\n"
	f.writeFile("policies/"+name+".yaml", fmt.Sprintf(layout, v1alpha1.APIVersion, name, f.name, strings.Join(parts, ", ")))
}

func (f *secretFixture) writeFile(path, content string) {
	f.t.Helper()
	check(f.t, os.MkdirAll(filepath.Dir(f.path(path)), 0o700))
	check(f.t, os.WriteFile(f.path(path), []byte(content), 0o600))
}

func (f *secretFixture) path(name string) string { return filepath.Join(f.dir, name) }

// applyFolder applies the policies, one at a time in order of name, and returns kubectl's warnings.
func (f *secretFixture) applyFolder() string {
	f.t.Helper()
	return must(cluster.Run("", "kubectl", "apply", "-f", f.path("policies")))(f.t).Stderr
}

// prying returns a pod that asks for everything, and for the secret by name.
func (f *secretFixture) prying(name string) *corev1.Pod {
	return f.pod(name, keys{engine.EnvPrefix + "ALL": "*", engine.EnvPrefix + "SECRET": "label/" + f.name + ".example/secret"})
}

// repeat calls step, with a pause after each call, until stop is first called.
func repeat(pause time.Duration, step func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			step()
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		running.Wait()
	})
}

// placeWithoutPause places new prying pods until stop is called.
func (f *secretFixture) placeWithoutPause() (stop func()) {
	return repeat(20*time.Millisecond, func() {
		pod := f.prying(fmt.Sprint("new-", lastNumber.Add(1)))
		pod.Spec.NodeName = f.node
		if _, err := f.try(pod); err != nil {
			f.t.Error(err)
		}
	})
}

// textsOf returns each text that a pod has had for an annotation since it was bound, in order.
func (f *secretFixture) textsOf(name, key string) []string {
	f.t.Helper()
	var texts []string
	for _, pod := range f.allVersions() {
		if pod.Name == name && pod.Spec.NodeName != "" {
			texts = append(texts, pod.Annotations[key])
		}
	}
	return slices.Compact(texts)
}

// allVersions waits until the watch has caught up.
func (f *secretFixture) allVersions() (versions []*corev1.Pod) {
	f.t.Helper()
	marker := f.unbound(f.pod(fmt.Sprint("marker-", lastNumber.Add(1)), nil))
	eventually(f.t, func() error {
		f.mu.Lock()
		defer f.mu.Unlock()
		versions = slices.Clone(f.versions)
		return same(true, slices.ContainsFunc(versions, func(pod *corev1.Pod) bool { return pod.UID == marker.UID }))
	})
	return versions
}

// wantNoLeak waits until the pod "held" and a new one both show the node's rack, as a sign that the allow
// is in force. It then checks that no version of any pod has had the secret.
func (f *secretFixture) wantNoLeak() {
	f.t.Helper()
	awaitSettled(f.t)
	for _, name := range []string{"held", f.place(f.prying(fmt.Sprint("after-", lastNumber.Add(1))), f.node).Name} {
		eventually(f.t, func() error { return contains(f.get(name).Annotations[engine.All.AnnotationKey()], f.rackLabel()) })
	}
	for _, pod := range f.allVersions() {
		if strings.Contains(fmt.Sprint(pod.Annotations), secretText) {
			f.t.Fatalf("%s has had the secret: %v", pod.Name, pod.Annotations)
		}
	}
}

// awaitSettled waits until both replicas have seen the last change settle, and the leader has followed it.
func awaitSettled(t *testing.T) {
	t.Helper()
	for _, metric := range []struct {
		name string
		want float64
	}{{"nodeinfo_rules_settled", 2}, {"nodeinfo_queued_pods", 0}} {
		time.Sleep(500 * time.Millisecond)
		awaitMetric(t, metric.want, metric.name)
	}
}

// deleteAllRules returns once no policy or baseline applies. A deleted baseline does until the rules
// settle, and would withhold the values of the next test.
func deleteAllRules(t *testing.T) {
	t.Helper()
	kubectl(t, "", "delete", "nodeinfoprojections,nodeinfopolicies,nodeinfobaselines", "--all")
	awaitSettled(t)
}

// TestAnOrdinaryApplyLeaksNothing has no baseline. It deletes every policy, so it runs alone.
func TestAnOrdinaryApplyLeaksNothing(t *testing.T) {
	t.Cleanup(func() { check(t, kube.Install()) })
	check(t, kube.Install(defaultSettleTime))

	t.Run("a deny moves to another file and back", func(t *testing.T) {
		f := newSecretFixture(t)
		f.write("apps", allowAll, denySecret)
		f.applyFolder()
		f.place(f.prying("held"), f.node)
		stop := f.placeWithoutPause()
		defer stop()
		for round := range 5 {
			if round%2 == 0 {
				f.write("apps", allowAll)
				f.write("security", denySecret)
			} else {
				f.write("apps", allowAll, denySecret)
				f.write("security", "deny: []")
			}
			f.applyFolder()
		}
		stop()
		f.wantNoLeak()
	})

	t.Run("a folder is applied to an empty cluster and deleted", func(t *testing.T) {
		f := newSecretFixture(t)
		awaitSettled(t)
		f.place(f.prying("held"), f.node)
		f.write("apps", allowAll)
		f.write("guardrails", denySecret)
		f.applyFolder()
		f.wantNoLeak()

		// The deny is deleted first, which is the worse order.
		stop := f.placeWithoutPause()
		defer stop()
		kubectl(t, "", "delete", "nodeinfopolicies", "guardrails", "apps")
		eventually(t, func() error { return same("{}", f.get("held").Annotations[engine.All.AnnotationKey()]) })
		stop()
		f.applyFolder()
		f.wantNoLeak()
	})

	t.Run("a value moves to another file", func(t *testing.T) {
		f := newSecretFixture(t)
		const value = `values: [{name: rack, expression: "'r1'"}]`
		f.write("a", value)
		f.applyFolder()
		wantFromAdmission(t, f.place(f.asking("app", nil), f.node), havingRack("r1"))
		awaitSettled(t)
		f.write("a", "values: []")
		f.write("b", value)
		f.applyFolder()
		awaitSettled(t)
		equal(t, []string{"r1"}, f.textsOf("app", rackKey))
	})
}

// changeWithoutPause stores the policy "busy" again each second, with another rule, until stop is called.
// Each version has the given value.
func (f *secretFixture) changeWithoutPause(value engine.Rule) (stop func()) {
	return repeat(time.Second, func() {
		_, err := kube.ApplyPolicy("busy", engine.PolicySpec{
			Match:  fmt.Sprintf("ns.name == '%s'", f.name),
			Values: []engine.Rule{value},
			Allow:  []engine.Rule{{Name: "other", Expression: fmt.Sprintf("attr.key == 'no-such-key-%d'", lastNumber.Add(1))}},
		})
		if err != nil {
			f.t.Error(err)
		}
	})
}

// TestAnApplyLeaksNothingWhenBoundPodsCatchUp has no baseline, and rules that never pause. It runs alone.
func TestAnApplyLeaksNothingWhenBoundPodsCatchUp(t *testing.T) {
	// The settle time is long, so that the rules do not settle between two changes on a slow machine.
	const settleTime = 15 * time.Second
	t.Cleanup(func() { check(t, kube.Install()) })
	check(t, kube.Install("--set=settleTime="+settleTime.String()))
	f := newSecretFixture(t)
	awaitSettled(t)
	f.place(f.prying("held"), f.node)

	stop := f.changeWithoutPause(engine.Rule{Name: "early", Expression: "'caught-up'"})
	defer stop()

	// The allow arrives shortly before bound pods catch up, and its deny only after they have.
	time.Sleep(state.LongestUnsettled - settleTime/2)
	f.write("apps", allowAll)
	f.applyFolder()
	eventually(t, func() error { return contains(f.get("held").Annotations[engine.All.AnnotationKey()], "caught-up") })
	f.write("guardrails", denySecret)
	f.applyFolder()

	stop()
	f.wantNoLeak()
}
