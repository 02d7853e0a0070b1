package wire

import "bytes"

const documentMarker = "---"

// Join makes one YAML stream of several files, with each file's bytes as they are.
//
// The lines that it adds end as the line before them does, but never in a lone \r,
// since kubectl looks for a document marker only between two \n.
func Join(files [][]byte) []byte {
	var stream []byte
	for i, text := range files {
		hasMarker := bytes.HasPrefix(text, []byte(documentMarker))
		if i > 0 {
			stream = endLastLine(stream)
			if !hasMarker {
				stream = append(stream, documentMarker+lastNewline(stream)...)
			}
		} else if len(files) > 1 && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
			// kubectl reads a stream that starts with a brace as JSON, in which --- is an error.
			stream = append(stream, documentMarker+firstNewline(text)...)
		}
		stream = append(stream, text...)
	}
	return stream
}

// endLastLine makes the stream end in \n, so that a document marker can follow.
func endLastLine(stream []byte) []byte {
	switch {
	case bytes.HasSuffix(stream, []byte("\n")):
		return stream
	case bytes.HasSuffix(stream, []byte("\r")):
		// A bare \n would turn that ending into \r\n. A spare marker means nothing.
		return append(stream, documentMarker+"\n"...)
	}
	return append(stream, lastNewline(stream)...)
}

func firstNewline(text []byte) string { return newlineAt(text, bytes.IndexByte(text, '\n')) }
func lastNewline(text []byte) string  { return newlineAt(text, bytes.LastIndexByte(text, '\n')) }

// newlineAt returns the line ending whose \n is at index i. It is \n if i is negative.
func newlineAt(text []byte, i int) string {
	if i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
