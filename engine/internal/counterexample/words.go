package counterexample

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// WithAllTexts returns an example whose words give each text, even where any other would do.
func (x Example) WithAllTexts() Example {
	x.Facts = slices.Clone(x.Facts)
	for i := range x.Facts {
		x.Facts[i].isAnyText = false
	}
	return x
}

// NamespaceInWords describes the namespace, as in "a namespace named pr-1 with the label team=a".
func (x Example) NamespaceInWords() string {
	return x.inWords("a namespace", nameToSay(x.NamespaceName, x.needsNamespaceName), true)
}

// NodeInWords describes the node, as in "a node with the label example.com/rack".
func (x Example) NodeInWords() string {
	return x.inWords("a node", nameToSay(x.NodeName, x.needsNodeName), false)
}

// nameToSay is empty where any name would do.
func nameToSay(name string, isNeeded bool) string {
	if name == plainName && !isNeeded {
		return ""
	}
	return name
}

func (x Example) inWords(object, name string, ofNamespace bool) string {
	var facts []string
	for _, fact := range x.Facts {
		if fact.Map.OfNamespace == ofNamespace && fact.Side != Second {
			facts = append(facts, fact.inWords())
		}
	}
	if name != "" {
		object += " named " + name
	}
	last := len(facts) - 1
	switch {
	case last < 0 && name == "":
		return object + " with no labels"
	case last < 0:
		return object
	case last == 0:
		return object + " with " + facts[0]
	default:
		return object + " with " + strings.Join(facts[:last], ", ") + " and " + facts[last]
	}
}

// nounOfSource is what people call an entry of each source.
var nounOfSource = map[string]string{
	attribute.SourceAllocatable: "allocatable resource",
	attribute.SourceInfo:        "field",
	attribute.SourceSpec:        "field",
}

func (f Fact) inWords() string {
	noun, ok := nounOfSource[f.Map.Source]
	if !ok {
		noun = f.Map.Source
	}
	const longestShown, startShown = 100, 24
	switch {
	case f.Copies > 0:
		return fmt.Sprintf("%d %ss such as %s", f.Copies, noun, Quoted(f.Key+"0"))
	case f.isAnyText:
		return "the " + noun + " " + Quoted(f.Key)
	case len(f.Text) > longestShown:
		start, end := f.Text[:startShown], f.Text[len(f.Text)-startShown/2:]
		return fmt.Sprintf("%d bytes in the %s %s, from %+q to %+q", len(f.Text), noun, Quoted(f.Key), strings.ToValidUTF8(start, ""), strings.ToValidUTF8(end, ""))
	default:
		return "the " + noun + " " + Quoted(f.Key) + "=" + Quoted(f.Text)
	}
}

var plainText = regexp.MustCompile(`^[-\w./:]*\w$`)

// Quoted returns text as it can stand in a sentence. Whatever is not a plain word is put in quotes,
// in ASCII, since the point of an example may be a character that looks like another.
func Quoted(text string) string {
	if plainText.MatchString(text) {
		return text
	}
	return strconv.QuoteToASCII(text)
}
