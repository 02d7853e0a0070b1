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
	w       io.Writer // nil if there is no terminal
	started time.Time
	read    int
	bar     *progressbar.ProgressBar
}

// NewProgress starts the clock.
func NewProgress(w io.Writer) *Progress {
	if !printers.IsTerminal(w) {
		w = nil
	}
	return &Progress{w: w, started: time.Now()}
}

// Read counts an object.
func (p *Progress) Read() {
	p.read++
	p.show("Reading objects", p.read, -1)
}

// Decided says how many namespaces are done.
func (p *Progress) Decided(done, total int) { p.show("Deciding namespaces", done, total) }

func (p *Progress) show(task string, done, total int) {
	if p.w == nil || time.Since(p.started) < time.Second {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.w), progressbar.OptionSetDescription(task),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

// Clear takes the bar off the screen.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
