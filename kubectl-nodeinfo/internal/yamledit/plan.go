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

// items is a run of a sequence's old items, as they are written and as what they mean,
// and the items that are wanted in their place.
type items struct{ written, current, wanted []*yaml.Node }

// cut returns the items before an old and a wanted one, the entry that pairs those two, and the items after them.
func (run items) cut(oldIndex, newIndex int) (before items, pair entry, after items) {
	before = items{run.written[:oldIndex], run.current[:oldIndex], run.wanted[:newIndex]}
	pair = entry{written: run.written[oldIndex], current: run.current[oldIndex], wanted: run.wanted[newIndex]}
	after = items{run.written[oldIndex+1:], run.current[oldIndex+1:], run.wanted[newIndex+1:]}
	return before, pair, after
}

// planItems pairs each item of a sequence with the next wanted item that equals it.
// Between two such pairs, it pairs off the other items by position.
func planItems(run items) []entry {
	indexesOf := map[uint64][]int{}
	for i, item := range run.wanted {
		hash := yamltree.Hash(item)
		indexesOf[hash] = append(indexesOf[hash], i)
	}

	var plan []entry
	rest := run
	oldDone, newDone := 0, 0
	for oldIndex, item := range run.current {
		candidates := indexesOf[yamltree.Hash(item)]
		found := slices.IndexFunc(candidates, func(i int) bool { return i >= newDone && yamltree.Equal(item, run.wanted[i]) })
		if found < 0 {
			continue
		}
		newIndex := candidates[found]
		before, pair, after := rest.cut(oldIndex-oldDone, newIndex-newDone)
		plan = append(plan, pairOff(before)...)
		plan = append(plan, pair)
		rest = after
		oldDone = oldIndex + 1
		newDone = newIndex + 1
	}
	return append(plan, pairOff(rest)...)
}

// pairOff pairs old and wanted items by position. Those left over are removed or added.
func pairOff(run items) []entry {
	plan := make([]entry, max(len(run.current), len(run.wanted)))
	for i := range run.current {
		plan[i].written = run.written[i]
		plan[i].current = run.current[i]
	}
	for i := range run.wanted {
		plan[i].wanted = run.wanted[i]
	}
	return plan
}
