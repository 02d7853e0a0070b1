package load

import (
	"context"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/device"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// deviceSet is what only loading needs of Dynamic Resource Allocation.
type deviceSet struct {
	slices inventory.Set[*resourcev1.ResourceSlice]
	// lacksClass and lacksSlice are true if one could not be read, so that the others are not all.
	lacksClass, lacksSlice bool
}

func (l *loader) addDeviceClass(d *manifest.Document) {
	class := decodeOrSkip[resourcev1.DeviceClass](l, d)
	if class == nil {
		l.devices.lacksClass = true
		return
	}
	l.Objects.DeviceClasses.PutVersion(d, class.Name, class, func(a, b *resourcev1.DeviceClass) bool {
		return reflect.DeepEqual(a.Spec, b.Spec) && a.CreationTimestamp.Equal(&b.CreationTimestamp)
	})
}

func (l *loader) addResourceSlice(d *manifest.Document) {
	// That version keeps a device's attributes in another place.
	if d.APIVersion == resourcev1.GroupName+"/v1beta1" {
		l.devices.lacksSlice = true
		return
	}
	slice := decodeOrSkip[resourcev1.ResourceSlice](l, d)
	if slice == nil {
		l.devices.lacksSlice = true
		return
	}
	l.devices.slices.Put(d, slice.Name, slice)
}

// setDevices gives each node its devices, if all are wanted or some workload could use them.
// It does without what the user may not list, and tells the workloads on which that bears.
func (l *loader) setDevices(ctx context.Context, wantsAll bool) error {
	workloads := l.AllWorkloads()
	var asked []corev1.ResourceName
	for _, w := range workloads {
		asked = append(asked, w.DeviceResources()...)
	}
	if !wantsAll && len(asked) == 0 {
		return nil
	}
	hasListedClasses, err := l.fetchDevices(ctx, cluster.DeviceClasses)
	if err != nil {
		return err
	}
	classes := slices.DeleteFunc(l.DeviceClasses(), func(class device.Class) bool {
		return !wantsAll && !slices.ContainsFunc(asked, class.Serves)
	})
	hasListedSlices := false
	if len(classes) > 0 {
		if hasListedSlices, err = l.fetchDevices(ctx, cluster.ResourceSlices); err != nil {
			return err
		}
	}

	nodes := l.Objects.Nodes.SortedVersions()
	counts := l.countDevices(ctx, classes, nodes, hasListedSlices)
	coverage := l.classCoverage(nodes, hasListedClasses)
	var uncertain []*workload.Node
	for i, node := range nodes {
		node.Devices = device.Stock{Classes: classes, Coverage: coverage(node), Counts: counts[i]}
		if node.Devices.Coverage != device.CoversAll || !node.Devices.IsCounted() {
			uncertain = append(uncertain, node)
		}
	}
	for _, w := range workloads {
		w.NoteUnknownDevices(uncertain)
	}
	return nil
}

// classCoverage returns a function that says which DeviceClasses are known of a node's cluster.
func (l *loader) classCoverage(nodes []*workload.Node, hasListedClasses bool) func(*workload.Node) device.Coverage {
	read, recorded := device.CoversNone, device.CoversNone
	if hasListedClasses {
		read = device.CoversAll
	} else if l.config.Cluster == nil && len(l.Objects.DeviceClasses.ByName) > 0 {
		read = device.CoversServed
	}
	for _, node := range nodes {
		recorded = max(recorded, node.RecordedCoverage)
	}
	return func(node *workload.Node) device.Coverage {
		switch {
		case l.devices.lacksClass:
			return device.CoversNone
		case node.IsFromSnapshot:
			return max(read, node.RecordedCoverage)
		}
		return max(read, recorded)
	}
}

// fetchDevices reports whether the cluster has told of all its objects of a resource. One that is too old to serve it has none.
func (l *loader) fetchDevices(ctx context.Context, resource cluster.Resource) (isListed bool, err error) {
	err = l.fetch(ctx, cluster.Query{Resource: resource})
	switch {
	case apierrors.IsForbidden(err):
		l.ForbiddenDevices = append(l.ForbiddenDevices, resource.Plural)
		return false, nil
	case apierrors.IsNotFound(err):
		return true, nil
	}
	return l.config.Cluster != nil, err
}

// countDevices returns the counts of each node: those of the ResourceSlices, or else those that a snapshot has recorded.
func (l *loader) countDevices(ctx context.Context, classes []device.Class, nodes []*workload.Node, hasListedSlices bool) []device.Counts {
	counts := make([]device.Counts, len(nodes))
	for i := range nodes {
		counts[i] = device.Counts{}
	}
	if l.devices.lacksSlice {
		return counts
	}
	hasSnapshot := slices.ContainsFunc(nodes, func(node *workload.Node) bool { return node.IsFromSnapshot })
	if hasSnapshot {
		outdated := l.outdatedCounts(ctx, classes)
		for i, node := range nodes {
			maps.Copy(counts[i], node.RecordedDevices)
			maps.DeleteFunc(counts[i], func(class string, _ int64) bool { return outdated[class] })
		}
	}
	// A snapshot stands for a cluster's slices, which may give devices to the files' nodes too.
	if !hasListedSlices && (l.config.Cluster != nil || hasSnapshot) {
		return counts
	}
	published := l.devices.slices.Sorted()
	for _, class := range classes {
		onNodes := device.Count(ctx, class, published, workload.EngineNodes(nodes))
		// Files in which no node has a device of the class have left its slices out.
		if !hasListedSlices && !slices.ContainsFunc(onNodes, func(count int64) bool { return count > 0 }) {
			continue
		}
		for i, node := range nodes {
			// No slice names a snapshot's nodes, since those are renamed.
			if !node.IsFromSnapshot {
				counts[i][class.Name] = max(counts[i][class.Name], onNodes[i])
			}
		}
	}
	return counts
}

// outdatedCounts returns the names of the classes of which the files may give a snapshot's nodes more than it has counted.
// It has masked the names and labels by which a slice chooses nodes, so a slice may be for any, unless it names another Node.
func (l *loader) outdatedCounts(ctx context.Context, classes []device.Class) map[string]bool {
	var added []*resourcev1.ResourceSlice
	for _, slice := range l.devices.slices.ByName {
		named := l.Node(ptr.Deref(slice.Object.Spec.NodeName, ""))
		if slice.Origin != inventory.FromCluster && (named == nil || named.IsFromSnapshot) {
			added = append(added, slice.Object)
		}
	}
	outdated := map[string]bool{}
	for _, class := range classes {
		if l.isRedefined(class.Name) || device.HasAny(ctx, class, added) {
			outdated[class.Name] = true
		}
	}
	return outdated
}

// isRedefined reports whether the files differ in a class's selectors, so that a snapshot may have counted other devices.
func (l *loader) isRedefined(class string) bool {
	versions := l.Objects.DeviceClasses.Versions(class)
	return slices.ContainsFunc(versions[1:], func(other *resourcev1.DeviceClass) bool {
		return !reflect.DeepEqual(other.Spec.Selectors, versions[0].Spec.Selectors)
	})
}
