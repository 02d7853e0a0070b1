package cluster

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

const pageSize = "500"

// Client reads from an API server. It stores nothing there.
type Client struct {
	// Name is how to call the cluster in a message.
	Name   string
	client *rest.RESTClient
}

// NewClient does not contact the server yet.
func NewClient(name string, config *rest.Config) (*Client, error) {
	statuses := runtime.NewScheme()
	metav1.AddToGroupVersion(statuses, schema.GroupVersion{Version: "v1"})
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(statuses).WithoutConversion()
	config.QPS = -1 // requests go one at a time
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	return &Client{name, client}, err
}

// Query picks objects. What is empty matches all.
type Query struct {
	Resource
	Namespace, Name string
	// Fields is a field selector.
	Fields string
	// MetadataOnly asks for nothing but the metadata of the named object.
	MetadataOnly bool
}

// Read streams objects to visit, a page at a time.
func (c *Client) Read(ctx context.Context, q Query, visit func(*manifest.Document)) error {
	served := func(object []byte) {
		d := manifest.Served("", q.APIVersion, q.Kind, object)
		_, name := d.Identity()
		visit(manifest.Served(strings.ToLower(q.Kind)+"/"+name, q.APIVersion, q.Kind, object))
	}
	for next := ""; ; {
		body, err := c.get(ctx, q, next)
		if err != nil {
			return fmt.Errorf("reading %s from cluster %s: %w", q.Plural, c.Name, err)
		}
		if q.Name != "" {
			served(body)
			return nil
		}
		var page struct {
			Metadata metav1.ListMeta  `json:"metadata"`
			Items    []jsontext.Value `json:"items"`
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return fmt.Errorf("reading %s from cluster %s: %w", q.Plural, c.Name, err)
		}
		for _, item := range page.Items {
			served(item)
		}
		if next = page.Metadata.Continue; next == "" {
			return nil
		}
	}
}

func (c *Client) get(ctx context.Context, q Query, next string) ([]byte, error) {
	request := q.on(c.client.Get())
	if q.Name != "" {
		request.Name(q.Name)
		if q.MetadataOnly {
			request.SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
		}
	} else {
		for key, value := range map[string]string{"limit": pageSize, "continue": next, "fieldSelector": q.Fields} {
			if value != "" {
				request.Param(key, value)
			}
		}
	}
	return body(request.Do(ctx))
}

func (q Query) on(request *rest.Request) *rest.Request {
	root := "/apis"
	if q.Group() == "" {
		root = "/api"
	}
	return request.AbsPath(root, q.APIVersion).NamespaceIfScoped(q.Namespace, q.Namespace != "").Resource(q.Plural)
}

func body(result rest.Result) ([]byte, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

// Version returns the API server's version.
func (c *Client) Version(ctx context.Context) (string, error) {
	var info version.Info
	body, err := c.client.Get().AbsPath("/version").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	return info.GitVersion, err
}

// DryRun puts an object through admission, stores nothing, and returns the result.
func (c *Client) DryRun(ctx context.Context, q Query, object []byte) ([]byte, error) {
	return body(q.on(c.client.Post()).Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(object).Do(ctx))
}

// List decodes the objects that q picks.
func List[T any](ctx context.Context, c *Client, q Query) ([]*T, error) {
	var (
		objects []*T
		found   diagnostic.List
	)
	err := c.Read(ctx, q, func(d *manifest.Document) {
		object, problems := manifest.Decode[T](d)
		objects, found = append(objects, object), append(found, problems...)
	})
	if err == nil {
		err = found.Err()
	}
	if err != nil {
		return nil, err
	}
	return objects, nil
}
