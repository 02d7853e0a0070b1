package manifest

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// skipAnchorAndTag returns the offset of a node's content, given that of the node.
func (s *Source) skipAnchorAndTag(at int) int {
	if s.IsJSON {
		return at
	}
	for at < len(s.Text) && (s.Text[at] == '&' || s.Text[at] == '!') {
		wordLength := bytes.IndexAny(s.Text[at:], " \t\n")
		if wordLength < 0 {
			return len(s.Text)
		}
		rest := bytes.TrimLeft(s.Text[at+wordLength:], " \t\n")
		at = len(s.Text) - len(rest)
	}
	return at
}

// wholeSpan returns the range of Text that spells a scalar's value, without its quotes.
func (s *Source) wholeSpan(scalar *yaml.Node) (from, to int) {
	return s.span(scalar, 0, len(scalar.Value))
}

// span returns the range of Text that spells some runes of a scalar's value. Indentation
// and line folding change only white space, so it counts the visible runes in both.
func (s *Source) span(scalar *yaml.Node, offset, length int) (from, to int) {
	visibleBeforeStart := countVisible(scalar.Value, offset)
	visibleBeforeEnd := countVisible(scalar.Value, offset+length)

	from = s.skipAnchorAndTag(s.OffsetOf(scalar))
	at := from
	switch {
	case scalar.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = s.LineEnd(at) // the value starts on the line after the | or >
	case scalar.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		at++
	}
	seen := 0
	for at < len(s.Text) && seen < visibleBeforeEnd {
		size, visible := nextWrittenRune(s.Text[at:], scalar.Style)
		if visible {
			if seen == visibleBeforeStart {
				from = at
			}
			seen++
		}
		at += size
	}
	return from, min(at, len(s.Text))
}

// countVisible counts those of the first n runes of text that are not white space.
func countVisible(text string, n int) int {
	runes := []rune(text)
	count := 0
	for _, r := range runes[:min(n, len(runes))] {
		if !unicode.IsSpace(r) {
			count++
		}
	}
	return count
}

// nextWrittenRune returns how many bytes of text spell the next rune of a scalar, and
// whether that rune is something other than white space.
func nextWrittenRune(text []byte, style yaml.Style) (size int, visible bool) {
	if style&yaml.SingleQuotedStyle != 0 && text[0] == '\'' {
		return len("''"), true
	}
	if style&yaml.DoubleQuotedStyle != 0 && text[0] == '\\' && len(text) > 1 {
		return nextEscape(text)
	}
	r, size := utf8.DecodeRune(text)
	return size, !unicode.IsSpace(r)
}

// nextEscape is nextWrittenRune for text that starts with a backslash and a letter.
func nextEscape(text []byte) (size int, visible bool) {
	letter := text[1]
	switch letter {
	case 'x':
		size = len(`\x00`)
	case 'u':
		size = len(`\u0000`)
	case 'U':
		size = len(`\U00000000`)
	default:
		return len(`\n`), !strings.ContainsRune("ntr \n", rune(letter))
	}
	// The parser has accepted the digits already.
	code, _ := strconv.ParseInt(string(text[2:min(size, len(text))]), 16, 32)
	// JSON spells some runes as two escapes, of which only the first counts.
	isLowSurrogate := code >= 0xdc00 && code <= 0xdfff
	return size, !unicode.IsSpace(rune(code)) && !isLowSurrogate
}
