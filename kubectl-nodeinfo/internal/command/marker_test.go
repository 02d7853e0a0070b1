package command

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	markerHeader   = "{apiVersion: nodeinfo.dev/v1alpha1, metadata: {name: leader.marker.nodeinfo.dev}, "
	policyMarker   = markerHeader + `kind: NodeInfoPolicy, spec: {match: "false"}}`
	baselineMarker = markerHeader + "kind: NodeInfoBaseline, policies: []}"
)

func TestTheControllersMarkersChangeNoReport(t *testing.T) {
	cluster := enforcingCluster()
	server := cluster.Listen(t)
	policies := writeFile(t, "policies.yaml", policyYAML(storedSpec))
	reports := func(saved string) map[string]string {
		printed := map[string]string{}
		for _, command := range []string{
			"audit -o json", "diff -o json -p " + policies, "preview pod/app -o json", "doctor -o json", "snapshot", "lint -", "audit -o json -p -",
		} {
			code, stdout, stderr := run(t, saved, append(strings.Fields(command), "-n", "team", "--server", server)...)
			printed[command] = fmt.Sprint(code, stdout, stderr)
		}
		return printed
	}

	without := reports(policyYAML(storedSpec))
	cluster.Put(policyMarker)
	cluster.Put(baselineMarker)
	with := reports(strings.Join([]string{policyYAML(storedSpec), policyMarker, baselineMarker}, "\n---\n"))
	if diff := cmp.Diff(without, with); diff != "" {
		t.Error(diff)
	}
}

func TestAPolicyWithRulesCannotTakeTheMarkersName(t *testing.T) {
	code, stdout, stderr := run(t, markerHeader+"kind: NodeInfoPolicy, spec: "+storedSpec+"}", "lint", "-")
	if code != 1 || !strings.Contains(stdout+stderr, "is the controller's") {
		t.Errorf("lint exited %d:\n%s%s", code, stdout, stderr)
	}
}
