package yamledit

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// entry is one member of a mapping, or one item of a sequence. A plan is the list of a
// collection's entries, old and new, in the order of the result.
type entry struct {
	// key is nil for an item.
	key *yaml.Node
	// written is the value as the file spells it, with its position, comments and aliases.
	// It is nil for a new entry.
	written *yaml.Node
	// current is what written means to kubectl, as a tree of JSON.
	current *yaml.Node
	// wanted is what the value should mean. It is nil for an entry to remove.
	wanted *yaml.Node
}

func (e entry) isMember() bool  { return e.key != nil }
func (e entry) isWritten() bool { return e.written != nil }
func (e entry) isKept() bool    { return e.written != nil && e.wanted != nil }

// firstWhere returns the first entry that passes a test. The plan must have one.
func firstWhere(plan []entry, test func(entry) bool) entry {
	return plan[slices.IndexFunc(plan, test)]
}

// asCollection returns a collection that has only this entry's wanted value, for encoding.
func (e entry) asCollection() *yaml.Node {
	if e.isMember() {
		return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{yamltree.String(e.key.Value), e.wanted}}
	}
	return &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{e.wanted}}
}

// untouched is both the current and the wanted meaning of an entry that is to be left as written.
var untouched = &yaml.Node{Kind: yaml.ScalarNode}

// planMembers lists the written members of a mapping, and after them the new ones.
func planMembers(written, current, wanted *yaml.Node) []entry {
	var plan []entry
	for key, value := range yamltree.Pairs(written) {
		e := entry{key: key, written: value, current: untouched, wanted: untouched}
		// The JSON lacks the merge key, and any key that kubectl renames, such as "on".
		if meaning := yamltree.Child(current, key.Value); meaning != nil {
			e.current = meaning
			e.wanted = yamltree.Child(wanted, key.Value)
		}
		plan = append(plan, e)
	}
	for key, value := range yamltree.Pairs(wanted) {
		if yamltree.KeyIndex(written, key.Value) >= 0 {
			continue
		}
		// A key that is merged in or renamed needs no entry if its value is already right.
		if meaning := yamltree.Child(current, key.Value); meaning == nil || !yamltree.Equal(meaning, value) {
			plan = append(plan, entry{key: key, wanted: value})
		}
	}
	return plan
}

// planItems pairs each item of a sequence with the next wanted item that equals it.
// Between two such pairs, it pairs off the other items by position.
func planItems(written, current, wanted *yaml.Node) []entry {
	var plan []entry
	oldDone, newDone := 0, 0
	for oldIndex, item := range current.Content {
		equalsItem := func(other *yaml.Node) bool { return yamltree.Equal(item, other) }
		skipped := slices.IndexFunc(wanted.Content[newDone:], equalsItem)
		if skipped < 0 {
			continue
		}
		newIndex := newDone + skipped
		between := pairOff(written.Content[oldDone:oldIndex], current.Content[oldDone:oldIndex], wanted.Content[newDone:newIndex])
		plan = append(plan, between...)
		plan = append(plan, entry{written: written.Content[oldIndex], current: item, wanted: wanted.Content[newIndex]})
		oldDone = oldIndex + 1
		newDone = newIndex + 1
	}
	rest := pairOff(written.Content[oldDone:], current.Content[oldDone:], wanted.Content[newDone:])
	return append(plan, rest...)
}

// pairOff pairs old and wanted items by position. Those left over are removed or added.
func pairOff(written, current, wanted []*yaml.Node) []entry {
	plan := make([]entry, max(len(current), len(wanted)))
	for i := range current {
		plan[i].written = written[i]
		plan[i].current = current[i]
	}
	for i := range wanted {
		plan[i].wanted = wanted[i]
	}
	return plan
}
