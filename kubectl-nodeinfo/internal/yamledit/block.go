package yamledit

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// editBlock carries out a plan on a collection whose entries are lines.
func (r *rewriter) editBlock(collection *yaml.Node, plan []entry) {
	first := r.entryStart(collection, plan[slices.IndexFunc(plan, func(e entry) bool { return e.written != nil })])
	column := first - r.LineStart(first)
	indent := "\n" + strings.Repeat(" ", column)
	block := func(e entry) string {
		text, err := yamltree.BlockYAML(e.alone())
		r.err = errors.Join(r.err, err)
		return strings.ReplaceAll(strings.TrimSuffix(string(text), "\n"), "\n", indent)
	}

	end := -1 // of the last entry met
	for _, e := range plan {
		if e.written == nil {
			if end < 0 {
				at := r.aboveComments(first, column)
				r.changes = append(r.changes, splice{at, at, block(e) + indent})
			} else {
				r.changes = append(r.changes, splice{end, end, indent + block(e)})
			}
			continue
		}
		start := r.entryStart(collection, e)
		end = r.blockEnd(start, column, e.key != nil)
		if e.wanted != nil && r.reconcile(e.written, e.current, e.wanted, false) {
			continue
		}
		r.discard(e.written)
		r.replaceBlock(e, start, end, indent, block)
	}
}

// replaceBlock replaces or removes an entry. Its comments stay.
func (r *rewriter) replaceBlock(e entry, start, end int, indent string, block func(entry) string) {
	var lines []string
	for _, comment := range commentsIn(e.key, e.written) {
		if bytes.Contains(r.Text[start:end], comment) {
			lines = append(lines, string(comment))
		}
	}
	if e.wanted != nil {
		if text := block(e); len(lines) == 1 && !strings.Contains(text, "\n") {
			before := bytes.TrimSuffix(r.Text[start:end], []byte(lines[0]))
			lines[0] = text + cmp.Or(string(before[len(bytes.TrimRight(before, " \t")):]), " ") + lines[0]
		} else {
			lines = append(lines, text)
		}
	}
	if lineStart := r.LineStart(start); len(lines) == 0 && lineStart > 0 && yamltree.IsBlank(r.Text[lineStart:start]) {
		start = lineStart - 1
	}
	r.changes = append(r.changes, splice{start, end, strings.Join(lines, indent)})
}

// keyStart returns the offset of a member's key, which follows a "? " if it is
// very long, or of an item's value.
func (r *rewriter) keyStart(e entry) int {
	return len(bytes.TrimSuffix(r.Text[:r.OffsetOf(cmp.Or(e.key, e.written))], []byte("? ")))
}

// entryStart returns the offset of a member's key, or of an item's dash.
func (r *rewriter) entryStart(collection *yaml.Node, e entry) int {
	at := r.keyStart(e)
	if collection.Kind == yaml.MappingNode {
		return at
	}
	for at > 0 {
		start := r.LineStart(at)
		before, _, _ := bytes.Cut(r.Text[start:at], []byte("#"))
		if dash := bytes.LastIndexByte(before, '-'); dash >= 0 {
			return start + dash
		}
		at = max(start-1, 0)
	}
	return 0
}

// aboveComments moves up from an entry over the comments that head it.
func (r *rewriter) aboveComments(at, column int) int {
	for start := r.LineStart(at); start > 0 && yamltree.IsBlank(r.Text[start:at]); start = r.LineStart(at) {
		above := r.LineStart(start - 1)
		if !bytes.HasPrefix(r.Text[above:], []byte(strings.Repeat(" ", column)+"#")) {
			break
		}
		at = above + column
	}
	return at
}

