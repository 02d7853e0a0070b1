package command

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/release"
)

// allowAll is a policy that allows every attribute. Its one value fails, with an error that quotes the node's "note".
const allowAll = `{"apiVersion": "nodeinfo.dev/v1alpha1", "kind": "NodeInfoPolicy", "metadata": {"name": "all"}, "spec": {
	"match": "true",
	"allow": [{"name": "all", "expression": "true"}],
	"values": [{"name": "fails", "expression": "node.labels[node.annotations.note]"}]}}`

// run runs the plugin in this process, with no kubeconfig.
func run(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	var out, errOut strings.Builder
	streams := genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &errOut}
	code = Run(t.Context(), release.Release{Version: "test"}, args, streams)
	return code, out.String(), errOut.String()
}

// writeFile writes a temporary file, and returns its path.
func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
