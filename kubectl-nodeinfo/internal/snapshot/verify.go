package snapshot

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/scope"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Verify audits both a snapshot and its source under the source's policies, and
// describes each attribute on which they disagree.
func Verify(source *input.Inventory, list *List) ([]string, error) {
	text, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	taken := input.ReadFiles(input.Config{Files: []string{manifest.Stdin}, Stdin: bytes.NewReader(text)})
	if err := taken.Diagnostics().Err(); err != nil {
		return nil, err
	}
	masked, err := scope.New(scope.Options{Inventory: taken}, &source.Policies)
	if err != nil {
		return nil, err
	}
	nodes, err := source.Nodes()
	if err != nil {
		return nil, err
	}
	survey := source.Policies.Set().Survey(workload.EngineNodes(nodes))

	var differences []string
	told := map[engine.Attribute]bool{}
	for _, name := range masked.Names {
		compare := func(a, b *engine.View, where string) {
			for _, e := range a.Exposures {
				if b.Exposure(e.Attribute) == nil && !told[e.Attribute] {
					told[e.Attribute] = true
					differences = append(differences, fmt.Sprintf("namespace %s sees %s only %s", name, e.Attribute, where))
				}
			}
		}
		actual := survey.View(masked.Namespaces[name])
		compare(actual, masked.Views[name], "on the real nodes")
		compare(masked.Views[name], actual, "in the snapshot")
	}
	slices.Sort(differences)
	return differences, nil
}
