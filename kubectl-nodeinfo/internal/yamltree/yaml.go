package yamltree

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// batchSize is how many items of a long list are encoded at once.
const batchSize = 64

// WriteYAML writes a JSON object as YAML. It writes a long list in batches, since the
// YAML encoder keeps in memory all that it has been given.
func WriteYAML(w io.Writer, object []byte) error {
	for key, value := range Members(object) {
		head, laterItems := cutLongArray(value)
		if err := writeBlock(w, fmt.Appendf(nil, "{%q:%s}", key, head)); err != nil {
			return err
		}
		// The dashes of a top-level member are not indented, so a bare list continues it.
		for batch := range slices.Chunk(laterItems, batchSize) {
			if err := writeBlock(w, arrayOf(batch)); err != nil {
				return err
			}
		}
	}
	return nil
}

// cutLongArray splits a long array into its first batch and the later items.
// It returns any other value whole.
func cutLongArray(value jsontext.Value) (head jsontext.Value, laterItems []jsontext.Value) {
	if value.Kind() != '[' {
		return value, nil
	}
	var items []jsontext.Value
	if err := json.Unmarshal(value, &items); err != nil || len(items) <= batchSize {
		return value, nil
	}
	return arrayOf(items[:batchSize]), items[batchSize:]
}

func arrayOf(items []jsontext.Value) jsontext.Value {
	text := []byte{'['}
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, item...)
	}
	return append(text, ']')
}

func writeBlock(w io.Writer, value jsontext.Value) error {
	tree, err := FromJSON(value)
	if err != nil {
		return err
	}
	text, err := BlockYAML(tree)
	if err != nil {
		return err
	}
	_, err = w.Write(text)
	return err
}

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
// and quotes only the strings that need it.
func Restyle(node *yaml.Node, collections yaml.Style) *yaml.Node {
	restyled := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value}
	switch {
	case node.Kind != yaml.ScalarNode:
		restyled.Style = collections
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
	// keyword matches the words that YAML 1.1, which kubectl reads, takes for something other than text.
	keyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

func needsQuotes(text string) bool {
	return !plainText.MatchString(text) || keyword.MatchString(text) || strings.Contains(text, "[")
}
