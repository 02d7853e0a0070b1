// Package charttest renders the controller's chart without Helm, for fast tests.
//
// It has Helm's template functions only as far as the chart uses them. A test holds
// its output to controller/install.yaml, which Helm itself renders.
package charttest

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Namespace is where the chart is rendered for.
const Namespace = "nodeinfo-system"

// tree is YAML of any shape, as templates work on.
type tree = map[string]any

// files reads the chart's files, for a test and for the templates.
type files struct{ t testing.TB }

// Get returns the text of a file, given its path from the chart's folder.
func (f files) Get(name string) string {
	text, err := os.ReadFile(filepath.Join(chartDir(), name))
	if err != nil {
		f.t.Fatal(err)
	}
	return string(text)
}

func chartDir() string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..", "controller", "chart")
}

// Render returns the chart's objects. Each top-level key of values, which is YAML, replaces the default.
func Render(t testing.TB, values string) []*unstructured.Unstructured {
	t.Helper()
	chart := files{t}
	fromYAML := func(text string) tree {
		parsed := tree{}
		if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	merged := fromYAML(chart.Get("values.yaml"))
	maps.Copy(merged, fromYAML(values))
	root := tree{
		"Values": merged, "Files": chart, "Release": tree{"Namespace": Namespace},
		"Chart": tree{"AppVersion": fromYAML(chart.Get("Chart.yaml"))["appVersion"]},
	}

	templates := template.New("").Option("missingkey=zero").Funcs(sprig.TxtFuncMap())
	include := func(name string, data any) (string, error) {
		var text strings.Builder
		err := templates.ExecuteTemplate(&text, name, data)
		return text.String(), err
	}
	templates.Funcs(template.FuncMap{"include": include, "fromYaml": fromYAML, "toYaml": func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}})
	if _, err := templates.ParseGlob(filepath.Join(chartDir(), "templates", "*")); err != nil {
		t.Fatal(err)
	}
	var objects []*unstructured.Unstructured
	for _, file := range templates.Templates() {
		if filepath.Ext(file.Name()) != ".yaml" {
			continue
		}
		text, err := include(file.Name(), root)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, Parse(t, text)...)
	}
	return objects
}

var separator = regexp.MustCompile(`(?m)^---$`)

// Parse returns the objects in a stream of YAML documents.
func Parse(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	for _, document := range separator.Split(text, -1) {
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
		typed := new(T)
		text, err := object.MarshalJSON()
		if err == nil {
			err = yaml.UnmarshalStrict(text, typed)
		}
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, typed)
	}
	return found
}
