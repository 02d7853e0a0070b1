package output

import (
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// printStartedPod prints the containers of a pod of which some have started: what each has
// now, beside what its next start would give it.
func printStartedPod(t *terminal.Terminal, indent int, containers []workload.Container) {
	var rows [][]string
	for _, c := range containers {
		lead := []string{c.Name, status(c)}
		for _, read := range nowAndNext(c) {
			rows = append(rows, slices.Concat(lead, read))
			lead = []string{"", ""}
		}
	}
	t.Table(indent, []string{"CONTAINER", "STATUS", "ENV OR FILE", "NOW", "ON RESTART"}, rows)
}

func status(c workload.Container) string {
	switch {
	case c.Running != nil:
		return "running"
	case c.Ended:
		return "ended"
	case c.Starts:
		return "starts"
	}
	return "HELD"
}

// nowAndNext returns a row for each env var and file.
func nowAndNext(c workload.Container) [][]string {
	if c.Ended {
		return [][]string{{"", "", ""}}
	}
	// No env var's name starts with a slash, so the two kinds can share a map.
	now, next := map[string]string{}, map[string]string{}
	for _, supplied := range []map[string]string{c.Env, c.Files} {
		for name, text := range supplied {
			now[name], next[name] = "", terminal.Value(text)
		}
	}
	if r := c.Running; r != nil {
		for _, supplied := range []map[string]string{r.Env, r.Files} {
			for name, text := range supplied {
				now[name] = terminal.Value(text)
			}
		}
		for _, name := range r.Earlier {
			now[name] = "<earlier value>"
		}
		for _, name := range r.Unknown {
			now[name] = "<unknown>"
		}
	}

	var env, files [][]string
	for _, name := range slices.Sorted(maps.Keys(now)) {
		row := []string{name, now[name], next[name]}
		if !c.Starts {
			row[2] = "<held>"
		}
		if name != "" && name[0] == '/' {
			files = append(files, row)
		} else {
			env = append(env, row)
		}
	}
	if len(now) == 0 {
		return [][]string{{"<none>", "", ""}}
	}
	return append(env, files...)
}
