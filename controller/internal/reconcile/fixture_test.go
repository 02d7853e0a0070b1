package reconcile

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"

	"nodeinfo.dev/nodeinfo/controller/internal/certs"
	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

const (
	rackPolicy    = `{match: "ns.name == 'team'", values: [{name: rack, expression: "node.labels[?'rack']"}]}`
	denyingPolicy = `{match: "true", deny: [{name: all, expression: "true"}]}`
)

// lacking is the controller-owned annotations of a pod that is not given value/rack.
var lacking = keys{engine.KeyMissing: "value/rack"}

// delivered returns the controller-owned annotations of a pod that is given this text for value/rack.
func delivered(text string) keys { return keys{rack: text, engine.KeyReady: "true"} }

// fixture is a leader on a cluster where the pod team/app has value/rack, r1, from the node "n".
type fixture struct {
	*apitest.Server
	t        *testing.T
	cluster  *state.State
	registry *prometheus.Registry
	recorder *record.FakeRecorder
	addsEnv  *atomic.Bool
}

// withLeader runs a test on a fake clock. It uses Watched freshness, which must not weaken the leader's own reads.
func withLeader(t *testing.T, test func(fixture)) { withLeaderOf(t, state.Options{}, test) }

// withLeaderOf is withLeader with more options. The test begins once the rules have settled.
func withLeaderOf(t *testing.T, options state.Options, test func(fixture)) {
	options.Freshness, options.Unserved = state.Watched, []string{"left-out"}
	if options.PinKey == nil {
		options.PinKey = func() certs.PinKey { return certs.PinKey{Secret: "key"} }
	}
	synctest.Test(t, func(t *testing.T) {
		f := fixture{Server: apitest.New(), t: t, registry: prometheus.NewRegistry(), recorder: record.NewFakeRecorder(10_000), addsEnv: new(atomic.Bool)}
		f.PutNamespace("team", keys{"team": "a"})
		f.PutNode("n", keys{"rack": "r1"})
		f.PutPolicy("rack", rackPolicy)
		f.putPod("team", "app", delivered("r1"))
		clients, err := state.NewClients(f.Config())
		if err != nil {
			t.Fatal(err)
		}
		cluster := state.New(clients, options)
		f.cluster = cluster
		go cluster.Run(t.Context())
		t.Cleanup(func() { time.Sleep(time.Minute) }) // for the watches and workers to end
		time.Sleep(time.Second + options.SettleTime)
		reconciler := New(cluster, clients, f.recorder, Options{
			FingerprintKey: func() []byte { return []byte("secret") },
			AddsEnv:        f.addsEnv.Load,
		}, f.registry)
		go reconciler.Run(t.Context())
		time.Sleep(time.Second)
		test(f)
	})
}

// putPod stores a pod on the node "n" that asks for value/rack.
func (f fixture) putPod(namespace, name string, more keys) {
	annotations := keys{engine.EnvPrefix + "RACK": "value/rack"}
	maps.Copy(annotations, more)
	pod := apitest.Pod(namespace, name, "n", annotations)
	pod.CreationTimestamp = metav1.Now()
	f.Put(apitest.Encode(pod))
}

func (f fixture) pod(namespace, name string) *corev1.Pod {
	return apitest.Get[corev1.Pod](f.Server, "pods", namespace, name)
}

// want gives the leader a few seconds, and then checks the controller-owned annotations of team/app.
func (f fixture) want(annotations keys) {
	f.t.Helper()
	f.wantOf("team", "app", annotations)
}

// wantOf is want for any pod.
func (f fixture) wantOf(namespace, name string, annotations keys) {
	f.t.Helper()
	time.Sleep(3 * time.Second)
	got := f.pod(namespace, name).Annotations
	maps.DeleteFunc(got, func(key, _ string) bool { return !engine.IsOwned(key) || key == engine.KeyChangedAt })
	if diff := cmp.Diff(annotations, got, cmpopts.EquateEmpty()); diff != "" {
		f.t.Errorf("%s/%s (-want +got):\n%s", namespace, name, diff)
	}
}

// metric sums the series of a counter or gauge.
func (f fixture) metric(name string) (sum float64) {
	families, err := f.registry.Gather()
	if err != nil {
		f.t.Fatal(err)
	}
	for _, family := range families {
		if family.GetName() != name {
			continue
		}
		for _, series := range family.Metric {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
		return sum
	}
	f.t.Fatalf("there is no metric %s", name)
	return 0
}

// wantEvents checks the distinct reasons of the Events since it was last called. None may give a value.
func (f fixture) wantEvents(reasons ...string) {
	f.t.Helper()
	var got []string
	for len(f.recorder.Events) > 0 {
		event := <-f.recorder.Events
		if strings.Contains(event, "r1") || strings.Contains(event, "r2") {
			f.t.Errorf("an Event gives a value: %s", event)
		}
		got = append(got, strings.Fields(event)[1])
	}
	slices.Sort(got)
	if diff := cmp.Diff(reasons, slices.Compact(got)); diff != "" {
		f.t.Errorf("Events (-want +got):\n%s", diff)
	}
}

// failPatches answers with err each patch of a pod for which shouldFail is true.
func (f fixture) failPatches(err error, shouldFail func(apitest.Request) bool) {
	f.Intercept(func(r apitest.Request) error {
		if r.Verb == "patch" && r.Resource == "pods" && shouldFail(r) {
			return err
		}
		return nil
	})
}
