package preview

import (
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Observe reads off a pod what it has been given. It needs nothing but the pod.
func Observe(w *workload.Workload) Result {
	r := Result{
		Namespace: w.Namespace, Workload: w.String(), Nodes: strings.Fields(w.Pod.Spec.NodeName), Observed: true,
		Attributes: map[engine.Attribute]string{}, Labels: map[string]string{}, Containers: w.Containers(w.Pod.Annotations),
		Notes: []string{"you may not read nodes or policies, so this is all that you can see: what the pod was given, but not why anything is missing"},
	}
	w.AddStates(r.Containers)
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
