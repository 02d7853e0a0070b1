package survey

import (
	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/pods"
)

// Unready returns the nodes on which a pod of ns that makes the request would
// lack a required attribute.
func (s *Survey) Unready(ns *attribute.Namespace, request pods.Request) NodeSet {
	view := s.View(ns)
	all := NodeSet{s.fleet.all}
	ready := view.showingAllRequired(all, request)
	if !view.surelyFits(request) {
		ready = s.deliverToEach(ready, ns, request)
	}
	return all.Without(ready)
}

// showingAllRequired returns those of the nodes on which each required attribute is visible.
func (v *View) showingAllRequired(nodes NodeSet, request pods.Request) NodeSet {
	for _, ask := range request.Asks {
		// The attribute * is visible everywhere, if only as an empty object.
		if !ask.Required || ask.Attribute == attribute.All {
			continue
		}
		exposure := v.Exposure(ask.Attribute)
		if exposure == nil {
			return NodeSet{}
		}
		nodes = nodes.Intersect(exposure.Nodes)
	}
	return nodes
}

// surelyFits reports whether the required attributes are within every size limit, even with
// the longest text that each has on any node.
func (v *View) surelyFits(request pods.Request) bool {
	textSize := 0
	keySize := 0
	for _, ask := range request.Asks {
		if ask.Required {
			keySize += len(ask.Attribute.AnnotationKey())
			textSize += v.maxSizeOf(ask.Attribute)
		}
	}
	return textSize <= attribute.MaxSize && textSize+keySize <= request.Room()
}

// maxSizeOf is at least the size of the attribute's text on any node.
func (v *View) maxSizeOf(a attribute.Attribute) int {
	if a == attribute.All {
		size := len("{}")
		for _, member := range v.Exposures {
			size += quotedSize(string(member.Attribute)) + len(":,") + member.maxQuotedSize
		}
		return size
	}
	if exposure := v.Exposure(a); exposure != nil {
		return exposure.maxQuotedSize
	}
	return 0
}

// deliverToEach returns those of the nodes on which the pod would be ready, by working out
// its delivery on each. That is slow, but nothing else can tell whether a size limit is passed.
func (s *Survey) deliverToEach(nodes NodeSet, ns *attribute.Namespace, request pods.Request) NodeSet {
	deliverTo := s.Deliveries(ns, request)
	ready := s.fleet.newSet()
	for i := range nodes.All() {
		if deliverTo(i).Ready {
			ready.Set(uint(i))
		}
	}
	return NodeSet{ready}
}
