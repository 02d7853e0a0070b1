package workload

import "nodeinfo.dev/nodeinfo/engine"

// PlacementInputs lists the labels and taints whose text may decide which nodes the workload fits.
func (w *Workload) PlacementInputs() []engine.Attribute {
	inputs := selectedLabels(w.Pod)
	for _, toleration := range w.Pod.Spec.Tolerations {
		if toleration.Value != "" {
			inputs = append(inputs, engine.Attribute("taint/"+toleration.Key))
		}
	}
	return inputs
}
