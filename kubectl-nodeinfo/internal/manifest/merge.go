package manifest

import (
	"bytes"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// appliedKinds are those of nodeinfo's own that a cluster stores.
var appliedKinds = []string{"NodeInfoPolicy", "NodeInfoBaseline", "NodeInfoProjection"}

// checkMerges refuses the merge keys that kubectl and kustomize read differently, in text that may have one of
// those kinds. All of the text counts, since a merge can change an object's kind, or the items of its list.
func (s *Source) checkMerges() diagnostic.List {
	mayMerge := bytes.Contains(s.Text, []byte("<<")) && !isBlankText(s.Text)
	if !mayMerge || !slices.ContainsFunc(appliedKinds, func(kind string) bool { return MaySpell(s.Text, kind) }) {
		return nil
	}
	root, err := s.Tree()
	if err != nil {
		return diagnostic.List{s.explainYAMLError(err)}
	}
	return s.findAmbiguousMerges(root, nil)
}

// findAmbiguousMerges appends to found an error for each ambiguous merge key within a node.
func (s *Source) findAmbiguousMerges(node *yaml.Node, found diagnostic.List) diagnostic.List {
	if len(yamltree.Merged(node)) > 0 && len(found) < maxProblems {
		at := yamltree.KeyIndex(node, "<<")
		from, to := s.wholeSpan(node.Content[at])
		if name, isOverridden := overriddenKey(node, at); isOverridden {
			found = append(found, s.diagnose(from, to,
				fmt.Sprintf("<< sets %q a second time, and kubectl and kustomize would keep different values", name),
				fmt.Sprintf("make << the first key, and write %q after it with the value that you mean", name)))
		} else if listsMerge(node.Content[at+1]) {
			found = append(found, s.diagnose(from, to,
				"<< lists a mapping that has a << of its own, which kustomize does not always follow as kubectl does",
				"put all the mappings in one list"))
		}
	}
	for _, child := range node.Content {
		found = s.findAmbiguousMerges(child, found)
	}
	return found
}

// overriddenKey returns a key that stands before the << at an index of a mapping, and that << sets to
// something else. kubectl keeps the later value, and kustomize the mapping's own.
func overriddenKey(mapping *yaml.Node, at int) (name string, found bool) {
	if at == 0 {
		return "", false
	}
	merged := map[string]*yaml.Node{}
	for _, base := range yamltree.Merged(mapping) {
		addFields(merged, base)
	}
	for key, value := range yamltree.Pairs(&yaml.Node{Content: mapping.Content[:at]}) {
		key, value = yamltree.Resolve(key), yamltree.Resolve(value)
		if other := merged[key.Value]; other != nil && (value.Kind != yaml.ScalarNode || !yamltree.Equal(value, other)) {
			return key.Value, true
		}
	}
	return "", false
}

// addFields adds the values of a mapping, and then of those that it merges in, under each key that has none yet.
func addFields(fields map[string]*yaml.Node, mapping *yaml.Node) {
	mapping = yamltree.Resolve(mapping)
	for key, value := range yamltree.Pairs(mapping) {
		if name := yamltree.Resolve(key).Value; fields[name] == nil {
			fields[name] = yamltree.Resolve(value)
		}
	}
	for _, base := range yamltree.Merged(mapping) {
		addFields(fields, base)
	}
}

// listsMerge reports whether the value of a << is a list in which some mapping has a << too.
func listsMerge(value *yaml.Node) bool {
	hasMerge := func(item *yaml.Node) bool { return len(yamltree.Merged(yamltree.Resolve(item))) > 0 }
	return value.Kind == yaml.SequenceNode && slices.ContainsFunc(value.Content, hasMerge)
}
