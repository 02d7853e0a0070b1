package output

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

func TestAnAuditIsWrittenLikeAnyOtherReport(t *testing.T) {
	const awkward = `namespace: "" "namespace": "" ##[error] ` + "\u202e\x1b\xff\n"
	full := &audit.Report{Kind: "Audit", Namespaces: []string{"web", awkward}, Rules: []audit.Rule{{Name: awkward}}}
	for _, namespace := range []string{"", "web", "123", "no", awkward, ""} {
		for _, exposure := range []audit.Exposure{
			{Attribute: "label/a", Nodes: 1, Rules: []string{"p/a"}},
			{Attribute: "label/a", Nodes: 2, Rules: []string{"p/a"}},
			{Attribute: "label/a", Nodes: 2, Rules: []string{"p/", "a"}},
			{Attribute: "label/a", Nodes: 2, Rules: []string{"p/"}, DerivedFrom: []engine.Attribute{"a"}},
			{Attribute: "label/a", Nodes: 2, Rules: []string{"p/"}, DerivedFrom: []engine.Attribute{"b"}},
			{Attribute: awkward, Nodes: 2, Rules: []string{"p/a"}},
		} {
			exposure.Namespace = namespace
			full.Exposures = append(full.Exposures, exposure)
		}
		finding := audit.Finding{Check: "drift", Namespace: namespace, Message: awkward, Position: diagnostic.Position{File: "f", Line: 1}}
		full.Findings = append(full.Findings, finding)
		finding.Reason = "known"
		full.Accepted = append(full.Accepted, finding)
	}

	for _, report := range []*audit.Report{{}, full} {
		for _, format := range []Format{JSON, YAML} {
			var got, want strings.Builder
			if err := writeAuditData(&got, format, report); err != nil {
				t.Fatal(err)
			}
			if err := writeData(&want, format, report); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want.String(), got.String()); diff != "" {
				t.Errorf("%s: %s", format, diff)
			}
		}
	}
}
