package terminal

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
	"k8s.io/cli-runtime/pkg/printers"
)

// Progress shows how a long run is going. It prints nothing but to a terminal,
// and nothing during the first second.
type Progress struct {
	// out is nil if there is no terminal.
	out         io.Writer
	started     time.Time
	objectsRead int
	// bar is nil while nothing is on the screen.
	bar *progressbar.ProgressBar
}

// unknownTotal makes the bar a spinner.
const unknownTotal = -1

// NewProgress returns a Progress whose quiet first second starts now.
func NewProgress(out io.Writer) *Progress {
	if !printers.IsTerminal(out) {
		out = nil
	}
	return &Progress{out: out, started: time.Now()}
}

// Read records that one more object has been read.
func (p *Progress) Read() {
	p.objectsRead++
	p.show("Reading objects", p.objectsRead, unknownTotal)
}

// Decided records how many of the namespaces have been decided.
func (p *Progress) Decided(done, total int) { p.show("Deciding namespaces", done, total) }

func (p *Progress) show(task string, done, total int) {
	if p.out == nil || time.Since(p.started) < time.Second {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.out),
			progressbar.OptionSetDescription(task),
			progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionSetWidth(20),
			progressbar.OptionSetSpinnerChangeInterval(0),
		)
	}
	_ = p.bar.Set(done) // A bar that cannot be drawn is no reason to stop.
}

// Clear takes the bar off the screen.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
