package yamltree

import (
	"bytes"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// BlockYAML writes a tree of JSON as YAML in block style.
func BlockYAML(tree *yaml.Node) ([]byte, error) {
	const blockStyle yaml.Style = 0
	return EncodeYAML(Restyle(tree, blockStyle))
}

// EncodeYAML writes a tree in the styles that its nodes have, with kubectl's indentation.
func EncodeYAML(tree *yaml.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(tree); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// Restyle copies a tree of JSON. It gives the copy's mappings and sequences one style,
// and quotes only the strings that need it. A string that asks to be a literal block stays one, if it can.
func Restyle(node *yaml.Node, collections yaml.Style) *yaml.Node {
	restyled := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value}
	switch {
	case node.Kind != yaml.ScalarNode:
		restyled.Style = collections
	case node.Style == yaml.LiteralStyle && collections != yaml.FlowStyle && plainLines.MatchString(node.Value):
		restyled.Style = yaml.LiteralStyle
	case node.Tag == "!!str" && needsQuotes(node.Value):
		restyled.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		restyled.Content = append(restyled.Content, Restyle(child, collections))
	}
	return restyled
}

var (
	// plainText matches names, paths and simple prose, which cannot be taken for a number or a date.
	plainText = regexp.MustCompile(`^(?:[A-Za-z/$]|\.[a-z]{4})[\w ./$()=,;:'\[\]*-]*$`)
	// plainLines matches several lines of printable ASCII, none of which is empty or ends in a space.
	plainLines = regexp.MustCompile(`^[!-~](?:[ -~]*[!-~])?(?:\n[ -~]*[!-~])+$`)
	// keyword matches the words that YAML 1.1, which kubectl reads, takes for something other than text.
	keyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

func needsQuotes(text string) bool {
	return !plainText.MatchString(text) || keyword.MatchString(text) || strings.Contains(text, "[")
}
