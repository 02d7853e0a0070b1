package diagnostic

// maxExcerptPart bounds the runes in each of an excerpt's three parts.
const maxExcerptPart = 56

// Excerpt is a line of source, cut around the part to underline.
type Excerpt struct{ Before, Marked, After string }

// ExcerptOf marks length runes of a line, from a column that counts from 1. It drops the
// line's indentation, and shortens a long line to about the width of a screen.
func ExcerptOf(line string, column, length int) Excerpt {
	runes := []rune(line)
	markStart := min(max(column-1, 0), len(runes))
	for markStart > 0 && (runes[0] == ' ' || runes[0] == '\t') {
		runes = runes[1:]
		markStart--
	}
	markEnd := min(markStart+min(length, maxExcerptPart), len(runes))

	start := max(markStart-maxExcerptPart, 0)
	end := min(markEnd+maxExcerptPart, len(runes))
	excerpt := Excerpt{
		Before: string(runes[start:markStart]),
		Marked: string(runes[markStart:markEnd]),
		After:  string(runes[markEnd:end]),
	}
	if start > 0 {
		excerpt.Before = "..." + excerpt.Before
	}
	if end < len(runes) {
		excerpt.After += "..."
	}
	return excerpt
}
