package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Encoding is how a file was saved. Text is read as UTF-8 with \n.
type Encoding struct {
	charset encoding.Encoding // nil for UTF-8 with no byte order mark
	newline string
}

// detectEncoding goes by the byte order mark, or else by where the zero bytes of
// the first character lie, as the YAML specification does.
func detectEncoding(head []byte) Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	e := Encoding{newline: "\n"}
	switch {
	case starts("\xef\xbb\xbf"):
		e.charset = withMark{}
	case starts("\xff\xfe\x00\x00"):
		e.charset = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\x00\x00\xfe\xff"):
		e.charset = utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case starts("\xff\xfe"):
		e.charset = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xfe\xff"):
		e.charset = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case len(head) >= 2 && head[0] == 0:
		e.charset = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case len(head) >= 2 && head[1] == 0:
		e.charset = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	if i := bytes.IndexAny(head, "\r\n"); i >= 0 && head[i] == '\r' {
		e.newline = "\r"
		if bytes.HasPrefix(bytes.TrimLeft(head[i+1:], "\x00"), []byte("\n")) {
			e.newline = "\r\n"
		}
	}
	return e
}

// withMark stands for UTF-8 with a byte order mark. The library's decoder for it
// would replace bad bytes, which must stay to be refused.
type withMark struct{}

func (withMark) NewDecoder() *encoding.Decoder { return encoding.Nop.NewDecoder() }
func (withMark) NewEncoder() *encoding.Encoder { return unicode.UTF8BOM.NewEncoder() }

// ByteOrderMark is the mark as it stands in UTF-8 text.
const ByteOrderMark = "\ufeff"

// Decode returns r as UTF-8 with \n and no byte order mark.
func Decode(r io.Reader) (io.Reader, Encoding, error) {
	raw := bufio.NewReader(r)
	head, err := raw.Peek(raw.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, Encoding{}, err
	}
	e := detectEncoding(head)
	switch e.charset {
	case nil:
	case withMark{}:
		_, err := raw.Discard(len(ByteOrderMark))
		return &newlines{r: raw}, e, err
	default:
		return &newlines{r: transform.NewReader(raw, e.charset.NewDecoder())}, e, nil
	}
	return &newlines{r: raw}, e, nil
}

// Encode saves text as the file was saved.
func (e Encoding) Encode(text []byte) ([]byte, error) {
	text = e.Newlines(text)
	if e.charset == nil {
		return text, nil
	}
	return e.charset.NewEncoder().Bytes(text)
}

// Newlines gives text the file's line endings.
func (e Encoding) Newlines(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("\n"), []byte(e.newline))
}

// newlines turns \r\n and \r into \n. YAML reads all three alike, and JSON
// allows them only between tokens.
type newlines struct {
	r       io.Reader
	afterCR bool
}

func (n *newlines) Read(p []byte) (int, error) {
	size, err := n.r.Read(p)
	if !n.afterCR && bytes.IndexByte(p[:size], '\r') < 0 {
		return size, err
	}
	kept := p[:0]
	for _, b := range p[:size] {
		switch {
		case b == '\r':
			kept = append(kept, '\n')
		case b != '\n' || !n.afterCR:
			kept = append(kept, b)
		}
		n.afterCR = b == '\r'
	}
	return len(kept), err
}
