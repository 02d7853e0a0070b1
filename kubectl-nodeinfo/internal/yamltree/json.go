package yamltree

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// FromJSON parses JSON into a tree that keeps the order of keys. Its columns count bytes.
func FromJSON(text []byte) (*yaml.Node, error) {
	b := treeBuilder{text: text, line: 1, decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))}
	return b.value()
}

// FromValue returns a value's JSON as a tree.
func FromValue[T any](value T) (*yaml.Node, error) {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return FromJSON(text)
}

type treeBuilder struct {
	text                []byte
	decoder             *jsontext.Decoder
	at, line, lineStart int
}

func (b *treeBuilder) value() (*yaml.Node, error) {
	rest := b.text[b.decoder.InputOffset():]
	for start := len(b.text) - len(bytes.TrimLeft(rest, " \t\r\n,:")); b.at < start; b.at++ {
		if b.text[b.at] == '\n' {
			b.line, b.lineStart = b.line+1, b.at+1
		}
	}
	token, err := b.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: token.String(), Line: b.line, Column: b.at - b.lineStart + 1}
	switch token.Kind() {
	case '"':
		node.Tag, node.Style = "!!str", yaml.DoubleQuotedStyle
		return node, nil
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
		node.Kind = yaml.SequenceNode
	default:
		node.Tag = node.ShortTag()
		return node, nil
	}
	node.Value, node.Style = "", yaml.FlowStyle
	for next := b.decoder.PeekKind(); next != '}' && next != ']'; next = b.decoder.PeekKind() {
		member, err := b.value()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, member)
	}
	_, err = b.decoder.ReadToken()
	return node, err
}

// Members yields the members of an object, and nothing for any other value.
func Members(object []byte) func(yield func(string, jsontext.Value) bool) {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
		if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
			return
		}
		for decoder.PeekKind() == '"' {
			token, _ := decoder.ReadToken() // it has just been peeked at
			key := token.String()
			if value, err := decoder.ReadValue(); err != nil || !yield(key, value) {
				return
			}
		}
	}
}
