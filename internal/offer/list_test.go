package offer

import (
	"testing"

	"nodeinfo.dev/nodeinfo/engine"
)

func TestWhatAListSaysOfAnAttribute(t *testing.T) {
	whole := NewList([]engine.Offer{{Attribute: "value/rack"}, {Attribute: "value/zone", OnAllNodes: true}})
	truncated := whole
	truncated.Truncated = true
	for name, test := range map[string]struct {
		list      List
		attribute engine.Attribute
		nodes     Nodes
		lack      string
	}{
		"on all nodes":                  {list: whole, attribute: "value/zone", nodes: All},
		"on some nodes":                 {list: truncated, attribute: "value/rack", nodes: Some},
		"everything, of which is empty": {list: NewList(nil), attribute: engine.All, nodes: All},
		"a typo": {
			list: whole, attribute: "value/zoen", nodes: None,
			lack: "value/zoen is not offered in this namespace; did you mean value/zone?",
		},
		"nothing is near": {
			list: whole, attribute: "spec/providerID", nodes: None,
			lack: "spec/providerID is not offered in this namespace; see `kubectl nodeinfo list`",
		},
		"a truncated list cannot say no": {
			list: truncated, attribute: "value/zoen", nodes: Unknown,
			lack: "value/zoen may not be offered in this namespace, whose list is too long to check in full; did you mean value/zone?",
		},
		"a namespace that is not served does not even get everything": {
			list: UnservedList(), attribute: engine.All, nodes: None,
			lack: "* is not offered in this namespace, which nodeinfo does not serve",
		},
	} {
		t.Run(name, func(t *testing.T) {
			lack := ""
			if test.list.Lacks(test.attribute) {
				lack = test.list.DescribeLack(test.attribute)
			}
			if nodes := test.list.NodesWith(test.attribute); nodes != test.nodes || lack != test.lack {
				t.Errorf("got %s and %q, want %s and %q", nodes, lack, test.nodes, test.lack)
			}
		})
	}
}
