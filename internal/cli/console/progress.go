package console

import (
	"time"

	"github.com/schollz/progressbar/v3"
)

// Progress shows how far long work is: as a bar on a terminal, and elsewhere as a line now and then.
// A failure to draw it must not fail the work, so its errors are dropped.
type Progress struct {
	c   *Console
	bar *progressbar.ProgressBar
	// every is how many things there are between two lines.
	done, total, every int
	things             string
}

// NewProgress starts to show the progress of work on a total of things, such as "links".
func (c *Console) NewProgress(total, every int, things string) *Progress {
	p := &Progress{c: c, total: total, every: every, things: things}
	if _, isTerminal := Terminal(c.Err); isTerminal {
		p.bar = progressbar.NewOptions(max(total, 1),
			progressbar.OptionSetWriter(c.Err),
			progressbar.OptionShowCount(),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionThrottle(100*time.Millisecond))
	}
	return p
}

// Advance counts one more thing as done.
func (p *Progress) Advance() {
	p.done++
	if p.bar != nil {
		_ = p.bar.Add(1)
	} else if p.done%p.every == 0 {
		p.c.Warn("%d of %d %s", p.done, p.total, p.things)
	}
}

// Clear makes room for a line of text.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// Finish ends the bar, if there is one.
func (p *Progress) Finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
