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

// fromCluster is the origin of an object that an API server sent.
const fromCluster = "the cluster"

func originOf(d *manifest.Document) string {
	if d.IsFromCluster() {
		return fromCluster
	}
	return d.File()
}

// describe says how many objects there are, and where they came from.
func (o *objects[T]) describe(noun string) string {
	const maxFilesNamed = 2
	files := map[string]bool{}
	usesCluster := false
	for _, entry := range o.byName {
		if entry.origin == fromCluster {
			usesCluster = true
		} else {
			files[entry.origin] = true
		}
	}
	origins := slices.Sorted(maps.Keys(files))
	if len(origins) > maxFilesNamed {
		origins = []string{origins[0], fmt.Sprintf("%d more files", len(origins)-1)}
	}
	if usesCluster {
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
		lines = append(lines,
			"no list of the namespaces that nodeinfo leaves out, since you may not read its webhook configuration")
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
	kept := objects[*workload.Workload]{byName: maps.Clone(inv.workloads.byName)}
	maps.DeleteFunc(kept.byName, func(_ string, entry withOrigin[*workload.Workload]) bool { return entry.object == nil })
	if len(kept.byName) > 0 {
		lines = append(lines, kept.describe("workload"))
	}
	return lines
}
