package output

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// syntax is how one format writes a report's top-level object, and the lists in it.
type syntax struct {
	objectStart, objectEnd string
	// listStart is a format for the list's key.
	listStart, listEnd string
	// separator goes between two members, and between two items.
	separator    string
	namespaceKey string

	// member and item are given JSON.
	member func(key string, value []byte) ([]byte, error)
	item   func(value []byte) ([]byte, error)
	text   func(string) ([]byte, error)
}

func syntaxOf(format Format) syntax {
	if format == JSON {
		return jsonSyntax()
	}
	return yamlSyntax()
}

func jsonSyntax() syntax {
	indent := func(start, margin string, value jsontext.Value) ([]byte, error) {
		value = value.Clone()
		err := value.Indent(jsontext.WithIndentPrefix(margin), jsontext.WithIndent("  "))
		return append([]byte(margin+start), value...), err
	}
	return syntax{
		objectStart:  "{\n",
		objectEnd:    "\n}\n",
		listStart:    "  %q: [\n",
		listEnd:      "\n  ]",
		separator:    ",\n",
		namespaceKey: `"namespace": `,
		member:       func(key string, value []byte) ([]byte, error) { return indent(fmt.Sprintf("%q: ", key), "  ", value) },
		item:         func(value []byte) ([]byte, error) { return indent("", "    ", value) },
		text:         func(text string) ([]byte, error) { return marshal(&text) },
	}
}

func yamlSyntax() syntax {
	var converter yamltree.Converter
	convert := func(value []byte) ([]byte, error) {
		var text bytes.Buffer
		err := converter.Write(&text, value)
		return text.Bytes(), err
	}
	return syntax{
		listStart:    "%s:\n",
		namespaceKey: "namespace: ",
		member: func(key string, value []byte) ([]byte, error) {
			return convert(fmt.Appendf(nil, "{%q:%s}", key, value))
		},
		item: func(value []byte) ([]byte, error) { return convert(fmt.Appendf(nil, "[%s]", value)) },
		text: func(text string) ([]byte, error) {
			// Going through runes replaces each byte that is not UTF-8, as JSON does.
			spelling, err := converter.Spell(string([]rune(text)))
			return []byte(spelling), err
		},
	}
}
