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

func (inv *Inventory) addWorkload(kind string, d *manifest.Document) {
	namespace, name := d.Identity()
	ref := workload.Ref{Kind: kind, Namespace: cmp.Or(namespace, inv.Namespace), Name: name}
	wanted := inv.Wanted != nil && inv.Wanted(ref)
	var w *workload.Workload
	if wanted || workload.MayUse(d) {
		var found diagnostic.List
		options := workload.Options{Namespace: inv.Namespace, Admit: inv.Installation.Admit, KeepSubmitted: inv.KeepSubmitted}
		w, found = workload.Read(kind, d, options)
		if w != nil && !wanted && !w.UsesNodeinfo() {
			w = nil
		}
		inv.diagnostics = append(inv.diagnostics, found...)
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
	old, replaced := inv.workloads.put(d, ref.ID(), w)
	switch {
	case !replaced || old.object == nil:
	case w == nil:
		// Most likely a kustomize patch, which adds to the other and does not replace it.
		inv.workloads.byName[ref.ID()] = old
		inv.warn(d.Locate(nil), fmt.Sprintf("%s is also in %s, where it uses nodeinfo: that one counts", ref, old.origin), "")
	case !reflect.DeepEqual(old.object.Pod, w.Pod):
		inv.replaced(d, ref.String(), old.origin)
	}
}

// AsWorkload returns nil unless d is a workload that uses nodeinfo. It reads d in
// order to rewrite it, so whatever cannot be wired is an error, even where admission would only warn.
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
	if wiring := engine.Wire(pod); engine.HasErrors(wiring.Problems) && !admission.Refused {
		admission.Problems = wiring.Problems
	}
	return admission
}

// Workloads returns those that were kept, by namespace, kind and name.
func (inv *Inventory) Workloads() []*workload.Workload {
	var list []*workload.Workload
	for _, w := range inv.workloads.byName {
		if w.object != nil {
			list = append(list, w.object)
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
