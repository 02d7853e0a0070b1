package input

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// addNode takes effect once inv.decoding is drained. Nodes are most of the work of reading a cluster.
func (inv *Inventory) addNode(d *manifest.Document) {
	inv.decoding.run(func() func() {
		source, found := decodeNamed[corev1.Node](d)
		if source == nil {
			return func() { inv.diagnostics = append(inv.diagnostics, found...) }
		}
		masked, isShape := source.Annotations[KeyMasked]
		if isShape = isShape && !d.IsServed(); isShape {
			delete(source.Annotations, KeyMasked)
		}
		node := &workload.Node{Node: engine.NewNode(source), Taints: source.Spec.Taints, Unschedulable: source.Spec.Unschedulable}
		return func() {
			if inv.diagnostics = append(inv.diagnostics, found...); isShape {
				inv.noteMasked(masked)
			}
			if old, replaced := inv.nodes.put(d, node.Name(), node); replaced && !old.object.Equal(node.Node) {
				inv.replaced(d, fmt.Sprintf("node %q", node.Name()), old.origin)
			}
		}
	})
}

// ErrNoNodes is for a command that needs nodes, and has none.
var ErrNoNodes = errors.New("no nodes: give some with -f, such as the output of `kubectl get nodes -o yaml`")

// Nodes returns the named nodes, or else all, in order of name. Having none is an error.
func (inv *Inventory) Nodes(names ...string) ([]*workload.Node, error) {
	if len(inv.nodes.byName) == 0 && (len(names) == 0 || inv.Cluster == nil) {
		return nil, ErrNoNodes
	}
	if len(names) == 0 {
		return inv.nodes.sorted(), nil
	}
	var nodes []*workload.Node
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		node, found := inv.nodes.byName[name]
		if !found {
			return nil, diagnostic.WithHint(fmt.Sprintf("there is no node %q", name), spell.Hint(name, inv.nodes.names()))
		}
		nodes = append(nodes, node.object)
	}
	return nodes, nil
}

// Node returns nil if there is no such node.
func (inv *Inventory) Node(name string) *workload.Node { return inv.nodes.byName[name].object }
