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

// A YAML list takes twenty times its size to parse whole, so one past wholeListSize is
// parsed in batches of items, of about batchSize. An alias cannot span two batches.
const (
	wholeListSize = 2 << 20
	batchSize     = 128 << 10
	// maxPendingSize leaves room for an item of the largest size after a list's first batch.
	maxPendingSize = maxObjectSize + wholeListSize
)

// yamlStream takes YAML a line at a time, and cuts it into documents, and large lists into batches.
type yamlStream struct {
	*reader
	// pending has the lines that have not been parsed yet.
	pending []byte
	// line and offset tell where pending begins in the file.
	line, offset int
	documentState
}

// documentState is what a yamlStream knows of the document that it is in.
type documentState struct {
	// hasContent is true once there has been more than comments and blank lines.
	hasContent bool
	// expectItem is true where the next content may be a list's first item.
	expectItem bool
	// itemsStart is where the list's first item begins in pending.
	itemsStart int
	// itemPrefix is the indentation and dash that begin each item. It is nil outside the items.
	itemPrefix []byte
	// batched is the list that is being parsed in batches. It is nil until the first batch.
	batched *list
	// beforeItems has the lines of a batched list that come before its items.
	beforeItems *Source
}

// startOfDocument expects an item, since a document may be a bare array.
var startOfDocument = documentState{expectItem: true}

func (r *reader) readYAML(text io.Reader) error {
	s := &yamlStream{reader: r, line: 1, documentState: startOfDocument}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxObjectSize+2)
	lines.Split(scanLinesWithNewline)
	for lines.Scan() && len(s.pending) <= maxPendingSize {
		s.addLine(lines.Bytes())
	}

	err := lines.Err()
	if errors.Is(err, bufio.ErrTooLong) || len(s.pending) > maxPendingSize {
		return diagnostic.List{tooLarge(s.position())}
	}
	if err != nil {
		return err
	}
	s.endDocument()
	return nil
}

// scanLinesWithNewline is [bufio.ScanLines] that leaves each newline on its line.
func scanLinesWithNewline(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i+1], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// position returns where pending begins.
func (s *yamlStream) position() diagnostic.Position {
	return diagnostic.Position{File: s.name, Line: s.line, Column: 1}
}

func (s *yamlStream) addLine(line []byte) {
	// Files that were joined with cat keep their byte order marks, each at the start of a document.
	unmarked, hasMark := bytes.CutPrefix(line, []byte(textfile.ByteOrderMark))
	if hasMark && (!s.hasContent || yamltree.IsMarker(unmarked, "---")) {
		s.endDocument()
		s.offset += len(textfile.ByteOrderMark)
		line = unmarked
	}

	switch {
	case s.isSeparator(line):
		s.endDocument()
		s.line++
		s.offset += len(line)
		return
	case yamltree.IsMarker(line, "---"):
		// The next document's content begins on the marker's own line.
		s.endDocument()
		s.hasContent = true
		s.expectItem = false
	case !yamltree.IsBlank(line):
		s.hasContent = true
		s.trackItems(line)
	}
	s.pending = append(s.pending, line...)
}

// isSeparator reports whether a line stands between documents, and belongs to neither.
func (s *yamlStream) isSeparator(line []byte) bool {
	if isAlone(line, "---") || isAlone(line, "...") {
		return true
	}
	return !s.hasContent && bytes.HasPrefix(line, []byte("%YAML"))
}

// isAlone reports whether a line starts with word, and has at most a comment after it.
func isAlone(line []byte, word string) bool {
	return yamltree.IsMarker(line, word) && yamltree.IsBlank(line[len(word):])
}

// trackItems follows where the items of a list begin and end, and parses a batch of them
// when one is due. It sees each line of content before that is added to pending.
func (s *yamlStream) trackItems(line []byte) {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	if s.expectItem && yamltree.IsMarker(content, "-") {
		s.itemsStart = len(s.pending)
		s.itemPrefix = bytes.Clone(line[:indent+1])
	} else if indent < len(s.itemPrefix) {
		s.endItem(line)
	}
	s.expectItem = s.batched == nil && isAlone(line, "items:")
}

// endItem is called with the line that follows an item: the next item, or else what follows them all.
func (s *yamlStream) endItem(nextLine []byte) {
	if !yamltree.IsMarker(nextLine, string(s.itemPrefix)) {
		s.endItems()
		return
	}
	limit := wholeListSize
	if s.batched != nil {
		limit = batchSize
	}
	if len(s.pending) > limit {
		s.parseBatch()
	}
}

// endItems parses the last batch of a list, if it is being parsed in batches.
func (s *yamlStream) endItems() {
	if s.batched != nil && s.itemPrefix != nil {
		s.parseBatch()
	}
	s.itemPrefix = nil
}

// parseBatch passes on the items that are pending.
func (s *yamlStream) parseBatch() {
	if s.batched == nil {
		s.beforeItems = s.cut(s.itemsStart)
		s.batched = newList(s.parseHeader(s.beforeItems))
	}
	batch := s.cut(len(s.pending))
	if s.convert(batch) {
		s.emitItems(batch, nil, batch.JSON, s.batched)
	}
}

// cut removes the first n bytes of pending, and returns them as a source.
func (s *yamlStream) cut(n int) *Source {
	source := &Source{Start: s.position(), Offset: s.offset, Text: bytes.Clone(s.pending[:n])}
	s.line += bytes.Count(source.Text, []byte("\n"))
	s.offset += n
	s.pending = append(s.pending[:0], s.pending[n:]...)
	return source
}

// convert sets a source's JSON. If it cannot, it reports why and returns false.
func (s *yamlStream) convert(source *Source) bool {
	problems := source.convertToJSON()
	s.report(problems...)
	return len(problems) == 0
}

// parseHeader returns the fields of a list whose items have been cut out.
func (s *yamlStream) parseHeader(source *Source) *Document {
	header := &Document{}
	if !s.convert(source) {
		return header
	}
	header.JSON = source.JSON
	for key, value := range yamltree.Members(header.JSON) {
		header.setTypeField(key, value)
	}
	return header
}

// endDocument parses all that is pending, and starts the next document.
func (s *yamlStream) endDocument() {
	s.endItems()
	rest := s.cut(len(s.pending))
	if s.batched != nil {
		s.endBatchedList(rest)
	} else if s.hasContent {
		s.parseDocument(rest)
	}
	s.documentState = startOfDocument
}

// endBatchedList parses the lines before and after a list's items as one mapping.
func (s *yamlStream) endBatchedList(afterItems *Source) {
	header := &Source{
		Start:  afterItems.Start,
		Offset: afterItems.Offset,
		Text:   slices.Concat(s.beforeItems.Text, afterItems.Text),
	}
	// The start is moved up so that the lines after the items keep their numbers.
	header.Start.Line -= bytes.Count(s.beforeItems.Text, []byte("\n"))
	s.endList(s.batched, s.parseHeader(header))
}

func (s *yamlStream) parseDocument(source *Source) {
	if len(source.Text) > maxObjectSize {
		s.report(tooLarge(source.Start))
		return
	}
	// YAML is not quite a superset of JSON: it refuses surrogate pairs.
	if looksLikeJSON("", source.Text) {
		err := s.readJSON(bytes.NewReader(source.Text), source.Start, source.Offset)
		if err != nil {
			s.report(asDiagnostics(s.name, err)...)
		}
		return
	}
	if s.convert(source) {
		s.emit(source, nil, source.JSON, nil)
	}
}
