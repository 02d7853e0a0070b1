//go:build e2e

package soak

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// Each is both a label and an annotation.
const (
	projectedMark   = "soak.example/mark"
	projectedSecret = "soak.example/secret"
)

var (
	projection = v1alpha1.ProjectionSpec{
		Match:       "ns.name.startsWith('team-')",
		Labels:      map[string]string{projectedMark: "value/label-mark", projectedSecret: string(secret)},
		Annotations: map[string]string{projectedMark: "value/mark", projectedSecret: string(secret)},
		Env:         map[string]string{"PROJECTED": "value/mark"},
	}
	// fromLabel undoes what value/label-mark does to the text of value/mark.
	fromLabel = strings.NewReplacer("_", "=", ".", " ")
)

// churnProjection applies the projection, or less often deletes it. Either may be refused, or lost, in a fault.
func churnProjection(random *rand.Rand) {
	if random.IntN(4) == 0 {
		_ = kube.DeleteProjection("soak")
	} else {
		_, _ = kube.ApplyProjection("soak", projection)
	}
}

func (s *soak) applyProjection() {
	s.check(cluster.Poll(time.Minute, func() error {
		_, err := kube.ApplyProjection("soak", projection)
		return err
	}))
}

// projectedValues returns, in the form of value/mark, each text that a pod has from the projection.
func (s *soak) projectedValues(pod *corev1.Pod) []string {
	_, hasLabel := pod.Labels[projectedSecret]
	if _, hasAnnotation := pod.Annotations[projectedSecret]; hasLabel || hasAnnotation {
		s.t.Errorf("%s/%s was projected %s, which no baseline approved", pod.Namespace, pod.Name, secret)
	}
	values := []string{
		fromLabel.Replace(pod.Labels[projectedMark]), pod.Annotations[projectedMark], pod.Annotations[engine.CarrierPrefix+"PROJECTED"],
	}
	for _, status := range pod.Status.ContainerStatuses {
		if ended := status.State.Terminated; ended != nil && strings.HasPrefix(ended.Message, "projected:") {
			values = append(values, strings.TrimSpace(strings.TrimPrefix(ended.Message, "projected:")))
		}
	}
	return values
}

// hasFinalProjection returns nil if a pod has what the projection gives once the inputs are at rest.
func (s *soak) hasFinalProjection(pod *corev1.Pod) error {
	wantLabel := finalValue(s.policy, s.inputsOf(pod.Namespace, pod.Spec.NodeName))
	label, annotation := fromLabel.Replace(pod.Labels[projectedMark]), pod.Annotations[projectedMark]
	// Only the annotation has the attribute that the pod may have pinned.
	if wantAnnotation := s.finalValueOf(pod); label != wantLabel || annotation != wantAnnotation {
		return fmt.Errorf("%s/%s was projected %q and %q: want %q and %q", pod.Namespace, pod.Name, label, annotation, wantLabel, wantAnnotation)
	}
	return nil
}
