package manifest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File is a file to read.
type File struct {
	Path string
	// Named is false for a file found in a folder, which may be nothing of ours.
	Named bool
	// Real is the same for every path to one file.
	Real string
}

// Name is what diagnostics call the file.
func (f File) Name() string {
	if f.Path == Stdin {
		return "<stdin>"
	}
	return f.Path
}

var extensions = []string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}

// Find lists the files that paths name, each once. It searches folders at any
// depth, in order of name.
func Find(paths []string) ([]File, diagnostic.List) {
	f := finder{seen: map[string]int{}}
	for _, path := range paths {
		f.add(path, true)
	}
	return f.files, f.found
}

type finder struct {
	files []File
	found diagnostic.List
	seen  map[string]int // an index into files, or -1 for a folder
}

func (f *finder) add(path string, named bool) {
	wanted := named || slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
	canonical, isDir := path, false
	if path != Stdin {
		info, err := os.Stat(path)
		if err != nil {
			// Emacs marks a file that is being edited with a dangling link.
			if wanted && (named || !strings.HasPrefix(filepath.Base(path), ".#")) {
				f.found = append(f.found, diagnostic.FileError(path, err))
			}
			return
		}
		if isDir = info.IsDir(); !isDir && !named && (!wanted || !info.Mode().IsRegular()) {
			return
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			canonical, _ = filepath.Abs(resolved)
		}
	}
	if i, seen := f.seen[canonical]; seen {
		if i >= 0 && named {
			f.files[i].Named = true
		}
		return
	}
	if !isDir {
		f.seen[canonical], f.files = len(f.files), append(f.files, File{path, named, canonical})
		return
	}

	f.seen[canonical] = -1
	entries, err := os.ReadDir(path)
	if err != nil {
		f.found = append(f.found, diagnostic.FileError(path, err))
	}
	for _, entry := range entries {
		// A mounted ConfigMap keeps a second copy of its files under "..".
		if name := entry.Name(); name != ".git" && name != "node_modules" && !strings.HasPrefix(name, "..") && !strings.HasPrefix(name, "._") {
			f.add(filepath.Join(path, name), false)
		}
	}
}
