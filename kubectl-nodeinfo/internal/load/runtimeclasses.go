package load

import (
	"context"
	"reflect"
	"slices"

	nodev1 "k8s.io/api/node/v1"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// addRuntimeClass leaves out one that does not decode, which then counts as unknown.
func (l *loader) addRuntimeClass(d *manifest.Document) {
	class := decodeOrSkip[nodev1.RuntimeClass](l, d)
	if class != nil {
		l.Objects.RuntimeClasses.PutVersion(d, class.Name, class, func(a, b *nodev1.RuntimeClass) bool {
			return reflect.DeepEqual(a.Scheduling, b.Scheduling)
		})
	}
}

// fetchRuntimeClasses lists the cluster's RuntimeClasses if a workload names one that is not in the files.
// It does without them if the user may not.
func (l *loader) fetchRuntimeClasses(ctx context.Context) error {
	isMissing := func(w *workload.Workload) bool {
		name := w.UnknownRuntimeClass()
		return name != "" && l.Objects.RuntimeClasses.ByName[name].Object == nil
	}
	if slices.ContainsFunc(l.AllWorkloads(), isMissing) {
		if _, err := l.fetchAllowed(ctx, []cluster.Resource{cluster.RuntimeClasses}, ""); err != nil {
			return err
		}
	}
	l.setRuntimeClasses()
	return nil
}

// setRuntimeClasses gives each workload the RuntimeClass that it names, if that has been read.
func (l *loader) setRuntimeClasses() {
	for _, w := range l.AllWorkloads() {
		if name := w.UnknownRuntimeClass(); name != "" {
			w.RuntimeClass = l.Objects.RuntimeClasses.ByName[name].Object
		}
	}
}
