//go:build e2e

package soak

import (
	"context"
	"math/rand/v2"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
)

// faults goes once through every kind of fault.
func (s *soak) faults(random *rand.Rand, proxy *cluster.Proxy) {
	leader := func() cluster.Replica {
		s.check(kube.Settle())
		replica, err := kube.Leader()
		s.check(err)
		return replica
	}
	cut := func(duration time.Duration, replicas []cluster.Replica, resources ...string) {
		s.t.Logf("cutting the watches of %v on %d replicas for %s", resources, len(replicas), duration)
		for _, replica := range replicas {
			proxy.Cut(replica, resources...)
			defer proxy.Cut(replica)
		}
		time.Sleep(duration)
	}
	all := []string{"nodeinfopolicies", "nodeinfobaselines", "nodeinfoprojections", "namespaces", "nodes", "pods"}

	// The cuts in this loop end before a replica can notice them. The one after it does not.
	for _, resource := range all {
		leader()
		replicas, err := kube.Replicas()
		s.check(err)
		cut(time.Duration(2+random.IntN(3))*time.Second, replicas, resource)
		time.Sleep(time.Second)
	}
	cut(22*time.Second, []cluster.Replica{leader()}, all...)

	victim := leader()
	s.t.Logf("killing the leader, %s", victim.Name)
	process, err := victim.Process()
	s.check(err)
	s.check(process.Kill())
	// A new pod is spared the kubelet's growing wait between restarts.
	s.check(kube.CoreV1().Pods(cluster.System).Delete(context.Background(), victim.Name, *metav1.NewDeleteOptions(0)))
	leader()

	s.t.Log("killing the API server")
	s.changing.Lock()
	defer s.changing.Unlock()
	s.check(kube.RestartAPIServer())
}

// churnInputs changes the rules, the projection, a namespace or a node ten times a second.
func (s *soak) churnInputs(ctx context.Context) {
	random := rand.New(rand.NewPCG(*seed, 1<<32))
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		// Most changes are to a node, and most leave the input open.
		in := s.nodes[random.IntN(len(s.nodes))]
		next := []state{open, open, open, open, closed}[random.IntN(5)]
		roll := random.IntN(30)
		if roll < 6 {
			in = s.namespaces[random.IntN(len(s.namespaces))]
			if random.IntN(5) == 0 {
				next = failing
			}
		}
		s.changing.Lock()
		if random.IntN(50) == 0 {
			churnProjection(random)
		}
		if roll == 0 {
			s.deploy(random, next)
		} else if err := s.advance(in, next); err != nil {
			s.t.Error(err)
		}
		s.changing.Unlock()
	}
}
