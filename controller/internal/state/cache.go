package state

import (
	"maps"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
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
// An informer would put a queue between the watch and the cache, and could not tell how far behind
// it is. This cache is exactly as current as its watch. Only [resourceCache.run] and a rescan write to it.
type resourceCache[T any] struct {
	resource string
	client   rest.Interface
	// pageSize is how many objects are listed at a time.
	pageSize int64
	// isCustom marks a resource that is not served while its CRD is missing. It then has no objects.
	isCustom     bool
	isNamespaced bool
	summarize    summarizeFunc[T]
	// onChange is called for each summary that is added, replaced or removed, with mu
	// locked. The old summary is nil for an addition, and the updated one for a removal.
	onChange func(key Key, old, updated *T)

	progress progress
	// missesEvents is true from a list that found changes which the watch had missed, until the watch moves again.
	missesEvents atomic.Bool
	rescans      rescans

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
	var kept []*T
	c.each(func(item *T) {
		if keep(item) {
			kept = append(kept, item)
		}
	})
	return kept
}

// sample returns up to so many of the summaries.
func (c *resourceCache[T]) sample(size int) []*T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var items []*T
	for _, item := range c.items {
		if items = append(items, item); len(items) == size {
			break
		}
	}
	return items
}

// each calls visit for every summary, in no order, with mu locked.
func (c *resourceCache[T]) each(visit func(*T)) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, item := range c.items {
		visit(item)
	}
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

// apply stores what an event says of one object.
func (c *resourceCache[T]) apply(event watch.Event) {
	key := keyOf(event.Object)
	c.rescans.writing.Lock()
	defer c.rescans.writing.Unlock()
	if c.rescans.reported != nil {
		c.rescans.reported[key] = true
	}
	if event.Type == watch.Deleted {
		c.put(key, nil)
		return
	}
	// Summarizing may compile a policy, so it runs without mu. There is only one writer
	// at a time, so the old summary cannot change in the meantime.
	c.put(key, c.summarize(event.Object, c.get(key)))
}

// replace takes the result of a list, and reports whether it differs. Readers see all of it or none of it.
func (c *resourceCache[T]) replace(items map[Key]*T) (hasChanged bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.items
	c.items = items
	for key, item := range items {
		if old := before[key]; old != item {
			c.onChange(key, old, item)
		}
	}
	for key, old := range before {
		if items[key] == nil {
			c.onChange(key, old, nil)
		}
	}
	return !maps.Equal(before, items)
}
