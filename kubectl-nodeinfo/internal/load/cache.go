package load

import (
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/kustomize"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// Cache has what reading files has given, so that a command which loads several inventories reads, builds
// and compiles once what they have in common. It is not safe for concurrent use.
type Cache struct {
	// isCompared has the files that have been compared with how deploy tools read them.
	isCompared map[manifest.File]bool
	files      manifest.Cache
	workspace  *kustomize.Workspace
	traits     map[string]traits
	// applied has what kubectl would make of each text.
	applied map[string]kubectlReading
	// policies has each document that has been read as a policy, and compiled each policy by its JSON.
	policies map[*manifest.Document]readPolicy
	compiled map[string]compiledPolicy
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	c := &Cache{
		isCompared: map[manifest.File]bool{},
		traits:     map[string]traits{}, applied: map[string]kubectlReading{},
		policies: map[*manifest.Document]readPolicy{}, compiled: map[string]compiledPolicy{},
	}
	c.workspace = kustomize.NewWorkspace(&c.files)
	return c
}

// HasOnlyTests reports whether a file is small and valid, and has no document but tests.
func (c *Cache) HasOnlyTests(path string) bool {
	file := c.files.File(path)
	if !file.IsSmall() {
		return false
	}
	documents, result := file.Parse()
	return len(result.Diagnostics) == 0 && !slices.ContainsFunc(documents, func(d *manifest.Document) bool {
		kind, problem := classify(d)
		return kind != inventory.KindTest || problem != nil
	})
}

// remembered returns what a table has for a key. If it has nothing, it gets what work returns.
func remembered[K comparable, V any](table map[K]V, key K, work func() V) V {
	value, isKnown := table[key]
	if !isKnown {
		value = work()
		table[key] = value
	}
	return value
}
