package output

import (
	"os"
	"path/filepath"
)

// repositoryPath writes a path as code hosts want it: with slashes, and relative to the root of
// the repository that the plugin runs in. A path that leads out of that becomes absolute.
func repositoryPath(path string) string {
	folder, err := os.Getwd()
	if err != nil {
		return filepath.ToSlash(filepath.Clean(path))
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	relative, err := filepath.Rel(repositoryRoot(folder), path)
	if err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// repositoryRoot returns the nearest folder, from start upwards, that has a .git. If none has, it returns start.
func repositoryRoot(start string) string {
	for folder := start; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
		if folder == filepath.Dir(folder) {
			return start
		}
	}
}
