package state

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Key names an object. Its Namespace is empty for a node, a namespace or a policy.
type Key = types.NamespacedName

func keyOf(object runtime.Object) Key {
	named := object.(metav1.Object)
	return Key{Namespace: intern(named.GetNamespace()), Name: named.GetName()}
}

// summarizeFunc returns what to keep of an object, or nil to keep nothing. It is given
// the summary that is cached now, or nil, and returns that same one if nothing changed.
type summarizeFunc[T any] func(object runtime.Object, old *T) *T

// resourceCache keeps a summary, of type T, of each object of one resource.
//
// It is the store of a client-go reflector. An informer would put a queue between the
// two, and could be behind while its watch is healthy. This cache is exactly as current
// as its watch. Only the reflector's goroutine writes to it.
type resourceCache[T any] struct {
	resource string
	client   rest.Interface
	// pageSize is how many objects are listed at a time.
	pageSize int64
	// isCustom marks a resource that is not served while its CRD is missing. It then has no objects.
	isCustom  bool
	summarize summarizeFunc[T]
	// onChange is called for each summary that is added, replaced or removed, with mu
	// locked. The old summary is nil for an addition, and the updated one for a removal.
	onChange func(key Key, old, updated *T)

	// lacksCRD is true if the last list found that the CRD is missing. Only the reflector's goroutine uses it.
	lacksCRD bool
	health   watchHealth

	mu    sync.RWMutex
	items map[Key]*T
}

// get returns nil if nothing is cached for the key.
func (c *resourceCache[T]) get(key Key) *T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.items[key]
}

func (c *resourceCache[T]) size() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.items)
}

// all returns every summary, in no order.
func (c *resourceCache[T]) all() []*T {
	return c.filter(func(*T) bool { return true })
}

// filter returns the summaries that keep accepts, in no order. It calls keep with mu locked.
func (c *resourceCache[T]) filter(keep func(*T) bool) []*T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var kept []*T
	for _, item := range c.items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// put stores a summary, or removes the key if item is nil.
func (c *resourceCache[T]) put(key Key, item *T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.items[key]
	if item == old {
		return
	}
	if item == nil {
		delete(c.items, key)
	} else {
		c.items[key] = item
	}
	c.onChange(key, old, item)
}

// Add implements client-go's ReflectorStore.
func (c *resourceCache[T]) Add(object any) error { return c.Update(object) }

// Update implements client-go's ReflectorStore.
func (c *resourceCache[T]) Update(object any) error {
	updated := object.(runtime.Object)
	key := keyOf(updated)
	// Summarizing may compile a policy, so it runs without the lock. There is only one
	// writer, so the old summary cannot change in the meantime.
	c.put(key, c.summarize(updated, c.get(key)))
	return nil
}

// Delete implements client-go's ReflectorStore.
func (c *resourceCache[T]) Delete(object any) error {
	c.put(keyOf(object.(runtime.Object)), nil)
	return nil
}

// Replace implements client-go's ReflectorStore. It is given the result of list, and
// readers see all of that or none of it.
func (c *resourceCache[T]) Replace(objects []any, _ string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.items
	c.items = make(map[Key]*T, len(objects))
	for _, object := range objects {
		listed := object.(*listedSummary[T])
		c.items[listed.key] = listed.item
		if old := before[listed.key]; old != listed.item {
			c.onChange(listed.key, old, listed.item)
		}
	}
	for key, old := range before {
		if c.items[key] == nil {
			c.onChange(key, old, nil)
		}
	}
	c.health.recordContact()
	return nil
}

// Resync implements client-go's ReflectorStore. There is no queue to fill again.
func (*resourceCache[T]) Resync() error { return nil }
