package main

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// binaryArgument writes a stand-in binary, and returns the ARCH=BINARY argument for it.
func binaryArgument(t *testing.T, arch string) string {
	path := filepath.Join(t.TempDir(), arch)
	check(t, os.WriteFile(path, []byte("code for "+arch), 0o600))
	return arch + "=" + path
}

func TestPushServesEachArchitectureItsOwnBinary(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	ref := strings.TrimPrefix(server.URL, "http://") + "/team/controller:1.2.3"
	check(t, run(ref, "", true, []string{binaryArgument(t, "amd64"), binaryArgument(t, "arm64")}))

	tag, err := name.NewTag(ref)
	check(t, err)
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		check(t, err)
		files := tar.NewReader(mutate.Extract(image))
		header, err := files.Next()
		check(t, err)
		content, err := io.ReadAll(files)
		check(t, err)
		if header.Name != entrypoint || string(content) != "code for "+arch {
			t.Errorf("%s: the image contains %s with %q", arch, header.Name, content)
		}
	}
}

func TestArchiveIsReproducible(t *testing.T) {
	var archives [2][]byte
	for i := range archives {
		out := filepath.Join(t.TempDir(), "image.tar")
		check(t, run("localhost/controller:1", out, false, []string{binaryArgument(t, "amd64")}))
		var err error
		archives[i], err = os.ReadFile(out)
		check(t, err)
	}
	if !bytes.Equal(archives[0], archives[1]) {
		t.Error("two builds of one binary differ")
	}
}
