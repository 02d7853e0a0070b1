package survey

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// column is one attribute across the nodes that have it.
type column struct {
	attribute attribute.Attribute
	// index is the column's position in the fleet.
	index int
	// present and nodes both hold the nodes that have the attribute, and texts has one text for each of nodes.
	present *bitset.BitSet
	nodes   []int32
	texts   []string

	// measured is nil until the texts are first needed, which for most columns is never.
	measured *textMeasures
	// distinct is nil until a rule first reads the texts.
	distinct *distinctTexts
	// sharedSets holds some of the sets that views have for this attribute.
	sharedSets []*bitset.BitSet
}

func (c *column) add(node int, text string) {
	c.present.Set(uint(node))
	c.nodes = append(c.nodes, int32(node))
	c.texts = append(c.texts, text)
}

// named returns a column with the same texts for another attribute.
func (c *column) named(a attribute.Attribute) *column {
	return &column{attribute: a, nodes: c.nodes, texts: c.texts, distinct: c.distinctTexts()}
}

// distinctTexts is the different texts of a column. Its groups are in the order in which they first occur.
type distinctTexts struct {
	byText, byLength []textGroup
	// joined has each of them, so what it lacks they all do.
	joined string
}

// textGroup is the nodes whose texts for a column's attribute are alike.
type textGroup struct {
	// text is that of the first, which has the position first in the column. Its length is in runes, as prices are.
	text          string
	first, length int
	nodes         []int32
}

func (c *column) distinctTexts() *distinctTexts {
	if c.distinct == nil {
		c.distinct = &distinctTexts{byText: groupBy(c, func(text string) string { return text }), byLength: groupBy(c, utf8.RuneCountInString)}
		var joined strings.Builder
		for _, group := range c.distinct.byText {
			joined.WriteString(group.text + "\x00")
		}
		c.distinct.joined = joined.String()
	}
	return c.distinct
}

func groupBy[K comparable](c *column, keyOf func(string) K) []textGroup {
	var groups []textGroup
	indexOf := map[K]int{}
	for i, text := range c.texts {
		index, known := indexOf[keyOf(text)]
		if !known {
			index = len(groups)
			indexOf[keyOf(text)] = index
			groups = append(groups, textGroup{text: text, first: i, length: utf8.RuneCountInString(text)})
		}
		groups[index].nodes = append(groups[index].nodes, c.nodes[i])
	}
	return groups
}

// textMeasures says which of a column's texts cannot be delivered, and how long the others are.
type textMeasures struct {
	notText       *bitset.BitSet
	tooLong       *bitset.BitSet
	maxQuotedSize int
}

func (c *column) measure() *textMeasures {
	if c.measured != nil {
		return c.measured
	}
	m := &textMeasures{notText: bitset.New(0), tooLong: bitset.New(0)}
	lastGood := ""
	for i, text := range c.texts {
		if text == lastGood && text != "" {
			continue
		}
		switch {
		case !attribute.IsText(text):
			m.notText.Set(uint(c.nodes[i]))
		case len(text) > attribute.MaxSize:
			m.tooLong.Set(uint(c.nodes[i]))
		default:
			m.maxQuotedSize = max(m.maxQuotedSize, quotedSize(text))
			lastGood = text
		}
	}
	c.measured = m
	return m
}

// quotedSize is at least the size of s as a JSON string.
func quotedSize(s string) int {
	size := len(s) + len(`""`)
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			size++
		case r < ' ' || r == '\u2028' || r == '\u2029':
			size += len(`\u0000`)
		}
	}
	return size
}

// freeze returns the nodes that are in set now, as a NodeSet. Even where namespaces
// differ, most of their sets are the same few, so those are shared.
func (c *column) freeze(set *bitset.BitSet) results.NodeSet {
	const maxSharedSets = 8
	if i := slices.IndexFunc(c.sharedSets, set.Equal); i >= 0 {
		return results.NewNodeSet(c.sharedSets[i])
	}
	frozen := set.Clone()
	if len(c.sharedSets) < maxSharedSets {
		c.sharedSets = append(c.sharedSets, frozen)
	}
	return results.NewNodeSet(frozen)
}
