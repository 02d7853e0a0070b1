package manifest

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// skipProperties passes over an anchor and a tag at the start of a node.
func (s *Source) skipProperties(at int) int {
	for !s.IsJSON && at < len(s.Text) && (s.Text[at] == '&' || s.Text[at] == '!') {
		word := bytes.IndexAny(s.Text[at:], " \t\n")
		if word < 0 {
			return len(s.Text)
		}
		at = len(s.Text) - len(bytes.TrimLeft(s.Text[at+word:], " \t\n"))
	}
	return at
}

// span maps a range of runes in a scalar's value back to its source. Folding
// changes only white space, so it counts the runes that are not white space.
func (s *Source) span(scalar *yaml.Node, offset, length int) (from, to int) {
	runes := []rune(scalar.Value)
	solid := func(upTo int) int {
		return len(slices.DeleteFunc(slices.Clone(runes[:min(upTo, len(runes))]), unicode.IsSpace))
	}
	first, last := solid(offset), solid(offset+length)

	at := s.skipProperties(s.OffsetOf(scalar))
	from = at
	switch {
	case scalar.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = s.LineEnd(at)
	case scalar.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		at++
	}
	for seen := 0; at < len(s.Text) && seen < last; {
		size, counts := sourceRune(s.Text[at:], scalar.Style)
		if counts {
			if seen == first {
				from = at
			}
			seen++
		}
		at += size
	}
	return from, min(at, len(s.Text))
}

// sourceRune measures the source of one rune, and reports whether that is a
// rune of the value other than white space.
func sourceRune(text []byte, style yaml.Style) (size int, counts bool) {
	if style&yaml.SingleQuotedStyle != 0 && text[0] == '\'' {
		return 2, true
	}
	if style&yaml.DoubleQuotedStyle != 0 && text[0] == '\\' && len(text) > 1 {
		digits := map[byte]int{'x': 2, 'u': 4, 'U': 8}[text[1]]
		code, _ := strconv.ParseInt(string(text[2:min(2+digits, len(text))]), 16, 32)
		lowSurrogate := code >= 0xdc00 && code <= 0xdfff
		return 2 + digits, !strings.ContainsRune("ntr \n", rune(text[1])) && !unicode.IsSpace(rune(code)) && !lowSurrogate
	}
	r, size := utf8.DecodeRune(text)
	return size, !unicode.IsSpace(r)
}
