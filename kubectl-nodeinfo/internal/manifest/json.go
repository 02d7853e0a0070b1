package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// window remembers the text that a decoder has read and that is still needed.
type window struct {
	r     io.Reader
	text  []byte
	from  int                 // text[:from] has been dropped
	start diagnostic.Position // of text[from]
	// offset is that of text[0], in the decoder's input.
	offset int64
}

const readSize = 64 << 10

var errWindowFull = errors.New("window full")

func (w *window) Read(p []byte) (int, error) {
	if len(w.text)-w.from > maxObjectSize+2*readSize {
		return 0, errWindowFull
	}
	if w.from > 0 {
		w.text, w.offset, w.from = append(w.text[:0], w.text[w.from:]...), w.offset+int64(w.from), 0
	}
	n, err := w.r.Read(p[:min(len(p), readSize)])
	w.text = append(w.text, p[:n]...)
	return n, err
}

// dropTo forgets what lies before offset, and the separators that follow it.
func (w *window) dropTo(offset int64) {
	to := len(w.text) - len(bytes.TrimLeft(w.text[offset-w.offset:], " \t\n,"))
	w.start, w.from = advance(w.start, w.text[w.from:to]), to
}

// jsonStream reads JSON values one after another, and streams the items of
// arrays and lists.
type jsonStream struct {
	*reader
	window  *window
	decoder *jsontext.Decoder
	base    int // the offset of the stream in its file
}

func (r *reader) readJSON(text io.Reader, start diagnostic.Position, offset int) error {
	w := &window{r: text, start: start}
	// Duplicates are refused when an object is decoded, if it ever is.
	s := jsonStream{r, w, jsontext.NewDecoder(w, jsontext.AllowDuplicateNames(true)), offset}
	for {
		var err error
		switch s.next() {
		case '[':
			items := &list{}
			err = s.readItems(items)
			r.finish(items)
		case '{':
			err = s.readObject()
		default:
			err = s.decoder.SkipValue()
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.explain(err)
		}
	}
}

// next moves the window to the start of the next value.
func (s *jsonStream) next() jsontext.Kind {
	kind := s.decoder.PeekKind()
	if kind != 0 {
		s.window.dropTo(s.decoder.InputOffset())
	}
	return kind
}

// take passes on the value that has been read since next.
func (s *jsonStream) take(in *list) {
	w := s.window
	text := bytes.Clone(w.text[w.from : s.decoder.InputOffset()-w.offset])
	s.emit(&Source{Start: w.start, Offset: s.base + int(w.offset) + w.from, Text: text, JSON: text, IsJSON: true}, nil, text, in)
}

func (s *jsonStream) readItems(in *list) error {
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	for s.next() != ']' {
		if _, err := s.decoder.ReadValue(); err != nil {
			return err
		}
		s.take(in)
	}
	_, err := s.decoder.ReadToken()
	return err
}

func (s *jsonStream) readObject() error {
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	var items *list
	own := &Document{JSON: []byte("{}")}
	for s.decoder.PeekKind() != '}' {
		token, err := s.decoder.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		if key == "items" && isListKind(own.Kind) && s.decoder.PeekKind() == '[' {
			if items == nil {
				items = &list{apiVersion: own.APIVersion, kind: own.Kind}
			}
			if err := s.readItems(items); err != nil {
				return err
			}
			continue
		}
		value, err := s.decoder.ReadValue()
		if err != nil {
			return err
		}
		if own.note(key, value); key == "metadata" {
			own.JSON = []byte(`{"metadata":` + string(value) + "}")
		}
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	if items != nil {
		s.endList(own, items)
	} else {
		s.take(nil)
	}
	return nil
}

var jsonComment = regexp.MustCompile(`(?m)^\s*(?://|/\*)|[,{\["]\s+(?://|/\*)`)

func (s *jsonStream) explain(err error) error {
	w := s.window
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, errWindowFull):
		return tooLarge(w.start)
	case !errors.As(err, &syntax):
		return err
	}
	rest := &Source{Start: w.start, Text: w.text[w.from:]}
	at := min(max(int(syntax.ByteOffset-w.offset)-w.from, 0), len(rest.Text))
	message, hint := "invalid JSON: "+syntax.Err.Error(), "look for a missing or extra comma, quote or bracket"
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		hint = "the file is cut short: save it again"
	case strings.Contains(message, "UTF-8"):
		hint = encodingHint
	case strings.Contains(message, "depth"):
		hint = "nest less deeply"
	case bytes.HasPrefix(rest.Text[at:], []byte("/")) || bytes.HasPrefix(rest.Text[at:], []byte("#")):
		hint = "JSON has no comments: remove it, or write YAML"
	}
	return diagnostic.List{rest.diagnose(at, at+1, message, hint)}
}
