package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"nodeinfo.dev/nodeinfo/engine"
)

// Placement tells which nodes a workload could land on.
type Placement struct {
	nodeName    string
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
	// probe stands in for each node in turn, with only the labels in keys.
	probe corev1.Node
	keys  []engine.Attribute
}

// Placement is not safe for concurrent use.
func (w *Workload) Placement() *Placement {
	spec := &w.Pod.Spec
	p := &Placement{nodeName: spec.NodeName, affinity: nodeaffinity.GetRequiredNodeAffinity(w.Pod), tolerations: spec.Tolerations}
	p.probe.Labels = map[string]string{}
	for key := range spec.NodeSelector {
		p.keys = append(p.keys, engine.Attribute("label/"+key))
	}
	if required := requiredAffinity(w.Pod); required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, expression := range term.MatchExpressions {
				p.keys = append(p.keys, engine.Attribute("label/"+expression.Key))
			}
		}
	}
	if w.Kind == "DaemonSet" {
		// Its pods stay on a node that is not ready or not reachable, so those
		// count whichever effect their taints have.
		keys := []string{
			corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeDiskPressure,
			corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable,
		}
		if spec.HostNetwork {
			keys = append(keys, corev1.TaintNodeNetworkUnavailable)
		}
		p.tolerations = slices.Clone(p.tolerations)
		for _, key := range keys {
			p.tolerations = append(p.tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
		}
	}
	return p
}

func requiredAffinity(pod *corev1.Pod) *corev1.NodeSelector {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// Obstacle says why the workload cannot land on node, or is empty if it can.
func (p *Placement) Obstacle(node *Node) string {
	if p.nodeName != "" { // the scheduler has no say
		if node.Name() != p.nodeName {
			return "it is bound to node " + p.nodeName
		}
		return ""
	}
	p.probe.Name = node.Name()
	clear(p.probe.Labels)
	for _, key := range p.keys {
		if value, ok := node.Get(key); ok {
			p.probe.Labels[key.Key()] = value
		}
	}
	// The only error is a malformed selector, which reading the workload reports.
	if matches, _ := p.affinity.Match(&p.probe); !matches {
		return "its nodeSelector or affinity does not match"
	}
	taints := node.Taints
	if node.Unschedulable {
		taints = append(slices.Clip(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	repels := func(t *corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
	}
	if taint, found := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, taints, p.tolerations, repels, true); found {
		return "it does not tolerate " + taint.ToString()
	}
	return ""
}
