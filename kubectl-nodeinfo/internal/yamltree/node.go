package yamltree

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Child returns a mapping's value or a sequence's item, or nil.
func Child(node *yaml.Node, step string) *yaml.Node {
	_, value := Lookup(node, step)
	return value
}

// Lookup is Child that also returns the key, which is nil for a sequence's item.
// It looks through aliases and merge keys.
func Lookup(node *yaml.Node, step string) (key, value *yaml.Node) {
	node = Resolve(node)
	if node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return nil, node.Content[i]
		}
		return nil, nil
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

// KeyIndex returns the index of a key in a mapping's Content, or -1.
func KeyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i+1 < len(mapping.Content) && mapping.Kind == yaml.MappingNode; i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// Merged returns what a mapping's << key brings in.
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
	switch i := KeyIndex(mapping, key); {
	case i >= 0 && value == nil:
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	case i >= 0:
		mapping.Content[i+1] = value
	case value != nil:
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	}
}

// IsNull reports whether node is the null of JSON or YAML.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// Equal compares two trees of JSON, whatever the order of their keys.
func Equal(a, b *yaml.Node) bool {
	if a.Kind != b.Kind || a.Value != b.Value || len(a.Content) != len(b.Content) || a.Kind == yaml.ScalarNode && a.Tag != b.Tag {
		return false
	}
	for i, member := range a.Content {
		switch {
		case a.Kind == yaml.SequenceNode:
			if !Equal(member, b.Content[i]) {
				return false
			}
		case i%2 == 1:
			other := b.Content[i]
			if key := a.Content[i-1].Value; key != b.Content[i-1].Value {
				other = Child(b, key)
			}
			if other == nil || !Equal(member, other) {
				return false
			}
		}
	}
	return true
}
