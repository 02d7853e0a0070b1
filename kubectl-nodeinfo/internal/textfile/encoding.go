package textfile

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/dimchansky/utfbom"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ByteOrderMark is the mark as it stands in UTF-8 text.
const ByteOrderMark = "\ufeff"

// charsets gives the character set that each byte order mark stands for. UTF-8 is left
// out because its decoder replaces bad bytes, which must reach the parser to be refused.
var charsets = map[utfbom.Encoding]encoding.Encoding{
	utfbom.UTF16BigEndian:    unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	utfbom.UTF16LittleEndian: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	utfbom.UTF32BigEndian:    utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	utfbom.UTF32LittleEndian: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
}

// Encoding is how a file was saved. The zero value is UTF-8 with no byte order mark.
type Encoding struct {
	charset encoding.Encoding // nil for UTF-8
	hasMark bool
}

// Decode returns a file's text as UTF-8 with no byte order mark. It leaves line endings
// and invalid UTF-8 as they are.
func Decode(file io.Reader) (io.Reader, Encoding, error) {
	rest, mark := utfbom.Skip(file)
	text := bufio.NewReader(rest)
	saved := Encoding{charset: charsets[mark], hasMark: mark != utfbom.Unknown}
	if !saved.hasMark {
		head, err := text.Peek(2)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, Encoding{}, err
		}
		saved.charset = unmarkedUTF16(head)
	}
	if saved.charset == nil {
		return text, saved, nil
	}
	return saved.charset.NewDecoder().Reader(text), saved, nil
}

// unmarkedUTF16 returns the character set of UTF-16 text that has no byte order mark, and
// nil for any other text. Such files must keep opening, and libraries go by the mark alone.
// YAML requires them to start with an ASCII character, one of whose two bytes is zero.
func unmarkedUTF16(head []byte) encoding.Encoding {
	switch {
	case len(head) < 2:
		return nil
	case head[0] == 0:
		return charsets[utfbom.UTF16BigEndian]
	case head[1] == 0:
		return charsets[utfbom.UTF16LittleEndian]
	}
	return nil
}

// Encode turns UTF-8 text into the bytes of a file in this encoding.
func (e Encoding) Encode(text []byte) ([]byte, error) {
	if e.hasMark {
		text = slices.Concat([]byte(ByteOrderMark), text)
	}
	if e.charset == nil {
		return text, nil
	}
	return e.charset.NewEncoder().Bytes(text)
}
