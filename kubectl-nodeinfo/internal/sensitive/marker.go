package sensitive

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"nodeinfo.dev/nodeinfo/engine"
)

const (
	// ShortestMark is the length below which text is too common to identify anything.
	ShortestMark = 8
	// maxMarkedText is the length above which an attribute's text is not searched for marks.
	maxMarkedText = 4 << 10
	// maxMarks bounds the marks of one attribute.
	maxMarks = 16
)

// publicAttributes are no secret, though IDs embed them: an AWS providerID names the zone.
var publicAttributes = []engine.Attribute{
	"label/topology.kubernetes.io/zone",
	"label/failure-domain.beta.kubernetes.io/zone",
	"label/node.kubernetes.io/instance-type",
	"label/beta.kubernetes.io/instance-type",
	"address/InternalIP", // every pod has status.hostIP
}

// Marker finds the marks in one node's attributes. A mark is a distinctive piece of an
// attribute's text, such as an instance ID. Another attribute that contains it leaks the first.
type Marker struct {
	node *engine.Node
	// publicText is what every pod on the node may know. No part of it is a mark.
	publicText string
}

// NewMarker returns a Marker for a node.
func NewMarker(node *engine.Node) Marker {
	m := Marker{node: node, publicText: node.Name()}
	for _, attribute := range publicAttributes {
		if value, ok := node.Get(attribute); ok {
			m.publicText += " " + strings.ToLower(value)
		}
	}
	return m
}

// Marks returns the marks in an attribute's text, in lower case.
func (m Marker) Marks(attribute engine.Attribute, text string) []string {
	var marks []string
	// GKE repeats labels in an annotation, where even a short value is distinctive beside its key.
	if attribute.Source() == "label" && text != "" && len(attribute.Key()) >= ShortestMark {
		marks = append(marks, strings.ToLower(attribute.Key()+"="+text))
	}
	if len(text) < ShortestMark || len(text) > maxMarkedText {
		return marks
	}

	text = strings.ToLower(text)
	add := func(candidate string) {
		if len(marks) < maxMarks && !slices.Contains(marks, candidate) && m.isDistinctive(candidate, attribute, text) {
			marks = append(marks, candidate)
		}
	}
	for word := range strings.FieldsFuncSeq(text, separatesWords) {
		if looksLikeID(word, text) {
			add(word)
		}
	}
	// A long text is distinctive as a whole, even if none of its words is.
	if len(text) >= 2*ShortestMark {
		add(text)
	}
	return marks
}

// looksLikeID reports whether a word of text is long, and has a digit or is a GCP project's
// ID, which need not have one.
func looksLikeID(word, text string) bool {
	if len(word) < ShortestMark {
		return false
	}
	return strings.ContainsAny(word, "0123456789") || strings.HasPrefix(text, "gce://"+word)
}

// isDistinctive reports whether a piece of an attribute's text would give that attribute away.
func (m Marker) isDistinctive(candidate string, attribute engine.Attribute, text string) bool {
	publicText := m.publicText
	if slices.Contains(publicAttributes, attribute) {
		// A policy has chosen to hide this attribute all the same.
		publicText = m.node.Name()
	}
	if startsWithDate(candidate) || strings.Contains(publicText, candidate) {
		return false
	}
	// In an annotation that lists labels, what follows "key=" is a copy of a label, and not the secret.
	followsKey := attribute.Source() == "annotation" && strings.Contains(text, "="+candidate)
	return !followsKey || !hasLabelValue(m.node, candidate)
}

var datePrefix = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// startsWithDate looks at one byte first, which spares most words the regular expression.
func startsWithDate(word string) bool {
	return len(word) > 4 && word[4] == '-' && datePrefix.MatchString(word)
}

func hasLabelValue(node *engine.Node, value string) bool {
	for attribute, text := range node.Attributes() {
		if attribute.Source() == "label" && strings.EqualFold(text, value) {
			return true
		}
	}
	return false
}

// separatesWords is false for the characters of IDs, host names and IPv4 addresses.
func separatesWords(r rune) bool {
	if r > unicode.MaxASCII {
		return true
	}
	return !isAlphanumeric(byte(r)) && r != '-' && r != '_' && r != '.'
}

func isAlphanumeric(c byte) bool {
	return ('0' <= c && c <= '9') || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
}

// ContainsMark reports whether text, which must be in lower case, contains one of marks as a
// whole word. For example, 10.0.0.11 does not contain 10.0.0.1.
func ContainsMark(text string, marks []string) bool {
	for _, mark := range marks {
		if containsWord(text, mark) {
			return true
		}
	}
	return false
}

func containsWord(text, word string) bool {
	searchFrom := 0
	for searchFrom+len(word) <= len(text) {
		i := strings.Index(text[searchFrom:], word)
		if i < 0 {
			return false
		}
		start := searchFrom + i
		end := start + len(word)
		startsWord := start == 0 || !isAlphanumeric(text[start-1])
		endsWord := end == len(text) || !isAlphanumeric(text[end])
		if startsWord && endsWord {
			return true
		}
		searchFrom = start + 1
	}
	return false
}
