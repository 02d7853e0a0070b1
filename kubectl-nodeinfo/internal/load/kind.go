package load

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

var (
	ownKinds = []string{inventory.KindPolicy, inventory.KindProjection, inventory.KindTest, inventory.KindBaseline, inventory.KindConfig}
	// reportKinds are what the commands print. People save them beside their inputs.
	reportKinds = []string{
		"Preview", "Audit", "Diff", "Lint", "Evaluation", "NodeAttributes", "TestReport", "Doctor", "Version", "Verification",
		"AttributeList", "Check",
	}
	// builtInResources are the resources of Kubernetes itself that are read.
	builtInResources = slices.Concat(
		[]cluster.Resource{cluster.Nodes, cluster.Namespaces, cluster.RuntimeClasses, cluster.DeviceClasses, cluster.ResourceSlices},
		workload.Resources(), cluster.RBAC)
)

// classify returns d's kind if it is one that is read, or else "". What is nearly such a
// kind is a problem, since skipping the object would change results without a word.
func classify(d *manifest.Document) (kind string, problem *diagnostic.Diagnostic) {
	for _, resource := range builtInResources {
		if resource.Kind == d.Kind && resource.MayBeIn(d.Group()) {
			return d.Kind, nil
		}
	}
	switch {
	case d.Kind == "":
		return "", checkMissingKind(d)
	case d.APIVersion == v1alpha1.APIVersion && slices.Contains(ownKinds, d.Kind):
		return d.Kind, nil
	case d.APIVersion == v1alpha1.APIVersion && slices.Contains(reportKinds, d.Kind):
		return "", nil
	case slices.Contains(ownKinds, d.Kind):
		message := fmt.Sprintf("a %s cannot have apiVersion %q", d.Kind, d.APIVersion)
		return "", new(d.Fail(engine.Path{"apiVersion"}, message, "write apiVersion: "+v1alpha1.APIVersion))
	case resemblesOwnKind(d):
		return "", unknownKind(d, spell.Hint(d.Kind, ownKinds))
	}
	return "", checkOtherKind(d)
}

// IsMarker reports whether a policy or a baseline is one of the controller's markers, which mean nothing.
// A busy cluster has them, and so may what people save from one.
func IsMarker(d *manifest.Document) bool {
	return !d.Mentions(`"expression"`) && v1alpha1.IsMarkerName(d.Metadata().Name)
}

// resemblesOwnKind reports whether an object's group or kind is close to one of nodeinfo's.
func resemblesOwnKind(d *manifest.Document) bool {
	_, isClose := spell.Nearest(d.Kind, ownKinds)
	return isClose || resemblesOwnGroup(d) || strings.EqualFold(d.Kind, "NodeInfoPolicies")
}

func resemblesOwnGroup(d *manifest.Document) bool {
	// An apiVersion with no slash counts as a group here, since its version may have been left out.
	group, _, _ := strings.Cut(d.APIVersion, "/")
	_, isClose := spell.Nearest(group, []string{v1alpha1.Group, "nodeinfo", "nodeinfo.io"})
	return isClose
}

// checkMissingKind returns an error if a document with no kind looks like a Kubernetes
// object or a policy. It returns nil for other YAML, such as a chart's values.
func checkMissingKind(d *manifest.Document) *diagnostic.Diagnostic {
	if isPatchOperation(d) {
		return nil
	}
	name := d.Metadata().Name
	looksLikeObject := name != "" || (d.APIVersion == "v1" && d.Mentions(`"metadata":`))
	looksLikePolicy := resemblesOwnGroup(d) || (d.Mentions(`"expression":`) && d.Mentions(`"match":`))
	if !looksLikeObject && !looksLikePolicy {
		return nil
	}
	return new(d.Fail(nil, "this object has no kind", "add `kind:`, in lower case, beside `apiVersion:` and `metadata:`"))
}

// isPatchOperation reports whether a document is a step of a JSON patch, which may hold any part of a policy.
func isPatchOperation(d *manifest.Document) bool {
	has := map[string]bool{}
	for key := range yamltree.Members(d.JSON) {
		has[key] = true
	}
	return has["op"] && has["path"] && !has["spec"]
}

// checkOtherKind returns an error if a kind that is not read is a broken form of a built-in one.
func checkOtherKind(d *manifest.Document) *diagnostic.Diagnostic {
	var builtInKinds []string
	for _, resource := range builtInResources {
		if resource.MayBeIn(d.Group()) {
			builtInKinds = append(builtInKinds, resource.Kind, resource.Kind+"List", "List")
		}
	}
	// The reader unwraps a list that has items, so one that gets here has none.
	if slices.Contains(builtInKinds, d.Kind) {
		message := fmt.Sprintf("a %s must have a list of items", d.Kind)
		return new(d.Fail(engine.Path{"items"}, message, "check the spelling and indentation of `items:`"))
	}
	if meant, isClose := spell.Nearest(d.Kind, builtInKinds); isClose {
		return unknownKind(d, fmt.Sprintf("did you mean %q?", meant))
	}
	if d.APIVersion != "" && strings.ContainsFunc(d.Kind, isOutsideVisibleASCII) {
		return unknownKind(d, "a kind has only ASCII letters and digits: retype it")
	}
	return nil
}

func isOutsideVisibleASCII(r rune) bool { return r <= ' ' || r > '~' }

func unknownKind(d *manifest.Document, hint string) *diagnostic.Diagnostic {
	return new(d.Fail(engine.Path{"kind"}, fmt.Sprintf("unknown kind %q", d.Kind), hint))
}

// CheckKind returns the error for an object whose kind is missing or misspelt, or else nil.
func CheckKind(d *manifest.Document) *diagnostic.Diagnostic {
	_, problem := classify(d)
	return problem
}
