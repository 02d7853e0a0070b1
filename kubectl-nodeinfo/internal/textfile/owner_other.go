//go:build !unix

package textfile

import (
	"io/fs"
	"os"
)

// copyOwner does nothing on Windows, where a new file inherits its access rights from its folder.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
