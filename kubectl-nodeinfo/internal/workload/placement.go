package workload

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"nodeinfo.dev/nodeinfo/engine"
)

// Placement tells which nodes a workload could land on: by its node name, selector, required node affinity
// and tolerations, and by the resources that only some nodes have. It is not safe for concurrent use.
type Placement struct {
	nodeName string
	// everywhere, unless empty, is why the pod fits no node at all.
	everywhere  string
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
	needs       []need
	// choice has the fields of the pod from which the others are made.
	choice corev1.PodSpec
	// selectedLabels are the labels that the selector and the affinity look at.
	selectedLabels []engine.Attribute
	// scratch stands in for each node in turn, with only the selected labels. The scheduler's
	// library needs a corev1.Node, and building a whole one for each check would be slow.
	scratch corev1.Node
}

// Placement returns a new Placement for the workload's pods.
func (w *Workload) Placement() *Placement {
	pod := w.scheduledPod()
	p := &Placement{
		nodeName:       pod.Spec.NodeName,
		everywhere:     w.obstacleEverywhere(),
		affinity:       nodeaffinity.GetRequiredNodeAffinity(pod),
		tolerations:    pod.Spec.Tolerations,
		needs:          needsOf(pod),
		selectedLabels: selectedLabels(pod),
	}
	p.choice = corev1.PodSpec{NodeName: p.nodeName, NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity, Tolerations: p.tolerations}
	p.scratch.Labels = map[string]string{}
	return p
}

// Key is the same for two placements only if they fit the same nodes.
func (p *Placement) Key() string {
	key, _ := json.Marshal(p.choice) // It is a part of a pod.
	for _, n := range p.needs {
		key = fmt.Appendf(key, " %q %s", n.name, &n.amount)
	}
	return fmt.Sprintf("%s %q", key, p.everywhere)
}

// PlacementInputs has the labels and taints whose text may decide which nodes the workload fits, each with the texts that it names.
func (w *Workload) PlacementInputs() map[engine.Attribute][]string {
	pod := w.scheduledPod()
	inputs := map[engine.Attribute][]string{}
	add := func(attribute string, texts ...string) {
		inputs[engine.Attribute(attribute)] = append(inputs[engine.Attribute(attribute)], texts...)
	}
	for key, text := range pod.Spec.NodeSelector {
		add("label/"+key, text)
	}
	for _, term := range ptr.Deref(requiredAffinity(pod), corev1.NodeSelector{}).NodeSelectorTerms {
		for _, expression := range term.MatchExpressions {
			if len(expression.Values) > 0 {
				add("label/"+expression.Key, expression.Values...)
			}
		}
	}
	for _, toleration := range pod.Spec.Tolerations {
		if toleration.Value != "" {
			add("taint/"+toleration.Key, toleration.Value)
		}
	}
	return inputs
}

// SelectedLabels returns labels that every node which the workload fits is known to have.
func (w *Workload) SelectedLabels() map[string]string {
	if w.Partial || w.obstacleEverywhere() != "" || w.Pod.Spec.NodeName != "" {
		return nil
	}
	return w.scheduledPod().Spec.NodeSelector
}

func selectedLabels(pod *corev1.Pod) []engine.Attribute {
	var labels []engine.Attribute
	for key := range pod.Spec.NodeSelector {
		labels = append(labels, engine.Attribute("label/"+key))
	}
	for _, term := range ptr.Deref(requiredAffinity(pod), corev1.NodeSelector{}).NodeSelectorTerms {
		for _, expression := range term.MatchExpressions {
			labels = append(labels, engine.Attribute("label/"+expression.Key))
		}
	}
	return labels
}

// requiredAffinity returns nil if the pod has no required node affinity.
func requiredAffinity(pod *corev1.Pod) *corev1.NodeSelector {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil {
		return nil
	}
	return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// Fits reports whether the workload can land on node.
func (p *Placement) Fits(node *Node) bool {
	// A pod that names its node bypasses the scheduler.
	if p.nodeName != "" {
		return node.Name() == p.nodeName
	}
	return unmetNeed(p.needs, node) == nil && p.fitsButForNeeds(node)
}

func (p *Placement) fitsButForNeeds(node *Node) bool {
	if p.everywhere != "" || !p.matchesAffinity(node) {
		return false
	}
	_, isKeptOff := p.untoleratedTaint(node)
	return !isKeptOff
}

// Obstacle says why the workload cannot land on a node that it does not fit. The decision
// is for that node, and the message leaves out a taint's value if it may be denied.
func (p *Placement) Obstacle(node *Node, decision *engine.Decision) string {
	if p.everywhere != "" {
		return p.everywhere
	}
	if p.nodeName != "" {
		return "it is bound to node " + p.nodeName
	}
	if !p.matchesAffinity(node) {
		return "its nodeSelector or affinity does not match"
	}
	if lacking := unmetNeed(p.needs, node); lacking != nil {
		return "it needs " + lacking.String()
	}
	taint, _ := p.untoleratedTaint(node)
	reason := decision.Outcome(engine.Attribute("taint/" + taint.Key)).Reason
	if reason == engine.Denied || reason == engine.Error {
		taint.Value = ""
	}
	return "it does not tolerate " + taint.ToString()
}

func (p *Placement) matchesAffinity(node *Node) bool {
	p.scratch.Name = node.Name()
	clear(p.scratch.Labels)
	for _, label := range p.selectedLabels {
		if value, ok := node.Get(label); ok {
			p.scratch.Labels[label.Key()] = value
		}
	}
	// The only error is a malformed selector, which reading the workload reports.
	matches, _ := p.affinity.Match(&p.scratch)
	return matches
}

func (p *Placement) untoleratedTaint(node *Node) (taint corev1.Taint, found bool) {
	const allowComparisonOperators = true
	taints := node.Taints
	if node.Unschedulable {
		cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
		taints = append(slices.Clip(taints), cordon)
	}
	return scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, taints, p.tolerations, blocksScheduling, allowComparisonOperators)
}

func blocksScheduling(taint *corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute
}
