package command

import (
	"fmt"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/internal/apitest"
)

func TestPreviewFitsAScreenWhereEveryNodeDiffers(t *testing.T) {
	const (
		node = `{"kind": "Node", "metadata": {"name": "ip-10-0-0-%d.us-east-2.compute.internal", "annotations": %s}}`
		pod  = `{"kind": "Pod", "metadata": {"name": "p", "annotations": {"file.nodeinfo.dev/note": "annotation/note"}},
			"spec": {"containers": [{"name": "app"}]}}`
	)
	// Each node has a long note of its own, but for one that has none.
	var nodes []string
	for i := range 5000 {
		annotations := fmt.Sprintf(`{"note": "%s-%d"}`, strings.Repeat("long", 30), i)
		if i == 4321 {
			annotations = "{}"
		}
		nodes = append(nodes, fmt.Sprintf(node, i, annotations))
	}

	code, stdout, _ := run(t, strings.Join(nodes, "\n")+pod+allowAll, "preview", "--local", "-f", "-")
	lines := strings.Split(stdout, "\n")
	if code != 1 || len(lines) > 60 {
		t.Fatalf("got exit code %d and %d lines, want 1 and at most 60:\n%s", code, len(lines), stdout)
	}
	if !strings.Contains(lines[0], "HELD on 1 of 5000 nodes") || !strings.Contains(lines[2], "HELD on ip-10-0-0-4321.") {
		t.Fatalf("the node on which the pod is held does not come first:\n%s", stdout)
	}
	for _, line := range lines {
		// A value is never broken, so only the line that has one may be wider.
		if len(line) > 80 && !strings.Contains(line, strings.Repeat("long", 30)) {
			t.Errorf("%q is wider than 80 columns", line)
		}
	}
}

func TestPreviewShowsWhatAPodKeepsWhenItsNodeIsDeleted(t *testing.T) {
	cluster := apitest.New()
	cluster.PutNamespace("team", nil)
	cluster.PutNode("other", nil)
	cluster.PutPolicy("all", `{match: "true", allow: [{name: all, expression: "true"}]}`)
	for pod, node := range map[string]string{"orphan": "gone", "placed": "other"} {
		cluster.Put(apitest.Encode(apitest.Pod("team", pod, node, map[string]string{
			"env.nodeinfo.dev/RACK": "value/rack", "env.nodeinfo.dev/ZONE": "label/zone", "value.nodeinfo.dev/rack": "r1",
		})))
	}
	flags := []string{"-n", "team", "--server", cluster.Listen(t)}
	code, stdout, stderr := run(t, "", append(flags, "preview", "pod/orphan")...)
	for _, want := range []string{"r1", "label/zone (required): Absent", "has been deleted"} {
		if code != 1 || !strings.Contains(stdout, want) {
			t.Errorf("exit code %d, want 1 and %q:\n%s%s", code, want, stdout, stderr)
		}
	}
	const spare = "{apiVersion: v1, kind: Node, metadata: {name: spare}}"
	if _, stdout, _ := run(t, spare, append(flags, "preview", "pod/placed", "-f", "-")...); !strings.Contains(stdout, "other") ||
		strings.Contains(stdout, "deleted") {
		t.Errorf("with a node in a file:\n%s", stdout)
	}
}
