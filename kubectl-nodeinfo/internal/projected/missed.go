package projected

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/internal/plural"
)

// Missed is a key that a projection asks for, and that a pod does not get.
type Missed struct {
	// In is label, annotation or env.
	In        results.Part     `json:"in"`
	Key       string           `json:"key"`
	Attribute engine.Attribute `json:"attribute"`
	// Projections names those that ask for it.
	Projections []string `json:"projections"`
	// Containers names those that are not given an env var.
	Containers []string     `json:"containers,omitempty"`
	Cause      results.Miss `json:"cause"`
	// Reason is why the attribute is withheld, if that is the cause.
	Reason engine.Reason `json:"reason,omitempty"`
}

// Missed lists what the workload's pods lack in an answer, in order of key.
func (c *Cover) Missed(answer engine.Projected) []Missed {
	var all []Missed
	for _, outcome := range answer.Outcomes {
		missed := Missed{In: outcome.Part, Key: outcome.Key, Attribute: outcome.Attribute, Projections: outcome.Projections}
		all = append(all, c.missedByContainers(missed)...)
		// If no container has an env var, each has had its own reason.
		isSaid := outcome.Part == results.InEnv && !slices.Contains(c.Subject.Env, outcome.Key)
		if outcome.Miss != "" && !isSaid {
			missed.Cause, missed.Reason = outcome.Miss, outcome.Outcome.Reason
			all = append(all, missed)
		}
	}
	return all
}

// missedByContainers completes missed once for each cause that some containers have.
func (c *Cover) missedByContainers(missed Missed) []Missed {
	var all []Missed
	for _, miss := range c.envMisses {
		if miss.Part != missed.In || miss.Key != missed.Key {
			continue
		}
		i := slices.IndexFunc(all, func(other Missed) bool { return other.Cause == miss.Miss })
		if i < 0 {
			missed.Cause = miss.Miss
			i, all = len(all), append(all, missed)
		}
		if !c.Workload.Partial {
			all[i].Containers = append(all[i].Containers, miss.Container)
		}
	}
	return all
}

// Subject names what is missed, such as "label example.com/rack" or "env ZONE in app".
func (m Missed) Subject() string {
	subject := string(m.In) + " " + m.Key
	if len(m.Containers) > 0 {
		subject += " in " + plural.Some(m.Containers, 3)
	}
	return subject
}

// DependsOnNode reports whether the pod might get the key on another node.
func (m Missed) DependsOnNode() bool {
	return m.Cause == results.MissWithheld || m.Cause == results.MissNotALabel || m.Cause == results.MissNoRoom
}

// Why gives the cause in words.
func (m Missed) Why() string {
	switch m.Cause {
	case results.MissDisputed:
		return "projections " + strings.Join(m.Projections, " and ") + " disagree on it"
	case results.MissOwn:
		return "it has its own"
	case results.MissOwnerSelects:
		return "its owner's selector names that label"
	case results.MissOwnerUnread:
		return "its owner was not read, so it is not known whether that selects on the label"
	case results.MissKubeSystem:
		return "no env var is added in kube-system"
	case results.MissEnvFrom:
		return "an envFrom could set that name"
	case results.MissNotOffered:
		return fmt.Sprintf("%s is not offered in its namespace", m.Attribute)
	case results.MissNoEnvVar:
		return "it was created without it"
	case results.MissNotALabel:
		return fmt.Sprintf("no label can hold the text of %s", m.Attribute)
	case results.MissNoRoom:
		return "the pod has no room for it"
	}
	why := fmt.Sprintf("%s is withheld (%s)", m.Attribute, m.Reason)
	if m.In == results.InEnv {
		why += ", so it reads as empty"
	}
	return why
}

// Fix says what to do about the cause.
func (m Missed) Fix() string {
	switch m.Cause {
	case results.MissDisputed:
		return "give the key one attribute, or keep the projections to different pods"
	case results.MissOwn:
		return "take the key out of its manifest, or replace its pods if something else set it, or leave it out with a podSelector"
	case results.MissOwnerSelects:
		return "project under another key, or leave it out with a podSelector"
	case results.MissKubeSystem:
		return "leave kube-system out of the projection's match"
	case results.MissEnvFrom:
		return "give the envFrom a prefix, or set overrideEnvFrom: true in the projection"
	case results.MissNoEnvVar:
		return "replace the pod"
	case results.MissNotALabel:
		return "project it as an annotation, or shorten it in a value"
	case results.MissNoRoom:
		return "project fewer keys, or shorter texts"
	}
	return "allow the attribute, or narrow the projection; `kubectl nodeinfo preview --explain` says why it is withheld"
}
