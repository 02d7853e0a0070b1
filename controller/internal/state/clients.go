package state

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// PolicyResource is the resource of NodeInfoPolicy.
var PolicyResource = schema.GroupVersionResource{Group: v1alpha1.Group, Version: v1alpha1.Version, Resource: "nodeinfopolicies"}

// ProjectionResource is the resource of NodeInfoProjection.
var ProjectionResource = PolicyResource.GroupVersion().WithResource("nodeinfoprojections")

var baselineResource = PolicyResource.GroupVersion().WithResource("nodeinfobaselines")

// Clients reach the resources that a State caches.
type Clients struct {
	Core corev1client.CoreV1Interface
	// Policies reaches the baseline and the projections too.
	Policies rest.Interface
	Metadata metadata.Interface
}

// NewClients makes clients with no rate limit of their own, since a bind waits
// for them. The API server's priority and fairness still applies.
func NewClients(config *rest.Config) (*Clients, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.ContentType = runtime.ContentTypeProtobuf
	// Pages are decoded and dropped at once, so compressing them only costs both sides time.
	config.DisableCompression = true

	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	policies, err := newPolicyClient(config)
	if err != nil {
		return nil, err
	}
	return &Clients{Core: core, Policies: policies, Metadata: metadataClient}, nil
}

// newPolicyClient returns a client that speaks JSON, as custom resources have no protobuf form.
func newPolicyClient(config *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath = "/apis"
	config.GroupVersion = new(PolicyResource.GroupVersion())
	config.ContentType = runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(config)
}
