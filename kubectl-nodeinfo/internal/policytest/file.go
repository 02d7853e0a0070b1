package policytest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// NodeInfoTest says what namespaces and workloads must receive on some nodes.
type NodeInfoTest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// The inputs and the cases.
	Spec Spec `json:"spec"`
}

// Spec holds a test's inputs and cases.
type Spec struct {
	// Policy files or folders, relative to this file. Policies in this file count too.
	Policies []string `json:"policies,omitempty"`
	// Files or folders of Nodes, Namespaces and workloads, relative to this
	// file. Other documents in this file count too.
	Objects []string `json:"objects,omitempty"`
	// At least one case.
	Cases []Case `json:"cases"`
}

// Case is one namespace, or one of its workloads, on one node.
type Case struct {
	// What the case shows. It is unique in its test.
	Name string `json:"name"`
	// The namespace. It needs an object only if a policy reads its labels or annotations.
	Namespace string `json:"namespace"`
	// The name of a Node among the objects.
	Node string `json:"node"`
	// TYPE/NAME of a workload among the objects. Without one, the case covers
	// all that the namespace may see.
	Workload string `json:"workload,omitempty"`
	// What must result.
	Expect Expectation `json:"expect"`
}

// Expectation is what a case must give.
type Expectation struct {
	// The whole set of attributes, with their values. {} says "nothing".
	Attributes map[engine.Attribute]string `json:"attributes"`
	// Attributes that must be withheld, each with its reason.
	Withheld map[engine.Attribute]engine.Reason `json:"withheld,omitzero"`
	// All the pod labels that nodeinfo sets on the workload.
	Labels map[string]string `json:"labels,omitzero"`
	// Containers of the workload, as preview prints them.
	Containers []Container `json:"containers,omitzero"`
}

// Container is what one container must read. A field that is left out is not checked.
type Container struct {
	// The container's name.
	Name string `json:"name"`
	// Whether it starts.
	Starts *bool `json:"starts,omitzero"`
	// All the env vars that nodeinfo supplies.
	Env map[string]string `json:"env,omitzero"`
	// All the files that nodeinfo supplies, by full path.
	Files map[string]string `json:"files,omitzero"`
}

// Reasons lists what withheld may say.
var Reasons = []string{
	string(engine.Denied), string(engine.Error), string(engine.Conflict),
	string(engine.Absent), string(engine.NotAllowed), string(engine.TooLarge),
}

// Test is a test and its source.
type Test struct {
	*NodeInfoTest
	document *manifest.Document
}

func casePath(index int, steps ...string) engine.Path {
	return append(engine.Path{"spec", "cases", strconv.Itoa(index)}, steps...)
}

// Parse checks all that can be checked without the test's inputs. With
// updating set, expectations may be missing.
func Parse(d *manifest.Document, updating bool) (*Test, diagnostic.List) {
	source, found := manifest.DecodeOwn[NodeInfoTest](d)
	if found.HasErrors() {
		return nil, found
	}
	t := &Test{source, d}
	fail := func(at engine.Path, message, hint string) { found = append(found, d.Fail(at, message, hint)) }
	if t.Name == "" {
		fail(engine.Path{"metadata", "name"}, "a test needs a name", "")
	}
	if len(t.Spec.Cases) == 0 {
		fail(engine.Path{"spec", "cases"}, "the test has no cases", "")
	}
	for field, paths := range map[string][]string{"policies": t.Spec.Policies, "objects": t.Spec.Objects} {
		for i, path := range t.resolve(paths) {
			if _, err := os.Stat(path); err != nil || paths[i] == "" {
				fail(engine.Path{"spec", field, strconv.Itoa(i)}, fmt.Sprintf("there is no file or folder %q", path), "paths are relative to this file")
			}
		}
	}
	for i, c := range t.Spec.Cases {
		if c.Name == "" || slices.ContainsFunc(t.Spec.Cases[:i], func(earlier Case) bool { return earlier.Name == c.Name }) {
			fail(casePath(i, "name"), "each case needs a name of its own", "")
		}
		if len(validation.IsDNS1123Label(c.Namespace)) > 0 {
			fail(casePath(i, "namespace"), "the case needs the name of a namespace", "")
		}
		if c.Node == "" {
			fail(casePath(i, "node"), "the case needs the name of a node", "")
		}
		if _, err := workload.ParseRef(c.Workload); err != nil && c.Workload != "" {
			fail(casePath(i, "workload"), err.Error(), "")
		}
		if c.Expect.Attributes == nil && !updating {
			fail(casePath(i, "expect", "attributes"), "the case expects nothing, so it cannot fail",
				"write `attributes: {}` if nothing must be visible, or fill it in with --update")
		}
		found = append(found, c.checkExpectation(d, casePath(i, "expect"), updating)...)
	}
	if found.HasErrors() {
		return nil, found
	}
	return t, found
}

func (c Case) checkExpectation(d *manifest.Document, at engine.Path, updating bool) (found diagnostic.List) {
	fail := func(at engine.Path, message, hint string) { found = append(found, d.Fail(at, message, hint)) }
	for _, a := range slices.Sorted(maps.Keys(c.Expect.Withheld)) {
		// A misspelt name would be Absent, and pass.
		if _, err := engine.ParseAttribute(string(a)); err != nil {
			found = append(found, d.DiagnoseKey(engine.Problem{Path: slices.Concat(at, engine.Path{"withheld", string(a)}), Message: err.Error()}))
		} else if reason := string(c.Expect.Withheld[a]); !slices.Contains(Reasons, reason) && !updating {
			fail(slices.Concat(at, engine.Path{"withheld", string(a)}), fmt.Sprintf("unknown reason %q", reason), spell.Hint(reason, Reasons))
		}
	}
	if c.Expect.Labels != nil && c.Workload == "" {
		fail(slices.Concat(at, engine.Path{"labels"}), "only a workload has labels", "name one with `workload:`")
	}
	at = slices.Concat(at, engine.Path{"containers"})
	switch {
	case c.Expect.Containers == nil:
	case c.Workload == "":
		fail(at, "only a workload has containers", "name one with `workload:`")
	case updating:
	case len(c.Expect.Containers) == 0 || slices.ContainsFunc(c.Expect.Containers, Container.empty):
		fail(at, "this checks nothing", "give each container its starts, env or files, or fill them in with --update")
	}
	return found
}

func (c Container) empty() bool { return c.Starts == nil && c.Env == nil && c.Files == nil }

func (t *Test) resolve(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		if resolved[i] = path; !filepath.IsAbs(path) {
			resolved[i] = filepath.Join(filepath.Dir(t.document.File()), path)
		}
		if resolved[i] == manifest.Stdin {
			resolved[i] = "./" + resolved[i]
		}
	}
	return resolved
}
