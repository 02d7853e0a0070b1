package manifest

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Source is a piece of a file that parses on its own: a YAML document, some
// items of a large YAML list, or a JSON value.
type Source struct {
	Start diagnostic.Position
	// Offset is where Text begins in the file's decoded text.
	Offset int
	Text   []byte
	IsJSON bool
	// JSON is what kubectl makes of Text.
	JSON []byte
	// duplicates holds the keys that are set twice.
	duplicates []duplicate

	// These are made on first use, and a list's items may be decoded side by side.
	parsed, indexed sync.Once
	root            *yaml.Node
	rootErr         error
	lines           []int // the offset of each line in text
}

// Tree gives positions only. Its values differ from kubectl's, on `on` and dates.
func (s *Source) Tree() (*yaml.Node, error) {
	s.parsed.Do(func() { s.root, s.rootErr = s.parse() })
	return s.root, s.rootErr
}

func (s *Source) parse() (*yaml.Node, error) {
	if s.IsJSON {
		return yamltree.FromJSON(s.Text)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(s.Text))
	var document, next yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	// kubectl's parser stops at the end of the first value, and drops what follows.
	if err := decoder.Decode(&next); err == nil {
		return nil, errors.New("yaml: line " + strconv.Itoa(next.Line) + ": did not find expected <document start>")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return document.Content[0], nil
}

func (s *Source) lineStarts() []int {
	s.indexed.Do(func() {
		s.lines = []int{0}
		for i, r := range string(s.Text) {
			if r == '\n' || !s.IsJSON && (r == '\u0085' || r == '\u2028' || r == '\u2029') {
				s.lines = append(s.lines, i+utf8.RuneLen(r))
			}
		}
	})
	return s.lines
}

// OffsetOf returns where node begins in Text, its anchor or tag included.
func (s *Source) OffsetOf(node *yaml.Node) int {
	lines := s.lineStarts()
	at := lines[min(max(node.Line, 1), len(lines))-1]
	if s.IsJSON {
		return at + node.Column - 1
	}
	for range node.Column - 1 {
		_, size := utf8.DecodeRune(s.Text[at:])
		at += size
	}
	return at
}

// LineStart returns the offset of the line that holds the offset at.
func (s *Source) LineStart(at int) int { return bytes.LastIndexByte(s.Text[:at], '\n') + 1 }

// LineEnd returns the offset of the newline that ends the line at the offset at, or else the end of Text.
func (s *Source) LineEnd(at int) int {
	if i := bytes.IndexByte(s.Text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(s.Text)
}

func (s *Source) position(at int) diagnostic.Position { return advance(s.Start, s.Text[:at]) }

// advance returns the position that follows text.
func advance(p diagnostic.Position, text []byte) diagnostic.Position {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		p.Line, p.Column, text = p.Line+bytes.Count(text, []byte("\n")), 1, text[last+1:]
	}
	p.Column += utf8.RuneCount(text)
	return p
}

// diagnose underlines text[from:to], as far as it is on one line.
func (s *Source) diagnose(from, to int, message, hint string) diagnostic.Diagnostic {
	start, end := max(s.LineStart(from), from-1024), min(s.LineEnd(from), from+1024)
	return diagnostic.Diagnostic{
		Position: s.position(from), Message: message, Hint: hint,
		Excerpt: diagnostic.ExcerptOf(string(s.Text[start:end]), utf8.RuneCount(s.Text[start:from])+1, utf8.RuneCount(s.Text[from:min(max(to, from), end)])),
	}
}

// find follows path as far as it leads. The key is nil for an item or the root.
func (s *Source) find(path engine.Path) (key, value *yaml.Node, found bool) {
	value, err := s.Tree()
	if err != nil {
		return nil, &yaml.Node{}, false
	}
	for _, step := range path {
		nextKey, next := yamltree.Lookup(value, step)
		if next == nil {
			return key, value, false
		}
		key, value = nextKey, next
	}
	return key, value, true
}

// Reread returns the JSON that an edited copy of Text would give, and whether that copy parses.
func (s *Source) Reread(edited []byte) (json []byte, parses bool) {
	if s.IsJSON {
		return edited, true
	}
	copied := &Source{Text: edited}
	found := copied.convert()
	return copied.JSON, len(found) == 0
}
