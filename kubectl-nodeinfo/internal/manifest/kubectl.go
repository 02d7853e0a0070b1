package manifest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// FindWithApplied is [Find], followed by the other files that `kubectl apply -R` would read
// from paths. Each file says whether only one of the two searches finds it.
func (c *Cache) FindWithApplied(paths []string, exclusions Exclusions) ([]File, diagnostic.List) {
	files, problems := Find(paths, exclusions)
	indexByRealPath := map[string]int{}
	for i, file := range files {
		indexByRealPath[file.RealPath] = i
		files[i].Unapplied = !file.Named
		files[i].UnappliedByFlux = !file.Named
	}
	for _, file := range c.appliedFiles(paths, exclusions) {
		if i, found := indexByRealPath[file.RealPath]; found {
			files[i].Unapplied = false
			files[i].UnappliedByFlux = files[i].UnappliedByFlux && file.UnappliedByFlux
			continue
		}
		info, err := os.Stat(file.Path)
		switch {
		case err != nil || info.IsDir():
			// kubectl fails on it, and creates nothing from it.
		case !info.Mode().IsRegular():
			problems = append(problems, diagnostic.Diagnostic{
				Position: diagnostic.Position{File: file.Path},
				Message:  "this is a pipe or a device, so what kubectl would read from it cannot be checked",
				Hint:     "move it out of the folder",
			})
		default:
			indexByRealPath[file.RealPath] = len(files)
			files = append(files, file)
		}
	}
	return files, problems
}

// appliedFiles lists what `kubectl apply -R` would open in those of paths that are folders. Unlike [Find], it
// enters folders of every name, follows no link to a folder, and takes three extensions, in lower case only.
func (c *Cache) appliedFiles(paths []string, exclusions Exclusions) []File {
	var applied []File
	visit := func(folder, path string, entry fs.DirEntry, err error) error {
		// kubectl creates nothing from a folder that it cannot read, so the search can go on.
		isReadable := err == nil
		isNamed := strings.HasSuffix(path, string(filepath.Separator))
		isExcluded := !isNamed && exclusions.Excludes(path)
		if isReadable && isExcluded && entry.IsDir() {
			return filepath.SkipDir
		}
		if isReadable && !isExcluded && !entry.IsDir() && slices.Contains(resource.FileExtensions, filepath.Ext(path)) {
			// Flux copies no link into a source.
			isTaken := entry.Type().IsRegular() && IsTakenByFlux(folder, path)
			applied = append(applied, File{Path: path, RealPath: c.RealPath(path), OnlyApplied: true, UnappliedByFlux: !isTaken})
		}
		return nil
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if path != Stdin && err == nil && info.IsDir() {
			// With the separator, a link that the user named is followed. The visitor returns no error.
			_ = filepath.WalkDir(path+string(filepath.Separator), func(inner string, entry fs.DirEntry, err error) error {
				return visit(path, inner, entry, err)
			})
		}
	}
	return applied
}

// ReadAsKubectl returns the objects that `kubectl apply` would send for a file's bytes. If kubectl
// would fail on some part, there is an error too, and kubectl still sends the objects.
//
// It has none of the limits of [Read], so it is only for text that Read has accepted.
func ReadAsKubectl(text []byte) ([]*unstructured.Unstructured, error) {
	// kubectl decodes files in this way. The builder leaves that out for a stream.
	decoded := transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	infos, err := resource.NewLocalBuilder().Unstructured().ContinueOnError().Stream(decoded, "").Flatten().Do().Infos()

	var objects []*unstructured.Unstructured
	for _, info := range infos {
		if object, ok := info.Object.(*unstructured.Unstructured); ok {
			objects = append(objects, object)
		}
	}
	return objects, err
}
