package engine

import (
	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/pods"
	"nodeinfo.dev/nodeinfo/engine/internal/prove"
)

type (
	// LabelChoice is some label keys, sorted, of which a node must have at least one.
	LabelChoice = pods.LabelChoice
	// Affinity is what admission adds to a pod that has KeyNodeAffinity.
	Affinity = pods.Affinity
)

// LabelsBehind returns choices that every node meets on which a namespace sees an attribute. It returns
// none where it cannot tell, or if the namespace sees the attribute on no possible node. It runs the
// prover, so it costs far more than a decision. It always gives the same answer to the same question.
func (set *PolicySet) LabelsBehind(ns *Namespace, a Attribute) []LabelChoice {
	var choices []LabelChoice
	for _, keys := range prove.LabelsBehind(set.inner, &ns.inner, a) {
		choices = append(choices, keys)
	}
	return choices
}

// NodeAffinity returns what admission adds to a wired pod's node affinity, given a function that answers
// as [PolicySet.LabelsBehind] does for its namespace. That is not called for a pod that gets none.
func NodeAffinity(pod *corev1.Pod, labelsBehind func(Attribute) []LabelChoice) Affinity {
	var choices []LabelChoice
	for _, a := range pods.AffinityAttributes(pod) {
		choices = append(choices, labelsBehind(a)...)
	}
	return pods.AddAffinity(pod, choices)
}
