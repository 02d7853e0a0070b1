package manifest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Document is one object. An item of a list is a document of its own.
type Document struct {
	// APIVersion and Kind come from the object, or else from its list or its
	// shape. They may be empty.
	APIVersion, Kind string
	JSON             []byte

	// Source is the text that holds the object, and Path leads to the object within it.
	Source *Source
	Path   engine.Path
}

// Served returns a document for an object that an API server sent. Its
// diagnostics carry name, and no line.
func Served(name, apiVersion, kind string, object []byte) *Document {
	return &Document{APIVersion: apiVersion, Kind: kind, JSON: object, Source: &Source{Start: diagnostic.Position{File: name}, IsJSON: true}}
}

// IsServed reports whether the document came from an API server.
func (d *Document) IsServed() bool { return d.Source.Text == nil }

// File names where the document came from.
func (d *Document) File() string { return d.Source.Start.File }

// Group is the API group, which is empty for the core group.
func (d *Document) Group() string {
	if group, _, found := strings.Cut(d.APIVersion, "/"); found {
		return group
	}
	return ""
}

// Mentions reports whether text may stand anywhere in the object.
func (d *Document) Mentions(text string) bool {
	return bytes.Contains(d.JSON, []byte(text)) || bytes.Contains(d.JSON, []byte(`\u006`)) || bytes.Contains(d.JSON, []byte(`\u007`))
}

// Identity reads the name and namespace, and no more of the object than it must.
func (d *Document) Identity() (namespace, name string) {
	var metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	}
	for key, value := range yamltree.Members(d.JSON) {
		if key == "metadata" {
			_ = json.Unmarshal(value, &metadata) // Decode reports what is malformed
			break
		}
	}
	return metadata.Namespace, metadata.Name
}

// Locate returns the position of a field's key, or of the nearest field above it.
func (d *Document) Locate(path engine.Path) diagnostic.Position {
	if d.IsServed() || d.Source.IsJSON && len(d.Path)+len(path) == 0 {
		return d.Source.Start
	}
	key, value, _ := d.Source.find(slices.Concat(d.Path, path))
	if key != nil {
		value = key
	}
	return d.Source.position(d.Source.OffsetOf(value))
}

// Diagnose places a problem in the document's source.
func (d *Document) Diagnose(p engine.Problem) diagnostic.Diagnostic { return d.diagnose(p, false) }

// DiagnoseKey is Diagnose for a problem with a field's name.
func (d *Document) DiagnoseKey(p engine.Problem) diagnostic.Diagnostic { return d.diagnose(p, true) }

func (d *Document) diagnose(p engine.Problem, atKey bool) diagnostic.Diagnostic {
	withPath := p.Message
	if len(p.Path) > 0 {
		withPath = p.Path.String() + ": " + p.Message
	}
	if d.IsServed() {
		return diagnostic.Diagnostic{Position: d.Source.Start, Message: withPath, Hint: p.Hint, Warning: p.Warning}
	}

	s := d.Source
	key, value, found := s.find(slices.Concat(d.Path, p.Path))
	from, to := s.OffsetOf(value), len(s.Text)
	scalar := yamltree.Resolve(value)
	switch isText := found && scalar.Kind == yaml.ScalarNode && scalar.Value != ""; {
	case isText && p.Length > 0:
		from, to = s.span(scalar, p.Offset, p.Length)
	case isText && !atKey:
		from, to = s.span(scalar, 0, len(scalar.Value))
	case key != nil:
		from, to = s.span(key, 0, len(key.Value))
	}
	if !found {
		p.Message = withPath
	}
	placed := s.diagnose(from, to, p.Message, p.Hint)
	placed.Warning = p.Warning
	return placed
}

// Fail is Diagnose for an error in a whole field.
func (d *Document) Fail(path engine.Path, message, hint string) diagnostic.Diagnostic {
	return d.Diagnose(engine.Problem{Path: path, Message: message, Hint: hint})
}

// DiagnoseText places the problems of an expression that stands in no file.
func DiagnoseText(name, text string, problems []engine.Problem) diagnostic.List {
	s, runes := &Source{Start: diagnostic.Position{File: name, Line: 1, Column: 1}, Text: []byte(string([]rune(text)))}, []rune(text)
	offset := func(n int) int { return len(string(runes[:min(n, len(runes))])) }
	var found diagnostic.List
	for _, p := range problems {
		d := s.diagnose(offset(p.Offset), offset(p.Offset+p.Length), p.Message, p.Hint)
		d.Warning = p.Warning
		found = append(found, d)
	}
	return found
}
