package manifest

import (
	"bytes"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

const (
	maxObjectSize = 8 << 20
	// maxParts bounds memory, as a part of two bytes takes hundreds once parsed.
	maxParts = 500_000

	onlyLists = "only a list may be larger: in JSON, or in YAML as kubectl writes it"
)

func tooLarge(at diagnostic.Position) diagnostic.List {
	return diagnostic.List{{Position: at, Message: "this object is larger than the limit of 8 MiB", Hint: onlyLists}}
}

func tooCrowded(at diagnostic.Position) diagnostic.List {
	return diagnostic.List{{Position: at, Message: "this object has more than the limit of 500,000 keys and items", Hint: onlyLists}}
}

// isCrowded counts the marks that may open a key or an item, so that nothing is parsed to find out.
func isCrowded(text []byte) bool {
	if len(text) <= maxParts {
		return false
	}
	parts := 0
	for _, mark := range []string{",", "[", "{", ": ", ":\t", ":\n", "- ", "-\t", "-\n", "? ", "?\t", "?\n"} {
		parts += bytes.Count(text, []byte(mark))
	}
	return parts > maxParts
}
