package input

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// The kinds of nodeinfo's own files.
const (
	kindPolicy   = "NodeInfoPolicy"
	KindTest     = "NodeInfoTest"
	KindBaseline = "NodeInfoBaseline"
)

var (
	ownKinds = []string{kindPolicy, KindTest, KindBaseline}
	// reportKinds are what the commands print. People save them beside their inputs.
	reportKinds = []string{"Preview", "Audit", "Diff", "Lint", "Evaluation", "NodeAttributes", "TestReport", "Doctor", "Version"}
)

var builtIn = slices.Concat([]cluster.Resource{cluster.Nodes, cluster.Namespaces}, workload.Resources(), cluster.RBAC)

// covers tells Kubernetes' own kinds from a CRD's of the same name, such as Longhorn's Node.
func covers(r cluster.Resource, d *manifest.Document) bool {
	group := d.Group()
	return group == r.Group() || group == "" || group == "extensions" || group == "core" || group == "apps"
}

// classify returns d's kind if it is one that is read, or else "". What is
// nearly such a kind is a problem, since skipping it would change results.
func classify(d *manifest.Document) (string, *diagnostic.Diagnostic) {
	fail := func(field, message, hint string) (string, *diagnostic.Diagnostic) {
		return "", new(d.Fail(engine.Path{field}, message, hint))
	}
	var candidates []string
	for _, r := range builtIn {
		if covers(r, d) {
			if r.Kind == d.Kind {
				return d.Kind, nil
			}
			candidates = append(candidates, r.Kind, r.Kind+"List", "List")
		}
	}

	group, _, _ := strings.Cut(d.APIVersion, "/")
	_, ourGroup := spell.Nearest(group, []string{engine.Group, "nodeinfo", "nodeinfo.io"})
	own, nearOwn := spell.Nearest(d.Kind, ownKinds)
	switch {
	case d.APIVersion == engine.APIVersion && slices.Contains(reportKinds, d.Kind):
		return "", nil
	case nearOwn && own == d.Kind && d.APIVersion == engine.APIVersion:
		return own, nil
	case nearOwn && own == d.Kind:
		return fail("apiVersion", fmt.Sprintf("a %s cannot have apiVersion %q", own, d.APIVersion), "write apiVersion: "+engine.APIVersion)
	case d.Kind != "" && (ourGroup || nearOwn || strings.EqualFold(d.Kind, "NodeInfoPolicies")):
		return fail("kind", fmt.Sprintf("unknown kind %q", d.Kind), spell.Hint(d.Kind, ownKinds))
	case d.Kind == "":
		if _, name := d.Identity(); name != "" || ourGroup || d.APIVersion == "v1" && d.Mentions(`"metadata":`) || d.Mentions(`"expression":`) && d.Mentions(`"match":`) {
			return "", new(d.Fail(nil, "this object has no kind", "add `kind:`, in lower case, beside `apiVersion:` and `metadata:`"))
		}
	case slices.Contains(candidates, d.Kind): // a list is only left whole if it has no items
		return fail("items", fmt.Sprintf("a %s must have a list of items", d.Kind), "check the spelling and indentation of `items:`")
	default:
		if meant, near := spell.Nearest(d.Kind, candidates); near {
			return fail("kind", fmt.Sprintf("unknown kind %q", d.Kind), fmt.Sprintf("did you mean %q?", meant))
		}
		if d.APIVersion != "" && strings.ContainsFunc(d.Kind, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return fail("kind", fmt.Sprintf("unknown kind %q", d.Kind), "a kind has only ASCII letters and digits: retype it")
		}
	}
	return "", nil
}
