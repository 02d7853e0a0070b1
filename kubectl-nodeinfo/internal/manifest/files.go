package manifest

import (
	"errors"
	"io/fs"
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
	// Named is true if the user named the file itself. One that was only found in a
	// folder may have nothing to do with nodeinfo.
	Named bool
	// RealPath is the absolute path without symbolic links, which is the same for every path to one file.
	RealPath string
	// Unapplied is true if `kubectl apply -R` would not find the file. Only [Cache.FindWithApplied] sets it.
	Unapplied bool
	// UnappliedByFlux is true if Flux would not find the file in a plain folder. Only [Cache.FindWithApplied] sets it.
	UnappliedByFlux bool
	// OnlyApplied is true if `kubectl apply -R` would find the file, and [Find] would not.
	OnlyApplied bool
}

// Name is what diagnostics call the file.
func (f File) Name() string {
	if f.Path == Stdin {
		return "<stdin>"
	}
	return f.Path
}

// Find lists the files that paths name, each once. It searches folders at any
// depth, in order of name, and leaves out of them what is excluded.
func Find(paths []string, exclusions Exclusions) ([]File, diagnostic.List) {
	f := search(paths, exclusions)
	return f.files, f.problems
}

// FindOthers lists the files that [Find] passes over for their extension.
func FindOthers(paths []string, exclusions Exclusions) []string {
	return search(paths, exclusions).others
}

func search(paths []string, exclusions Exclusions) *finder {
	f := &finder{exclusions: exclusions, fileIndex: map[string]int{}, searchedFolders: map[string]bool{}}
	for _, path := range paths {
		f.addNamed(path)
	}
	return f
}

// FindBeside lists the files that [Find] would take from a file's own folder, without those of its subfolders.
// It passes over any that cannot be opened.
func FindBeside(path string, exclusions Exclusions) []File {
	f := finder{exclusions: exclusions, isShallow: true, fileIndex: map[string]int{}, searchedFolders: map[string]bool{}}
	f.addFolder(filepath.Dir(path), RealPath(filepath.Dir(path)))
	return f.files
}

type finder struct {
	exclusions Exclusions
	// isShallow is true to enter no subfolder.
	isShallow bool

	files    []File
	others   []string
	problems diagnostic.List
	// fileIndex and searchedFolders are keyed by real path, since links may form a cycle.
	fileIndex       map[string]int
	searchedFolders map[string]bool
}

// addNamed adds a path that the user gave, whatever its extension and type.
func (f *finder) addNamed(path string) {
	if path == Stdin {
		f.addFile(File{Path: Stdin, Named: true, RealPath: Stdin})
		return
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		f.fail(path, err)
	case info.IsDir():
		f.addFolder(path, RealPath(path))
	default:
		f.addFile(File{Path: path, Named: true, RealPath: RealPath(path)})
	}
}

// addFolder takes the path of a folder, and its real path.
func (f *finder) addFolder(path, folder string) {
	if f.searchedFolders[folder] {
		return
	}
	f.searchedFolders[folder] = true

	entries, err := os.ReadDir(path)
	if err != nil {
		f.fail(path, err)
	}
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		switch {
		case isIgnored(entry.Name()) || f.exclusions.Excludes(inner):
		case entry.Type()&fs.ModeSymlink != 0:
			f.addLink(inner)
		default:
			f.addEntry(inner, filepath.Join(folder, entry.Name()), entry.Type())
		}
	}
}

func (f *finder) addLink(path string) {
	info, err := os.Stat(path)
	// Emacs marks a file that is being edited with a dangling link.
	isEmacsLock := strings.HasPrefix(filepath.Base(path), ".#")
	if err == nil {
		f.addEntry(path, RealPath(path), info.Mode())
	} else if hasManifestExtension(path) && !isEmacsLock {
		f.fail(path, err)
	}
}

// addEntry adds what was found in a folder, if it is a folder or a regular file.
func (f *finder) addEntry(path, realPath string, mode fs.FileMode) {
	switch {
	case mode.IsDir() && !f.isShallow:
		f.addFolder(path, realPath)
	case mode.IsRegular() && hasManifestExtension(path):
		f.addFile(File{Path: path, RealPath: realPath})
	case mode.IsRegular():
		f.others = append(f.others, path)
	}
}

func (f *finder) addFile(file File) {
	i, seen := f.fileIndex[file.RealPath]
	if !seen {
		f.fileIndex[file.RealPath] = len(f.files)
		f.files = append(f.files, file)
	} else if file.Named {
		f.files[i].Named = true
	}
}

func (f *finder) fail(path string, err error) {
	problem := diagnostic.FileError(path, err)
	if target, linkErr := os.Readlink(path); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
		problem.Message = "this is a link to " + target + ", which is not there"
		problem.Hint = "it may stand for a policy: restore its target, as by fetching a submodule, or remove the link"
	}
	f.problems = append(f.problems, problem)
}

// RealPath is the same for every path to one file. It returns path as it is if its links cannot be followed, as for a pipe.
func RealPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	absolute, err := filepath.Abs(resolved)
	if err != nil {
		return resolved
	}
	return absolute
}

var manifestExtensions = []string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}

func hasManifestExtension(path string) bool {
	return slices.Contains(manifestExtensions, strings.ToLower(filepath.Ext(path)))
}

// isIgnored reports whether [Find] leaves out a folder's entry. A mounted ConfigMap keeps a
// second copy of its files under a name that starts with "..", and macOS keeps metadata under "._".
func isIgnored(name string) bool {
	return name == ".git" || name == "node_modules" || strings.HasPrefix(name, "..") || strings.HasPrefix(name, "._")
}
