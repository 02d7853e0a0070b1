package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/textfile"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// A YAML list takes twenty times its size to parse whole, so one past
// wholeListSize is parsed in batches of items. Aliases cannot span those.
const (
	wholeListSize = 2 << 20
	batchSize     = 128 << 10
)

// yamlStream cuts YAML into documents, and large lists into batches.
type yamlStream struct {
	*reader
	// text holds the lines that have not been parsed yet.
	text         []byte
	line, offset int // of text[0]
	hasContent   bool

	// itemsAt is where the items of a list begin in text, or -1.
	itemsAt int
	// dash is how each item's first line begins. It is nil outside the items.
	dash []byte
	// expectItem is set where the next content may be a list's first item.
	expectItem bool
	// Once a list is being batched, head holds the lines before its items.
	head *Source
	list *list
}

func (r *reader) readYAML(text io.Reader) error {
	s := &yamlStream{reader: r, line: 1, itemsAt: -1, expectItem: true}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxObjectSize+2)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i+1], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for lines.Scan() && len(s.text) <= maxObjectSize+wholeListSize {
		s.add(lines.Bytes())
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) || len(s.text) > maxObjectSize+wholeListSize {
		return tooLarge(diagnostic.Position{File: r.name, Line: s.line, Column: 1})
	} else if err != nil {
		return err
	}
	s.endDocument()
	return nil
}

func (s *yamlStream) add(line []byte) {
	// Files that were joined with cat keep their byte order marks.
	if rest, marked := bytes.CutPrefix(line, []byte(textfile.ByteOrderMark)); marked && (!s.hasContent || yamltree.IsMarker(rest, "---")) {
		s.endDocument()
		s.offset, line = s.offset+len(textfile.ByteOrderMark), rest
	}
	switch {
	case yamltree.IsMarker(line, "---") && !yamltree.IsBlank(line[3:]):
		s.endDocument()
		s.hasContent, s.expectItem = true, false
	case yamltree.IsMarker(line, "---") || yamltree.IsMarker(line, "...") && yamltree.IsBlank(line[3:]) || !s.hasContent && bytes.HasPrefix(line, []byte("%YAML")):
		s.endDocument()
		s.line, s.offset = s.line+1, s.offset+len(line)
		return
	case !yamltree.IsBlank(line):
		s.hasContent = true
		s.followList(line)
	}
	s.text = append(s.text, line...)
}

// followList tracks the items of a list, and parses those that are complete.
func (s *yamlStream) followList(line []byte) {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch {
	case s.expectItem && yamltree.IsMarker(content, "-"):
		s.itemsAt, s.dash = len(s.text), bytes.Clone(line[:indent+1])
	case s.dash == nil || indent >= len(s.dash):
	case yamltree.IsMarker(line, string(s.dash)):
		if len(s.text) > wholeListSize || s.list != nil && len(s.text) > batchSize {
			s.parseItems()
		}
	default:
		if s.list != nil {
			s.parseItems()
		}
		s.dash = nil
	}
	s.expectItem = s.list == nil && yamltree.IsMarker(line, "items:") && yamltree.IsBlank(line[len("items:"):])
}

// cut removes the first n bytes of text.
func (s *yamlStream) cut(n int) *Source {
	piece := &Source{Start: diagnostic.Position{File: s.name, Line: s.line, Column: 1}, Offset: s.offset, Text: bytes.Clone(s.text[:n])}
	s.line, s.offset = s.line+bytes.Count(piece.Text, []byte("\n")), s.offset+n
	s.text = append(s.text[:0], s.text[n:]...)
	return piece
}

func (s *yamlStream) parseItems() {
	if s.list == nil {
		s.head = s.cut(s.itemsAt)
		own := s.listFields(s.head)
		s.list = &list{apiVersion: own.APIVersion, kind: own.Kind}
	}
	if batch := s.cut(len(s.text)); s.convert(batch) {
		s.emitItems(batch, nil, batch.JSON, s.list)
	}
}

func (s *yamlStream) listFields(piece *Source) *Document {
	own := &Document{}
	if s.convert(piece) {
		own.JSON = piece.JSON
		for key, value := range yamltree.Members(own.JSON) {
			own.note(key, value)
		}
	}
	return own
}

func (s *yamlStream) endDocument() {
	if s.list != nil && s.dash != nil {
		s.parseItems()
	}
	piece := s.cut(len(s.text))
	switch {
	case s.list != nil:
		// Placed so that the lines after the items keep their numbers.
		piece.Start.Line -= bytes.Count(s.head.Text, []byte("\n"))
		piece.Text = slices.Concat(s.head.Text, piece.Text)
		s.endList(s.listFields(piece), s.list)
	case !s.hasContent:
	case len(piece.Text) > maxObjectSize:
		s.Diagnostics = append(s.Diagnostics, tooLarge(piece.Start)...)
	case looksLikeJSON("", piece.Text):
		// YAML is not quite a superset of JSON: it refuses surrogate pairs.
		var found diagnostic.List
		if err := s.readJSON(bytes.NewReader(piece.Text), piece.Start, piece.Offset); errors.As(err, &found) {
			s.Diagnostics = append(s.Diagnostics, found...)
		}
	case s.convert(piece):
		s.emit(piece, nil, piece.JSON, nil)
	}
	*s = yamlStream{reader: s.reader, text: s.text, line: s.line, offset: s.offset, itemsAt: -1, expectItem: true}
}
