package state

import (
	"cmp"
	"slices"
	"unique"

	"nodeinfo.dev/nodeinfo/engine"
)

// ownedKeys is a pod's controller-owned annotations or labels, sorted by key. It takes
// less memory than a map, and pods with the same keys and values share their strings.
type ownedKeys []ownedEntry

type ownedEntry struct{ key, value unique.Handle[string] }

func ownedKeysOf(all map[string]string) ownedKeys {
	var entries ownedKeys
	for key, value := range all {
		if engine.IsOwned(key) {
			entries = append(entries, ownedEntry{key: unique.Make(key), value: unique.Make(value)})
		}
	}
	slices.SortFunc(entries, func(a, b ownedEntry) int { return cmp.Compare(a.key.Value(), b.key.Value()) })
	// The copy has none of the spare capacity that append left.
	return slices.Clone(entries)
}

func (o ownedKeys) contains(key string) bool {
	return slices.ContainsFunc(o, func(entry ownedEntry) bool { return entry.key.Value() == key })
}

func (o ownedKeys) toMap() map[string]string {
	all := make(map[string]string, len(o))
	for _, entry := range o {
		all[entry.key.Value()] = entry.value.Value()
	}
	return all
}

// intern returns a string equal to text that shares its memory with the equal strings
// which recent callers got. Many pods have the same namespace, node and attributes.
func intern[T ~string](text T) T { return unique.Make(text).Value() }
