package input

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// KeyMasked is the annotation in which a snapshot lists what it masked on a
// node. It is no attribute of that node.
const KeyMasked = "snapshot." + engine.Group + "/masked"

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

var namePath = engine.Path{"metadata", "name"}

// decodeNamed decodes a Kubernetes object, which is nil if it cannot be used.
func decodeNamed[T any, P interface {
	*T
	metav1.Object
}](d *manifest.Document) (P, diagnostic.List) {
	object, found := manifest.Decode[T](d)
	if !found.HasErrors() && P(object).GetName() == "" {
		found = append(found, d.Fail(namePath, "a "+d.Kind+" needs a name", "check the indentation under `metadata:`"))
	}
	if found.HasErrors() {
		return nil, found
	}
	return object, found
}

// addNode takes effect once inv.decoding is drained. Nodes are most of the work of reading a cluster.
func (inv *Inventory) addNode(d *manifest.Document) {
	inv.decoding.run(func() func() {
		source, found := decodeNamed[corev1.Node](d)
		if source == nil {
			return func() { inv.Diagnostics = append(inv.Diagnostics, found...) }
		}
		masked, isShape := source.Annotations[KeyMasked]
		if isShape = isShape && !d.IsServed(); isShape {
			delete(source.Annotations, KeyMasked)
		}
		node := &Node{engine.NewNode(source), source.Spec.Taints, source.Spec.Unschedulable}
		return func() {
			if inv.Diagnostics = append(inv.Diagnostics, found...); isShape {
				inv.noteMasked(masked)
			}
			if old, replaced := inv.nodes.put(d, node.Name(), node); replaced && !old.object.Equal(node.Node) {
				inv.replaced(d, fmt.Sprintf("node %q", node.Name()), old.origin)
			}
		}
	})
}

func (inv *Inventory) noteMasked(names string) {
	if inv.Masked == nil {
		inv.Masked = map[engine.Attribute]bool{}
	}
	for name := range strings.FieldsSeq(names) {
		inv.Masked[engine.Attribute(name)] = true
	}
}

func (inv *Inventory) addNamespace(d *manifest.Document) {
	source, found := decodeNamed[corev1.Namespace](d)
	if inv.Diagnostics = append(inv.Diagnostics, found...); source == nil {
		return
	}
	if len(validation.IsDNS1123Label(source.Name)) > 0 {
		inv.warn(d.Locate(namePath), fmt.Sprintf("no namespace can be named %q", source.Name), "use lower-case letters, digits and '-'")
	}
	if old, replaced := inv.namespaces.put(d, source.Name, source); replaced && !engine.NewNamespace(old.object).Equal(engine.NewNamespace(source)) {
		inv.replaced(d, fmt.Sprintf("namespace %q", source.Name), old.origin)
	}
}
