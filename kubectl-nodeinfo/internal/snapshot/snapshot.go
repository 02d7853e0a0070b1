package snapshot

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// List is a snapshot: Namespaces and then Nodes, each in order of name.
type List struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Items      []object `json:"items"`
}

// object has only the fields of a Namespace or Node that are attributes.
// Kubernetes' own types would write out each empty field.
type object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		PodCIDRs      []string       `json:"podCIDRs,omitempty"`
		ProviderID    string         `json:"providerID,omitempty"`
		Taints        []corev1.Taint `json:"taints,omitempty"`
		Unschedulable bool           `json:"unschedulable,omitzero"`
	} `json:"spec,omitempty"`
	Status struct {
		Addresses   []corev1.NodeAddress `json:"addresses,omitempty"`
		Allocatable map[string]string    `json:"allocatable,omitempty"`
		Capacity    map[string]string    `json:"capacity,omitempty"`
		Conditions  []condition          `json:"conditions,omitempty"`
		NodeInfo    map[string]string    `json:"nodeInfo,omitempty"`
	} `json:"status,omitempty"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// Take returns the snapshot, and how many node shapes it has.
func Take(inv *input.Inventory) (list *List, shapes int, err error) {
	nodes, err := inv.Nodes()
	if err != nil {
		return nil, 0, err
	}
	list = &List{APIVersion: "v1", Kind: "List"}
	for _, source := range inv.NamespaceObjects() {
		o := object{APIVersion: "v1", Kind: "Namespace"}
		o.Metadata.Name, o.Metadata.Labels, o.Metadata.Annotations = source.Name, source.Labels, maps.Clone(source.Annotations)
		delete(o.Metadata.Annotations, corev1.LastAppliedConfigAnnotation) // it only repeats the rest
		list.Items = append(list.Items, o)
	}
	if len(list.Items) == 0 {
		return nil, 0, input.ErrNoNamespaces
	}

	anyNamespace, _, _ := inv.Assume("default")
	distinct := map[string]object{}
	for _, node := range nodes {
		attributes, masked := mask(node.Node, anyNamespace)
		for a := range inv.Masked { // this is a snapshot of a snapshot
			if _, has := attributes[a]; has {
				masked = append(masked, string(a))
			}
		}
		o := shapeOf(node, attributes)
		// Named by content, so that a shape keeps its name from one snapshot to the next.
		o.Metadata.Name = fmt.Sprintf("shape-%.5x", sha256.Sum256(fmt.Appendf(nil, "%q %t", attributes, node.Unschedulable)))
		masked = append(masked, strings.Fields(distinct[o.Metadata.Name].Metadata.Annotations[input.KeyMasked])...)
		slices.Sort(masked)
		o.Metadata.Annotations[input.KeyMasked] = strings.Join(slices.Compact(masked), " ")
		distinct[o.Metadata.Name] = o
	}
	for _, name := range slices.Sorted(maps.Keys(distinct)) {
		list.Items = append(list.Items, distinct[name])
	}
	return list, len(distinct), nil
}

func shapeOf(node *workload.Node, attributes map[engine.Attribute]string) object {
	o := object{APIVersion: "v1", Kind: "Node"}
	fields := map[string]map[string]string{"label": {}, "annotation": {}, "capacity": {}, "allocatable": {}, "info": {}}
	for _, a := range slices.Sorted(maps.Keys(attributes)) {
		switch text := attributes[a]; {
		case fields[a.Source()] != nil:
			fields[a.Source()][a.Key()] = text
		case a.Source() == "address":
			for address := range strings.SplitSeq(text, ",") {
				o.Status.Addresses = append(o.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeAddressType(a.Key()), Address: address})
			}
		case a.Source() == "condition":
			o.Status.Conditions = append(o.Status.Conditions, condition{a.Key(), text})
		case a == "spec/podCIDRs":
			o.Spec.PodCIDRs = strings.Split(text, ",")
		case a == "spec/providerID":
			o.Spec.ProviderID = text
		}
	}
	o.Metadata.Labels, o.Metadata.Annotations = fields["label"], fields["annotation"]
	o.Status.Capacity, o.Status.Allocatable, o.Status.NodeInfo = fields["capacity"], fields["allocatable"], fields["info"]
	o.Spec.Unschedulable = node.Unschedulable
	for _, taint := range node.Taints {
		taint.TimeAdded = nil
		o.Spec.Taints = append(o.Spec.Taints, taint)
	}
	return o
}
