package audit

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

const (
	regionLabel engine.Attribute = "label/topology.kubernetes.io/region"
	zoneLabel   engine.Attribute = "label/topology.kubernetes.io/zone"
)

var (
	// topologyLabels are what the PodTopologyLabels admission plugin copies from a node to its pods.
	topologyLabels = []engine.Attribute{regionLabel, zoneLabel}
	// topologyCopiedSince is the first version of Kubernetes in which that plugin is on by default.
	topologyCopiedSince = version.MajorMinor(1, 35)
)

// checkTopology finds where policy withholds the zone or region in vain, since Kubernetes gives it to pods itself.
func (a *Audit) checkTopology() {
	nodesWithLabel := map[engine.Attribute]int{}
	for _, node := range a.scope.Nodes {
		for _, label := range topologyLabels {
			if _, ok := node.Get(label); ok {
				nodesWithLabel[label]++
			}
		}
	}
	if len(nodesWithLabel) == 0 {
		return
	}
	// A pod that has its zone shows that the plugin is on, whatever the version.
	if !slices.ContainsFunc(a.inv.Workloads(), isPodWithZone) {
		clusterVersion := a.kubernetesVersion()
		if clusterVersion == nil {
			a.skip("no node tells its Kubernetes version", builtinTopology)
			return
		}
		if clusterVersion.LessThan(topologyCopiedSince) {
			return
		}
	}

	a.checkEachView(builtinTopology, func(view *engine.View) []Finding {
		var findings []Finding
		for _, label := range topologyLabels {
			visibleOn := 0
			if exposure := view.Exposure(label); exposure != nil {
				visibleOn = exposure.Nodes.Len()
			}
			if visibleOn < nodesWithLabel[label] {
				findings = append(findings, topologyFinding(label))
			}
		}
		return findings
	})
}

func isPodWithZone(w *workload.Workload) bool {
	return w.Exists && w.Pod.Labels[zoneLabel.Key()] != ""
}

// kubernetesVersion returns the API server's version. If that was not read, it returns the
// newest kubelet's, since the API server is never older. It is nil if neither is known.
func (a *Audit) kubernetesVersion() *version.Version {
	if a.inv.ServerVersion != "" {
		server, _ := version.ParseGeneric(a.inv.ServerVersion) // A version that does not parse is unknown.
		return server
	}
	var newest *version.Version
	for _, node := range a.scope.Nodes {
		text, ok := node.Get("info/kubeletVersion")
		if !ok {
			continue
		}
		kubelet, err := version.ParseGeneric(text)
		if err != nil {
			continue
		}
		if newest == nil || kubelet.GreaterThan(newest) {
			newest = kubelet
		}
	}
	return newest
}

func topologyFinding(label engine.Attribute) Finding {
	fix := "allow it, or turn off the API server's PodTopologyLabelsAdmission feature gate"
	if label == zoneLabel {
		fix = "allow it, since it cannot be hidden: a Service's EndpointSlices show each pod's zone too, on every version"
	}
	return Finding{Attribute: label, Message: string(label) + " is withheld, but Kubernetes copies it to each pod's labels", Fix: fix}
}
