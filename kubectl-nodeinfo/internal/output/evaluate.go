package output

import (
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/evaluate"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// Evaluation prints what an expression gave.
func Evaluation(t *terminal.Terminal, report *evaluate.Report) {
	const maxResults = 100
	if len(report.Results) == 0 {
		t.Say("The expression is false for every attribute.")
		return
	}
	header := []string{"NODES", "RESULT"}
	if report.Results[0].Attribute != "" {
		header = []string{"ATTRIBUTE", "NODES", "RESULT"}
	}
	var rows [][]string
	for _, result := range report.Results[:t.Limit(len(report.Results), maxResults)] {
		if result.Attribute == "" {
			rows = append(rows, []string{t.Names(result.Nodes, t.Width()/2), resultCell(result)})
		} else {
			rows = append(rows, []string{string(result.Attribute), plural.Count(len(result.Nodes), "node"), resultCell(result)})
		}
	}
	t.Table(0, header, rows)
	t.More(0, len(report.Results)-len(rows), "result")
}

func resultCell(result evaluate.Result) string {
	switch {
	case result.Value != nil:
		return terminal.Value(*result.Value)
	case result.Error != "":
		return "<error: " + result.Error + ">"
	}
	return "<none>"
}

// Listing prints nodes' attributes.
func Listing(t *terminal.Terminal, listing *evaluate.Listing) {
	shown := t.Limit(len(listing.Nodes), maxGroups)
	for i, node := range listing.Nodes[:shown] {
		if i > 0 {
			t.WriteLine("")
		}
		t.Paragraph(0, terminal.Bold, "Node "+node.Name)
		printAttributes(t, 2, node.Attributes)
	}
	t.More(0, len(listing.Nodes)-shown, "node")
}
