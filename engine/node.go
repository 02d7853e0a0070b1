package engine

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// Node is all that a policy can reach of a Kubernetes Node. It is immutable,
// and shares its strings with other nodes, so that thousands are cheap to keep.
type Node struct {
	name    string
	entries []entry // sorted by name
	// An address may hold a comma, so CEL's lists cannot be split from entries.
	addresses []corev1.NodeAddress
	// unknown marks the stand-in for a node that does not exist. Reading it fails.
	unknown bool
}

type entry struct {
	name  unique.Handle[Attribute]
	value unique.Handle[string]
}

// NewNode takes the attributes of node, and keeps no reference to it.
func NewNode(node *corev1.Node) *Node {
	n := &Node{name: node.Name, addresses: slices.Clone(node.Status.Addresses)}
	entries := make([]entry, 0, len(node.Labels)+len(node.Annotations)+32)
	add := func(source, key, value string) {
		entries = append(entries, entry{unique.Make(attribute(source, key)), unique.Make(value)})
	}
	addIfSet := func(source, key, value string) {
		if value != "" {
			add(source, key, value)
		}
	}

	for key, value := range node.Labels {
		add(sourceLabel, key, value)
	}
	for key, value := range node.Annotations {
		add(sourceAnnotation, key, value)
	}
	for name, quantity := range node.Status.Capacity {
		add(sourceCapacity, string(name), quantity.String())
	}
	for name, quantity := range node.Status.Allocatable {
		add(sourceAllocatable, string(name), quantity.String())
	}
	for _, address := range node.Status.Addresses {
		add(sourceAddress, string(address.Type), address.Address)
	}
	for _, taint := range node.Spec.Taints {
		add(sourceTaint, taint.Key, taint.Value+":"+string(taint.Effect))
	}
	conditions := map[corev1.NodeConditionType]corev1.ConditionStatus{}
	for _, condition := range slices.Backward(node.Status.Conditions) {
		conditions[condition.Type] = condition.Status // the first of a type stands, as for the kubelet
	}
	for kind, status := range conditions {
		add(sourceCondition, string(kind), string(status))
	}

	info := &node.Status.NodeInfo
	addIfSet(sourceInfo, "architecture", info.Architecture)
	addIfSet(sourceInfo, "bootID", info.BootID)
	addIfSet(sourceInfo, "containerRuntimeVersion", info.ContainerRuntimeVersion)
	addIfSet(sourceInfo, "kernelVersion", info.KernelVersion)
	addIfSet(sourceInfo, "kubeletVersion", info.KubeletVersion)
	addIfSet(sourceInfo, "machineID", info.MachineID)
	addIfSet(sourceInfo, "operatingSystem", info.OperatingSystem)
	addIfSet(sourceInfo, "osImage", info.OSImage)
	addIfSet(sourceInfo, "systemUUID", info.SystemUUID)
	addIfSet(sourceSpec, "providerID", node.Spec.ProviderID)
	// The API server fills podCIDRs from podCIDR, so old dumps read as it would serve them.
	addIfSet(sourceSpec, "podCIDRs", cmp.Or(strings.Join(node.Spec.PodCIDRs, ","), node.Spec.PodCIDR))

	n.entries = joinRepeats(entries)
	return n
}

// joinRepeats sorts entries, and joins those of one name with commas, in the
// order given.
func joinRepeats(entries []entry) []entry {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.name.Value(), b.name.Value()) })
	joined := make([]entry, 0, len(entries))
	for i := 0; i < len(entries); {
		first := entries[i]
		var rest strings.Builder
		for i++; i < len(entries) && entries[i].name == first.name; i++ {
			rest.WriteString("," + entries[i].value.Value())
		}
		if rest.Len() > 0 {
			first.value = unique.Make(first.value.Value() + rest.String())
		}
		joined = append(joined, first)
	}
	return joined
}

// Name is the node's name, which every pod may know.
func (n *Node) Name() string { return n.name }

// Attributes yields every attribute in order of name, whatever policy says.
func (n *Node) Attributes() iter.Seq2[Attribute, string] {
	return func(yield func(Attribute, string) bool) {
		for _, e := range n.entries {
			if !yield(e.name.Value(), e.value.Value()) {
				return
			}
		}
	}
}

// Get returns one attribute, whatever policy says.
func (n *Node) Get(a Attribute) (value string, ok bool) {
	if i, found := n.search(a); found {
		return n.entries[i].value.Value(), true
	}
	return "", false
}

// Equal reports whether no policy can tell the nodes apart. A heartbeat leaves
// a node equal.
func (n *Node) Equal(other *Node) bool {
	return n.name == other.name && slices.Equal(n.entries, other.entries) && slices.Equal(n.addresses, other.addresses)
}

func (n *Node) search(a Attribute) (int, bool) {
	return slices.BinarySearchFunc(n.entries, a, func(e entry, a Attribute) int { return cmp.Compare(e.name.Value(), a) })
}

// entriesOf returns the entries of one source.
func (n *Node) entriesOf(source string) []entry {
	from, _ := n.search(Attribute(source + "/"))
	to, _ := n.search(Attribute(source + "0")) // '0' follows '/'
	return n.entries[from:to]
}

func (n *Node) addressesOf(kind string) []string {
	var list []string
	for _, address := range n.addresses {
		if string(address.Type) == kind {
			list = append(list, address.Address)
		}
	}
	return list
}

// Namespace is all that a policy can reach of a Kubernetes Namespace. It is
// immutable.
type Namespace struct {
	name                string
	labels, annotations map[string]string
}

// NewNamespace copies what it needs of ns. It sets the label
// kubernetes.io/metadata.name as the API server does, so that a manifest
// decides like the stored object.
func NewNamespace(ns *corev1.Namespace) *Namespace {
	labels := make(map[string]string, len(ns.Labels)+1)
	maps.Copy(labels, ns.Labels)
	labels[corev1.LabelMetadataName] = ns.Name
	return &Namespace{name: ns.Name, labels: labels, annotations: maps.Clone(ns.Annotations)}
}

// Name is the namespace's name.
func (n *Namespace) Name() string { return n.name }

// Equal reports whether no policy can tell the namespaces apart.
func (n *Namespace) Equal(other *Namespace) bool {
	return n.name == other.name && maps.Equal(n.labels, other.labels) && maps.Equal(n.annotations, other.annotations)
}
