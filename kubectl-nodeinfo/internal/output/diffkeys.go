package output

import "nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diff"

const projectedTitle = "Projected keys"

// keyRows returns rows of a direction, a key, its attribute, and the namespaces and workloads that have that change in common.
func keyRows(report *diff.Report, list func(names []string) string) [][]string {
	type subject struct{ change, key, attribute string }
	var order []subject
	namespaces, workloads := map[subject][]string{}, map[subject][]string{}
	for _, change := range report.Projected {
		s := subject{string(change.Change), string(change.In) + " " + change.Key, string(change.Attribute)}
		if namespaces[s] == nil {
			order = append(order, s)
		}
		namespaces[s] = append(namespaces[s], change.Namespace)
		for _, name := range change.Workloads {
			workloads[s] = append(workloads[s], change.Namespace+"/"+name)
		}
	}
	var rows [][]string
	for _, s := range order {
		rows = append(rows, []string{s.change, s.key, s.attribute, list(namespaces[s]), list(workloads[s])})
	}
	return rows
}
