//go:build e2e

// Package soak churns pods, nodes, namespaces, policies, baselines and a projection through faults: run "make soak".
package soak

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

var (
	podCount  = flag.Int("pods", 10_000, "how many pods to create, at the least")
	seed      = flag.Uint64("seed", 1, "the seed of every random choice")
	freshness = flag.String("freshness", "live", "the chart's value of that name")

	kube *cluster.Cluster
)

// maxRounds bounds the rounds of faults, so that a soak which creates no pods still ends.
const maxRounds = 30

func TestMain(m *testing.M) {
	os.Exit(cluster.Main(func(started *cluster.Cluster) (int, error) {
		kube = started
		return m.Run(), nil
	}))
}

type soak struct {
	t                 *testing.T
	baseline, policy  *input
	namespaces, nodes []*input
	// changing is locked to change an input, and to kill the API server, so that the outcome of each change is known.
	changing sync.Mutex

	mu      sync.Mutex
	changes []change
	// created has, for each pod, the earliest revision from which its values may come.
	created map[types.UID]int64
	// sightings has the first revision at which each value was seen.
	sightings map[sighting]int64
	// pinned has the first value that each pod was seen to have pinned.
	pinned map[types.UID]string
}

func (s *soak) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestSoak(t *testing.T) {
	s := &soak{t: t, created: map[types.UID]int64{}, sightings: map[sighting]int64{}, pinned: map[types.UID]string{}}
	proxy, err := kube.StartProxy()
	s.check(err)
	s.check(kube.LoadImage())
	s.check(kube.Install(cluster.ViaProxy, "--set=requireBaseline=true,freshness="+*freshness))
	s.addInputs()
	s.addImageRewriter()
	s.check(s.observe(t.Context()))

	churning, stop := context.WithCancel(t.Context())
	var churn sync.WaitGroup
	defer churn.Wait()
	defer stop()
	churn.Go(func() { s.churnInputs(churning) })
	churn.Go(func() { s.churnPods(churning, 0, 12, s.nodes[:1], time.Second) })
	for worker := 1; worker <= 10; worker++ {
		churn.Go(func() { s.churnPods(churning, worker, 30, s.nodes[1:], 100*time.Millisecond) })
	}
	random := rand.New(rand.NewPCG(*seed, 1<<33))
	for round := 0; round == 0 || s.podsCreated() < *podCount; round++ {
		if round == maxRounds {
			t.Fatalf("only %d pods were created", s.podsCreated())
		}
		s.replaceFullPod(t.Context())
		s.faults(random, proxy)
		s.check(kube.Settle())
		time.Sleep(3 * time.Second)
		t.Logf("%d pods so far", s.podsCreated())
	}
	stop()
	churn.Wait()
	s.applyProjection()
	s.changeNodesUnderPins()
	s.replaceFullPod(t.Context())
	s.endWithFailingMatch(random)

	s.check(cluster.Poll(3*time.Minute, s.converged))
	s.check(cluster.Poll(time.Minute, noDrift))
	s.checkSightings()
}

func (s *soak) addInputs() {
	s.baseline = baselineInput()
	s.policy = policyInput(s.baseline)
	s.nodes = []*input{labelledInput("nodes", cluster.Node)}
	for i := range 20 {
		name := fmt.Sprint("node-", i)
		s.check(kube.AddNode(name, nil))
		s.nodes = append(s.nodes, labelledInput("nodes", name))
	}
	for i := range 6 {
		name := fmt.Sprint("team-", i)
		s.check(kube.AddNamespace(name, nil))
		s.namespaces = append(s.namespaces, labelledInput("namespaces", name))
	}
	s.openAll(slices.Concat(s.nodes, s.namespaces)...)
	_, err := kube.ApplyPolicy("closed-nodes", closedNodes)
	s.check(err)
	s.applyProjection()
}

func (s *soak) podsCreated() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.created)
}

// inputsOf returns the baseline, the namespace and the node, in that order.
func (s *soak) inputsOf(namespace, node string) []*input {
	inputs := []*input{s.baseline}
	for _, in := range slices.Concat(s.namespaces, s.nodes) {
		if in.name == namespace || in.name == node {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// converged returns nil once every pending pod has what its inputs now give.
func (s *soak) converged() error {
	pods, err := kube.CoreV1().Pods("").List(s.t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName!=,status.phase=Pending"})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if !strings.HasPrefix(pod.Namespace, "team-") {
			continue
		}
		if err := s.hasFinalProjection(&pod); err != nil {
			return err
		}
		if !engine.ReadRequest(&pod).Active {
			continue
		}
		if err := hasValue(&pod, s.finalValueOf(&pod)); err != nil {
			return err
		}
	}
	return nil
}

func hasValue(pod *corev1.Pod, want string) error {
	value := pod.Annotations[markKey]
	ready := pod.Annotations[engine.KeyReady]
	if value != want || (ready == "") != (want == "") {
		return fmt.Errorf("%s/%s has %q, and ready is %q: want %q", pod.Namespace, pod.Name, value, ready, want)
	}
	return nil
}

func (s *soak) hasFinalValue(ctx context.Context, pod *corev1.Pod) error {
	pod, err := kube.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return errors.Join(hasValue(pod, s.finalValueOf(pod)), s.hasFinalProjection(pod))
}

func noDrift() error {
	out, err := cluster.Run("", "kubectl", "nodeinfo", "audit", "-o", "json")
	var audit struct {
		Findings []struct{ Check, Object, Message string }
	}
	if out.Code > 1 || json.Unmarshal([]byte(out.Stdout), &audit) != nil {
		return fmt.Errorf("audit did not run: %w", err)
	}
	for _, finding := range audit.Findings {
		// The full pod may have no room to be told what it lacks.
		if (finding.Check == "drift" || finding.Check == "unwired") && finding.Object != "Pod/"+fullPod {
			return fmt.Errorf("%s: %s", finding.Check, finding.Message)
		}
	}
	return nil
}

// checkSightings fails the test for each value that the inputs did not allow at any time
// between the creation of its pod and its sighting.
func (s *soak) checkSightings() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var containers, projected, wrong int
	for seen, at := range s.sightings {
		if seen.inContainer {
			containers++
		}
		if seen.isProjected {
			projected++
		}
		// A pod whose creation was never answered counts as created at revision 0.
		if !allowedBetween(seen.value, s.policy, s.inputsOf(seen.namespace, seen.node), s.created[seen.uid], at) {
			wrong++
			if wrong <= 10 {
				s.t.Errorf("never allowed from its creation at %d until %d: %+v", s.created[seen.uid], at, seen)
			}
		}
	}
	s.t.Logf("%d pods; %d values seen, %d of them read by containers and %d projected; %d wrong",
		len(s.created), len(s.sightings), containers, projected, wrong)
	if containers == 0 || min(projected, len(s.sightings)-projected) < len(s.created)/10 {
		s.t.Error("too little was delivered to show anything")
	}
}