// blockEnd returns the end of the last line of the entry at start. A member's
// list may have its dashes in the key's own column.
func (r *rewriter) blockEnd(start, column int, isMember bool) int {
	end := r.LineEnd(start)
	for at := end + 1; at < len(r.Text); at = r.LineEnd(at) + 1 {
		line := r.Text[at:r.LineEnd(at)]
		content := bytes.TrimLeft(line, " ")
		switch indent := len(line) - len(content); {
		case len(bytes.TrimSpace(content)) == 0:
		case indent > column || isMember && indent == column && (yamltree.IsMarker(content, "-") || yamltree.IsMarker(content, ":")):
			end = at + len(line)
		case content[0] != '#':
			return end
		}
	}
	return end
}

// editFlow carries out a plan on a collection in brackets, as JSON's all are.
func (r *rewriter) editFlow(plan []entry) {
	existing := slices.DeleteFunc(slices.Clone(plan), func(e entry) bool { return e.written == nil })
	first := r.keyStart(existing[0])
	separator := ", "
	if lead := r.Text[r.LineStart(first):first]; yamltree.IsBlank(lead) {
		separator = ",\n" + string(lead)
	}
	firstKept := r.keyStart(existing[slices.IndexFunc(existing, func(e entry) bool { return e.wanted != nil })])
	if firstKept > first {
		r.changes = append(r.changes, splice{first, firstKept, ""})
	}

	end, keptOne := first, false
	for _, e := range plan {
		switch {
		case e.written == nil && !keptOne:
			r.changes = append(r.changes, splice{firstKept, firstKept, r.flow(e, separator) + separator})
		case e.written == nil:
			r.changes = append(r.changes, splice{end, end, separator + r.flow(e, separator)})
		default:
			start, previous := r.keyStart(e), end
			end = r.flowEnd(start)
			if e.wanted == nil {
				r.discard(e.written)
				if keptOne {
					r.changes = append(r.changes, splice{previous, end, ""})
				}
				continue
			}
			keptOne = true
			if !r.reconcile(e.written, e.current, e.wanted, true) {
				r.discard(e.written)
				r.changes = append(r.changes, splice{start, end, r.flow(e, separator)})
			}
		}
	}
}

// flow writes one entry, without brackets around it.
func (r *rewriter) flow(e entry, separator string) string {
	var (
		text []byte
		err  error
	)
	lead, multiline := strings.CutPrefix(separator, ",\n")
	switch {
	case !r.IsJSON:
		text, err = yamltree.EncodeYAML(yamltree.Restyle(e.alone(), yaml.FlowStyle))
	case multiline:
		unit := "  "
		if strings.Contains(lead, "\t") {
			unit = "\t"
		} else if len(lead)%4 == 0 && (r.root.Content[0].Column-r.Start.Column)%4 == 0 {
			unit = "    "
		}
		text, err = yamltree.EncodeJSON(e.alone(), jsontext.WithIndent(unit))
		text = bytes.ReplaceAll(text, []byte("\n"+unit), []byte("\n"+lead))
	default:
		text, err = yamltree.EncodeJSON(e.alone())
	}
	if r.err = errors.Join(r.err, err); err != nil {
		return ""
	}
	text = bytes.TrimSpace(text)
	return string(bytes.TrimSpace(text[1 : len(text)-1]))
}

// flowEnd returns the end of the entry at start, before any space or comment.
func (r *rewriter) flowEnd(start int) int {
	end, depth, previous := start, 0, byte(',')
	for at := start; at < len(r.Text); at++ {
		switch c := r.Text[at]; {
		case c == ' ' || c == '\t' || c == '\n':
			continue
		case c == '#' && at > end:
			at = r.LineEnd(at)
			continue
		case (c == '"' || c == '\'') && (strings.IndexByte("[{,:?", previous) >= 0 || r.Text[end-1] == '\'' && at == end):
			for at++; at < len(r.Text) && r.Text[at] != c; at++ {
				if c == '"' && r.Text[at] == '\\' {
					at++
				}
			}
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ',' || c == ']' || c == '}'):
			return end
		case c == ']' || c == '}':
			depth--
		}
		end = min(at+1, len(r.Text))
		previous = r.Text[end-1]
	}
	return end
}
