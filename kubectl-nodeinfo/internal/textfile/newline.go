package textfile

import (
	"bytes"
	"io"
)

// NormalizeNewlines turns each \r\n and \r of UTF-8 text into \n. That changes no
// meaning: YAML reads all three alike, and JSON allows them only between tokens.
func NormalizeNewlines(text io.Reader) io.Reader {
	return &newlineNormalizer{text: text}
}

type newlineNormalizer struct {
	text io.Reader
	// afterCR is true if the last byte read was \r, since a \r\n may span two reads.
	afterCR bool
}

func (n *newlineNormalizer) Read(p []byte) (int, error) {
	size, err := n.text.Read(p)
	if !n.afterCR && bytes.IndexByte(p[:size], '\r') < 0 {
		return size, err
	}
	kept := p[:0]
	for _, b := range p[:size] {
		endsCRLF := b == '\n' && n.afterCR
		n.afterCR = b == '\r'
		if b == '\r' {
			kept = append(kept, '\n')
		} else if !endsCRLF {
			kept = append(kept, b)
		}
	}
	return len(kept), err
}
