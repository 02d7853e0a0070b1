package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/offer"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/list"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// List prints what a namespace may ask for.
func List(t *terminal.Terminal, report *list.Report) {
	switch {
	case report.Unserved:
		t.Say("nodeinfo does not serve namespace %s, so its pods get nothing.", report.Namespace)
		return
	case len(report.Attributes)+len(report.Projected) == 0:
		t.Say("Namespace %s is offered nothing. An administrator can change that.", report.Namespace)
		return
	}

	header := []string{"ATTRIBUTE", "NODES", "HELP"}
	if !slices.ContainsFunc(report.Attributes, func(a offer.Attribute) bool { return a.Help != "" }) {
		header = header[:2]
	}
	var rows [][]string
	for _, a := range report.Attributes {
		row := []string{a.Name, string(a.Nodes), strings.Join(strings.Fields(a.Help), " ")}
		rows = append(rows, row[:len(header)])
	}
	t.Table(0, header, rows)
	if len(report.Projected) > 0 {
		t.WriteLine("")
		t.Paragraph(0, terminal.Bold, "Pods get these without asking:")
		printProjectedKeys(t, 0, report.Projected)
	}
	if report.Truncated {
		t.Paragraph(0, terminal.Yellow, "... and more, which the controller does not list. An administrator can list them all.")
	}
}

func printProjectedKeys(t *terminal.Terminal, indent int, keys []offer.ProjectedKey) {
	var rows [][]string
	for _, key := range keys {
		rows = append(rows, []string{key.In, key.Key, key.Attribute, cmp.Or(key.PodSelector, "all")})
	}
	t.Table(indent, []string{"IN", "KEY", "ATTRIBUTE", "PODS"}, rows)
}

// OfferPreview prints each workload's request beside what its namespace is offered.
func OfferPreview(t *terminal.Terminal, report *preview.OfferReport) {
	const indent = 2
	for i, result := range report.Results {
		if i > 0 {
			t.WriteLine("")
		}
		verdict, color := offerVerdict(result)
		t.Paragraph(0, color, fmt.Sprintf("%s in namespace %s%s: %s", result.Workload, result.Namespace, result.Detail, verdict))
		t.WriteLine("")

		var rows [][]string
		for _, ask := range result.Offers {
			need := "optional"
			if ask.Required {
				need = "required"
			}
			rows = append(rows, []string{string(ask.Attribute), need, string(ask.Nodes)})
		}
		t.Table(indent, []string{"ATTRIBUTE", "NEED", "NODES"}, rows)
		if len(result.Projected) > 0 {
			t.Paragraph(indent, terminal.Plain, "Projections add these, unless it has its own:")
			printProjectedKeys(t, indent, result.Projected)
		}
		for _, note := range result.Notes {
			t.Paragraph(indent, terminal.Yellow, "note: "+note)
		}
	}
}

func offerVerdict(result preview.OfferResult) (string, terminal.Color) {
	switch {
	case result.Requires(offer.None):
		return "requires what is NOT OFFERED", terminal.Red
	case result.Requires(offer.Unknown):
		return "could not be checked in full", terminal.Red
	case result.Requires(offer.Some):
		return "only some nodes give what it requires", terminal.Yellow
	default:
		return "all nodes give what it requires", terminal.Bold
	}
}
