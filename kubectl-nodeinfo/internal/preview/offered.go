package preview

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/offer"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// The reasons that a tenant is given. Each stands for several of the engine's, which it may not tell apart.
const (
	// NotOffered is for an attribute that the namespace gets on no node.
	NotOffered engine.Reason = "NotOffered"
	// NotOnThisNode is for one that it gets on some nodes, but not on the pod's.
	NotOnThisNode engine.Reason = "NotOnThisNode"
)

const noteOffersOnly = "you may not read nodes or policies, so this is all that you can see: " +
	"whether each attribute is offered, but not its text, nor which nodes the pods could land on"

// OfferReport is a preview for a user who may not read nodes or policies. Its JSON has all the fields of a [Report].
type OfferReport struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Results    []OfferResult `json:"results"`
}

// NewOfferReport wraps results.
func NewOfferReport(results []OfferResult) *OfferReport {
	plain := NewReport(nil)
	return &OfferReport{APIVersion: plain.APIVersion, Kind: plain.Kind, Results: results}
}

// Requires reports whether any of the results does.
func (r *OfferReport) Requires(nodes offer.Nodes) bool {
	return slices.ContainsFunc(r.Results, func(result OfferResult) bool { return result.Requires(nodes) })
}

// OfferResult is a workload's request, checked against what its namespace is offered.
// It has no nodes, attributes or containers, and Missing has what is offered on no node.
type OfferResult struct {
	Result `json:",inline"`
	// Offers has one entry for each attribute that is asked for.
	Offers []CheckedAsk `json:"offers"`
	// Projected has the keys that projections ask for on its behalf, of those whose attribute is offered.
	Projected []offer.ProjectedKey `json:"projected,omitempty"`
}

// CheckedAsk is an attribute that a workload asks for, and the nodes on which it would get it.
type CheckedAsk struct {
	Attribute engine.Attribute `json:"attribute"`
	Required  bool             `json:"required"`
	Nodes     offer.Nodes      `json:"nodes"`
}

// Requires reports whether the workload requires an attribute that is offered on such nodes.
func (r OfferResult) Requires(nodes offer.Nodes) bool {
	return slices.ContainsFunc(r.Offers, func(ask CheckedAsk) bool { return ask.Required && ask.Nodes == nodes })
}

// CheckOffers checks what w asks for against the list of its namespace.
func CheckOffers(w *workload.Workload, offered offer.List) OfferResult {
	result := OfferResult{Result: Result{Namespace: w.Namespace, Label: w.Label(), Partial: w.Partial}}
	if w.Static {
		result.Notes = append(result.Notes, "static pods receive nothing")
		offered = offer.List{}
	}
	// Admission does not wire a pod that is not served, so its request is read from a wired copy.
	asks := engine.ReadRequest(engine.Wire(w.Pod).Pod).Asks
	for _, key := range offered.Projected {
		if selector, err := labels.Parse(key.PodSelector); err == nil && selector.Matches(labels.Set(w.Subject().Labels)) {
			result.Projected = append(result.Projected, key)
		}
	}
	if len(asks) == 0 && len(result.Projected) == 0 {
		result.Notes = append(result.Notes, noteAsksForNothing)
	}
	for _, ask := range asks {
		nodes := offered.NodesWith(ask.Attribute)
		result.Offers = append(result.Offers, CheckedAsk{Attribute: ask.Attribute, Required: ask.Required, Nodes: nodes})
		if nodes == offer.None {
			result.Missing = append(result.Missing, Missing{Attribute: ask.Attribute, Required: ask.Required, Reason: NotOffered})
		}
		if offered.Lacks(ask.Attribute) && !w.Static {
			result.Notes = append(result.Notes, offered.DescribeLack(ask.Attribute))
		}
	}
	result.Notes = slices.Concat(result.Notes, w.Unknowns(), []string{noteOffersOnly})
	return result
}
