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

// WriteYAML writes a JSON object as YAML. It writes long lists a piece at a time,
// since the encoder keeps all that it has been given.
func WriteYAML(w io.Writer, object []byte) error {
	const piece = 64
	write := func(text []byte) error {
		tree, err := FromJSON(text)
		if err == nil {
			text, err = BlockYAML(tree)
		}
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	}
	for key, value := range Members(object) {
		var items []jsontext.Value
		if value.Kind() == '[' && json.Unmarshal(value, &items) == nil && len(items) > piece {
			value, items = arrayOf(items[:piece]), items[piece:]
		} else {
			items = nil
		}
		if err := write(fmt.Appendf(nil, "{%q:%s}", key, value)); err != nil {
			return err
		}
		for more := range slices.Chunk(items, piece) {
			if err := write(arrayOf(more)); err != nil {
				return err
			}
		}
	}
	return nil
}

func arrayOf(items []jsontext.Value) jsontext.Value {
	text := []byte{'['}
	for _, item := range items {
		text = append(append(text, item...), ',')
	}
	return append(text[:len(text)-1], ']')
}

// BlockYAML writes a tree of JSON as YAML in block style.
func BlockYAML(tree *yaml.Node) ([]byte, error) { return EncodeYAML(Restyle(tree, 0)) }

// EncodeYAML writes a tree in the styles that its nodes have, with kubectl's indentation.
func EncodeYAML(tree *yaml.Node) ([]byte, error) {
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(tree); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return b.Bytes(), err
}

var (
	plainText = regexp.MustCompile(`^(?:[A-Za-z/$]|\.[a-z]{4})[\w ./$()=,;:'\[\]*-]*$`)
	// YAML 1.1, which kubectl reads, takes these for something other than text.
	keyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// Restyle copies a tree of JSON, quoting only the strings that need it.
func Restyle(node *yaml.Node, collections yaml.Style) *yaml.Node {
	out := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value}
	switch {
	case node.Kind != yaml.ScalarNode:
		out.Style = collections
	case node.Tag == "!!str" && (!plainText.MatchString(node.Value) || keyword.MatchString(node.Value) || strings.Contains(node.Value, "[")):
		out.Style = yaml.DoubleQuotedStyle
	}
	for _, member := range node.Content {
		out.Content = append(out.Content, Restyle(member, collections))
	}
	return out
}

// EncodeJSON writes a tree of JSON, with no newline at its end.
func EncodeJSON(tree *yaml.Node, options ...jsontext.Options) ([]byte, error) {
	var b bytes.Buffer
	err := writeTokens(jsontext.NewEncoder(&b, options...), tree)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

func writeTokens(encoder *jsontext.Encoder, node *yaml.Node) error {
	begin, end := jsontext.BeginArray, jsontext.EndArray
	switch {
	case node.Kind == yaml.MappingNode:
		begin, end = jsontext.BeginObject, jsontext.EndObject
	case node.Kind == yaml.SequenceNode:
	case node.Tag == "!!str":
		return encoder.WriteToken(jsontext.String(node.Value))
	default:
		return encoder.WriteValue(jsontext.Value(node.Value))
	}
	if err := encoder.WriteToken(begin); err != nil {
		return err
	}
	for _, member := range node.Content {
		if err := writeTokens(encoder, member); err != nil {
			return err
		}
	}
	return encoder.WriteToken(end)
}
