package preview

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/projected"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// resultGroups merges the results of nodes that give the same. Groups, and the nodes
// within each, stay in the order in which they were added. The zero value is ready to use.
type resultGroups struct {
	results []Result
	// indexByKey leads from the content of a result to its place in results.
	indexByKey map[string]int
}

// add puts a node in the group whose result equals the given one, and starts that group
// if there is none. It returns the index of the group.
func (g *resultGroups) add(node string, result Result) (group int, isNew bool) {
	key := fmt.Sprintf("%q %q %q %#v %#v %q %q", result.Attributes, result.Labels, result.Notes, result.Missing, result.Explanations,
		result.Missed, result.projectedTexts)
	i, seen := g.indexByKey[key]
	if !seen {
		if g.indexByKey == nil {
			g.indexByKey = map[string]int{}
		}
		i = len(g.results)
		g.indexByKey[key] = i
		g.results = append(g.results, result)
	}
	g.addTo(i, node)
	return i, !seen
}

func (g *resultGroups) addTo(group int, node string) {
	g.results[group].Nodes = append(g.results[group].Nodes, node)
}

// workloadGroups gathers the results of one workload.
type workloadGroups struct {
	resultGroups
	previewer *Previewer
	workload  *workload.Workload
	namespace *engine.Namespace
	// deliverTo gives the delivery on a node. It is nil for a workload that is bound, or is not served.
	deliverTo func(node int) *engine.Delivery
	// cover is nil if projections have nothing to do with the workload.
	cover *projected.Cover
	// groupOf has the group of each class that gives the same result on all of its nodes.
	groupOf map[nodeClass]int
}

// nodeClass is the same for the nodes that give a workload the same.
type nodeClass struct {
	delivery  *engine.Delivery
	projected string
}

// addNode adds the previewer's node at an index. The obstacle is why the workload would not land there, if there is one.
func (g *workloadGroups) addNode(index int, obstacle string) {
	node := g.previewer.Nodes[index]
	var shared *engine.Delivery
	lack := g.workload.LackOn(node)
	if g.deliverTo != nil && obstacle == "" && lack == "" {
		shared = g.deliverTo(index)
	}
	class := nodeClass{delivery: shared}
	if g.cover != nil && shared != nil {
		class.projected = g.cover.Class(node)
	}
	if group, known := g.groupOf[class]; known {
		g.addTo(group, node.Name())
		return
	}

	result, delivery := g.previewer.workloadResult(g.workload, g.namespace, node, shared)
	var answer engine.Projected
	if g.cover != nil {
		answer = g.cover.On(node, delivery)
		g.previewer.addProjected(&result, g.cover, g.namespace, node, answer)
	}
	if obstacle != "" {
		verb := "would"
		if g.workload.Partial || g.workload.PlacementPlaceholder() != "" {
			verb = "may"
		}
		result.Notes = append(result.Notes, "it "+verb+" not land here: "+obstacle)
	}
	if lack != "" {
		result.Notes = append(result.Notes, lack)
	}
	group, isNew := g.add(node.Name(), result)
	// What the containers read follows from the attributes, so it is worked out once for each group.
	if isNew {
		g.results[group].Containers = g.workload.Containers(delivery.Annotations, answer.Keys...)
		if g.workload.IsOn(node) {
			g.results[group].addPresentState(g.previewer.Inventory, g.workload)
		}
	}

	// The explanation of what is withheld may point at any of the node's attributes.
	isWithheld := func(outcome engine.Outcome) bool { return !outcome.Visible }
	dependsOnNode := g.previewer.Explain && (slices.ContainsFunc(delivery.Outcomes, isWithheld) || len(result.Missed) > 0)
	if shared != nil && !dependsOnNode {
		g.groupOf[class] = group
	}
}
