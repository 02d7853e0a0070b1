package cluster

import (
	"strings"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// Resource is a kind that a cluster serves.
type Resource struct {
	Kind, APIVersion, Plural string
}

// Group is the API group, which is empty for the core group.
func (r Resource) Group() string {
	if group, _, found := strings.Cut(r.APIVersion, "/"); found {
		return group
	}
	return ""
}

// MayBeIn tells a built-in kind from a CRD's of the same name, such as Longhorn's Node, by an object's
// API group. It accepts the groups that old or careless manifests give to built-in kinds.
func (r Resource) MayBeIn(group string) bool {
	return group == r.Group() || group == "" || group == "extensions" || group == "core" || group == "apps"
}

// The resources that a decision is made from.
var (
	Policies   = Resource{Kind: "NodeInfoPolicy", APIVersion: v1alpha1.APIVersion, Plural: "nodeinfopolicies"}
	Baselines  = Resource{Kind: "NodeInfoBaseline", APIVersion: v1alpha1.APIVersion, Plural: "nodeinfobaselines"}
	Nodes      = Resource{Kind: "Node", APIVersion: "v1", Plural: "nodes"}
	Namespaces = Resource{Kind: "Namespace", APIVersion: "v1", Plural: "namespaces"}
)

// Projections is the resource that asks for attributes on behalf of pods.
var Projections = Resource{Kind: "NodeInfoProjection", APIVersion: v1alpha1.APIVersion, Plural: "nodeinfoprojections"}

// RuntimeClasses is the resource that may choose nodes for the pods which name one.
var RuntimeClasses = Resource{Kind: "RuntimeClass", APIVersion: "node.k8s.io/v1", Plural: "runtimeclasses"}

// The resources that may let a pod land on a node which has none of its extended resource allocatable.
var (
	DeviceClasses  = Resource{Kind: "DeviceClass", APIVersion: "resource.k8s.io/v1", Plural: "deviceclasses"}
	ResourceSlices = Resource{Kind: "ResourceSlice", APIVersion: "resource.k8s.io/v1", Plural: "resourceslices"}
)

// MutatingWebhooks is the resource that tells where the controller runs.
var MutatingWebhooks = Resource{
	Kind:       "MutatingWebhookConfiguration",
	APIVersion: "admissionregistration.k8s.io/v1",
	Plural:     "mutatingwebhookconfigurations",
}

const rbacVersion = "rbac.authorization.k8s.io/v1"

// RBAC lists the resources that say who may do what.
var RBAC = []Resource{
	{Kind: "ClusterRole", APIVersion: rbacVersion, Plural: "clusterroles"},
	{Kind: "ClusterRoleBinding", APIVersion: rbacVersion, Plural: "clusterrolebindings"},
	{Kind: "Role", APIVersion: rbacVersion, Plural: "roles"},
	{Kind: "RoleBinding", APIVersion: rbacVersion, Plural: "rolebindings"},
}
