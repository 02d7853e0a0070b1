package yamledit

import (
	"bytes"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// editFlow carries out a plan on a collection in brackets, as all of JSON's are.
func (r *rewriter) editFlow(plan []entry) {
	firstStart := r.keyStart(firstWhere(plan, entry.isWritten))
	separator := r.flowSeparator(firstStart)

	// The entries before the first one that stays go in one splice, with their commas.
	firstKeptStart := r.keyStart(firstWhere(plan, entry.isKept))
	if firstKeptStart > firstStart {
		r.replace(firstStart, firstKeptStart, "")
	}

	end := firstStart // where the last written entry ends
	pastFirstKept := false
	for _, e := range plan {
		if !e.isWritten() {
			if pastFirstKept {
				r.insert(end, separator+r.encodeFlow(e, separator))
			} else {
				r.insert(firstKeptStart, r.encodeFlow(e, separator)+separator)
			}
			continue
		}

		previousEnd := end
		start := r.keyStart(e)
		end = r.flowEnd(start)
		if !e.isKept() {
			r.discard(e.written)
			if pastFirstKept {
				r.replace(previousEnd, end, "")
			}
			continue
		}
		pastFirstKept = true
		if !r.editWithin(e, true) {
			r.discard(e.written)
			r.replace(start, end, r.encodeFlow(e, separator))
		}
	}
}

// flowSeparator returns what goes between two entries. If the first entry has a line
// to itself, each new one does too.
func (r *rewriter) flowSeparator(firstStart int) string {
	if indent := r.Text[r.LineStart(firstStart):firstStart]; yamltree.IsBlank(indent) {
		return ",\n" + string(indent)
	}
	return ", "
}

// encodeFlow writes an entry's wanted value, without brackets around the entry.
func (r *rewriter) encodeFlow(e entry, separator string) string {
	text, err := r.encodeInBrackets(e.asCollection(), separator)
	if err != nil {
		r.err = errors.Join(r.err, err)
		return ""
	}
	text = bytes.TrimSpace(text)
	withoutBrackets := text[1 : len(text)-1]
	return string(bytes.TrimSpace(withoutBrackets))
}

func (r *rewriter) encodeInBrackets(collection *yaml.Node, separator string) ([]byte, error) {
	if !r.IsJSON {
		return yamltree.EncodeYAML(yamltree.Restyle(collection, yaml.FlowStyle))
	}
	indent, isMultiline := strings.CutPrefix(separator, ",\n")
	if !isMultiline {
		return yamltree.EncodeJSON(collection)
	}
	level := r.jsonIndentLevel(indent)
	text, err := yamltree.EncodeJSON(collection, jsontext.WithIndent(level))
	return bytes.ReplaceAll(text, []byte("\n"+level), []byte("\n"+indent)), err
}

// jsonIndentLevel infers one level of the source's indentation, given that of some entry.
func (r *rewriter) jsonIndentLevel(indent string) string {
	if strings.Contains(indent, "\t") {
		return "\t"
	}
	topLevelIndent := r.root.Content[0].Column - r.Start.Column
	if len(indent)%4 == 0 && topLevelIndent%4 == 0 {
		return "    "
	}
	return "  "
}

// flowEnd returns the end of the entry at start, before any space or comment.
func (r *rewriter) flowEnd(start int) int {
	end := start // just past the last byte that is neither space nor comment
	depth := 0
	for at := start; at < len(r.Text); at++ {
		switch r.Text[at] {
		case ' ', '\t', '\n':
			continue
		case '#':
			if at > end { // only after white space does it start a comment
				at = r.LineEnd(at)
				continue
			}
		case '"', '\'':
			if end == start || opensString(r.Text[end-1], at == end) {
				at = closingQuote(r.Text, at)
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth == 0 {
				return end
			}
			depth--
		case ',':
			if depth == 0 {
				return end
			}
		}
		end = min(at+1, len(r.Text))
	}
	return end
}

// opensString tells a quote that starts a string from one inside a plain scalar, by the
// last byte before it that is not white space. A doubled ' within a single-quoted
// string counts as one string that ends and an adjacent one that starts.
func opensString(previous byte, isAdjacent bool) bool {
	if previous == '\'' && isAdjacent {
		return true
	}
	return strings.IndexByte("[{,:?", previous) >= 0
}

// closingQuote returns the offset of the quote that matches the one at open, or else len(text).
func closingQuote(text []byte, open int) int {
	quote := text[open]
	for at := open + 1; at < len(text); at++ {
		if text[at] == quote {
			return at
		}
		if quote == '"' && text[at] == '\\' {
			at++
		}
	}
	return len(text)
}
