package manifest

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

const (
	// maxObjectSize bounds the bytes of one object. A list of objects may be of any size.
	maxObjectSize = 8 << 20
	// maxParts bounds the keys and items of one object, since a part of two bytes
	// takes hundreds once it is parsed.
	maxParts = 500_000
	// maxListDepth bounds the steps of the path to an object in lists within lists.
	maxListDepth = 16
	// maxProblems is about how many problems of one sort are reported for an object.
	maxProblems = 100
)

const largeListHint = "only a list may be larger: in JSON, or in YAML as kubectl writes it"

func tooLarge(at diagnostic.Position) diagnostic.Diagnostic {
	return diagnostic.Diagnostic{Position: at, Message: "this object is larger than the limit of 8 MiB", Hint: largeListHint}
}

func tooManyParts(at diagnostic.Position) diagnostic.Diagnostic {
	return diagnostic.Diagnostic{
		Position: at,
		Message:  "this object has more than the limit of 500,000 keys and items",
		Hint:     largeListHint,
	}
}

func tooDeep(at diagnostic.Position) diagnostic.Diagnostic {
	return diagnostic.Diagnostic{Position: at, Message: "lists are nested too deeply", Hint: "put the objects in one list"}
}

// partIndicators is the punctuation that may introduce a key or an item, in YAML or JSON.
var partIndicators = []string{",", "[", "{", ": ", ":\t", ":\n", "- ", "-\t", "-\n", "? ", "?\t", "?\n"}

// hasTooManyParts counts punctuation, so that nothing has to be parsed to find out.
func hasTooManyParts(text []byte) bool {
	if len(text) <= maxParts {
		return false
	}
	parts := 0
	for _, indicator := range partIndicators {
		parts += bytes.Count(text, []byte(indicator))
	}
	return parts > maxParts
}

// expandedSize estimates the size of node with its aliases written out.
// It records in anchorSizes the size of each anchor that it has passed.
func expandedSize(node *yaml.Node, anchorSizes map[*yaml.Node]int) int {
	const unbounded = 1 << 30
	if node.Kind == yaml.AliasNode {
		if size, ok := anchorSizes[node.Alias]; ok {
			return size
		}
		return unbounded // the alias stands inside its own anchor
	}
	size := len(node.Value) + 2
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchorSizes), unbounded)
	}
	if node.Anchor != "" {
		anchorSizes[node] = size
	}
	return size
}
