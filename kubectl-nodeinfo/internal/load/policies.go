package load

import (
	"fmt"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/kustomize"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// readPolicy is a document, decoded and compiled as a policy.
type readPolicy struct {
	// source and compiled are nil if it does not decode.
	source    *engine.NodeInfoPolicy
	compiled  *engine.Policy
	content   policyContent
	problems  diagnostic.List
	unmanaged []inventory.UnmanagedPolicy
}

type compiledPolicy struct {
	policy   *engine.Policy
	problems []engine.Problem
}

func (c *Cache) readPolicy(d *manifest.Document) readPolicy {
	return remembered(c.policies, d, func() readPolicy {
		read := readPolicy{content: contentOf(d.JSON)}
		if read.source, read.problems = manifest.DecodeOwn[engine.NodeInfoPolicy](d); read.source == nil {
			return read
		}
		compiled := remembered(c.compiled, string(d.JSON), func() (compiled compiledPolicy) {
			compiled.policy, compiled.problems = engine.Compile(read.source)
			return compiled
		})
		read.compiled, read.unmanaged = compiled.policy, unmanagedWays(d)
		read.problems = slices.Concat(read.problems, placeCompileProblems(d, compiled.problems, read.problems), checkMetadata(d, &read.source.ObjectMeta))
		return read
	})
}

// addPolicy compiles a policy and stores it, even if it has errors.
func (l *loader) addPolicy(d *manifest.Document) {
	if IsMarker(d) || d.IsFromCluster() && l.Policies.Spec(d.Metadata().Name) != nil {
		return
	}
	read := l.cache.readPolicy(d)
	l.report(read.problems...)
	if read.source == nil {
		return
	}
	l.Unmanaged = append(l.Unmanaged, read.unmanaged...)
	old := l.Policies.Add(d, read.source, read.compiled)
	if old != nil && read.source.Name != "" && !l.areAlternatives(old, d) {
		l.report(secondObject(old, d, "policy", read.source.Name))
	}
}

// secondObject is the error for two policies, or two projections, of one name.
func secondObject(first, second *manifest.Document, noun, name string) diagnostic.Diagnostic {
	if first.Origin() != second.Origin() && (kustomize.IsKustomization(first.Origin()) || kustomize.IsKustomization(second.Origin())) {
		message := fmt.Sprintf("both %s and %s give a %s named %q", first.Origin(), second.Origin(), noun, name)
		return second.Fail(namePath, message, "check each cluster's policies on their own, with -p")
	}
	message := fmt.Sprintf("a second %s is named %q, after %s", noun, name, first.Locate(namePath))
	return second.Fail(namePath, message, "a cluster would keep only one: rename or merge them")
}

// placeCompileProblems gives the compiler's problems their positions. If the policy did not
// decode cleanly, it drops those that would only report the same mistake a second time:
// warnings, and errors about a whole field on a line that has a problem already.
func placeCompileProblems(d *manifest.Document, compileProblems []engine.Problem, decodeProblems diagnostic.List) diagnostic.List {
	malformed := decodeProblems.HasErrors()
	reportedLines := map[int]bool{}
	for _, problem := range decodeProblems {
		reportedLines[problem.Position.Line] = true
	}

	var all diagnostic.List
	for _, problem := range compileProblems {
		placed := d.Diagnose(problem)
		isRepeat := problem.Length == 0 && reportedLines[placed.Position.Line]
		if malformed && (problem.Warning || isRepeat) {
			continue
		}
		if d.IsFromCluster() {
			// The controller carries on with a stored policy that does not compile, so the plugin does too.
			placed.Warning = true
		}
		reportedLines[placed.Position.Line] = true
		all = append(all, placed)
	}
	return all
}

// checkMetadata finds the labels and annotations that an API server would refuse.
func checkMetadata(d *manifest.Document, source *metav1.ObjectMeta) diagnostic.List {
	var problems diagnostic.List
	for _, err := range metavalidation.ValidateLabels(source.Labels, nil) {
		problems = append(problems, d.Fail(engine.Path{"metadata", "labels"}, err.ErrorBody(), ""))
	}
	for _, err := range apivalidation.ValidateAnnotations(source.Annotations, nil) {
		problems = append(problems, d.Fail(engine.Path{"metadata", "annotations"}, err.ErrorBody(), ""))
	}
	return problems
}
