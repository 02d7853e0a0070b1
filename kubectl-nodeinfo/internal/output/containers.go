package output

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// printNewPod prints what the containers of a pod will read when they start. Neighbours that read the same share their rows.
func printNewPod(t *terminal.Terminal, indent int, containers []workload.Container) {
	var rows [][]string
	for _, alike := range consecutive(containers, readTheSame) {
		var names []string
		for _, container := range alike {
			// An operator may name a container that its template leaves unnamed.
			names = append(names, cmp.Or(container.Name, "<unnamed>"))
		}
		first := alike[0]
		reads := valueRows(first.Env)
		for _, name := range first.Unknown {
			reads = append(reads, []string{name, "<unknown>"})
		}
		reads = append(reads, valueRows(first.Files)...)
		if len(reads) == 0 {
			reads = [][]string{{"<none>", ""}}
		}
		rows = append(rows, containerRows(strings.Join(names, ", "), containerStatus(first), reads)...)
	}
	t.Table(indent, []string{"CONTAINER", "STATUS", "ENV OR FILE", "VALUE"}, rows)
}

func readTheSame(a, b workload.Container) bool {
	return a.Starts == b.Starts && maps.Equal(a.Env, b.Env) && maps.Equal(a.Files, b.Files) && slices.Equal(a.Unknown, b.Unknown)
}

// printStartedPod prints the containers of a pod of which some have started: what each has
// now, beside what its next start would give it.
func printStartedPod(t *terminal.Terminal, indent int, containers []workload.Container) {
	var rows [][]string
	for _, container := range containers {
		rows = append(rows, containerRows(container.Name, containerStatus(container), nowAndOnRestart(container))...)
	}
	t.Table(indent, []string{"CONTAINER", "STATUS", "ENV OR FILE", "NOW", "ON RESTART"}, rows)
}

// printTerminatingPod prints what the containers of a pod have now, since none will start again.
func printTerminatingPod(t *terminal.Terminal, indent int, containers []workload.Container) {
	var rows [][]string
	for _, container := range containers {
		if container.Running == nil {
			rows = append(rows, []string{container.Name, "not running", "", ""})
			continue
		}
		var reads [][]string
		for _, row := range nowAndOnRestart(container) {
			name, now := row[0], row[1]
			reads = append(reads, []string{name, now})
		}
		rows = append(rows, containerRows(container.Name, containerStatus(container), reads)...)
	}
	t.Table(indent, []string{"CONTAINER", "STATUS", "ENV OR FILE", "NOW"}, rows)
}

// containerRows puts a name and a status before the first of some rows, and empty cells before the others.
func containerRows(name, status string, reads [][]string) [][]string {
	var rows [][]string
	leading := []string{name, status}
	for _, read := range reads {
		rows = append(rows, slices.Concat(leading, read))
		leading = []string{"", ""}
	}
	return rows
}

func containerStatus(container workload.Container) string {
	switch {
	case container.Running != nil:
		return "running"
	case container.Ended:
		return "ended"
	case container.Starts:
		return "starts"
	}
	return "HELD"
}

// nowAndOnRestart returns a row for each env var, and then for each file: its name, and its two values.
func nowAndOnRestart(container workload.Container) [][]string {
	if container.Ended {
		return [][]string{{"", "", ""}}
	}
	now := presentValues(container.Running)
	onRestart := shownValues(container.Env, container.Files)
	names := slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(onRestart))
	if len(names) == 0 {
		return [][]string{{"<none>", "", ""}}
	}
	slices.Sort(names)

	var envRows, fileRows [][]string
	for _, name := range slices.Compact(names) {
		next := onRestart[name]
		if !container.Starts {
			next = "<held>"
		}
		row := []string{name, now[name], next}
		if strings.HasPrefix(name, "/") {
			fileRows = append(fileRows, row)
		} else {
			envRows = append(envRows, row)
		}
	}
	return append(envRows, fileRows...)
}

// presentValues returns what to show for each env var and file that a container has now. running may be nil.
func presentValues(running *workload.Running) map[string]string {
	if running == nil {
		return nil
	}
	values := shownValues(running.Env, running.Files)
	for _, name := range running.Earlier {
		values[name] = "<earlier value>"
	}
	for _, name := range running.Unknown {
		values[name] = "<unknown>"
	}
	return values
}

// shownValues returns the text of env vars and files as a table shows it. No env var's
// name starts with a slash, so the two kinds can share a map.
func shownValues(env, files map[string]string) map[string]string {
	values := map[string]string{}
	for name, text := range env {
		values[name] = terminal.Value(text)
	}
	for path, text := range files {
		values[path] = terminal.Value(text)
	}
	return values
}
