package output

import (
	"fmt"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/doctor"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// Doctor prints the state of an installation.
func Doctor(t *terminal.Terminal, report *doctor.Report) {
	colors := map[doctor.Status]terminal.Color{doctor.Fault: terminal.Red, doctor.Warning: terminal.Yellow, doctor.Skipped: terminal.Yellow}
	for _, c := range report.Checks {
		t.Paragraph(0, colors[c.Status], fmt.Sprintf("%-8s %s: %s", c.Status, c.Check, c.Message))
		if c.Fix != "" {
			t.WriteLine("  fix: " + terminal.Escape(c.Fix)) // on one line, to be copied
		}
	}
	t.WriteLine("")
	var rows [][]string
	for _, w := range report.Workloads[:t.Limit(len(report.Workloads), 50)] {
		rows = append(rows, []string{w.Namespace, w.Workload, string(w.InOutage), explain.ListAttributes(w.Attributes)})
	}
	if len(rows) == 0 {
		t.Say("Of the workloads that were listed, none depends on nodeinfo.")
	} else {
		t.Table(0, []string{"NAMESPACE", "WORKLOAD", "IN AN OUTAGE", "ASKS FOR"}, rows)
		t.More(0, len(report.Workloads)-len(rows), "workload")
	}
	for _, note := range report.Notes {
		t.Paragraph(0, terminal.Plain, note)
	}
}
