package yamledit

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/textfile"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Editor changes the objects of a file, and keeps the rest of its text as it
// is: comments, order, quotes and indentation.
type Editor struct {
	Documents []*manifest.Document
	manifest.Result

	text   []byte
	wanted map[*manifest.Source]*yaml.Node
}

// Read reads a whole file.
func Read(name string, file io.Reader) *Editor {
	e := &Editor{wanted: map[*manifest.Source]*yaml.Node{}}
	text, encoding, err := textfile.Decode(file)
	if err == nil {
		e.text, err = io.ReadAll(text)
	}
	if err != nil {
		e.Diagnostics = diagnostic.List{diagnostic.FileError(name, err)}
		return e
	}
	e.Result = manifest.Read(name, bytes.NewReader(e.text), func(d *manifest.Document) { e.Documents = append(e.Documents, d) })
	e.Encoding = encoding
	return e
}

// Open is Read for a file on disk.
func Open(path string) *Editor {
	file, err := os.Open(path)
	if err != nil {
		return &Editor{Result: manifest.Result{Diagnostics: diagnostic.List{diagnostic.FileError(path, err)}}}
	}
	defer file.Close()
	return Read(path, file)
}

// Bytes returns the file with the changes made, in its own encoding.
func (e *Editor) Bytes() ([]byte, error) {
	text, found := e.Text()
	if len(found) > 0 {
		return nil, found
	}
	return e.Encoding.Encode(text)
}

// Tree returns one of e.Documents as a tree of JSON, for the caller to change in place.
func (e *Editor) Tree(d *manifest.Document) (*yaml.Node, error) {
	if e.wanted[d.Source] == nil {
		tree, err := yamltree.FromJSON(d.Source.JSON)
		if err != nil {
			return nil, err
		}
		e.wanted[d.Source] = tree
	}
	tree := e.wanted[d.Source]
	for _, step := range d.Path {
		tree = yamltree.Child(tree, step)
	}
	return tree, nil
}

// Text returns the file with the changes made, as UTF-8 with \n.
func (e *Editor) Text() ([]byte, diagnostic.List) {
	var changes []splice
	for s, wanted := range e.wanted {
		text, err := rewrite(s, wanted)
		if err != nil {
			return nil, diagnostic.List{{
				Position: s.Start, Message: "cannot edit this document in place: " + err.Error(),
				Hint: "write it in plain block style, without anchors",
			}}
		}
		changes = append(changes, splice{s.Offset, s.Offset + len(s.Text), string(text)})
	}
	text, _ := apply(e.text, changes) // sources never overlap
	return text, nil
}

// splice replaces text[from:to].
type splice struct {
	from, to int
	text     string
}

func apply(text []byte, changes []splice) ([]byte, error) {
	slices.SortStableFunc(changes, func(a, b splice) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	var out []byte
	at := 0
	for _, change := range changes {
		if change.from < at || change.to < change.from {
			return nil, errors.New("two changes overlap")
		}
		out, at = append(append(out, text[at:change.from]...), change.text...), change.to
	}
	return append(out, text[at:]...), nil
}
