package input

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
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

// Resource is a kind that a cluster serves.
type Resource struct {
	Kind, APIVersion, Plural string

	short string
	// template leads to the pod's metadata and spec. It is nil but for workloads.
	template engine.Path
}

// PolicyResource is nodeinfo's own.
var PolicyResource = Resource{Kind: kindPolicy, APIVersion: engine.APIVersion, Plural: "nodeinfopolicies"}

var (
	nodeResource      = Resource{Kind: "Node", APIVersion: "v1", Plural: "nodes"}
	namespaceResource = Resource{Kind: "Namespace", APIVersion: "v1", Plural: "namespaces"}

	accessResources = []Resource{
		{Kind: "ClusterRole", APIVersion: rbacVersion, Plural: "clusterroles"},
		{Kind: "ClusterRoleBinding", APIVersion: rbacVersion, Plural: "clusterrolebindings"},
		{Kind: "Role", APIVersion: rbacVersion, Plural: "roles"},
		{Kind: "RoleBinding", APIVersion: rbacVersion, Plural: "rolebindings"},
	}
)

const rbacVersion = "rbac.authorization.k8s.io/v1"

var specTemplate = engine.Path{"spec", "template"}

var workloadResources = []Resource{
	{"Pod", "v1", "pods", "po", engine.Path{}},
	{"Deployment", "apps/v1", "deployments", "deploy", specTemplate},
	{"StatefulSet", "apps/v1", "statefulsets", "sts", specTemplate},
	{"DaemonSet", "apps/v1", "daemonsets", "ds", specTemplate},
	{"ReplicaSet", "apps/v1", "replicasets", "rs", specTemplate},
	{"ReplicationController", "v1", "replicationcontrollers", "rc", specTemplate},
	{"Job", "batch/v1", "jobs", "job", specTemplate},
	{"CronJob", "batch/v1", "cronjobs", "cj", engine.Path{"spec", "jobTemplate", "spec", "template"}},
}

var builtIn = slices.Concat([]Resource{nodeResource, namespaceResource}, workloadResources, accessResources)

func (r Resource) group() string {
	group, _, _ := strings.Cut(r.APIVersion, "/")
	return strings.TrimPrefix(group, "v1")
}

// covers tells Kubernetes' own kinds from a CRD's of the same name, such as Longhorn's Node.
func (r Resource) covers(d *manifest.Document) bool {
	group := d.Group()
	return group == r.group() || group == "" || group == "extensions" || group == "core" || group == "apps"
}

// classify returns d's kind if it is one that is read, or else "". What is
// nearly such a kind is a problem, since skipping it would change results.
func classify(d *manifest.Document) (string, *diagnostic.Diagnostic) {
	fail := func(field, message, hint string) (string, *diagnostic.Diagnostic) {
		return "", new(d.Fail(engine.Path{field}, message, hint))
	}
	var candidates []string
	for _, r := range builtIn {
		if r.covers(d) {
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

// Ref names a workload.
type Ref struct{ Kind, Namespace, Name string }

// String is Kind/name.
func (r Ref) String() string { return r.Kind + "/" + r.Name }

func (r Ref) id() string { return r.Namespace + "/" + r.String() }

// WorkloadTypes lists the kinds of workload, in lower case.
func WorkloadTypes() []string {
	var types []string
	for _, r := range workloadResources {
		types = append(types, strings.ToLower(r.Kind))
	}
	return types
}

// ParseRef reads TYPE/NAME, with any of the names that kubectl has for TYPE.
func ParseRef(text string) (Ref, error) {
	typeName, name, _ := strings.Cut(text, "/")
	if name == "" || strings.Contains(name, "/") {
		return Ref{}, fmt.Errorf("%q is not TYPE/NAME, as in deployment/web", text)
	}
	typeName, suffix, _ := strings.Cut(strings.ToLower(typeName), ".")
	for _, r := range workloadResources {
		if slices.Contains([]string{strings.ToLower(r.Kind), r.Plural, r.short}, typeName) &&
			slices.Contains([]string{"", r.group(), "v1." + r.group()}, suffix) {
			return Ref{Kind: r.Kind, Name: name}, nil
		}
	}
	return Ref{}, withHint(fmt.Sprintf("%q names no type of workload", text), spell.Hint(typeName, WorkloadTypes()))
}

// workloadResource returns the zero value for any other kind.
func workloadResource(kind string) Resource {
	if i := slices.IndexFunc(workloadResources, func(r Resource) bool { return r.Kind == kind }); i >= 0 {
		return workloadResources[i]
	}
	return Resource{}
}
