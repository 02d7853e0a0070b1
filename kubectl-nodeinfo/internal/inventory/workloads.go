package inventory

import (
	"cmp"
	"reflect"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// WorkloadSet holds the workloads that were kept. Unlike other objects, each of one name is kept.
type WorkloadSet struct {
	// byID is keyed by [workload.Ref.ID] of the object.
	byID map[string][]Entry[*workload.Workload]
	// sorted has the same workloads in order. It is nil until it is needed, and again after each is added.
	sorted []*workload.Workload
	// Owners has the controller of each object that has one. A pod that does not use nodeinfo may be left out.
	Owners map[workload.Ref]workload.Ref
}

// NewWorkloadSet returns an empty set.
func NewWorkloadSet() WorkloadSet {
	return WorkloadSet{
		byID:   map[string][]Entry[*workload.Workload]{},
		Owners: map[workload.Ref]workload.Ref{},
	}
}

// Add keeps a workload, unless one that is the same in every way has been kept already.
func (s *WorkloadSet) Add(w *workload.Workload, origin string, hasGeneratedName bool) {
	// Objects may share a generateName, so each is given a name of its own.
	hasSameTemplate := func(other Entry[*workload.Workload]) bool {
		return slices.Equal(other.Object.Template, w.Template)
	}
	for hasGeneratedName && slices.ContainsFunc(s.byID[w.Object.ID()], hasSameTemplate) {
		w.Name += "*"
		w.Object.Name = w.Name
	}

	id := w.Object.ID()
	if slices.ContainsFunc(s.byID[id], func(other Entry[*workload.Workload]) bool { return isRepeat(w, other.Object) }) {
		return
	}
	for _, other := range s.byID[id] {
		workload.Distinguish(other.Object, w)
	}
	s.byID[id] = append(s.byID[id], Entry[*workload.Workload]{Object: w, Origin: origin})
	s.sorted = nil
}

// isRepeat reports whether w would give nothing that an earlier workload does not. A problem counts once for each place that it is in.
func isRepeat(w, earlier *workload.Workload) bool {
	return w.Ref == earlier.Ref && slices.Equal(w.Template, earlier.Template) && w.Retired == earlier.Retired &&
		slices.Equal(w.Problems, earlier.Problems) && reflect.DeepEqual(w.Pod, earlier.Pod)
}

// Workloads returns the workloads that use nodeinfo or were asked about, in order of namespace, kind, name and API group.
// Those of one name stay in the order in which they were read.
func (inv *Inventory) Workloads() []*workload.Workload {
	return slices.Clone(inv.Objects.Workloads.inOrder())
}

// AllWorkloads is [Inventory.Workloads] with those that only projections concern.
func (inv *Inventory) AllWorkloads() []*workload.Workload {
	all := slices.Concat(inv.Objects.Workloads.inOrder(), inv.Objects.Plain.inOrder())
	slices.SortStableFunc(all, compareWorkloads)
	return all
}

// Origins returns where each workload came from, in no order.
func (s *WorkloadSet) Origins() []string {
	var origins []string
	for _, namesakes := range s.byID {
		for _, entry := range namesakes {
			origins = append(origins, entry.Origin)
		}
	}
	return origins
}

func (s *WorkloadSet) inOrder() []*workload.Workload {
	if s.sorted != nil {
		return s.sorted
	}
	for _, namesakes := range s.byID {
		for _, entry := range namesakes {
			s.sorted = append(s.sorted, entry.Object)
		}
	}
	slices.SortStableFunc(s.sorted, compareWorkloads)
	return s.sorted
}

func compareWorkloads(a, b *workload.Workload) int {
	return cmp.Or(
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Group, b.Group),
		cmp.Compare(a.Object.Namespace, b.Object.Namespace),
	)
}

// WorkloadsOf returns the workloads that were kept of one object.
func (inv *Inventory) WorkloadsOf(object workload.Ref) []*workload.Workload {
	var list []*workload.Workload
	for _, entry := range slices.Concat(inv.Objects.Workloads.byID[object.ID()], inv.Objects.Plain.byID[object.ID()]) {
		if entry.Object.Object == object {
			list = append(list, entry.Object)
		}
	}
	return list
}
