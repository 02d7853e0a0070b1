package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/drift"
	"nodeinfo.dev/nodeinfo/internal/history"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// Workload is a pod, or an object that makes pods.
type Workload struct {
	Ref
	Position diagnostic.Position
	// Owner is the object that controls this one. It is zero if none does.
	Owner Ref
	// Pod is as it runs: as admission leaves it, unless it exists already.
	Pod *corev1.Pod
	// Submitted is the pod before admission, as far as that can be told. It is nil unless [Options] asks for it.
	Submitted *corev1.Pod
	Request   engine.Request
	// Template leads to the pod within the object, and Insertions are what wiring adds to it.
	Template   engine.Path
	Insertions []engine.Insertion
	// Exists marks a Pod that has been through admission, as opposed to a manifest.
	Exists bool
	// Static marks the mirror of a static pod.
	Static bool
	// Served is false if the controller does not answer its pods: a static pod's, or those of some namespaces.
	Served bool
	// Problems holds what is wrong with its use of nodeinfo.
	Problems diagnostic.List
}

// UsesNodeinfo reports whether the workload asks for something, or tries to.
func (w *Workload) UsesNodeinfo() bool {
	return w.Asks() || len(w.Problems) > 0 || w.Exists && w.holdsOwnedKeys()
}

func (w *Workload) holdsOwnedKeys() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(w.Pod.Annotations)), engine.IsOwned)
}

// IsOn reports whether the workload is a pod that exists on node.
func (w *Workload) IsOn(node *Node) bool { return w.Exists && w.Pod.Spec.NodeName == node.Name() }

// Asks reports whether the workload has a request, wired or not.
func (w *Workload) Asks() bool { return w.Request.Active || len(w.Insertions) > 0 }

// Unwired reports whether a pod exists with shorthand that never took effect.
func (w *Workload) Unwired() bool {
	if !w.missedAdmission() || len(w.Pod.Annotations) == 0 {
		return false
	}
	ungated := w.Pod.DeepCopy()
	ungated.Annotations[engine.KeyGate] = "false"
	return len(engine.Wire(ungated).Insertions) > 0
}

// RanUngated reports whether a pod exists that lacks a gate which it needed: a
// required attribute is missing, or its values were written after it was placed.
func (w *Workload) RanUngated() bool {
	isLacking := w.Pod.Annotations[engine.KeyMissing] != "" && w.Pod.Annotations[engine.KeyReady] == ""
	return w.missedAdmission() && (isLacking || history.Message(w.Pod) != "")
}

// missedAdmission reports whether a pod exists that admission would have wired or gated further.
func (w *Workload) missedAdmission() bool { return w.Exists && w.Served && len(w.Insertions) > 0 }

// Gated reports whether some container waits for the controller's answer.
func (w *Workload) Gated() bool { return IsGated(w.Pod) }

// IsGated reports whether some container of the pod waits for the controller's answer.
func IsGated(pod *corev1.Pod) bool {
	return slices.ContainsFunc(engine.Project(pod, nil), func(c engine.Container) bool { return !c.Starts })
}

// Runs reports whether the workload is a pod that has started, and none of whose containers waits.
func (w *Workload) Runs() bool {
	statuses := slices.Concat(w.Pod.Status.InitContainerStatuses, w.Pod.Status.ContainerStatuses)
	return w.Pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.State.Waiting != nil })
}

// Holding is what an existing pod has.
func (w *Workload) Holding() engine.Holding {
	return engine.Holding{Annotations: w.Pod.Annotations, Labels: w.Pod.Labels, Finished: w.Finished()}
}

// Finished reports whether the workload is a pod that has succeeded or failed.
func (w *Workload) Finished() bool {
	return w.Pod.Status.Phase == corev1.PodSucceeded || w.Pod.Status.Phase == corev1.PodFailed
}

// Deliver answers as the controller would, given the decision for node.
func (w *Workload) Deliver(d *engine.Decision, node *Node) engine.Delivery {
	if !w.IsOn(node) {
		return w.Request.Deliver(d)
	}
	return w.Request.Redeliver(d, w.Holding())
}

// MayUse is a quick test that spares decoding most workloads. It is loose, so
// that misspelt keys get through.
func MayUse(d *manifest.Document) bool { return d.Mentions("nodeinfo") || d.Mentions("nfo.dev/") }

// Problems gathers what is wrong with the workloads' use of nodeinfo.
func Problems(workloads []*Workload) diagnostic.List {
	var found diagnostic.List
	for _, w := range workloads {
		found = append(found, w.Problems...)
	}
	return found
}

// Drift lists the controller-owned keys in which an existing pod differs from a delivery.
func (w *Workload) Drift(delivery engine.Delivery) []string {
	return drift.Of(w.Pod.Annotations, w.Pod.Labels, delivery).Keys()
}
