package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API group and version of every nodeinfo kind.
const (
	Group      = "nodeinfo.dev"
	Version    = "v1alpha1"
	APIVersion = Group + "/" + Version
)

// AddToScheme registers the types of policies, baselines and projections.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: Group, Version: Version}
	scheme.AddKnownTypes(version,
		&NodeInfoPolicy{}, &NodeInfoPolicyList{}, &NodeInfoBaseline{}, &NodeInfoBaselineList{}, &NodeInfoProjection{}, &NodeInfoProjectionList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
