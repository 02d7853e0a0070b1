package input

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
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
	// Submitted is the pod before admission, as far as that can be told. It is nil unless the Config asks for it.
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

// mayUse is a quick test that spares decoding most workloads. It is loose, so
// that misspelt keys get through.
func mayUse(d *manifest.Document) bool { return d.Mentions("nodeinfo") || d.Mentions("nfo.dev/") }

func (inv *Inventory) addWorkload(kind string, d *manifest.Document) {
	namespace, name := d.Identity()
	ref := Ref{kind, cmp.Or(namespace, inv.Namespace), name}
	wanted := inv.Wanted != nil && inv.Wanted(ref)
	var w *Workload
	if wanted || mayUse(d) {
		var found diagnostic.List
		if w, found = readWorkload(kind, d, &inv.Config, inv.Installation.admit); w != nil && !wanted && !w.UsesNodeinfo() {
			w = nil
		}
		inv.Diagnostics = append(inv.Diagnostics, found...)
	}
	if w != nil && name == "" { // generateName lets objects share a name
		for ref = w.Ref; inv.Workload(ref) != nil; {
			ref.Name += "*"
		}
		w.Ref = ref
	}
	if w == nil && (d.IsServed() || inv.Cluster == nil) && inv.Workload(ref) == nil {
		return // there is nothing for it to overlay, and there may be 150,000 of these
	}
	old, replaced := inv.workloads.put(d, ref.id(), w)
	switch {
	case !replaced || old.object == nil:
	case w == nil:
		// Most likely a kustomize patch, which adds to the other and does not replace it.
		inv.workloads.byName[ref.id()] = old
		inv.warn(d.Locate(nil), fmt.Sprintf("%s is also in %s, where it uses nodeinfo: that one counts", ref, old.origin), "")
	case !reflect.DeepEqual(old.object.Pod, w.Pod):
		inv.replaced(d, ref.String(), old.origin)
	}
}

// AsWorkload returns nil unless d is a workload that uses nodeinfo. It reads d in
// order to rewrite it, so whatever cannot be wired is an error, even where admission would only warn.
func AsWorkload(d *manifest.Document, namespace string) (*Workload, diagnostic.List) {
	kind, problem := classify(d)
	if problem != nil {
		return nil, diagnostic.List{*problem}
	}
	if workloadResource(kind).Kind == "" || !mayUse(d) {
		return nil, nil
	}
	return readWorkload(kind, d, &Config{Namespace: namespace}, func(pod *corev1.Pod) engine.Admission {
		admission := engine.Admit(pod, engine.AdmitOptions{})
		if wiring := engine.Wire(pod); engine.HasErrors(wiring.Problems) && !admission.Refused {
			admission.Problems = wiring.Problems
		}
		return admission
	})
}
