package state

import (
	"maps"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/internal/history"
)

// interest is the keys that projections select on or set. A pod's summary has only these of the pod's own, so
// that its size is not up to a tenant. While there are projections, the interest only grows. It is immutable.
type interest struct {
	// generation is higher for each later interest. It is 0 for one that has no projection behind it.
	generation uint32
	targets    map[engine.Target]bool
}

// with returns the interest with the keys of a projection added, or the same one if it has them all.
func (i *interest) with(projection *engine.Projection, nextGeneration uint32) *interest {
	targets := map[engine.Target]bool{}
	maps.Copy(targets, i.targets)
	for _, key := range projection.SelectorKeys() {
		targets[engine.Target{Part: results.InLabels, Key: key}] = true
	}
	for _, want := range projection.Wants() {
		if want.Part != results.InEnv {
			targets[want.Target] = true
		}
	}
	if i.generation > 0 && len(targets) == len(i.targets) {
		return i
	}
	return &interest{generation: nextGeneration, targets: targets}
}

// keysIn returns, sorted, the keys of interest among a pod's labels or annotations.
func (i *interest) keysIn(part results.Part, entries map[string]string) []string {
	var keys []string
	for key := range entries {
		if i.targets[engine.Target{Part: part, Key: key}] {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// subject is an [engine.Subject] in little memory. Each part is one that many pods have in common: the
// labels and the traits those of a workload, and the keys those of a node. The zero value is a pod that
// has nothing from projections, and can get nothing.
type subject struct {
	labels chain[label]
	keys   chain[engine.ProjectedKey]
	traits unique.Handle[traits]
	// generation is that of the interest by which the pod's own keys were chosen.
	generation uint32
}

type label struct{ key, value string }

type traits struct {
	annotationKeys, env chain[string]
	isCopy              bool
	room                int
	owner               owner
	// envHistory is the record of changes to the pod's projected env vars, still encoded.
	envHistory string
}

func (s subject) isZero() bool { return s == subject{} }

// subjectOf summarizes a pod. If it is not coverable, that is only so that it can lose what it has.
func subjectOf(pod *corev1.Pod, request engine.Request, of *interest, isCoverable bool) subject {
	read := engine.ReadSubject(pod, request)
	mayGain := isCoverable && of.generation > 0 && !read.Finished
	if !mayGain && len(read.Keys) == 0 && !read.IsCopy {
		return subject{}
	}
	var labels []label
	for _, key := range of.keysIn(results.InLabels, read.Labels) {
		labels = append(labels, label{key: key, value: read.Labels[key]})
	}
	return subject{
		labels: chainOf(labels),
		keys:   chainOf(read.Keys),
		traits: unique.Make(traits{
			annotationKeys: chainOf(of.keysIn(results.InAnnotations, read.Annotations)),
			env:            chainOf(read.Env),
			isCopy:         read.IsCopy,
			room:           read.Room,
			owner:          ownerOf(pod),
			envHistory:     history.EnvMessage(pod),
		}),
		generation: of.generation,
	}
}

func labelMap(labels chain[label]) map[string]string {
	all := map[string]string{}
	for _, l := range labels.items() {
		all[l.key] = l.value
	}
	return all
}

// Subject returns what projections depend on of a pod for which [Pod.IsProjectable] is true, in new maps.
func (p *Pod) Subject() engine.Subject {
	traits := p.subject.traits.Value()
	annotations := map[string]string{}
	for _, key := range traits.annotationKeys.items() {
		annotations[key] = ""
	}
	return engine.Subject{
		UID:         string(p.UID),
		Labels:      labelMap(p.subject.labels),
		Annotations: annotations,
		Env:         traits.env.items(),
		Keys:        p.subject.keys.items(),
		IsCopy:      traits.isCopy,
		Room:        traits.room,
		Finished:    p.Finished,
	}
}

// IsProjectable reports whether the pod has something from projections, or could get something from one of those that are stored.
func (p *Pod) IsProjectable() bool { return !p.subject.isZero() }

// HasProjectedKeys reports whether the pod has a key that is not its own, or a record of such keys.
func (p *Pod) HasProjectedKeys() bool {
	return p.IsProjectable() && (!p.subject.keys.isEmpty() || p.subject.traits.Value().isCopy)
}

// EnvHistory returns the record of changes to a projectable pod's projected env vars, still encoded.
func (p *Pod) EnvHistory() string { return p.subject.traits.Value().envHistory }
