package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// Escape keeps text on one line, and keeps it from steering a terminal. It goes
// further than printers.EscapeTerminal, which lets pass C1 controls, backspace
// and bidirectional overrides.
func Escape(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '#' }) {
		return text
	}
	var b strings.Builder
	for _, r := range strings.ToValidUTF8(text, "\ufffd") {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	// A CI log is read for commands, and this form counts anywhere in a line.
	return strings.ReplaceAll(b.String(), "##[", `#\x23[`)
}

// Value shows a node's text so that its exact bytes can be told: as it is where
// that is unambiguous, and otherwise quoted.
func Value(text string) string {
	if text == "" || text != strings.TrimSpace(text) || text != Escape(text) || strings.ContainsAny(text[:1], `"<:`) {
		return Escape(strconv.Quote(text))
	}
	return text
}
