package state

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

const defaultPageSize = 250

// list fills the cache anew, and reports whether that changed it. If the resource's CRD is
// missing, it empties the cache, which is then current, and returns that error.
//
// It names no resource version, because the API server may answer that with old data, and
// a restart must not bring back a deleted policy.
func (c *resourceCache[T]) list(ctx context.Context) (hasChanged bool, err error) {
	start, rescansRequested := time.Now(), c.rescans.requested.Load()
	items := map[Key]*T{}
	resourceVersion, err := c.readAll(ctx, func(key Key, object runtime.Object) {
		if item := c.summarize(object, c.get(key)); item != nil {
			items[key] = item
		}
	})
	if c.lacksCRD(err) {
		clear(items)
	} else if err != nil {
		return false, err
	}
	c.rescans.writing.Lock()
	defer c.rescans.writing.Unlock()
	hasChanged = c.replace(items)
	// This list takes the place of any rescan, but serves only the requests that came before it.
	c.rescans.reported = nil
	c.rescans.served.Store(rescansRequested)
	c.rescans.wake()
	c.progress.restart(checkpoint{resourceVersion: resourceVersion, at: start})
	return hasChanged, err
}

// lacksCRD reports whether a list failed only because the resource is not served. It then has no objects.
func (c *resourceCache[T]) lacksCRD(err error) bool { return c.isCustom && apierrors.IsNotFound(err) }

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
