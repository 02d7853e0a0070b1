package manifest

import (
	"bytes"
	"errors"
	"io"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// windowReadSize bounds how far a decoder reads ahead of the value that it is in.
const windowReadSize = 64 << 10

var errWindowFull = errors.New("window full")

// window stands between a JSON decoder and its input. It keeps the text from the start of
// the current value on, with its position, neither of which the decoder does.
type window struct {
	input  io.Reader
	buffer []byte
	// bufferOffset is where buffer begins in the input.
	bufferOffset int64
	// dropped counts the bytes at the front of buffer that are no longer in the window.
	dropped int
	// start is the position of the window's first byte.
	start diagnostic.Position
}

// Read fails with errWindowFull once the current value is larger than any object may be.
func (w *window) Read(p []byte) (int, error) {
	if len(w.text()) > maxObjectSize+2*windowReadSize {
		return 0, errWindowFull
	}
	if w.dropped > 0 {
		w.buffer = append(w.buffer[:0], w.text()...)
		w.bufferOffset += int64(w.dropped)
		w.dropped = 0
	}
	n, err := w.input.Read(p[:min(len(p), windowReadSize)])
	w.buffer = append(w.buffer, p[:n]...)
	return n, err
}

// text returns all that is in the window. It is valid until the next Read.
func (w *window) text() []byte { return w.buffer[w.dropped:] }

// textUpTo returns what is in the window before an offset in the input.
func (w *window) textUpTo(offset int64) []byte { return w.buffer[w.dropped : offset-w.bufferOffset] }

// startOffset returns where the window begins in the input.
func (w *window) startOffset() int64 { return w.bufferOffset + int64(w.dropped) }

// dropTo forgets what lies before an offset in the input, and the separators that follow it.
func (w *window) dropTo(offset int64) {
	kept := bytes.TrimLeft(w.buffer[offset-w.bufferOffset:], " \t\n,")
	end := len(w.buffer) - len(kept)
	w.start = advance(w.start, w.buffer[w.dropped:end])
	w.dropped = end
}
