package textfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

const newFileMode fs.FileMode = 0o644

var (
	errNotRegular = errors.New("this is not a regular file, so it cannot be replaced")
	errReadOnly   = errors.New("this file is read-only")
	// errOwner means that a new file cannot be given the owner of the one that it is to replace.
	errOwner = errors.New("the owner cannot be kept")
)

// Write replaces a file atomically, so that a failure leaves the old one whole. It keeps the
// file's mode and owner, and writes through a symbolic link. A dangling link is replaced.
// It refuses a read-only file, and does not touch one that has the data already.
//
// A user who may write the file, but not make one with the same owner, writes it in place.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return explain(path, write(path, data))
}

// CheckWritable returns the error with which [Write] would refuse to change an existing file.
func CheckWritable(path string) error {
	info, err := os.Stat(path)
	if err == nil {
		err = checkWritable(path, info)
	}
	return explain(path, err)
}

func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	problem := diagnostic.FileError(path, err)
	if errors.Is(err, errReadOnly) {
		problem.Hint = "make it writable, and run this again"
	}
	return diagnostic.List{problem}
}

func write(path string, data []byte) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(path, data, nil)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errNotRegular
	}

	oldData, err := os.ReadFile(path)
	if err != nil || bytes.Equal(oldData, data) {
		return err
	}
	if err := checkWritable(path, info); err != nil {
		return err
	}
	err = replace(path, data, info)
	if errors.Is(err, errOwner) {
		return overwrite(path, data, oldData)
	}
	return err
}

// checkWritable is needed because a rename asks only for the right to write the folder.
func checkWritable(path string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return errNotRegular
	}
	// Root can open any file, so the mode is looked at too.
	const anyoneMayWrite = 0o222
	if info.Mode()&anyoneMayWrite == 0 {
		return errReadOnly
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// replace writes a temporary file, and renames it to path. old is nil if path leads to no file.
func replace(path string, data []byte, old fs.FileInfo) error {
	temporary, err := os.CreateTemp(filepath.Dir(path), ".nodeinfo-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())

	fillErr := fill(temporary, data, old)
	closeErr := temporary.Close()
	if fillErr != nil {
		return fillErr
	}
	if closeErr != nil {
		return closeErr
	}
	return os.Rename(temporary.Name(), path)
}

// fill gives a new file its data, and the owner and mode of the old one, which may be nil.
func fill(file *os.File, data []byte, old fs.FileInfo) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	mode := newFileMode
	if old != nil {
		mode = old.Mode().Perm()
		if err := copyOwner(file, old); err != nil {
			return errOwner
		}
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	return file.Sync()
}

// overwrite writes a file in place. If that fails, it puts the old data back.
func overwrite(path string, data, oldData []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	// The file is cut only after the write, so the old data never loses its room on the disk.
	set := func(content []byte) error {
		if _, err := file.WriteAt(content, 0); err != nil {
			return err
		}
		return errors.Join(file.Truncate(int64(len(content))), file.Sync())
	}
	if err := set(data); err != nil {
		return errors.Join(err, set(oldData))
	}
	return nil
}
