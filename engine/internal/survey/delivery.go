package survey

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/delivery"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/pods"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// maxCachedDeliveries bounds the memory of the deliveries' tables where many requests differ.
const maxCachedDeliveries = 1 << 17

// deliveryTable is the answer to one request on each class of nodes. It serves all the
// namespaces that agree on the rules that bear on the request.
type deliveryTable struct {
	fleet    *fleet
	request  pods.Request
	decision *decision.Decision
	classes  *partition
	// ofClass has nil for a class that has not been asked about.
	ofClass []*results.Delivery
}

// Deliveries returns a function that answers a request from a new pod of ns, on any node. It
// runs the controller's own code, once for the nodes that agree on all that the answer depends on.
func (s *Survey) Deliveries(ns *attribute.Namespace, request pods.Request) func(node int) *results.Delivery {
	selection := bearingOn(s.selectIn(ns), request)
	key := keyOfDelivery(selection, request)
	if table, known := s.deliveries[key]; known {
		return table.on
	}
	if s.deliveryCount > maxCachedDeliveries {
		clear(s.deliveries)
		s.deliveryCount = 0
	}

	table := &deliveryTable{fleet: s.fleet, request: request, decision: decision.New(selection, nil)}
	denies := s.denyListFor(selection.Namespace, selection.Deny)
	table.decision.RelevantDenies = func(a attribute.Attribute, _ string) []decision.SelectedRule { return denies.relevantTo(a) }
	table.classes = s.fleet.partitionForDelivery(selection, request)
	table.ofClass = make([]*results.Delivery, len(table.classes.firstOf))
	s.deliveries[key] = table
	s.deliveryCount += len(table.ofClass)
	return table.on
}

func (t *deliveryTable) on(node int) *results.Delivery {
	class := t.classes.classOf[node]
	if t.ofClass[class] == nil {
		t.decision.MoveTo(t.fleet.nodes[node])
		t.ofClass[class] = new(delivery.Deliver(t.request, t.decision, results.PodState{}))
	}
	return t.ofClass[class]
}

// bearingOn returns the part of a selection that can affect the answer to a request.
func bearingOn(selection *decision.Selection, request pods.Request) *decision.Selection {
	if asksForAll(request) {
		return selection
	}
	part := &decision.Selection{Namespace: selection.Namespace, Matches: selection.Matches, Deny: selection.Deny}
	for _, ask := range request.Asks {
		if ask.Attribute.Source() == attribute.SourceValue {
			part.Values = append(part.Values, selection.DefinitionsOf(ask.Attribute)...)
		} else {
			part.Allow = selection.Allow
		}
	}
	if approval := selection.Approved; approval != nil {
		part.Approved = &decision.Approval{Selection: *bearingOn(&approval.Selection, request), OwnDeny: approval.OwnDeny}
	}
	return part
}

func asksForAll(request pods.Request) bool {
	return slices.ContainsFunc(request.Asks, func(ask results.Ask) bool { return ask.Attribute == attribute.All })
}

// partitionForDelivery returns the classes of the nodes that agree on what the rules read, and on what is asked for.
func (f *fleet) partitionForDelivery(selection *decision.Selection, request pods.Request) *partition {
	if asksForAll(request) {
		return f.partitionByIdentity()
	}
	parts := nodePartsOf(slices.Concat(selection.Allow, selection.Deny, selection.Values, rulesOfApproval(selection.Approved)))
	var asked []attribute.Attribute
	for _, ask := range request.Asks {
		if ask.Attribute.Source() != attribute.SourceValue {
			asked = append(asked, ask.Attribute)
		}
	}
	return f.partitionBy(expr.SortParts(parts), asked...)
}
