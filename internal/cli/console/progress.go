package console

import (
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress shows how far long work is: as a bar on a terminal, and elsewhere as a line now and then.
// A failure to draw it must not fail the work, so its errors are dropped.
type progress struct {
	c   *Console
	bar *progressbar.ProgressBar
	// every is how many things there are between two lines.
	done, total, every int
	things             string
}

func (c *Console) NewProgress(total, every int, things string) *progress {
	p := &progress{c: c, total: total, every: every, things: things}
	if _, isTerminal := Terminal(c.Err); isTerminal {
		p.bar = progressbar.NewOptions(max(total, 1),
			progressbar.OptionSetWriter(c.Err),
			progressbar.OptionShowCount(),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionThrottle(100*time.Millisecond))
	}
	return p
}

func (p *progress) Advance() {
	p.done++
	if p.bar != nil {
		_ = p.bar.Add(1)
	} else if p.done%p.every == 0 {
		p.c.Warn("%d of %d %s", p.done, p.total, p.things)
	}
}

// Clear makes room for a line of text.
func (p *progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

func (p *progress) Finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
