package input

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

const fromCluster = "the cluster"

func originOf(d *manifest.Document) string {
	if d.IsServed() {
		return fromCluster
	}
	return d.File()
}

// describe says how many objects there are, and where they came from.
func (o *objects[T]) describe(noun string) string {
	const most = 2
	set := map[string]bool{}
	for _, p := range o.byName {
		set[p.origin] = true
	}
	served := set[fromCluster]
	delete(set, fromCluster)
	origins := slices.Sorted(maps.Keys(set))
	if len(origins) > most {
		origins = []string{origins[0], fmt.Sprintf("%d more files", len(origins)-1)}
	}
	if served {
		origins = append(origins, fromCluster)
	}
	return plural.Count(len(o.byName), noun) + " from " + strings.Join(origins, " and ")
}

// ClusterOrigin is the part of [Inventory.Origins] that is about the cluster itself.
func (inv *Inventory) ClusterOrigin() []string {
	var lines []string
	if inv.Cluster != nil {
		lines = append(lines, "cluster "+inv.Cluster.Name)
	}
	if inv.Installation.Hidden {
		lines = append(lines, "no list of the namespaces that nodeinfo leaves out, since you may not read its webhook configuration")
	}
	return lines
}

// Origins says where the policies and objects came from, a line for each kind.
func (inv *Inventory) Origins() []string {
	lines := inv.ClusterOrigin()
	if len(inv.Policies.byName) > 0 {
		lines = append(lines, inv.Policies.Origin())
	}
	if len(inv.nodes.byName) > 0 {
		lines = append(lines, inv.nodes.describe("node"))
	}
	if inv.Masked != nil {
		lines = append(lines, "a snapshot, whose node names and sensitive values are stand-ins")
	}
	if len(inv.namespaces.byName) > 0 {
		lines = append(lines, inv.namespaces.describe("namespace"))
	}
	kept := objects[*workload.Workload]{maps.Clone(inv.workloads.byName)}
	if maps.DeleteFunc(kept.byName, func(_ string, w placed[*workload.Workload]) bool { return w.object == nil }); len(kept.byName) > 0 {
		lines = append(lines, kept.describe("workload"))
	}
	return lines
}
