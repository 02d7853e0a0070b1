package load

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/kustomize"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// overlaySet is the kustomize overlays among the files of -f. The objects of their files are held
// back, and what the overlays build is taken in their place. The zero value has no overlay.
type overlaySet struct {
	overlays []*kustomize.Overlay
	// files is keyed by real path, and order has the same files in the order in which they were found.
	files map[string]*overlayFile
	order []*overlayFile
}

// overlayFile is a file that some overlay is built from.
type overlayFile struct {
	path    string
	isPatch bool
	// isRead is true once documents is set. isBroken is then true if the file has errors.
	isRead, isBroken bool
	// isInput is false for a file that only an overlay names.
	isInput   bool
	documents []*manifest.Document
	// mayBeMoved is true if an overlay that has the file sets a namespace.
	mayBeMoved bool
	// isBuilt is true once an overlay that has the file has been built.
	isBuilt bool
}

// findOverlays picks the overlays that could change a result, since building one is slow. If everyPodCounts, that is each one.
func findOverlays(files []manifest.File, exclusions manifest.Exclusions, everyPodCounts func() bool) overlaySet {
	var kustomizations []string
	for _, file := range files {
		if kustomize.IsKustomization(file.Path) && !file.OnlyApplied {
			kustomizations = append(kustomizations, file.Path)
		}
	}
	set := overlaySet{files: map[string]*overlayFile{}}
	for _, overlay := range kustomize.Overlays(kustomizations, exclusions.Excludes) {
		if everyPodCounts() || slices.ContainsFunc(overlay.Files(), mayChangeAResult) {
			set.add(overlay)
		}
	}
	return set
}

var (
	namespaceKind = regexp.MustCompile(`kind"?:\s*["']?Namespace\b`)
	// ownGroup matches the API group of a policy, or of a patch's target.
	ownGroup = regexp.MustCompile(regexp.QuoteMeta(v1alpha1.APIVersion) + `|group"?:\s*["']?` + regexp.QuoteMeta(v1alpha1.Group))
)

// mayChangeAResult reports whether a file has a request, a Namespace or a baseline.
func mayChangeAResult(path string) bool {
	text, _ := readForSearch(path)
	text = withoutZeroBytes(text)
	withoutOwnKinds := ownGroup.ReplaceAll(text, nil)
	return bytes.Contains(withoutOwnKinds, []byte("nfo.dev")) || namespaceKind.Match(text) || bytes.Contains(text, []byte(inventory.KindBaseline))
}

func (s *overlaySet) add(overlay *kustomize.Overlay) {
	s.overlays = append(s.overlays, overlay)
	for _, path := range overlay.Files() {
		file := s.file(path)
		if file == nil {
			file = &overlayFile{path: path}
			s.files[manifest.RealPath(path)] = file
			s.order = append(s.order, file)
		}
		file.isPatch = file.isPatch || slices.Contains(overlay.Patches, path)
		file.mayBeMoved = file.mayBeMoved || overlay.SetsNamespace
	}
}

// file returns nil for a file that no overlay has.
func (s *overlaySet) file(path string) *overlayFile { return s.files[manifest.RealPath(path)] }

// build gives kustomize only files that the manifest reader has accepted, since that has limits on their size.
func (s *overlaySet) build(overlay *kustomize.Overlay) ([]kustomize.Object, error) {
	for _, path := range overlay.Files() {
		file := s.file(path)
		file.readIfUnread()
		if file.isBroken {
			return nil, fmt.Errorf("%s cannot be read", path)
		}
	}
	return overlay.Build()
}

func (f *overlayFile) readIfUnread() {
	if f.isRead {
		return
	}
	f.isRead = true
	text, err := os.Open(f.path)
	if err != nil {
		f.isBroken = true
		return
	}
	defer text.Close()
	result := manifest.Read(f.path, text, func(d *manifest.Document) { f.documents = append(f.documents, d) })
	f.isBroken = result.Diagnostics.HasErrors()
}

// document returns a built object, which has the positions of the files that it was made from.
// It returns nil for a generated object, which is a ConfigMap or a Secret.
func (s *overlaySet) document(overlay *kustomize.Overlay, object kustomize.Object) *manifest.Document {
	if object.File == "" {
		return nil
	}
	name := (&manifest.Document{JSON: object.JSON}).Metadata().Name
	var layers []manifest.Layer
	for _, path := range overlay.Patches {
		if patch := s.file(path).find(object.Kind, name); patch != nil && workload.MayUse(patch) {
			layers = append(layers, manifest.Layer{Document: patch})
		}
	}
	var base *manifest.Document
	if file := s.file(object.File); file != nil {
		base = file.findOrFirst(object.Kind, name)
	}
	if base != nil {
		layers = append(layers, manifest.Layer{Document: base})
	} else if own := s.file(overlay.File).documents; len(own) > 0 {
		layers = append(layers, manifest.Layer{Document: own[0]})
	}
	if len(layers) == 0 {
		return nil
	}
	return manifest.Built(object.APIVersion, object.Kind, object.JSON, manifest.Build{Origin: overlay.Dir(), Layers: layers})
}

// find returns the document that an object was most likely made from, or nil. An overlay
// may put text before and after a name, so that is the longest name within the object's.
func (f *overlayFile) find(kind, builtName string) *manifest.Document {
	var best *manifest.Document
	longest := 0
	for _, d := range f.documents {
		if d.Kind != kind {
			continue
		}
		if name := d.Metadata().Name; strings.Contains(builtName, name) && len(name) > longest {
			best, longest = d, len(name)
		}
	}
	return best
}

// findOrFirst falls back on the first document of the kind, since an overlay may rename an object altogether.
func (f *overlayFile) findOrFirst(kind, builtName string) *manifest.Document {
	if d := f.find(kind, builtName); d != nil {
		return d
	}
	if i := slices.IndexFunc(f.documents, func(d *manifest.Document) bool { return d.Kind == kind }); i >= 0 {
		return f.documents[i]
	}
	return nil
}
