package attribute

import "unique"

const (
	// maxInterned bounds each of an interner's maps.
	maxInterned = 1 << 10
	// minSharedText is the size from which sharing a text saves more than it costs.
	minSharedText = 128
)

// interner remembers what the last few nodes had, since the next will mostly have the same.
type interner struct {
	attributes map[sourceAndKey]unique.Handle[Attribute]
	texts      map[string]string
}

type sourceAndKey struct{ source, key string }

func newInterner() interner {
	return interner{attributes: map[sourceAndKey]unique.Handle[Attribute]{}, texts: map[string]string{}}
}

func (in *interner) attribute(source, key string) unique.Handle[Attribute] {
	handle, known := in.attributes[sourceAndKey{source, key}]
	if !known {
		if len(in.attributes) >= maxInterned {
			clear(in.attributes)
		}
		handle = unique.Make(New(source, key))
		in.attributes[sourceAndKey{source, key}] = handle
	}
	return handle
}

// text returns an equal string, which shares its memory with other nodes if it is long.
func (in *interner) text(text string) string {
	if len(text) < minSharedText {
		return text
	}
	if shared, known := in.texts[text]; known {
		return shared
	}
	if len(in.texts) >= maxInterned {
		clear(in.texts)
	}
	in.texts[text] = text
	return text
}
