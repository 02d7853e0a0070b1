package workload_test

import (
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sample"
)

func TestPlacementsShareAKeyOnlyIfTheyChooseAlike(t *testing.T) {
	keyOf := func(object string) string {
		return sample.Inventory(t, append([]string{object}, fleet...)...).Workloads()[0].Placement().Key()
	}
	needing := func(limits string) string {
		return strings.Replace(deployment(asksForRack, ""), "image: app", "image: app, resources: {limits: {"+limits+"}}", 1)
	}
	nameOf := map[string]string{}
	for name, object := range map[string]string{
		"nothing":         deployment(asksForRack, ""),
		"a node's name":   deployment(asksForRack, "nodeName: bare"),
		"a selector":      deployment(asksForRack, "nodeSelector: {pool: db}"),
		"a runtime class": deployment(asksForRack, "runtimeClassName: web"),
		"both, at odds":   deployment(asksForRack, "nodeSelector: {pool: db}, runtimeClassName: web"),
		"a toleration":    deployment(asksForRack, "tolerations: [{operator: Exists}]"),
		"an affinity": deployment(asksForRack, "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "+
			"{nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: Exists}]}]}}}"),
		"one GPU":    needing("example.com/gpu: 1"),
		"three GPUs": needing("example.com/gpu: 3"),
	} {
		key := keyOf(object)
		if other, isTaken := nameOf[key]; isTaken {
			t.Errorf("a pod with %s has the key of one with %s", name, other)
		}
		nameOf[key] = name
	}
	if got := nameOf[keyOf(needing("cpu: 1"))]; got != "nothing" {
		t.Errorf("a pod that needs only what every node has shares its key with %q, want one with nothing", got)
	}
}
