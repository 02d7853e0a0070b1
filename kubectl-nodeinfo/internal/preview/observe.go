package preview

import (
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
)

// Observe reads off a pod what it has been given. It needs nothing but the pod.
func Observe(w *input.Workload) Result {
	r := Result{
		Namespace: w.Namespace, Workload: w.String(), Nodes: strings.Fields(w.Pod.Spec.NodeName), Observed: true,
		Attributes: map[engine.Attribute]string{}, Labels: map[string]string{}, Containers: project(w, w.Pod.Annotations),
		Notes: []string{"you may not read nodes or policies, so this is all that you can see: what the pod was given, but not why anything is missing"},
	}
	addStates(w, r.Containers)
	for _, ask := range w.Request.Asks {
		key := ask.Attribute.AnnotationKey()
		if value, ok := w.Pod.Annotations[key]; ok {
			r.Attributes[ask.Attribute] = value
		} else {
			r.Missing = append(r.Missing, Missing{Attribute: ask.Attribute, Required: ask.Required})
		}
		if value, ok := w.Pod.Labels[key]; ok {
			r.Labels[key] = value
		}
	}
	switch {
	case !w.Request.Active:
		r.Notes = append(r.Notes, "it asks for nothing, so nodeinfo leaves it alone")
	case w.Pod.Spec.NodeName == "":
		r.Notes = append(r.Notes, "the pod has no node yet")
	case w.Pod.Annotations[engine.KeyReady]+w.Pod.Annotations[engine.KeyMissing] == "":
		r.Notes = append(r.Notes, "the controller has not answered yet")
	}
	return r
}

// Drift lists the controller-owned keys in which a pod differs from its delivery.
func Drift(w *input.Workload, delivery engine.Delivery) []string {
	var keys []string
	compare := func(have, want map[string]string, prefix string) {
		for key, value := range have {
			if wanted, ok := want[key]; engine.IsOwned(key) && key != engine.KeyChangedAt && (!ok || wanted != value) {
				keys = append(keys, prefix+key)
			}
		}
		for key := range want {
			if _, ok := have[key]; !ok {
				keys = append(keys, prefix+key)
			}
		}
	}
	compare(w.Pod.Annotations, delivery.Annotations, "")
	compare(w.Pod.Labels, delivery.Labels, "label ")
	slices.Sort(keys)
	return keys
}
