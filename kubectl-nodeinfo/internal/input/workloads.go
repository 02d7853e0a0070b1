package input

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// addWorkload keeps a workload if it uses nodeinfo or is wanted. Any other is stored as
// nil where it has to hide one of the same name.
func (inv *Inventory) addWorkload(kind string, d *manifest.Document) {
	ref := workload.RefOf(kind, d, inv.Namespace)
	w := inv.readIfRelevant(ref, d)
	if w != nil && ref.Name == "" {
		// Objects may share a generateName, so each is given a name of its own.
		for inv.Workload(w.Ref) != nil {
			w.Name += "*"
		}
		ref = w.Ref
	}

	mayOverlayCluster := !d.IsFromCluster() && inv.Cluster != nil
	if w == nil && !mayOverlayCluster && inv.Workload(ref) == nil {
		return // it hides nothing, and a large cluster has 150,000 of these
	}
	old, replaced := inv.workloads.put(d, ref.ID(), w)
	if !replaced || old.object == nil {
		return
	}
	if w == nil {
		// This is most likely a kustomize patch, which adds to the other and does not replace it.
		inv.workloads.byName[ref.ID()] = old
		inv.warn(d.Locate(nil), fmt.Sprintf("%s is also in %s, where it uses nodeinfo: that one counts", ref, old.origin), "")
	} else if !reflect.DeepEqual(old.object.Pod, w.Pod) {
		inv.warnReplaced(d, ref.String(), old.origin)
	}
}

// readIfRelevant returns nil for a workload that does not decode, and for one that
// neither uses nodeinfo nor is wanted.
func (inv *Inventory) readIfRelevant(ref workload.Ref, d *manifest.Document) *workload.Workload {
	wanted := inv.Wanted != nil && inv.Wanted(ref)
	if !wanted && !workload.MayUse(d) {
		return nil
	}
	options := workload.Options{Namespace: inv.Namespace, Admit: inv.Installation.Admit, KeepSubmitted: inv.KeepSubmitted}
	w, problems := workload.Read(ref.Kind, d, options)
	inv.report(problems...)
	if w != nil && !wanted && !w.UsesNodeinfo() {
		return nil
	}
	return w
}

// AsWorkload returns nil unless d is a workload that may use nodeinfo. It reads d in order to
// rewrite it, so whatever cannot be wired is an error, even where admission would only warn.
func AsWorkload(d *manifest.Document, namespace string) (*workload.Workload, diagnostic.List) {
	kind, problem := classify(d)
	if problem != nil {
		return nil, diagnostic.List{*problem}
	}
	if !workload.IsKind(kind) || !workload.MayUse(d) {
		return nil, nil
	}
	return workload.Read(kind, d, workload.Options{Namespace: namespace, Admit: admitStrictly})
}

// admitStrictly reports what cannot be wired, even where admission would let the pod in.
func admitStrictly(pod *corev1.Pod) engine.Admission {
	admission := engine.Admit(pod, engine.AdmitOptions{})
	wiring := engine.Wire(pod)
	if engine.HasErrors(wiring.Problems) && !admission.Refused {
		admission.Problems = wiring.Problems
	}
	return admission
}

// Workloads returns the workloads that were kept, in order of namespace, kind and name.
func (inv *Inventory) Workloads() []*workload.Workload {
	var list []*workload.Workload
	for _, entry := range inv.workloads.byName {
		if entry.object != nil {
			list = append(list, entry.object)
		}
	}
	slices.SortFunc(list, func(a, b *workload.Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return list
}

// Workload returns nil if there is no such workload, or it was not kept.
func (inv *Inventory) Workload(ref workload.Ref) *workload.Workload {
	return inv.workloads.byName[ref.ID()].object
}
