package preview

import "fmt"

// resultGroups merges the results of nodes that give the same. Groups, and the nodes
// within each, stay in the order in which they were added. The zero value is ready to use.
type resultGroups struct {
	results []Result
	// indexByKey leads from the content of a result to its place in results.
	indexByKey map[string]int
}

// add puts a node in the group whose result equals the given one, and starts that group
// if there is none. The pointer is valid until the next call.
func (g *resultGroups) add(node string, result Result) (group *Result, isNew bool) {
	key := fmt.Sprintf("%q %q %q %#v %#v", result.Attributes, result.Labels, result.Notes, result.Missing, result.Explanations)
	i, seen := g.indexByKey[key]
	if !seen {
		if g.indexByKey == nil {
			g.indexByKey = map[string]int{}
		}
		i = len(g.results)
		g.indexByKey[key] = i
		g.results = append(g.results, result)
	}
	group = &g.results[i]
	group.Nodes = append(group.Nodes, node)
	return group, !seen
}
