// Package charttest renders the controller's chart without Helm, for fast tests.
//
// It has Helm's template functions only as far as the chart uses them. A test compares
// its output with controller/install.yaml, which Helm itself renders.
//
// Imports: checkout.
package charttest

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"nodeinfo.dev/nodeinfo/internal/checkout"
)

// Namespace is where the chart is rendered for.
const Namespace = "nodeinfo-system"

// tree is a YAML mapping of any shape, which is what templates work on.
type tree = map[string]any

// files reads the chart's files. It is also what the templates know as .Files.
type files struct{ t testing.TB }

// Get returns the text of a file, given its path from the chart's folder.
func (f files) Get(name string) string {
	text, err := os.ReadFile(filepath.Join(checkout.Path("controller/chart"), name))
	if err != nil {
		f.t.Fatal(err)
	}
	return string(text)
}

// Render returns the chart's objects. Each top-level key of values, which is YAML, replaces the default.
func Render(t testing.TB, values string) []*unstructured.Unstructured {
	t.Helper()
	chart := files{t}
	merged := parseTree(t, chart.Get("values.yaml"))
	maps.Copy(merged, parseTree(t, values))
	root := tree{
		"Values":  merged,
		"Files":   chart,
		"Release": tree{"Namespace": Namespace},
		"Chart":   tree{"AppVersion": parseTree(t, chart.Get("Chart.yaml"))["appVersion"]},
	}

	templates := parseTemplates(t)
	var objects []*unstructured.Unstructured
	for _, file := range templates.Templates() {
		if filepath.Ext(file.Name()) != ".yaml" {
			continue
		}
		text, err := execute(templates, file.Name(), root)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, Parse(t, text)...)
	}
	return objects
}

// parseTemplates reads the chart's templates, with Sprig's functions and the three of Helm's own that they use.
func parseTemplates(t testing.TB) *template.Template {
	t.Helper()
	templates := template.New("").Option("missingkey=zero").Funcs(sprig.TxtFuncMap())
	templates.Funcs(template.FuncMap{
		"include":  func(name string, data any) (string, error) { return execute(templates, name, data) },
		"fromYaml": func(text string) tree { return parseTree(t, text) },
		"toYaml":   toYAML,
	})
	if _, err := templates.ParseGlob(filepath.Join(checkout.Path("controller/chart"), "templates", "*")); err != nil {
		t.Fatal(err)
	}
	return templates
}

func execute(templates *template.Template, name string, data any) (string, error) {
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

func parseTree(t testing.TB, text string) tree {
	t.Helper()
	parsed := tree{}
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// toYAML leaves off the last line break, as Helm's toYaml does.
func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

var documentSeparator = regexp.MustCompile(`(?m)^---$`)

// Parse returns the objects in a stream of YAML documents.
func Parse(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	for _, document := range documentSeparator.Split(text, -1) {
		object := &unstructured.Unstructured{}
		if err := yaml.UnmarshalStrict([]byte(document), &object.Object); err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		if object.Object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// OfKind decodes the objects of one kind.
func OfKind[T any](t testing.TB, objects []*unstructured.Unstructured, kind string) []*T {
	t.Helper()
	var found []*T
	for _, object := range objects {
		if object.GetKind() != kind {
			continue
		}
		text, err := object.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		typed := new(T)
		if err := yaml.UnmarshalStrict(text, typed); err != nil {
			t.Fatal(err)
		}
		found = append(found, typed)
	}
	return found
}
