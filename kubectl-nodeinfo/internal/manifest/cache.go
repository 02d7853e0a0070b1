package manifest

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// MaxSmallSize is the size up to which a file can be kept in memory, or read twice, at little cost.
const MaxSmallSize = 2 << 20

// Cache has the files that have been read, for a command that needs one more than once. It takes files not
// to change meanwhile. The zero value is empty. It is not safe for concurrent use.
type Cache struct {
	files     map[string]*CachedFile
	realPaths map[string]string
}

// CachedFile is a file that is read, and parsed, when that is first needed. Its results must not be changed.
type CachedFile struct {
	path      string
	isRead    bool
	text      []byte
	err       error
	isSmall   *bool
	isParsed  bool
	documents []*Document
	result    Result
	texts     *TextIndex
}

// File returns the file at a path. Its diagnostics name it by that path.
func (c *Cache) File(path string) *CachedFile {
	if c.files == nil {
		c.files = map[string]*CachedFile{}
	}
	if c.files[path] == nil {
		c.files[path] = &CachedFile{path: path}
	}
	return c.files[path]
}

// RealPath is the function of that name. It looks at each folder only once.
func (c *Cache) RealPath(path string) string {
	if known, isKnown := c.realPaths[path]; isKnown {
		return known
	}
	dir := filepath.Dir(path)
	var resolved string
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink != 0 || !isPlainStep(dir, path) {
		resolved = RealPath(path)
	} else {
		resolved = filepath.Join(c.RealPath(dir), filepath.Base(path))
	}
	if c.realPaths == nil {
		c.realPaths = map[string]string{}
	}
	c.realPaths[path] = resolved
	return resolved
}

// IsSmall reports whether it is a regular file of at most [MaxSmallSize].
func (f *CachedFile) IsSmall() bool {
	if f.isSmall == nil {
		info, err := os.Stat(f.path)
		f.isSmall = new(f.path != Stdin && err == nil && info.Mode().IsRegular() && info.Size() <= MaxSmallSize)
	}
	return *f.isSmall
}

// Text returns the file's bytes. Those of a large file are read anew each time.
func (f *CachedFile) Text() ([]byte, error) {
	const maxSize = 256 << 20
	if f.isRead {
		return f.text, f.err
	}
	info, err := os.Stat(f.path)
	var text []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		err = errors.New("it is no regular file, or is too large to keep in memory")
	default:
		text, err = os.ReadFile(f.path)
	}
	if len(text) <= MaxSmallSize {
		f.isRead, f.text, f.err = true, text, err
	}
	return text, err
}

// Parse returns what [Read] makes of the file.
func (f *CachedFile) Parse() ([]*Document, Result) {
	if f.isParsed {
		return f.documents, f.result
	}
	f.isParsed = true
	if text, err := f.Text(); err != nil {
		f.result.Diagnostics = diagnostic.List{diagnostic.FileError(f.path, err)}
	} else {
		f.result = Read(f.path, bytes.NewReader(text), func(d *Document) { f.documents = append(f.documents, d) })
	}
	f.texts = NewTextIndex(f.documents)
	return f.documents, f.result
}

// Texts returns an index of the texts in the file's documents.
func (f *CachedFile) Texts() *TextIndex {
	f.Parse()
	return f.texts
}

// isPlainStep reports whether a path is a folder's, followed by the name of one of its entries.
func isPlainStep(dir, path string) bool {
	name := filepath.Base(path)
	return dir != path && name != ".." && path == filepath.Join(dir, name)
}
