package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

const encodingHint = "save the file as UTF-8"

// convert fills in s.JSON, and reports whether it could.
func (r *reader) convert(s *Source) bool {
	found := s.convert()
	r.Diagnostics = append(r.Diagnostics, found...)
	return len(found) == 0
}

var (
	anchor = regexp.MustCompile(`(?m)(?:^|[\s\[{,])&[^\s&]`)
	// blockStart matches a document that cannot end before its text does.
	blockStart = regexp.MustCompile(`\A(?:[ \t]*(?:#.*)?\n)*(?:\w+:|- )`)
)

func (s *Source) convert() diagnostic.List {
	if !utf8.Valid(s.Text) {
		at := 0
		for r, size := utf8.DecodeRune(s.Text); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(s.Text[at:]) {
			at += size
		}
		return diagnostic.List{s.diagnose(at, at+1, "the text is not UTF-8", encodingHint)}
	}
	if isCrowded(s.Text) {
		return tooCrowded(s.Start)
	}
	if bytes.Contains(s.Text, []byte("&")) && anchor.Match(s.Text) || !blockStart.Match(s.Text) {
		root, err := s.Tree()
		if err != nil && !isBlankText(s.Text) {
			return diagnostic.List{s.explain(err)}
		}
		if err == nil && expandedSize(root, map[*yaml.Node]int{}) > max(maxObjectSize, 2*len(s.Text)) {
			return diagnostic.List{s.diagnose(s.OffsetOf(root), len(s.Text), "aliases expand this document past the limit of 8 MiB", "use fewer aliases")}
		}
	}

	var err error
	if s.JSON, err = kubeyaml.YAMLToJSONStrict(s.Text); err == nil {
		return nil
	}
	// Strict mode also refuses a key that overrides a merged one, which is sound.
	if s.JSON, err = kubeyaml.YAMLToJSON(s.Text); err != nil {
		return diagnostic.List{s.explain(err)}
	}
	root, err := s.Tree()
	if err != nil {
		return diagnostic.List{s.explain(err)}
	}
	s.findDuplicates(root, nil)
	var found diagnostic.List
	for _, d := range s.duplicates {
		if len(d.path) == 0 { // objects may have run together, so the kind is in doubt
			d.Hint = "put a line with --- between two objects"
			found = append(found, d.Diagnostic)
		}
	}
	return found
}

func isBlankText(text []byte) bool {
	for line := range bytes.Lines(text) {
		if !yamltree.IsBlank(line) {
			return false
		}
	}
	return true
}

// expandedSize is about the size of node with its aliases written out.
func expandedSize(node *yaml.Node, anchors map[*yaml.Node]int) int {
	const tooMuch = 1 << 30
	if node.Kind == yaml.AliasNode {
		if size, done := anchors[node.Alias]; done {
			return size
		}
		return tooMuch // it stands inside its own anchor
	}
	size := len(node.Value) + 2
	for _, member := range node.Content {
		size = min(size+expandedSize(member, anchors), tooMuch)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}

// duplicate is a key that the mapping at path sets twice.
type duplicate struct {
	path engine.Path
	diagnostic.Diagnostic
}

func (s *Source) findDuplicates(node *yaml.Node, path engine.Path) {
	const enough = 100
	first := map[string]int{}
	for i, member := range node.Content {
		if node.Kind == yaml.SequenceNode {
			s.findDuplicates(member, append(path, strconv.Itoa(i)))
			continue
		}
		if i%2 == 1 {
			s.findDuplicates(member, append(path, node.Content[i-1].Value))
			continue
		}
		earlier, repeated := first[member.Value]
		if !repeated {
			first[member.Value] = i
			continue
		}
		// Helm charts often repeat a label with the same value, which loses nothing.
		a, b := node.Content[earlier+1], node.Content[i+1]
		if (a.Kind != yaml.ScalarNode || !yamltree.Equal(a, b)) && member.Tag != "!!merge" && len(s.duplicates) < enough {
			from, to := s.span(member, 0, len(member.Value))
			message := fmt.Sprintf("%q is set a second time, after line %d", member.Value, s.position(s.OffsetOf(node.Content[earlier])).Line)
			s.duplicates = append(s.duplicates, duplicate{slices.Clone(path), s.diagnose(from, to, message, "only the last would count: merge them, or remove one")})
		}
	}
}

var (
	yamlError      = regexp.MustCompile(`(?s)^(?:error converting YAML to JSON: )?(?:yaml: )?(?:line (\d+): )?(.*)`)
	expressionLine = regexp.MustCompile(`\b(?:match|expression): +[^>| ]`)
	// The parser, unlike the scanner, counts lines from zero.
	parserError = regexp.MustCompile(`^did not find expected (?:key|node content|'-' indicator|',' or|<document start>)`)
)

// explain places a YAML error, which comes with a line at most.
func (s *Source) explain(err error) diagnostic.Diagnostic {
	if _, kubectlErr := kubeyaml.YAMLToJSON(s.Text); kubectlErr != nil && !anchor.Match(s.Text) {
		err = kubectlErr // it gives the line of the fault, and not of the block around it
	}
	parts := yamlError.FindStringSubmatch(err.Error())
	number, _ := strconv.Atoi(parts[1])
	if parserError.MatchString(parts[2]) {
		number++
	}
	lines := s.lineStarts()
	start := lines[min(max(number, 1), len(lines))-1]
	if template := bytes.Index(s.Text, []byte("{{")); template >= 0 && (number == 0 || template < start) {
		start = s.LineStart(template)
	} else if control := bytes.IndexFunc(s.Text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }); control >= 0 {
		start = s.LineStart(control)
	}
	if start == len(s.Text) {
		start = s.LineStart(max(start-1, 0))
	}
	line := string(s.Text[start:s.LineEnd(start)])
	message, _, _ := strings.Cut(parts[2], ": map[") // what follows prints Go values

	hint := "check the indentation and quotes on this line and the one before"
	switch {
	case strings.Contains(line, "{{"):
		hint = "this is a template: render it first, as in `helm template . | kubectl nodeinfo preview -f -`"
	case bytes.Contains(s.Text, []byte("```")):
		hint = "remove the Markdown fences around the YAML"
	case bytes.Contains(s.Text, []byte("\u00a0")):
		hint = "there is a non-breaking space, as text from a web page has, at " + s.position(bytes.Index(s.Text, []byte("\u00a0"))).String()
	case strings.Contains(message, "control characters"):
		hint = encodingHint + " text"
	case strings.Contains(message, "depth"):
		hint = "nest less deeply"
	case strings.Contains(message, "unknown anchor"):
		hint = "an anchor must come first, in the same document, and in a list over 2 MiB in the same item"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t") || strings.Contains(message, "tab character"):
		hint = "indent with spaces, not tabs"
	case expressionLine.MatchString(line):
		hint = "YAML reads part of this CEL as its own syntax: write `>-` after the colon, and the expression on the next line"
	case strings.HasSuffix(strings.TrimSpace(line), ": *"):
		hint = `quote it: "*"`
	}
	indent := len(line) - len(strings.TrimLeft(line, " "))
	return s.diagnose(start+indent, len(s.Text), "invalid YAML: "+message, hint)
}
