//go:build unix

package textfile

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives a file the user and group of another.
func copyOwner(file *os.File, other fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	got, want := info.Sys().(*syscall.Stat_t), other.Sys().(*syscall.Stat_t)
	// Some file systems refuse even a change to the same owner.
	if got.Uid == want.Uid && got.Gid == want.Gid {
		return nil
	}
	return file.Chown(int(want.Uid), int(want.Gid))
}
