// Package v1alpha1 holds the NodeInfoPolicy, NodeInfoBaseline and NodeInfoProjection resources, for
// programs that read or write them. It does not evaluate them, so importing it brings in no CEL.
//
// +kubebuilder:object:generate=true
// +groupName=nodeinfo.dev
package v1alpha1
