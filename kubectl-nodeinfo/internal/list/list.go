// Package list reports what a namespace may ask for, from the nodes and policies of an
// inventory, or else from what the controller says.
package list

import (
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/internal/offer"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Report is the result of a list. It has nothing that the namespace's tenant may not be told.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	offer.List `json:",inline"`
}

// NewReport wraps a namespace's list.
func NewReport(namespace string, offered offer.List) *Report {
	return &Report{APIVersion: v1alpha1.APIVersion, Kind: "AttributeList", Namespace: namespace, List: offered}
}

// Offers works out a namespace's list with the same calls to the engine as the controller makes.
func Offers(inv *inventory.Inventory, namespace string) (offer.List, error) {
	if !inv.Installation.Serves(namespace) {
		return offer.UnservedList(), nil
	}
	nodes, err := inv.Nodes()
	if err != nil {
		return offer.List{}, err
	}
	ns, err := inv.NamespaceFor(&inv.Policies, namespace)
	if err != nil {
		return offer.List{}, err
	}
	survey := inv.Policies.Set().Survey(workload.EngineNodes(nodes))
	if err := inv.CheckMatchable(&inv.Projections, namespace); err != nil {
		return offer.List{}, err
	}
	return offer.NewList(survey.Offers(ns)).WithProjections(inv.Projections.Set().In(ns)), nil
}
