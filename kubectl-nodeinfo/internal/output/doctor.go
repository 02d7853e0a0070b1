package output

import (
	"fmt"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/doctor"
)

// Doctor prints the state of an installation.
func Doctor(t *Terminal, report *doctor.Report) {
	colors := map[doctor.Status]color{doctor.Fault: red, doctor.Warning: yellow, doctor.Skipped: yellow}
	for _, c := range report.Checks {
		t.say(0, colors[c.Status], fmt.Sprintf("%-8s %s: %s", c.Status, c.Check, c.Message))
		if c.Fix != "" {
			t.write("  fix: " + Escape(c.Fix)) // on one line, to be copied
		}
	}
	t.write("")
	var rows [][]string
	for _, w := range report.Workloads[:t.limit(len(report.Workloads), 50)] {
		rows = append(rows, []string{w.Namespace, w.Workload, string(w.InOutage), audit.List(w.Attributes)})
	}
	if len(rows) == 0 {
		t.Say("Of the workloads that were listed, none depends on nodeinfo.")
	} else {
		t.table(0, []string{"NAMESPACE", "WORKLOAD", "IN AN OUTAGE", "ASKS FOR"}, rows)
		t.more(0, len(report.Workloads)-len(rows), "workload")
	}
	for _, note := range report.Notes {
		t.say(0, plain, note)
	}
}
