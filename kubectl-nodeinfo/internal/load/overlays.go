package load

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/kustomize"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// isTakenAsBuilt reports whether objects of a kind are taken from an overlay, and not from its files.
// Policies are not, since an overlay may be built with parts left out. See [policyBuilds].
func isTakenAsBuilt(kind string) bool { return kind != "Node" && !slices.Contains(ownKinds, kind) }

// buildOverlays adds what each overlay builds. The objects of a file that is in no overlay
// which could be built are then added as they are written.
func (l *loader) buildOverlays() {
	var built [][]byte
	for _, overlay := range l.overlays.overlays {
		built = append(built, l.buildOverlay(overlay)...)
	}
	for _, file := range l.overlays.order {
		for _, d := range file.documents {
			switch {
			case !file.isInput:
			case !file.isBuilt:
				l.addUnbuilt(file, d)
			case (file.isPatch || kustomize.IsKustomization(file.path)) && !workload.RequestsReach(d, built):
				// Such a request is lost, or is for a part that was left out, such as a chart.
				l.addUnbuilt(file, d)
			}
		}
	}
	l.decoding.wait()
}

// buildOverlay adds an overlay's objects, and returns the JSON of those that may use nodeinfo.
func (l *loader) buildOverlay(overlay *kustomize.Overlay) (using [][]byte) {
	objects, err := l.overlays.build(overlay)
	if err != nil {
		l.addUnbuiltOverlay(overlay, err)
		return nil
	}
	l.Overlays = append(l.Overlays, overlay.Dir())
	if len(overlay.Omitted) > 0 {
		l.Omissions = append(l.Omissions, fmt.Sprintf("%s was built without %s", overlay.Dir(), plural.Some(overlay.Omitted, 3)))
	}
	for _, path := range overlay.Files() {
		l.overlays.file(path).isBuilt = true
	}
	for _, object := range objects {
		d := l.overlays.document(overlay, object)
		if d == nil {
			continue
		}
		if kind, _ := classify(d); isTakenAsBuilt(kind) {
			l.addObject(kind, d)
		} else if kind == inventory.KindBaseline {
			l.addBuiltBaseline(d)
		}
		if workload.MayUse(d) {
			using = append(using, d.JSON)
		}
	}
	return using
}

func (l *loader) addUnbuiltOverlay(overlay *kustomize.Overlay, err error) {
	hint := "its files are checked as they are written; see `kustomize build " + overlay.Dir() + "`"
	if len(overlay.Omitted) > 0 {
		hint = "it was tried without " + plural.Some(overlay.Omitted, 3) + "; check the output of `kustomize build " + overlay.Dir() + "`"
	}
	l.Objects.Unchecked = append(l.Objects.Unchecked, workload.Unchecked{Warning: diagnostic.Diagnostic{
		Position: diagnostic.Position{File: overlay.File, Line: 1, Column: 1},
		Warning:  true,
		Message:  "this overlay could not be built: " + kustomize.Cause(err.Error()),
		Hint:     hint,
	}})
}

// addUnbuilt adds an object of an overlay as it is written. Only the keys can be checked of a patch to
// a workload, and of a workload that leaves its namespace to the overlay.
func (l *loader) addUnbuilt(file *overlayFile, d *manifest.Document) {
	kind, _ := classify(d)
	isWorkload := kind == "" || workload.IsKind(kind)
	isIncomplete := file.isPatch || (file.mayBeMoved && d.Metadata().Namespace == "")
	switch {
	case !isWorkload || !isIncomplete:
		l.addObject(kind, d)
	case workload.MayUse(d):
		options := l.readOptions()
		options.Incomplete = true
		l.addUnread(workload.ReadCustom(d, options))
	case l.keepsPlain && !file.isPatch && workload.IsKind(kind):
		l.UnreadPlain = append(l.UnreadPlain, "the namespace of the workload at "+d.Locate(nil).String()+" is not known")
	}
}
