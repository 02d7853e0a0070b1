package attribute

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// Node is all that a policy can reach of a Kubernetes Node. It is immutable, so
// callers must not change the slices that its methods return.
type Node struct {
	name string
	// entries is sorted by attribute.
	entries []Entry
	// addresses is kept apart because CEL shows addresses as lists. An address may
	// hold a comma, so those lists cannot be split out of the entries.
	addresses []corev1.NodeAddress
	unknown   bool
}

// Entry is one attribute of a node with its text. Both are interned, so that
// thousands of nodes are cheap to keep and to compare.
type Entry struct {
	Attribute unique.Handle[Attribute]
	Text      unique.Handle[string]
}

// UnknownNode returns a stand-in for a node of which nothing is known, as when its
// Node is deleted. An expression that reads it fails.
func UnknownNode() *Node { return &Node{unknown: true} }

// NewNode takes the attributes of node, and keeps no reference to it.
func NewNode(node *corev1.Node) Node {
	const usualOtherEntries = 32
	entries := make(entryList, 0, len(node.Labels)+len(node.Annotations)+usualOtherEntries)
	entries.addMetadata(node)
	entries.addSpec(&node.Spec)
	entries.addStatus(&node.Status)
	return Node{name: node.Name, entries: entries.sortAndJoin(), addresses: slices.Clone(node.Status.Addresses)}
}

// entryList gathers a node's entries in any order. An attribute may be added more than once.
type entryList []Entry

func (l *entryList) add(source, key, text string) {
	*l = append(*l, Entry{Attribute: unique.Make(New(source, key)), Text: unique.Make(text)})
}

// addIfSet is for the fields of a struct, where empty means absent.
func (l *entryList) addIfSet(source, key, text string) {
	if text != "" {
		l.add(source, key, text)
	}
}

func (l *entryList) addMetadata(node *corev1.Node) {
	for key, value := range node.Labels {
		l.add(SourceLabel, key, value)
	}
	for key, value := range node.Annotations {
		l.add(SourceAnnotation, key, value)
	}
}

func (l *entryList) addSpec(spec *corev1.NodeSpec) {
	for _, taint := range spec.Taints {
		l.add(SourceTaint, taint.Key, taint.Value+":"+string(taint.Effect))
	}
	l.addIfSet(SourceSpec, "providerID", spec.ProviderID)

	// The API server fills podCIDRs from podCIDR, so an old dump reads as it would be served.
	podCIDRs := strings.Join(spec.PodCIDRs, ",")
	if podCIDRs == "" {
		podCIDRs = spec.PodCIDR
	}
	l.addIfSet(SourceSpec, "podCIDRs", podCIDRs)
}

func (l *entryList) addStatus(status *corev1.NodeStatus) {
	for name, quantity := range status.Capacity {
		l.add(SourceCapacity, string(name), quantity.String())
	}
	for name, quantity := range status.Allocatable {
		l.add(SourceAllocatable, string(name), quantity.String())
	}
	for _, address := range status.Addresses {
		l.add(SourceAddress, string(address.Type), address.Address)
	}

	// Of two conditions of one type the first counts, as it does for the kubelet.
	seen := map[corev1.NodeConditionType]bool{}
	for _, condition := range status.Conditions {
		if !seen[condition.Type] {
			seen[condition.Type] = true
			l.add(SourceCondition, string(condition.Type), string(condition.Status))
		}
	}

	info := &status.NodeInfo
	l.addIfSet(SourceInfo, "architecture", info.Architecture)
	l.addIfSet(SourceInfo, "bootID", info.BootID)
	l.addIfSet(SourceInfo, "containerRuntimeVersion", info.ContainerRuntimeVersion)
	l.addIfSet(SourceInfo, "kernelVersion", info.KernelVersion)
	l.addIfSet(SourceInfo, "kubeletVersion", info.KubeletVersion)
	l.addIfSet(SourceInfo, "machineID", info.MachineID)
	l.addIfSet(SourceInfo, "operatingSystem", info.OperatingSystem)
	l.addIfSet(SourceInfo, "osImage", info.OSImage)
	l.addIfSet(SourceInfo, "systemUUID", info.SystemUUID)
}

// sortAndJoin returns one entry for each attribute, in order. The texts of an
// attribute that was added several times are joined by commas, in the order added.
func (l *entryList) sortAndJoin() []Entry {
	rest := *l
	slices.SortStableFunc(rest, func(a, b Entry) int { return cmp.Compare(a.Attribute.Value(), b.Attribute.Value()) })
	joined := make([]Entry, 0, len(rest))
	for len(rest) > 0 {
		count := 1
		for count < len(rest) && rest[count].Attribute == rest[0].Attribute {
			count++
		}
		joined = append(joined, join(rest[:count]))
		rest = rest[count:]
	}
	return joined
}

// join makes one entry out of those of one attribute.
func join(entries []Entry) Entry {
	if len(entries) == 1 {
		return entries[0]
	}
	texts := make([]string, len(entries))
	for i, entry := range entries {
		texts[i] = entry.Text.Value()
	}
	return Entry{Attribute: entries[0].Attribute, Text: unique.Make(strings.Join(texts, ","))}
}

// Name is the node's name, which every pod may know.
func (n *Node) Name() string { return n.name }

// IsUnknown reports whether n came from [UnknownNode].
func (n *Node) IsUnknown() bool { return n.unknown }

// Attributes yields every attribute with its text, in order of name.
func (n *Node) Attributes() iter.Seq2[Attribute, string] {
	return func(yield func(Attribute, string) bool) {
		for _, entry := range n.entries {
			if !yield(entry.Attribute.Value(), entry.Text.Value()) {
				return
			}
		}
	}
}

// Get returns the text of one attribute, and whether the node has it.
func (n *Node) Get(a Attribute) (text string, present bool) {
	i, found := n.search(a)
	if !found {
		return "", false
	}
	return n.entries[i].Text.Value(), true
}

// Equal reports whether no policy can tell the nodes apart.
func (n *Node) Equal(other *Node) bool {
	return n.name == other.name && slices.Equal(n.entries, other.entries) && slices.Equal(n.addresses, other.addresses)
}

// Entries returns every entry, in order of attribute.
func (n *Node) Entries() []Entry { return n.entries }

// EntriesOf returns the entries of one source, in order of key.
func (n *Node) EntriesOf(source string) []Entry {
	// '0' is the character after '/', so the second search finds the end of the source.
	start, _ := n.search(Attribute(source + "/"))
	end, _ := n.search(Attribute(source + "0"))
	return n.entries[start:end]
}

// Addresses returns the addresses of every type, in the order that the node gives them.
func (n *Node) Addresses() []corev1.NodeAddress { return n.addresses }

// search returns the index at which a is, or would be.
func (n *Node) search(a Attribute) (index int, found bool) {
	return slices.BinarySearchFunc(n.entries, a, func(entry Entry, a Attribute) int {
		return cmp.Compare(entry.Attribute.Value(), a)
	})
}
