package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/textfile"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// sniffSize is how much of a file is looked at to tell JSON from YAML.
const sniffSize = 1 << 20

// Result is what reading a file found, besides its documents.
type Result struct {
	Diagnostics diagnostic.List
	// Lists counts the lists, which may be empty and still be meant.
	Lists int
}

// Read streams the objects of a file to visit, unwrapping lists. It goes on
// past a document that does not parse.
func Read(name string, file io.Reader, visit func(*Document)) Result {
	text, _, err := textfile.Decode(file)
	if err != nil {
		return Result{Diagnostics: diagnostic.List{{Position: diagnostic.Position{File: name}, Message: err.Error()}}}
	}
	return ReadUTF8(name, text, visit)
}

// ReadUTF8 is [Read] for text that [textfile.Decode] has decoded already.
func ReadUTF8(name string, text io.Reader, visit func(*Document)) Result {
	r := &reader{name: name, visit: visit}
	text = textfile.NormalizeNewlines(text)
	var head bytes.Buffer
	_, err := head.ReadFrom(io.LimitReader(text, sniffSize))
	if err == nil {
		text = io.MultiReader(bytes.NewReader(head.Bytes()), text)
		if looksLikeJSON(name, head.Bytes()) {
			err = r.readJSON(text, diagnostic.Position{File: name, Line: 1, Column: 1}, 0)
		} else {
			err = r.readYAML(text)
		}
	}
	var found diagnostic.List
	if errors.As(err, &found) {
		r.Diagnostics = append(r.Diagnostics, found...)
	} else if err != nil {
		r.Diagnostics = append(r.Diagnostics, diagnostic.Diagnostic{Position: diagnostic.Position{File: name}, Message: err.Error()})
	}
	return r.Result
}

// looksLikeJSON tells JSON from YAML's flow style. What claims to be JSON is
// held to it, since YAML would take a comment in it for part of a key.
func looksLikeJSON(name string, head []byte) bool {
	start := bytes.TrimLeft(head, " \t\n")
	claims := strings.HasPrefix(strings.ToLower(filepath.Ext(name)), ".json")
	if len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return claims && bytes.HasPrefix(start, []byte("/"))
	}
	if bytes.Contains(head, []byte("\n---")) {
		return false
	}
	if claims {
		return true
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(head), jsontext.AllowDuplicateNames(true))
	for {
		if err := decoder.SkipValue(); err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
				bytes.HasPrefix(bytes.TrimLeft(start[1:], " \t\n{"), []byte(`"`)) && jsonComment.Match(head)
		}
	}
}

type reader struct {
	name  string
	visit func(*Document)
	Result
}

// list is the state of a list whose items are being read.
type list struct {
	apiVersion, kind string
	// waiting holds items with no kind, since the list's own may follow them.
	waiting []*Document
}

// emit passes on the value at path in s, or its items if it is a list.
func (r *reader) emit(s *Source, path engine.Path, value jsontext.Value, in *list) {
	const deepestList = 16
	d := &Document{JSON: value, Source: s, Path: path}
	if len(path) > deepestList {
		r.Diagnostics = append(r.Diagnostics, diagnostic.Diagnostic{Position: s.Start, Message: "lists are nested too deeply", Hint: "put the objects in one list"})
		return
	}
	switch value.Kind() {
	case '[':
		own := &list{}
		r.emitItems(s, path, value, own)
		r.finish(own)
		return
	case '{':
	default:
		return
	}

	var items jsontext.Value
	for key, member := range yamltree.Members(value) {
		d.note(key, member)
		if key == "items" {
			items = member.Clone()
		}
		if d.Kind != "" && d.APIVersion != "" && !strings.HasSuffix(d.Kind, "List") {
			break
		}
	}
	switch {
	case items != nil && isListKind(d.Kind) && (items.Kind() == '[' || items.Kind() == 'n'):
		own := &list{apiVersion: d.APIVersion, kind: d.Kind}
		r.emitItems(s, slices.Concat(path, engine.Path{"items"}), items, own)
		r.endList(d, own)
	case len(value) > maxObjectSize:
		r.Diagnostics = append(r.Diagnostics, tooLarge(d.Locate(nil))...)
	case isCrowded(value):
		r.Diagnostics = append(r.Diagnostics, tooCrowded(s.Start)...)
	case d.Kind == "" && !d.takeKind(in) && in != nil:
		in.waiting = append(in.waiting, d)
	default:
		r.visit(d)
	}
}

func isListKind(kind string) bool { return kind == "" || strings.HasSuffix(kind, "List") }

// note takes apiVersion or kind from a member. One that is no string stays empty.
func (d *Document) note(key string, value jsontext.Value) {
	switch key {
	case "apiVersion":
		_ = json.Unmarshal(value, &d.APIVersion)
	case "kind":
		_ = json.Unmarshal(value, &d.Kind)
	}
}

func (r *reader) emitItems(s *Source, path engine.Path, array jsontext.Value, in *list) {
	var items []jsontext.Value
	_ = json.Unmarshal(array, &items, jsontext.AllowDuplicateNames(true)) // it is an array or null, and has been parsed before
	for i, item := range items {
		r.emit(s, slices.Concat(path, engine.Path{strconv.Itoa(i)}), item, in)
	}
}

// endList takes d, which holds the list's own fields.
func (r *reader) endList(d *Document, l *list) {
	r.Lists++
	l.apiVersion, l.kind = d.APIVersion, d.Kind
	r.finish(l)
	var rest struct {
		Metadata struct {
			Continue string `json:"continue"`
		} `json:"metadata"`
	}
	if json.Unmarshal(d.JSON, &rest) == nil && rest.Metadata.Continue != "" {
		r.Diagnostics = append(r.Diagnostics, diagnostic.Diagnostic{
			Position: diagnostic.Position{File: r.name}, Warning: true,
			Message: "the list is one page of a longer one", Hint: "give the other pages too, or save it with kubectl get",
		})
	}
}

func (r *reader) finish(l *list) {
	for _, d := range l.waiting {
		d.takeKind(l)
		r.visit(d)
	}
}

// takeKind gives a kind to an object that names none, and reports whether it could.
func (d *Document) takeKind(in *list) bool {
	if in != nil && in.kind != "" && in.kind != "List" {
		d.APIVersion, d.Kind = cmp.Or(d.APIVersion, in.apiVersion), strings.TrimSuffix(in.kind, "List")
		return true
	}
	if d.Group() != "" {
		return false
	}
	has := map[string]bool{}
	for key, value := range yamltree.Members(d.JSON) {
		has[key] = true
		if key == "spec" || key == "status" {
			for field := range yamltree.Members(value) {
				has[fmt.Sprint(key, ".", field)] = true
			}
		}
	}
	switch {
	case !has["metadata"]:
	case has["status.nodeInfo"] || has["status.allocatable"] || has["spec.podCIDR"] || has["spec.providerID"]:
		d.Kind = "Node"
	case has["spec.containers"]:
		d.Kind = "Pod"
	case has["spec.finalizers"]:
		d.Kind = "Namespace"
	}
	return d.Kind != ""
}
