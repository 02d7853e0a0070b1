package workload

import (
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
)

// Affinities works out the node affinity that admission adds to workloads under one set of policies.
// It remembers the prover's answers, since many workloads ask the same.
type Affinities struct {
	policies *engine.PolicySet
	answers  map[labelQuestion][]engine.LabelChoice
}

type labelQuestion struct {
	namespace *engine.Namespace
	attribute engine.Attribute
}

// NewAffinities returns the affinities under a set of policies.
func NewAffinities(policies *engine.PolicySet) *Affinities {
	return &Affinities{policies: policies, answers: map[labelQuestion][]engine.LabelChoice{}}
}

// Of returns the labels that admission makes the pods of a workload need. It returns
// none for a pod that exists, whose own affinity has whatever was added.
func (a *Affinities) Of(w *Workload, ns *engine.Namespace) []engine.LabelChoice {
	if w.Exists || !w.Served || w.isDaemon {
		return nil
	}
	labelsBehind := func(attribute engine.Attribute) []engine.LabelChoice {
		question := labelQuestion{namespace: ns, attribute: attribute}
		if _, isAnswered := a.answers[question]; !isAnswered {
			a.answers[question] = a.policies.LabelsBehind(ns, attribute)
		}
		return a.answers[question]
	}
	return engine.NodeAffinity(w.scheduledPod(), labelsBehind).Added
}

// UnmetChoices returns the choices of which the node has no label.
func (n *Node) UnmetChoices(choices []engine.LabelChoice) []engine.LabelChoice {
	hasLabel := func(key string) bool {
		_, present := n.Get(engine.Attribute("label/" + key))
		return present
	}
	var unmet []engine.LabelChoice
	for _, choice := range choices {
		if !slices.ContainsFunc(choice, hasLabel) {
			unmet = append(unmet, choice)
		}
	}
	return unmet
}

// DescribeChoices writes, for example, "the label a or b, and the label c".
func DescribeChoices(choices []engine.LabelChoice) string {
	phrases := make([]string, len(choices))
	for i, choice := range choices {
		phrases[i] = "the label " + strings.Join(choice, " or ")
	}
	return strings.Join(phrases, ", and ")
}
