package yamltree

import (
	"hash/maphash"
	"iter"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// String returns a scalar node for a string.
func String(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// Pairs yields the keys and values of a mapping, which alternate in its Content.
// It does not look through merge keys.
func Pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}

// Child returns the value of a mapping's key, or a sequence's item by its index
// in decimal. It returns nil if there is none.
func Child(node *yaml.Node, step string) *yaml.Node {
	_, value := Lookup(node, step)
	return value
}

// Descend calls [Child] for each step of a path. It returns nil if one is missing.
func Descend(node *yaml.Node, path []string) *yaml.Node {
	for _, step := range path {
		if node == nil {
			return nil
		}
		node = Child(node, step)
	}
	return node
}

// Lookup is [Child] that also returns the key, which is nil for a sequence's item.
// It looks through aliases and merge keys.
func Lookup(node *yaml.Node, step string) (key, value *yaml.Node) {
	node = Resolve(node)
	if node.Kind == yaml.SequenceNode {
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(node.Content) {
			return nil, nil
		}
		return nil, node.Content[i]
	}
	if i := KeyIndex(node, step); i >= 0 {
		return node.Content[i], node.Content[i+1]
	}
	for _, base := range Merged(node) {
		if key, value := Lookup(base, step); value != nil {
			return key, value
		}
	}
	return nil, nil
}

// Resolve returns the node that an alias stands for, and any other node as it is.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// KeyIndex returns the index of a key in a mapping's Content. It returns -1 if the key
// is missing, or the node is not a mapping.
func KeyIndex(mapping *yaml.Node, key string) int {
	if mapping.Kind != yaml.MappingNode {
		return -1
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// Merged returns the mappings, or aliases to them, that a mapping's << key brings in.
func Merged(mapping *yaml.Node) []*yaml.Node {
	i := KeyIndex(mapping, "<<")
	if i < 0 || mapping.Content[i].Tag != "!!merge" {
		return nil
	}
	if bases := mapping.Content[i+1]; bases.Kind == yaml.SequenceNode {
		return bases.Content
	}
	return mapping.Content[i+1 : i+2]
}

// Set gives a mapping's key a value. A nil value removes the key.
func Set(mapping *yaml.Node, key string, value *yaml.Node) {
	i := KeyIndex(mapping, key)
	switch {
	case i >= 0 && value == nil:
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	case i >= 0:
		mapping.Content[i+1] = value
	case value != nil:
		mapping.Content = append(mapping.Content, String(key), value)
	}
}

// IsNull reports whether node is the null of JSON or YAML.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// Equal compares two trees of JSON, whatever the order of their keys.
func Equal(a, b *yaml.Node) bool {
	if a.Kind != b.Kind || a.Value != b.Value || len(a.Content) != len(b.Content) {
		return false
	}
	switch a.Kind {
	case yaml.ScalarNode:
		return a.Tag == b.Tag
	case yaml.SequenceNode:
		return slices.EqualFunc(a.Content, b.Content, Equal)
	}
	return equalMembers(a, b)
}

// equalMembers compares two mappings of the same size.
func equalMembers(a, b *yaml.Node) bool {
	for i := 0; i+1 < len(a.Content); i += 2 {
		key := a.Content[i].Value
		// The keys are usually in the same order, which spares a search.
		other := b.Content[i+1]
		if b.Content[i].Value != key {
			other = Child(b, key)
		}
		if other == nil || !Equal(a.Content[i+1], other) {
			return false
		}
	}
	return true
}

var hashSeed = maphash.MakeSeed()

// Hash returns the same number for any two trees that are [Equal], within one run of the program.
func Hash(node *yaml.Node) uint64 {
	// A sum does not depend on the order of keys.
	sum := maphash.String(hashSeed, node.Value)
	for _, child := range node.Content {
		sum += Hash(child)
	}
	return maphash.Comparable(hashSeed, sum)
}
