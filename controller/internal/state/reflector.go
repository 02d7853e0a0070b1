package state

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const defaultPageSize = 250

// run fills the cache with a reflector, which lists and then watches, until ctx ends.
func (c *resourceCache[T]) run(ctx context.Context) {
	listWatch := &cache.ListWatch{ListWithContextFunc: c.list, WatchFuncWithContext: c.watch}
	options := cache.ReflectorOptions{
		Name:            c.resource,
		TypeDescription: c.resource,
		// Nothing is delivered until the watch is back, so retry sooner than the default 30 s.
		Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 4, Cap: 2 * time.Second},
	}
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(listWatch, c), nil, c, options)
	reflector.RunWithContext(ctx)
}

// IsWatchListSemanticsUnSupported makes the reflector call list on every Kubernetes
// version, and never stream its first objects through a watch.
func (*resourceCache[T]) IsWatchListSemanticsUnSupported() bool { return true }

// listedSummary carries one summary from list, through the reflector, to Replace. The
// embedded Object is always nil: it is there because a list's items must have that type.
type listedSummary[T any] struct {
	runtime.Object
	key  Key
	item *T
}

// list reads every object for the reflector, which calls it at the start and whenever
// it cannot resume its watch. The cache counts as stale until Replace has the result.
//
// It ignores the reflector's resource version, because the API server may answer that
// with old data, and a restart must not bring back a deleted policy.
func (c *resourceCache[T]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	c.health.recordGap()
	summaries := &metainternal.List{}
	resourceVersion, err := c.readAll(ctx, func(key Key, object runtime.Object) {
		if item := c.summarize(object, c.get(key)); item != nil {
			summaries.Items = append(summaries.Items, &listedSummary[T]{key: key, item: item})
		}
	})
	c.lacksCRD = c.isCustom && apierrors.IsNotFound(err)
	if c.lacksCRD {
		return &metainternal.List{}, nil
	}
	summaries.ResourceVersion = resourceVersion
	return summaries, err
}

// readAll calls visit for each live object. It reads a page at a time, so that the
// objects are never in memory together.
func (c *resourceCache[T]) readAll(ctx context.Context, visit func(Key, runtime.Object)) (resourceVersion string, err error) {
	options := metav1.ListOptions{Limit: c.pageSize}
	for {
		page, err := c.listRequest(&options).Timeout(time.Minute).Do(ctx).Get()
		if err != nil {
			return "", err
		}
		err = meta.EachListItem(page, func(object runtime.Object) error {
			visit(keyOf(object), object)
			return nil
		})
		if err != nil {
			return "", err
		}
		position := page.(metav1.ListInterface)
		options.Continue = position.GetContinue()
		if options.Continue == "" {
			return position.GetResourceVersion(), nil
		}
	}
}

// listRequest builds a request to list or watch the resource in all namespaces.
func (c *resourceCache[T]) listRequest(options *metav1.ListOptions) *rest.Request {
	return c.client.Get().Resource(c.resource).SpecificallyVersionedParams(options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// watch opens a watch for the reflector, and has the cache's health follow it.
func (c *resourceCache[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if c.lacksCRD {
		c.awaitCRD(ctx)
		// This error makes the reflector list again.
		return nil, apierrors.NewResourceExpired("the CRD may be back")
	}
	return c.health.monitor(ctx, func(ctx context.Context, timeout time.Duration) (watch.Interface, error) {
		options.Watch = true
		options.TimeoutSeconds = new(int64(timeout.Seconds()))
		return c.listRequest(&options).Watch(ctx)
	})
}

// awaitCRD stands in for the watch of a resource that is not served. It asks for the
// resource every second, and returns at any answer other than "not found". Each "not
// found" shows that the empty cache is still right, so it keeps the cache healthy.
func (c *resourceCache[T]) awaitCRD(ctx context.Context) {
	c.health.setOpen(true)
	defer c.health.setOpen(false)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		err := c.client.Get().Resource(c.resource).Param("limit", "1").Timeout(responseGrace).Do(ctx).Error()
		if !apierrors.IsNotFound(err) {
			return
		}
		c.health.recordContact()
	}
}
