package policytest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Test is a test that has been parsed, and the document that it came from.
type Test struct {
	*NodeInfoTest
	document *manifest.Document
}

// Parse checks all that can be checked without the test's inputs. If updating is true,
// expectations may be missing, since [Update] will fill them in. The test is nil if
// the diagnostics hold an error.
func Parse(document *manifest.Document, updating bool) (*Test, diagnostic.List) {
	source, problems := manifest.DecodeOwn[NodeInfoTest](document)
	if problems.HasErrors() {
		return nil, problems
	}
	test := &Test{NodeInfoTest: source, document: document}
	v := &validator{test: test, updating: updating, problems: problems}
	v.checkTest()
	if v.problems.HasErrors() {
		return nil, v.problems
	}
	return test, v.problems
}

// casePath leads to a case, or to a field within it.
func casePath(index int, fields ...string) engine.Path {
	return append(engine.Path{"spec", "cases", strconv.Itoa(index)}, fields...)
}

// resolve turns paths that are relative to the test's file into ones that can be opened.
func (t *Test) resolve(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(t.document.File()), path)
		}
		// In a test, "-" is a file of that name, and not standard input.
		if path == manifest.Stdin {
			path = "./" + path
		}
		resolved[i] = path
	}
	return resolved
}

// validator gathers the problems of one test.
type validator struct {
	test     *Test
	updating bool
	problems diagnostic.List
}

func (v *validator) fail(at engine.Path, message, hint string) {
	v.problems = append(v.problems, v.test.document.Fail(at, message, hint))
}

func (v *validator) checkTest() {
	spec := v.test.Spec
	if v.test.Name == "" {
		v.fail(engine.Path{"metadata", "name"}, "a test needs a name", "")
	}
	if len(spec.Cases) == 0 {
		v.fail(engine.Path{"spec", "cases"}, "the test has no cases", "")
	}
	v.checkPaths("policies", spec.Policies)
	v.checkPaths("objects", spec.Objects)
	for i, c := range spec.Cases {
		v.checkCase(i, c)
		v.checkExpectation(i, c)
	}
}

func (v *validator) checkPaths(field string, written []string) {
	for i, path := range v.test.resolve(written) {
		// An empty path would resolve to the test's own folder.
		if _, err := os.Stat(path); err != nil || written[i] == "" {
			at := engine.Path{"spec", field, strconv.Itoa(i)}
			v.fail(at, fmt.Sprintf("there is no file or folder %q", path), "paths are relative to this file")
		}
	}
}

// checkCase checks the fields that say what case i is about.
func (v *validator) checkCase(i int, c Case) {
	nameIsTaken := slices.ContainsFunc(v.test.Spec.Cases[:i], func(earlier Case) bool { return earlier.Name == c.Name })
	if c.Name == "" || nameIsTaken {
		v.fail(casePath(i, "name"), "each case needs a name of its own", "")
	}
	if len(validation.IsDNS1123Label(c.Namespace)) > 0 {
		v.fail(casePath(i, "namespace"), "the case needs the name of a namespace", "")
	}
	if c.Node == "" {
		v.fail(casePath(i, "node"), "the case needs the name of a node", "")
	}
	if c.Workload != "" {
		if _, err := workload.ParseSelector(c.Workload); err != nil {
			v.fail(casePath(i, "workload"), err.Error(), "")
		}
	} else if c.Template != "" {
		v.fail(casePath(i, "template"), "only a workload has a template", "name one with `workload:`")
	}
	if c.EarlierNode != "" && c.Workload == "" {
		v.fail(casePath(i, "earlierNode"), "only a workload keeps anything of an earlier node", "name one with `workload:`")
	}
}

// checkExpectation makes sure that whatever case i expects can fail.
func (v *validator) checkExpectation(i int, c Case) {
	if c.Expect.Attributes == nil && !v.updating {
		v.fail(casePath(i, "expect", "attributes"), "every case must say which attributes it expects",
			"write `attributes: {}` if nothing must be visible, or fill it in with --update")
	}
	v.checkWithheld(i, c.Expect.Withheld)
	if c.Expect.Labels != nil && c.Workload == "" {
		v.fail(casePath(i, "expect", "labels"), "only a workload has labels", "name one with `workload:`")
	}
	if c.Expect.Annotations != nil && c.Workload == "" {
		v.fail(casePath(i, "expect", "annotations"), "only a workload has annotations", "name one with `workload:`")
	}
	if c.Expect.NodeAffinity != nil && c.Workload == "" {
		v.fail(casePath(i, "expect", "nodeAffinity"), "only a workload has node affinity", "name one with `workload:`")
	}

	containers := c.Expect.Containers
	if containers == nil {
		return
	}
	at := casePath(i, "expect", "containers")
	checksNothing := len(containers) == 0 || slices.ContainsFunc(containers, Container.expectsNothing)
	if c.Workload == "" {
		v.fail(at, "only a workload has containers", "name one with `workload:`")
	} else if checksNothing && !v.updating {
		v.fail(at, "this checks nothing", "give each container its starts, env or files, or fill them in with --update")
	}
}

func (v *validator) checkWithheld(i int, withheld map[engine.Attribute]engine.Reason) {
	for _, attribute := range slices.Sorted(maps.Keys(withheld)) {
		at := casePath(i, "expect", "withheld", string(attribute))
		// A misspelt name would be Absent, and pass.
		if _, err := engine.ParseAttribute(string(attribute)); err != nil {
			v.problems = append(v.problems, v.test.document.DiagnoseKey(engine.Problem{Path: at, Message: err.Error()}))
			continue
		}
		reason := string(withheld[attribute])
		if !slices.Contains(Reasons, reason) && !v.updating {
			v.fail(at, fmt.Sprintf("unknown reason %q", reason), spell.Hint(reason, Reasons))
		}
	}
}

func (c Container) expectsNothing() bool { return c.Starts == nil && c.Env == nil && c.Files == nil }
