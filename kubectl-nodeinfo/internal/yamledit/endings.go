package yamledit

import (
	"slices"
	"sort"
	"strings"
)

// line is one line of a file.
type line struct {
	text string
	// ending is \n, \r\n or \r. It is empty for the file's last line, and for a new line.
	ending string
	// offset is where a line of the original file begins, counted as a splice counts.
	offset int
}

// applyKeepingEndings makes sorted splices in a file that may have any mix of line endings.
// A line keeps its own ending, and a new line takes that of the line before it.
func applyKeepingEndings(file []byte, splices []splice) []byte {
	original := splitLines(string(file))
	var edited []line
	copied := 0
	for len(splices) > 0 {
		h := firstHunk(original, splices)
		edited = append(edited, original[copied:h.first]...)
		edited = append(edited, editLines(original[h.first:h.last+1], h.splices)...)
		copied = h.last + 1
		splices = splices[len(h.splices):]
	}
	edited = append(edited, original[copied:]...)
	return joinLines(edited)
}

// splitLines cuts text at each line ending. The last line is what follows the last
// ending, so it is empty in a file that ends with a newline.
func splitLines(text string) []line {
	var lines []line
	offset := 0
	for {
		end := strings.IndexAny(text, "\r\n")
		if end < 0 {
			return append(lines, line{text: text, offset: offset})
		}
		ending := text[end : end+1]
		if strings.HasPrefix(text[end:], "\r\n") {
			ending = "\r\n"
		}
		lines = append(lines, line{text: text[:end], ending: ending, offset: offset})
		offset += end + len("\n")
		text = text[end+len(ending):]
	}
}

// hunk is a run of lines, by index, with all the splices that touch them.
type hunk struct {
	first, last int
	splices     []splice
}

// firstHunk takes the first splice, and each next one that shares a line with those before it.
func firstHunk(lines []line, splices []splice) hunk {
	h := hunk{first: lineAt(lines, splices[0].from)}
	h.last = h.first
	for i, s := range splices {
		if lineAt(lines, s.from) > h.last {
			break
		}
		h.last = lineAt(lines, s.to)
		h.splices = splices[:i+1]
	}
	return h
}

// lineAt returns the index of the line that contains an offset.
func lineAt(lines []line, offset int) int {
	return sort.Search(len(lines), func(i int) bool { return lines[i].offset > offset }) - 1
}

// editLines makes splices within some lines, and gives each resulting line the ending
// of the old line that it came from.
func editLines(old []line, splices []splice) []line {
	oldTexts := make([]string, len(old))
	for i, l := range old {
		oldTexts[i] = l.text
	}
	text := apply([]byte(strings.Join(oldTexts, "\n")), shift(splices, -old[0].offset))
	newTexts := strings.Split(string(text), "\n")

	edited := make([]line, len(newTexts))
	for i, origin := range originsOf(newTexts, oldTexts) {
		edited[i].text = newTexts[i]
		if origin != noOrigin {
			edited[i].ending = old[origin].ending
		}
	}
	return edited
}

// noOrigin is the origin of a line that is new.
const noOrigin = -1

// originsOf returns the index of the old line that each new line came from. A splice may
// write a line out again unchanged, so a line comes first from an old one with the same
// text. Failing that, it is a changed form of the old line in its place, if that is gone.
func originsOf(newTexts, oldTexts []string) []int {
	unclaimed := map[string][]int{}
	for i, text := range oldTexts {
		unclaimed[text] = append(unclaimed[text], i)
	}
	origins := slices.Repeat([]int{noOrigin}, len(newTexts))
	claimed := make([]bool, len(oldTexts))
	for i, text := range newTexts {
		if same := unclaimed[text]; len(same) > 0 {
			origins[i] = same[0]
			claimed[same[0]] = true
			unclaimed[text] = same[1:]
		}
	}

	next := 0 // the old line that follows the last origin
	for i := range origins {
		if origins[i] == noOrigin && next < len(oldTexts) && !claimed[next] {
			origins[i] = next
			claimed[next] = true
		}
		if origins[i] != noOrigin {
			next = origins[i] + 1
		}
	}
	return origins
}

// joinLines writes the lines out. One that has no ending takes that of the line before it,
// or at the top that of the first line to have one. The last line gets none.
func joinLines(lines []line) []byte {
	ending := "\n"
	if i := slices.IndexFunc(lines, func(l line) bool { return l.ending != "" }); i >= 0 {
		ending = lines[i].ending
	}
	var text []byte
	for i, l := range lines {
		if l.ending != "" {
			ending = l.ending
		}
		text = append(text, l.text...)
		if i < len(lines)-1 {
			text = append(text, ending...)
		}
	}
	return text
}
