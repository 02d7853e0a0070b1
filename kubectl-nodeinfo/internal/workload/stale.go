package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

// staleRead is an env var or a file of a running container that has not followed a change.
type staleRead struct {
	container string
	isFile    bool
	// key is the annotation that it reads.
	key string
	// isCertain is false if the pod's record cannot tell whether it has followed.
	isCertain bool
	// keepsText is false if it is known to be empty.
	keepsText bool
}

// Stale is what the running containers of a pod still have from before a change.
type Stale struct {
	pod   *Workload
	reads []staleRead
}

// Stale finds the env vars and files of an existing pod that have not followed a change, or may not have.
func (w *Workload) Stale() Stale {
	stale := Stale{pod: w}
	annotations := w.Pod.Annotations
	isAnswered := !w.Request.Active || annotations[engine.KeyReady] != "" && annotations[engine.KeyMissing] == ""
	if annotations[engine.KeyChangedAt] == "" && isAnswered && !w.mayHaveStaleProjectedEnv() {
		return stale // It has all that it ever had, as most pods do.
	}
	whole := w.withEphemeralContainers()
	containers := whole.Containers(annotations)
	whole.SetContainerStates(containers)
	for _, c := range containers {
		if c.Running != nil {
			stale.reads = append(stale.reads, c.Running.stale...)
		}
	}
	return stale
}

// withEphemeralContainers returns a copy of the pod that has its ephemeral containers among the others.
func (w *Workload) withEphemeralContainers() *Workload {
	whole, pod := *w, *w.Pod
	whole.Pod = &pod
	pod.Spec.Containers = slices.Clone(pod.Spec.Containers)
	for _, c := range pod.Spec.EphemeralContainers {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container(c.EphemeralContainerCommon))
	}
	pod.Status.ContainerStatuses = slices.Concat(pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses)
	return &whole
}

// IsEmpty reports whether every container has followed every change.
func (s Stale) IsEmpty() bool { return len(s.reads) == 0 }

// KeptText leaves out what holds no attribute's text, such as an env var that is empty because its attribute came late.
func (s Stale) KeptText() Stale {
	kept := Stale{pod: s.pod}
	for _, read := range s.reads {
		_, isAttribute := engine.AttributeOfKey(read.key)
		if (isAttribute || strings.HasPrefix(read.key, engine.CarrierPrefix)) && read.keepsText {
			kept.reads = append(kept.reads, read)
		}
	}
	return kept
}

// Attributes returns the attributes that are concerned, in order.
func (s Stale) Attributes() []engine.Attribute {
	var keys []string
	for _, read := range s.reads {
		keys = append(keys, read.key)
	}
	return s.pod.AttributesOfKeys(keys)
}

// String says which containers have what, such as "the env of app dates from before value/rack changed".
func (s Stale) String() string {
	byClause := map[string][]staleRead{}
	for _, read := range s.reads {
		byClause[read.clause()] = append(byClause[read.clause()], read)
	}
	var clauses []string
	for _, format := range slices.Sorted(maps.Keys(byClause)) {
		var containers, names []string
		for _, read := range byClause[format] {
			attribute, _ := engine.AttributeOfKey(read.key)
			containers = append(containers, read.container)
			names = append(names, cmp.Or(string(attribute), strings.TrimPrefix(read.key, engine.CarrierPrefix)))
		}
		clauses = append(clauses, fmt.Sprintf(format, listOnce(containers), listOnce(names)))
	}
	return strings.Join(clauses, "; ")
}

// clause returns the format that describes reads like this one. It takes their containers and their attributes.
func (r staleRead) clause() string {
	switch {
	case r.isFile && r.isCertain:
		return "the files of %s date from before %s changed"
	case r.isFile:
		return "the files of %s may date from before %s changed"
	case r.isCertain:
		return "the env of %s dates from before %s changed"
	}
	return "the env of %s may date from before %s changed"
}

func listOnce(names []string) string {
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
