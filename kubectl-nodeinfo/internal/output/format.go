package output

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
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

// The formats. Each command has some of them.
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

// Write prints a report as JSON or YAML, or else has text print it.
func Write[T any](w io.Writer, format Format, report *T, text func(*terminal.Terminal, *T)) error {
	if format == JSON || format == YAML {
		return writeData(w, format, report)
	}
	t := terminal.New(w, format == Wide)
	text(t, report)
	return t.Err()
}

func writeData[T any](w io.Writer, format Format, report *T) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	var err error
	if format == JSON {
		encoder := jsontext.NewEncoder(visibleWriter{buffered}, jsontext.AllowInvalidUTF8(true), jsontext.WithIndent("  "))
		err = json.MarshalEncode(encoder, report, json.Deterministic(true))
	} else {
		err = writeYAML(visibleWriter{buffered}, report)
	}
	return cmp.Or(err, buffered.Flush())
}

func writeYAML[T any](w io.Writer, report *T) error {
	text, err := json.Marshal(report, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return yamltree.WriteYAML(w, text)
}

// visibleWriter escapes what JSON and YAML may leave raw, yet a terminal or a CI
// log acts on. That can only stand within double quotes, and the encoders never
// split a string between writes.
type visibleWriter struct{ w io.Writer }

func (v visibleWriter) Write(p []byte) (int, error) {
	text := p
	if slices.ContainsFunc(p, func(b byte) bool { return b >= 0x7f || b == '#' }) {
		text = nil
		for _, r := range strings.ReplaceAll(string(p), "##[", `#\u0023[`) {
			if r >= 0x7f && r <= 0xffff && !unicode.IsGraphic(r) {
				text = fmt.Appendf(text, `\u%04x`, r)
			} else {
				text = utf8.AppendRune(text, r)
			}
		}
	}
	_, err := v.w.Write(text)
	return len(p), err
}
