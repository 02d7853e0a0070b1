package yamledit

import (
	"cmp"
	"errors"
	"slices"
)

// splice replaces the bytes in the range [from, to) with text. Its offsets count in text
// whose line endings are all \n, which is how the manifest package reads a file.
type splice struct {
	from, to int
	text     string
}

// sortSplices puts splices in the order of the text, and fails if two overlap.
// Insertions at one offset keep their order.
func sortSplices(splices []splice) error {
	slices.SortStableFunc(splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	end := 0
	for _, s := range splices {
		if s.from < end || s.to < s.from {
			return errors.New("two changes overlap")
		}
		end = s.to
	}
	return nil
}

// shift returns the splices with delta added to their offsets.
func shift(splices []splice, delta int) []splice {
	shifted := make([]splice, len(splices))
	for i, s := range splices {
		shifted[i] = splice{from: s.from + delta, to: s.to + delta, text: s.text}
	}
	return shifted
}

// apply returns a copy of text with the splices made. They must be sorted.
func apply(text []byte, splices []splice) []byte {
	var edited []byte
	copied := 0
	for _, s := range splices {
		edited = append(edited, text[copied:s.from]...)
		edited = append(edited, s.text...)
		copied = s.to
	}
	return append(edited, text[copied:]...)
}
