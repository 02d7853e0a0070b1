package workload

import (
	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

// Node is a node's attributes, and what decides which pods may land on it.
type Node struct {
	*engine.Node
	Taints        []corev1.Taint
	Unschedulable bool
}

// EngineNodes returns what the engine needs of nodes.
func EngineNodes(nodes []*Node) []*engine.Node {
	list := make([]*engine.Node, len(nodes))
	for i, node := range nodes {
		list[i] = node.Node
	}
	return list
}
