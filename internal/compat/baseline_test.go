//go:build compat

package compat

import (
	"path/filepath"
	"slices"
	"testing"
)

type auditReport struct {
	Exposures []exposure
	Findings  []finding
}

type exposure struct {
	Namespace, Attribute string
	Nodes                int
	Rules, DerivedFrom   []string
}

type finding struct {
	Check, Namespace, Attribute string
}

func TestReleasedExampleBaselinePasses(t *testing.T) {
	dir := copyOfRelease(t, "examples/github-actions")
	policy := filepath.Join(dir, "policy.yaml")
	baseline := filepath.Join(dir, "baseline.yaml")
	audit := []string{"audit", "-f", filepath.Join(dir, "cluster.yaml"), "-p", policy, "--baseline", baseline}

	got := assertAuditIsClean(t, audit)
	assertExposed(t, got, "search", "value/search-rack")

	// The baseline approves no more than it did.
	replaceInFile(t, policy, "== 'search'", "in ['search', 'analytics']")
	assertNewExposure(t, audit, "reports", "value/search-rack")
}

func TestBaselineThatTheReleaseWritesPasses(t *testing.T) {
	snapshot := writeReleasedSnapshot(t)
	baseline := filepath.Join(t.TempDir(), "baseline.yaml")
	audit := []string{"audit", "-f", snapshot, "-p", "policies", "--baseline", baseline}
	releasedPlugin.run(t, 0, append(audit, "--update-baseline")...)

	got := assertAuditIsClean(t, audit)
	assertExposed(t, got, "opted-in", "address/ExternalIP")
	assertExposed(t, got, "plain", "value/zone")

	// An approval of a value still covers only the attributes that it was derived from.
	replaceInFile(t, baseline, "label/topology.kubernetes.io/zone", "label/example.com/other")
	assertNewExposure(t, audit, "plain", "value/zone")
}

// assertAuditIsClean checks that today's plugin finds nothing, and lists the same exposures as the released one.
func assertAuditIsClean(t *testing.T, audit []string) auditReport {
	t.Helper()
	got := report[auditReport](t, todaysPlugin, 0, audit...)
	if len(got.Findings) > 0 {
		t.Errorf("got the findings %+v, want none", got.Findings)
	}
	assertSame(t, report[auditReport](t, releasedPlugin, 0, audit...), got)
	return got
}

func assertExposed(t *testing.T, got auditReport, namespace, attribute string) {
	t.Helper()
	for _, exposure := range got.Exposures {
		if exposure.Namespace == namespace && exposure.Attribute == attribute {
			return
		}
	}
	t.Errorf("%s does not see %s. The exposures are %+v", namespace, attribute, got.Exposures)
}

// assertNewExposure checks that today's plugin fails the audit, for an exposure that the baseline does not approve.
func assertNewExposure(t *testing.T, audit []string, namespace, attribute string) {
	t.Helper()
	want := finding{Check: "new-exposure", Namespace: namespace, Attribute: attribute}
	if got := report[auditReport](t, todaysPlugin, 1, audit...).Findings; !slices.Contains(got, want) {
		t.Errorf("got the findings %+v, want %+v among them", got, want)
	}
}
