package yamltree

import "bytes"

// IsMarker reports whether line starts with marker, such as --- or -, as a word of its own.
func IsMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	if !found {
		return false
	}
	return len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n'
}

// IsBlank reports whether line has only white space or a comment.
func IsBlank(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\n")
	return len(line) == 0 || line[0] == '#'
}
