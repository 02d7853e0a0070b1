package sensitive

import (
	"regexp"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
)

// ShortestMark is the length below which text is too common to identify anything.
const ShortestMark = 8

// public holds what IDs embed, yet is no secret: an AWS providerID names the zone.
var public = []engine.Attribute{
	"label/topology.kubernetes.io/zone", "label/failure-domain.beta.kubernetes.io/zone",
	"label/node.kubernetes.io/instance-type", "label/beta.kubernetes.io/instance-type",
	"address/InternalIP", // every pod has status.hostIP
}

var date = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

func isDate(word string) bool { return word[4] == '-' && date.MatchString(word) }

func hasLabelWith(node *engine.Node, value string) bool {
	for a, text := range node.Attributes() {
		if a.Source() == "label" && strings.EqualFold(text, value) {
			return true
		}
	}
	return false
}

func isAlphanumeric(c byte) bool { return c >= '0' && c <= '9' || c|' ' >= 'a' && c|' ' <= 'z' }

// Marker finds the distinctive parts of one node's attributes.
type Marker struct {
	node *engine.Node
	// public is the text that every pod on the node may know.
	public string
}

// NewMarker takes in what is no secret about node.
func NewMarker(node *engine.Node) Marker {
	m := Marker{node, node.Name()}
	for _, a := range public {
		if value, ok := node.Get(a); ok {
			m.public += " " + strings.ToLower(value)
		}
	}
	return m
}

// Marks returns, in lower case, the parts of an attribute's text whose presence
// in another attribute gives it away.
func (m Marker) Marks(a engine.Attribute, text string) []string {
	const longest, most = 4 << 10, 16
	var marks []string
	if a.Source() == "label" && text != "" && len(a.Key()) >= ShortestMark {
		marks = append(marks, strings.ToLower(a.Key()+"="+text)) // GKE repeats labels in an annotation
	}
	if len(text) < ShortestMark || len(text) > longest {
		return marks
	}
	text, known := strings.ToLower(text), m.public
	if slices.Contains(public, a) { // a policy has chosen to hide it all the same
		known = m.node.Name()
	}
	add := func(mark string) {
		// What follows "key=" in a list of labels is a copy, and not the secret.
		copied := a.Source() == "annotation" && strings.Contains(text, "="+mark) && hasLabelWith(m.node, mark)
		if len(marks) < most && !copied && !isDate(mark) && !slices.Contains(marks, mark) && !strings.Contains(known, mark) {
			marks = append(marks, mark)
		}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 0x7f || !isAlphanumeric(byte(r)) && r != '-' && r != '_' && r != '.' }) {
		// A GCP project's ID need not have a digit.
		if len(word) >= ShortestMark && (strings.ContainsAny(word, "0123456789") || strings.HasPrefix(text, "gce://"+word)) {
			add(word)
		}
	}
	if len(text) >= 2*ShortestMark {
		add(text)
	}
	return marks
}

// Holds reports whether text, in lower case, has one of marks as a whole word:
// 10.0.0.11 does not hold 10.0.0.1.
func Holds(text string, marks []string) bool {
	for _, mark := range marks {
		for from := 0; len(text)-from >= len(mark); from++ {
			i := strings.Index(text[from:], mark)
			if i < 0 {
				break
			}
			from += i
			if end := from + len(mark); (from == 0 || !isAlphanumeric(text[from-1])) && (end == len(text) || !isAlphanumeric(text[end])) {
				return true
			}
		}
	}
	return false
}
