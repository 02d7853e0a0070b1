package baseline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

const policiesField = "policies"

// ApprovedPolicies compiles the recorded policies, as far as they differ from the current ones. It
// returns nil if the baseline has no such record. An empty record approves nothing.
func (f *File) ApprovedPolicies(current *input.Policies) *input.Policies {
	if f.Policies == nil {
		return nil
	}
	approved := &input.Policies{}
	for i := range f.Policies {
		record := &f.Policies[i]
		approved.AddRecorded(f.document, engine.Path{policiesField, strconv.Itoa(i)}, record.Name, &record.Spec, current)
	}
	return approved
}

// recordPolicies puts the policies in place of the record, and reports whether they differ from it.
func (f *File) recordPolicies(current *input.Policies) (changed bool, err error) {
	var records []ApprovedPolicy
	for _, name := range current.Names() {
		spec := *current.Spec(name)
		spec.Allow = withoutProse(spec.Allow)
		spec.Deny = withoutProse(spec.Deny)
		spec.Values = withoutProse(spec.Values)
		records = append(records, ApprovedPolicy{Name: name, Spec: spec})
	}
	isSame := func(a, b ApprovedPolicy) bool { return a.Name == b.Name && input.HaveSameRules(&a.Spec, &b.Spec) }
	if slices.EqualFunc(f.Policies, records, isSame) {
		return false, nil
	}

	root, err := f.editor.Tree(f.document)
	if err != nil {
		return false, err
	}
	list, err := yamltree.FromValue(records)
	if err != nil {
		return false, err
	}
	askForBlocks(list)
	yamltree.Set(root, policiesField, list)
	f.Policies = records
	return true, nil
}

// askForBlocks has an expression of several lines written as such, so that a reviewer sees which line changed.
func askForBlocks(node *yaml.Node) {
	if strings.Contains(node.Value, "\n") {
		node.Style = yaml.LiteralStyle
	}
	for _, child := range node.Content {
		askForBlocks(child)
	}
}

// withoutProse drops descriptions and help, to keep a change of wording from needing a new approval.
func withoutProse(rules []engine.Rule) []engine.Rule {
	rules = slices.Clone(rules)
	for i := range rules {
		rules[i].Description = ""
		rules[i].Help = ""
	}
	return rules
}

// validatePolicies refuses a record that a merge has damaged. Of two policies with one name, only one would count.
func (v *validator) validatePolicies(records []ApprovedPolicy) {
	const hint = "remove this entry, and run again with --update-baseline"
	isSeen := map[string]bool{}
	for i, record := range records {
		path := engine.Path{policiesField, strconv.Itoa(i), "name"}
		switch {
		case record.Name == "":
			v.fail(path, "a recorded policy needs a name", hint)
		case isSeen[record.Name]:
			v.fail(path, fmt.Sprintf("a second recorded policy is named %q", record.Name), hint)
		}
		isSeen[record.Name] = true
	}
}
