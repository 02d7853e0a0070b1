package baseline

import (
	"os"
	"path/filepath"
	"testing"

	"nodeinfo.dev/nodeinfo/engine"
)

func TestUpdateKeepsMixedLineEndings(t *testing.T) {
	const (
		head = "apiVersion: " + engine.APIVersion + "\n" +
			"kind: NodeInfoBaseline\r" +
			"approved:\n" +
			"- namespaces: [web]\n" +
			"  attributes:\n" +
			"  - label/pool\r\n"
		added = "  - label/zone\r\n"
		tail  = "# The end.\n"
	)
	path := filepath.Join(t.TempDir(), "baseline.yaml")
	if err := os.WriteFile(path, []byte(head+tail), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(path, nil, false)
	if err != nil {
		t.Fatal(err)
	}
	seen := Seen{"web": {"label/pool": nil, "label/zone": nil}}
	neverDormant := func(string, engine.Attribute, engine.Attribute) bool { return false }
	if _, err := file.Update(seen, neverDormant); err != nil {
		t.Fatal(err)
	}

	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if want := head + added + tail; string(got) != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
