package output

import (
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/evaluate"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// Evaluation prints what an expression gave.
func Evaluation(t *terminal.Terminal, report *evaluate.Report) {
	const most = 100
	if len(report.Results) == 0 {
		t.Say("The expression is false for every attribute.")
		return
	}
	header := []string{"NODES", "RESULT"}
	if report.Results[0].Attribute != "" {
		header = []string{"ATTRIBUTE", "NODES", "RESULT"}
	}
	var rows [][]string
	for _, r := range report.Results[:t.Limit(len(report.Results), most)] {
		result := "<none>"
		if r.Value != nil {
			result = terminal.Value(*r.Value)
		} else if r.Error != "" {
			result = "<error: " + r.Error + ">"
		}
		if r.Attribute == "" {
			rows = append(rows, []string{t.Names(r.Nodes, t.Width()/2), result})
		} else {
			rows = append(rows, []string{string(r.Attribute), plural.Count(len(r.Nodes), "node"), result})
		}
	}
	t.Table(0, header, rows)
	t.More(0, len(report.Results)-len(rows), "result")
}

// Listing prints nodes' attributes.
func Listing(t *terminal.Terminal, listing *evaluate.Listing) {
	shown := t.Limit(len(listing.Nodes), mostGroups)
	for i, node := range listing.Nodes[:shown] {
		if i > 0 {
			t.WriteLine("")
		}
		t.Paragraph(0, terminal.Bold, "Node "+node.Name)
		printAttributes(t, 2, node.Attributes)
	}
	t.More(0, len(listing.Nodes)-shown, "node")
}
