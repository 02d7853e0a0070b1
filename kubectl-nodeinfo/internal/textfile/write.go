package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

const newFileMode fs.FileMode = 0o644

var errNotRegular = errors.New("this is not a regular file, so it cannot be replaced")

// Write replaces a file atomically, so that a failure leaves the old one whole. It keeps
// the file's mode, and writes through a symbolic link. A dangling link is replaced.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := replace(path, data); err != nil {
		return diagnostic.List{diagnostic.FileError(path, err)}
	}
	return nil
}

func replace(path string, data []byte) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return create(path, data)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errNotRegular
	}
	return atomicwriter.WriteFile(path, data, info.Mode().Perm())
}

// create writes to a path that leads to no file.
func create(path string, data []byte) error {
	// atomicwriter refuses to write over a link, even a dangling one.
	if _, err := os.Readlink(path); err == nil {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return atomicwriter.WriteFile(path, data, newFileMode)
}
