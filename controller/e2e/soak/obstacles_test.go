//go:build e2e

package soak

import (
	"context"
	"math/rand/v2"
	"time"

	registration "k8s.io/api/admissionregistration/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

// fullPod is the name of the pod of which etcd takes no more. It cannot be given a new value, only lose its old one.
const fullPod = "full"

// addImageRewriter has another webhook change the image in each of the controller's patches.
func (s *soak) addImageRewriter() {
	webhook := cluster.Webhook{
		Name:      "images",
		Operation: registration.Update,
		Status:    true,
		Condition: cluster.ByController,
		Patch:     cluster.RewriteImage,
	}
	for _, namespace := range s.namespaces {
		webhook.Namespaces = append(webhook.Namespaces, namespace.name)
	}
	remove, err := kube.AddWebhook(webhook)
	s.t.Cleanup(remove)
	s.check(err)
}

// replaceFullPod makes a new full pod, which has a value. No input changes meanwhile.
func (s *soak) replaceFullPod(ctx context.Context) {
	s.changing.Lock()
	defer s.changing.Unlock()
	namespace := s.namespaces[0]
	node := s.nodes[1]
	s.openAll(namespace, node)
	s.applyProjection()
	s.check(kube.DeleteFull(namespace.name, fullPod))
	pod := cluster.NewPod(namespace.name, fullPod, map[string]string{engine.EnvPrefix + "MARK": "value/mark"})
	pod.Spec.SchedulerName = cluster.ByHand
	cluster.Enlarge(pod)
	s.check(s.place(ctx, pod, node.name, false))
	s.check(cluster.Poll(time.Minute, func() error { return s.hasFinalValue(ctx, pod) }))
	s.check(kube.Fill(pod))
}

// endWithFailingMatch leaves one namespace's match failing, and then closes some nodes, so that the last check meets both.
func (s *soak) endWithFailingMatch(random *rand.Rand) {
	// The rules stay as they are, since the full pod could not be given the text of a new baseline.
	s.check(s.advance(s.namespaces[1], open))
	s.check(cluster.Poll(2*time.Minute, s.converged))
	s.check(s.advance(s.namespaces[1], failing))
	for i, node := range s.nodes {
		if i == 1 || random.IntN(2) == 0 { // node 1 is the full pod's
			s.check(s.advance(node, closed))
		}
	}
}
