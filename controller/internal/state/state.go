// Package state mirrors the pods, nodes, namespaces and policies of a cluster,
// and hands them to the engine when they can be trusted.
package state

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

// Observer hears of the changes that matter to a decision. Its methods must
// not block, or call the State.
type Observer interface {
	// PodChanged is given nil for a pod that is gone, or of no more concern.
	PodChanged(key Key, pod *Pod)
	NodeChanged(name string)
	NamespaceChanged(name string)
	// PolicyChanged is given the policy's rules before and after the change. Either
	// may be missing, and both are if only its status changed.
	PolicyChanged(versions []*engine.Policy)
}

// State is one replica's view of the cluster.
type State struct {
	clients  *Clients
	options  Options
	observer atomic.Pointer[Observer]

	pods       *mirror[Pod]
	nodes      *mirror[input[*engine.Node]]
	namespaces *mirror[input[*engine.Namespace]]
	policies   *mirror[Policy]

	// set is nil from a change of policies until it is next needed.
	set        atomic.Pointer[input[*PolicySet]]
	confirming *semaphore.Weighted
	backlog    backlog
}

// New returns an empty view.
func New(clients *Clients, options Options) *State {
	s := &State{clients: clients, options: options, confirming: semaphore.NewWeighted(policyReads), backlog: backlog{due: make(chan struct{}, 1)}}
	core := clients.Core.RESTClient()
	s.pods = &mirror[Pod]{resource: "pods", client: core, slim: s.slimPod, changed: func(key Key, old, now *Pod) {
		s.backlog.podChanged(old, now)
		if now == nil || !now.same(old) {
			s.tell(func(o Observer) { o.PodChanged(key, now) })
		}
	}}
	s.nodes = &mirror[input[*engine.Node]]{resource: "nodes", client: core, slim: slimInput(engine.NewNode),
		changed: func(key Key, _, _ *input[*engine.Node]) { s.tell(func(o Observer) { o.NodeChanged(key.Name) }) }}
	s.namespaces = &mirror[input[*engine.Namespace]]{resource: "namespaces", client: core, slim: slimInput(engine.NewNamespace),
		changed: func(key Key, _, _ *input[*engine.Namespace]) {
			s.tell(func(o Observer) { o.NamespaceChanged(key.Name) })
		}}
	s.policies = &mirror[Policy]{
		resource: PolicyResource.Resource, client: clients.Policies, slim: slimPolicy, changed: s.policyChanged,
		isCustom: true, pageSize: policyPageSize,
	}
	return s
}

// Run keeps the view current until ctx ends.
func (s *State) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, run := range []func(context.Context){s.pods.run, s.nodes.run, s.namespaces.run, s.policies.run, s.serveBacklog} {
		running.Go(func() { run(ctx) })
	}
	running.Wait()
}

// Observe sends changes to o, and to no one else, until stop is called.
func (s *State) Observe(o Observer) (stop func()) {
	s.observer.Store(&o)
	return func() { s.observer.CompareAndSwap(&o, nil) }
}

func (s *State) tell(call func(Observer)) {
	if o := s.observer.Load(); o != nil {
		call(*o)
	}
}

// Watches reports, for each resource, whether its mirror can be trusted.
func (s *State) Watches() map[string]bool {
	return map[string]bool{
		s.pods.resource: s.pods.pulse.fresh(), s.nodes.resource: s.nodes.pulse.fresh(),
		s.namespaces.resource: s.namespaces.pulse.fresh(), s.policies.resource: s.policies.pulse.fresh(),
	}
}

// Fresh returns [ErrStale] before the first sync, and while a watch is down or silent.
func (s *State) Fresh() error {
	var stale []error
	for resource, fresh := range s.Watches() {
		if !fresh {
			stale = append(stale, fmt.Errorf("%w: %s", ErrStale, resource))
		}
	}
	return errors.Join(stale...)
}

// WaitFresh returns when the view is fresh, or with an error when ctx ends.
func (s *State) WaitFresh(ctx context.Context) error {
	for s.Fresh() != nil && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
	}
	return ctx.Err()
}

// Pod returns nil for an unknown pod, and for a bound one that has nothing to do with nodeinfo.
func (s *State) Pod(key Key) *Pod { return s.pods.get(key) }

// Pods returns those that use nodeinfo and that keep accepts. It must not call the State.
func (s *State) Pods(keep func(*Pod) bool) []*Pod {
	return s.pods.values(func(p *Pod) bool { return p.Concerned() && keep(p) })
}

// ReadPod asks the API server.
func (s *State) ReadPod(ctx context.Context, key Key) (*corev1.Pod, error) {
	return s.clients.Core.Pods(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
}
