package textfile

import (
	"errors"
	"os"
	"path/filepath"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// Write replaces a file in one step, so that a failure leaves the old one
// whole. It keeps the file's mode, and writes through a symbolic link.
func Write(path string, data []byte) error {
	mode := os.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return diagnostic.List{{Position: diagnostic.Position{File: path}, Message: "this is not a regular file, so it cannot be replaced"}}
		}
		mode = info.Mode().Perm()
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".nodeinfo-*")
	if err != nil {
		return diagnostic.List{diagnostic.FileError(path, err)}
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return diagnostic.List{diagnostic.FileError(path, err)}
	}
	return nil
}
