package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Source is a piece of a file that parses on its own: a YAML document, a batch of
// items of a large YAML list, or a JSON value.
type Source struct {
	Start diagnostic.Position
	// Offset is where Text begins in the file, once that is UTF-8 with \n for every line ending.
	Offset int
	Text   []byte
	IsJSON bool
	// JSON is what kubectl makes of Text.
	JSON []byte
	// duplicates has the keys that Text sets twice, of which JSON keeps only the last.
	duplicates []duplicate

	// The rest is computed on first use. The items of a list share a source, and may be
	// decoded concurrently.
	parseOnce sync.Once
	root      *yaml.Node
	rootErr   error

	indexOnce   sync.Once
	lineOffsets []int
}

// Tree returns Text as it is written. Use it only for positions and layout: its values
// differ from kubectl's, such as for `on` and for dates.
func (s *Source) Tree() (*yaml.Node, error) {
	s.parseOnce.Do(func() { s.root, s.rootErr = s.parse() })
	return s.root, s.rootErr
}

func (s *Source) parse() (*yaml.Node, error) {
	if s.IsJSON {
		return yamltree.FromJSON(s.Text)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(s.Text))
	var document yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}

	// kubectl's parser stops at the end of the first value and drops what follows, so that is refused.
	var extra yaml.Node
	err := decoder.Decode(&extra)
	if err == nil {
		return nil, fmt.Errorf("yaml: line %d: did not find expected <document start>", extra.Line)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return document.Content[0], nil
}

// find follows a path in the tree as far as it leads, and returns the last key and value
// that it reached. The key is nil for an item or the root.
func (s *Source) find(path engine.Path) (key, value *yaml.Node, reachedEnd bool) {
	value, err := s.Tree()
	if err != nil {
		return nil, &yaml.Node{}, false
	}
	for _, step := range path {
		nextKey, nextValue := yamltree.Lookup(value, step)
		if nextValue == nil {
			return key, value, false
		}
		key, value = nextKey, nextValue
	}
	return key, value, true
}

// Reread returns the JSON that an edited copy of Text would give, and whether that copy parses.
func (s *Source) Reread(edited []byte) (json []byte, parses bool) {
	if s.IsJSON {
		return edited, true
	}
	editedSource := &Source{Text: edited}
	problems := editedSource.convertToJSON()
	return editedSource.JSON, len(problems) == 0
}

// OffsetOf returns where a node of [Source.Tree] begins in Text, its anchor or tag included.
func (s *Source) OffsetOf(node *yaml.Node) int {
	at := s.startOfLineNumber(node.Line)
	// Columns count bytes in a tree from JSON, and runes in one from YAML.
	if s.IsJSON {
		return at + node.Column - 1
	}
	for range node.Column - 1 {
		_, size := utf8.DecodeRune(s.Text[at:])
		at += size
	}
	return at
}

// startOfLineNumber returns the offset of a line as the parser counts them, from 1.
// A number that is out of range gives the nearest line.
func (s *Source) startOfLineNumber(number int) int {
	s.indexOnce.Do(s.indexLines)
	number = min(max(number, 1), len(s.lineOffsets))
	return s.lineOffsets[number-1]
}

func (s *Source) indexLines() {
	s.lineOffsets = []int{0}
	for i, r := range string(s.Text) {
		// The YAML parser starts a new line after Unicode's own line breaks too.
		isUnicodeBreak := r == '\u0085' || r == '\u2028' || r == '\u2029'
		if r == '\n' || (isUnicodeBreak && !s.IsJSON) {
			s.lineOffsets = append(s.lineOffsets, i+utf8.RuneLen(r))
		}
	}
}

// LineStart returns the offset of the start of the line that contains an offset.
func (s *Source) LineStart(at int) int { return bytes.LastIndexByte(s.Text[:at], '\n') + 1 }

// LineEnd returns the offset of the first newline from an offset on, or else the end of Text.
func (s *Source) LineEnd(at int) int {
	if i := bytes.IndexByte(s.Text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(s.Text)
}

// position returns the place in the file of an offset in Text.
func (s *Source) position(at int) diagnostic.Position { return advance(s.Start, s.Text[:at]) }

func (s *Source) positionOf(node *yaml.Node) diagnostic.Position { return s.position(s.OffsetOf(node)) }

// advance returns the position that follows text, given the one at which it starts.
func advance(p diagnostic.Position, text []byte) diagnostic.Position {
	if lastNewline := bytes.LastIndexByte(text, '\n'); lastNewline >= 0 {
		p.Line += bytes.Count(text, []byte("\n"))
		p.Column = 1
		text = text[lastNewline+1:]
	}
	p.Column += utf8.RuneCount(text)
	return p
}

// diagnose returns an error that underlines Text[from:to], as far as that is on one line.
func (s *Source) diagnose(from, to int, message, hint string) diagnostic.Diagnostic {
	// A line may be megabytes long, so only the bytes near the fault are looked at.
	const reach = 1024
	start := max(s.LineStart(from), from-reach)
	end := min(s.LineEnd(from), from+reach)
	to = min(max(to, from), end)

	column := utf8.RuneCount(s.Text[start:from]) + 1
	length := utf8.RuneCount(s.Text[from:to])
	return diagnostic.Diagnostic{
		Position: s.position(from),
		Message:  message,
		Hint:     hint,
		Excerpt:  diagnostic.ExcerptOf(string(s.Text[start:end]), column, length),
	}
}
