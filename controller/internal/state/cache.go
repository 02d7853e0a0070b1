package state

import (
	"cmp"
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const defaultPageSize = 250

// Key names an object.
type Key = types.NamespacedName

// mirror keeps a slim form T of each object of one resource. It is the store of
// an informer's reflector, with no queue between them, so it is exactly as
// current as its watch.
type mirror[T any] struct {
	resource string
	client   rest.Interface
	// pageSize is how many objects are listed at a time. Zero means defaultPageSize.
	pageSize int64
	// isCustom marks a resource that is not served while its CRD is missing. It then has no objects.
	isCustom bool
	// slim returns what to keep of an object, or nil for nothing. The old form may be nil.
	slim func(object runtime.Object, old *T) *T
	// changed is called with mu held. Either form may be nil.
	changed func(key Key, old, now *T)

	// lacksCRD is true if the last list found that the CRD is missing. Only the reflector uses it.
	lacksCRD bool

	pulse pulse
	mu    sync.RWMutex
	items map[Key]*T
}

func (m *mirror[T]) run(ctx context.Context) {
	source := &cache.ListWatch{ListWithContextFunc: m.list, WatchFuncWithContext: m.watch}
	cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(source, m), nil, m, cache.ReflectorOptions{
		Name: m.resource, TypeDescription: m.resource,
		// Nothing is delivered until the watch is back, so retry sooner than the default 30 s.
		Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 4, Cap: 2 * time.Second},
	}).RunWithContext(ctx)
}

// IsWatchListSemanticsUnSupported makes the reflector list on every Kubernetes version.
func (*mirror[T]) IsWatchListSemanticsUnSupported() bool { return true }

// listed carries one slim object from list to Replace.
type listed[T any] struct {
	runtime.Object
	key  Key
	item *T
}

// list ignores the reflector's resource version, which may be answered with
// old data: a restart must not bring back a policy.
func (m *mirror[T]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	m.pulse.lose()
	all := &metainternal.List{}
	var err error
	all.ResourceVersion, err = m.readAll(ctx, func(key Key, object runtime.Object) {
		if item := m.slim(object, m.get(key)); item != nil {
			all.Items = append(all.Items, &listed[T]{key: key, item: item})
		}
	})
	m.lacksCRD = m.isCustom && apierrors.IsNotFound(err)
	if m.lacksCRD {
		return &metainternal.List{}, nil
	}
	return all, err
}

// readAll reads the live objects a page at a time, so that they are never in memory together.
func (m *mirror[T]) readAll(ctx context.Context, visit func(Key, runtime.Object)) (resourceVersion string, err error) {
	for options := (metav1.ListOptions{Limit: cmp.Or(m.pageSize, defaultPageSize)}); ; {
		page, err := m.client.Get().Resource(m.resource).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Timeout(time.Minute).Do(ctx).Get()
		if err == nil {
			err = meta.EachListItem(page, func(object runtime.Object) error { visit(keyOf(object), object); return nil })
		}
		if err != nil {
			return "", err
		}
		position := page.(metav1.ListInterface)
		if options.Continue = position.GetContinue(); options.Continue == "" {
			return position.GetResourceVersion(), nil
		}
	}
}

func keyOf(object runtime.Object) Key {
	named := object.(metav1.Object)
	return Key{Namespace: share(named.GetNamespace()), Name: named.GetName()}
}

func (m *mirror[T]) get(key Key) *T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.items[key]
}

func (m *mirror[T]) size() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.items)
}

// values returns a copy of the items that keep accepts.
func (m *mirror[T]) values(keep func(*T) bool) []*T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var kept []*T
	for _, item := range m.items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// put needs mu held.
func (m *mirror[T]) put(key Key, item *T) {
	old := m.items[key]
	if item == old {
		return
	}
	if item == nil {
		delete(m.items, key)
	} else {
		m.items[key] = item
	}
	m.changed(key, old, item)
}

// Add implements [cache.ReflectorStore].
func (m *mirror[T]) Add(object any) error { return m.Update(object) }

// Update implements [cache.ReflectorStore].
func (m *mirror[T]) Update(object any) error {
	key := keyOf(object.(runtime.Object))
	item := m.slim(object.(runtime.Object), m.get(key))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(key, item)
	return nil
}

// Delete implements [cache.ReflectorStore].
func (m *mirror[T]) Delete(object any) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(keyOf(object.(runtime.Object)), nil)
	return nil
}

// Replace implements [cache.ReflectorStore]. Readers see all of it or none.
func (m *mirror[T]) Replace(objects []any, _ string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.items
	m.items = make(map[Key]*T, len(objects))
	for _, object := range objects {
		l := object.(*listed[T])
		m.items[l.key] = l.item
		if old := before[l.key]; old != l.item {
			m.changed(l.key, old, l.item)
		}
	}
	for key, old := range before {
		if m.items[key] == nil {
			m.changed(key, old, nil)
		}
	}
	m.pulse.hear()
	return nil
}

// Resync implements [cache.ReflectorStore].
func (*mirror[T]) Resync() error { return nil }
