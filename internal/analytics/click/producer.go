package click

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"hoplink/internal/base/age"
	"hoplink/internal/base/chance"
	"hoplink/internal/base/metric"
	"hoplink/internal/store/stream"
)

const (
	attemptTimeout = 250 * time.Millisecond
	// pause is how long a producer only buffers after a failure, so that an outage does not hold every function open.
	pause       = 5 * time.Second
	maxBuffered = 100_000
	// MaxWait is how long a click may wait in a producer. The aggregator remembers producers for twice as long.
	MaxWait = time.Hour
)

// Producer buffers clicks and publishes them in order. It sends a click again until the stream has acknowledged it,
// and numbers each so that the aggregator can tell the repeats.
type Producer struct {
	publisher stream.Publisher
	now       func() time.Time
	id        uint64

	mu       sync.Mutex
	buffer   []Click
	overflow int

	// sending is held for a whole attempt: a second record in flight could overtake the first.
	sending  sync.Mutex
	first    int64
	failedAt time.Time
	dropped  int
}

// NewProducer returns a producer with a new random id.
func NewProducer(publisher stream.Publisher, now func() time.Time) *Producer {
	return &Producer{publisher: publisher, now: now, id: chance.Number(), first: 1}
}

// Add buffers a click. It never waits for the stream.
func (p *Producer) Add(click Click) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.buffer) < maxBuffered {
		p.buffer = append(p.buffer, click)
	} else {
		p.overflow++
	}
}

// Flush publishes the buffered clicks, unless the stream has failed just now.
func (p *Producer) Flush(ctx context.Context) {
	p.sending.Lock()
	defer p.sending.Unlock()
	if age.IsUnder(pause, p.failedAt, p.now()) {
		return
	}
	if err := p.send(ctx); err != nil {
		p.failedAt = p.now()
		slog.Warn("publish clicks; they stay buffered", "err", err)
	}
}

// Close tries until the context ends to publish what is buffered, and reports the rest as dropped.
// It returns how many clicks the producer has dropped in its life.
func (p *Producer) Close(ctx context.Context) (dropped int) {
	p.sending.Lock()
	defer p.sending.Unlock()
	for p.send(ctx) != nil {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			left := len(p.pending())
			p.forget(left)
			p.reportDropped(left, "the stream failed until the process stopped")
			return p.dropped
		}
	}
	return p.dropped
}

func (p *Producer) send(ctx context.Context) error {
	for pending := p.pending(); len(pending) > 0; {
		data, count := Record{Producer: p.id, First: p.first, Clicks: pending}.Encode()
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := p.publisher.Publish(attempt, strconv.FormatUint(p.id, 16), data)
		cancel()
		if err != nil {
			return err
		}
		p.forget(count)
		pending = pending[count:]
	}
	return nil
}

// pending drops what has waited too long, and returns the rest. Add only appends, so the result stays valid.
func (p *Producer) pending() []Click {
	p.mu.Lock()
	pending, overflow := p.buffer, p.overflow
	p.overflow = 0
	p.mu.Unlock()
	stale := 0
	for stale < len(pending) && age.Of(pending[stale].At, p.now()) > MaxWait {
		stale++
	}
	p.forget(stale)
	p.reportDropped(overflow, "the buffer was full")
	p.reportDropped(stale, "they waited for an hour")
	return pending[stale:]
}

func (p *Producer) forget(count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffer = p.buffer[count:]
	p.first += int64(count)
}

func (p *Producer) reportDropped(count int, cause string) {
	p.dropped += count
	if count > 0 {
		slog.Error("clicks dropped", "cause", cause, metric.Count(metric.DroppedClicks, count))
	}
}
