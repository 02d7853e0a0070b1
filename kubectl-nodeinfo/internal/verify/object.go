package verify

import (
	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

// Object is a Namespace or a Node. Kubernetes' own types would write many empty fields, and this
// has only what an example needs.
type Object struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Metadata   metadata   `json:"metadata"`
	Spec       nodeSpec   `json:"spec,omitempty"`
	Status     nodeStatus `json:"status,omitempty"`
}

type metadata struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type nodeSpec struct {
	PodCIDR    string         `json:"podCIDR,omitempty"`
	PodCIDRs   []string       `json:"podCIDRs,omitempty"`
	ProviderID string         `json:"providerID,omitempty"`
	Taints     []corev1.Taint `json:"taints,omitempty"`
}

type nodeStatus struct {
	Addresses   []corev1.NodeAddress `json:"addresses,omitempty"`
	Allocatable corev1.ResourceList  `json:"allocatable,omitempty"`
	Capacity    corev1.ResourceList  `json:"capacity,omitempty"`
	Conditions  []condition          `json:"conditions,omitempty"`
	NodeInfo    map[string]string    `json:"nodeInfo,omitempty"`
}

type condition struct {
	Type   corev1.NodeConditionType `json:"type"`
	Status corev1.ConditionStatus   `json:"status"`
}

// namespaceObject returns nil for nil.
func namespaceObject(ns *corev1.Namespace) *Object {
	if ns == nil {
		return nil
	}
	return &Object{APIVersion: "v1", Kind: "Namespace", Metadata: metadata{Name: ns.Name, Labels: ns.Labels, Annotations: ns.Annotations}}
}

// nodeObject returns nil for nil.
func nodeObject(node *corev1.Node) *Object {
	if node == nil {
		return nil
	}
	status := nodeStatus{
		Addresses:   node.Status.Addresses,
		Allocatable: node.Status.Allocatable,
		Capacity:    node.Status.Capacity,
		NodeInfo:    map[string]string{},
	}
	for _, c := range node.Status.Conditions {
		status.Conditions = append(status.Conditions, condition{Type: c.Type, Status: c.Status})
	}
	// The keys of the source info are the names of these fields.
	for attribute, text := range engine.NewNode(node).Attributes() {
		if attribute.Source() == "info" {
			status.NodeInfo[attribute.Key()] = text
		}
	}
	spec := node.Spec
	return &Object{
		APIVersion: "v1",
		Kind:       "Node",
		Metadata:   metadata{Name: node.Name, Labels: node.Labels, Annotations: node.Annotations},
		Spec:       nodeSpec{PodCIDR: spec.PodCIDR, PodCIDRs: spec.PodCIDRs, ProviderID: spec.ProviderID, Taints: spec.Taints},
		Status:     status,
	}
}
