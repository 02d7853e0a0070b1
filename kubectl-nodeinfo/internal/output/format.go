package output

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Format is a value of -o.
type Format string

// Each command offers some of these formats.
const (
	Table    Format = "table"
	Wide     Format = "wide"
	JSON     Format = "json"
	YAML     Format = "yaml"
	JUnit    Format = "junit"
	SARIF    Format = "sarif"
	GitHub   Format = "github"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// Write prints a report as JSON or YAML. For any other format, it has printText print it for a person.
func Write[T any](w io.Writer, format Format, report *T, printText func(*terminal.Terminal, *T)) error {
	if format == JSON || format == YAML {
		return writeData(w, format, report)
	}
	t := terminal.New(w, format == Wide)
	printText(t, report)
	return t.Err()
}

// bufferSize is how much JSON or YAML is gathered before it is written.
const bufferSize = 64 << 10

func writeData[T any](w io.Writer, format Format, report *T) error {
	encode := writeYAML[T]
	if format == JSON {
		encode = writeJSON[T]
	}
	buffered := bufio.NewWriterSize(w, bufferSize)
	encodeErr := encode(escapingWriter{buffered}, report)
	flushErr := buffered.Flush()
	if encodeErr != nil {
		return encodeErr
	}
	return flushErr
}

// writeJSON does not pay for a check that each object's names differ, since they come from a struct or a map.
func writeJSON[T any](w io.Writer, report *T) error {
	encoder := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.WithIndent("  "))
	return json.MarshalEncode(encoder, report, json.Deterministic(true))
}

// writeYAML converts the JSON as it is made, so that a large report is never in memory twice.
func writeYAML[T any](w io.Writer, report *T) error {
	// The two sides work at once only if each has a buffer.
	const pipeSize = 1 << 20
	text, toText := io.Pipe()
	defer text.Close()
	go func() {
		buffered := bufio.NewWriterSize(toText, pipeSize)
		err := json.MarshalWrite(buffered, report, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		toText.CloseWithError(cmp.Or(err, buffered.Flush()))
	}()
	return new(yamltree.Converter).Write(w, bufio.NewReaderSize(text, pipeSize))
}

// escapingWriter escapes what JSON and YAML may leave raw, yet a terminal or a CI log
// acts on. It needs no parser: such text can only stand within double quotes, where a
// \u escape is valid, and the encoders never split a string between writes.
type escapingWriter struct{ out io.Writer }

func (w escapingWriter) Write(p []byte) (int, error) {
	_, err := w.out.Write(escapeQuoted(p))
	return len(p), err
}

// escapeQuoted escapes invisible characters, and the "##[" that starts a command in a CI log.
func escapeQuoted(text []byte) []byte {
	// The encoders have escaped the control characters that come before DEL.
	const del = 0x7f
	if isASCII(text) && bytes.IndexByte(text, del) < 0 && bytes.IndexByte(text, '#') < 0 {
		return text
	}
	var escaped []byte
	for _, r := range strings.ReplaceAll(string(text), "##[", `#\u0023[`) {
		if r >= del && r <= 0xffff && !unicode.IsGraphic(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}

func isASCII(text []byte) bool {
	var anyByte byte
	for _, b := range text {
		anyByte |= b
	}
	return anyByte < utf8.RuneSelf
}
