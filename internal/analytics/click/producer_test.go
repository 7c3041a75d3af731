package click

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// stalling is a stream that does not answer while it is down.
type stalling struct {
	isDown bool
	clicks int
	next   int64
}

func (s *stalling) Publish(ctx context.Context, _ string, data []byte) error {
	if s.isDown {
		<-ctx.Done()
		return ctx.Err()
	}
	var record Record
	err := record.Decode(data)
	s.clicks, s.next = s.clicks+len(record.Clicks), record.First+int64(len(record.Clicks))
	return err
}

func TestAnOutageCostsAQuarterSecondInEveryFiveAndDropsAreCounted(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewJSONHandler(&log, nil)))
	synctest.Test(t, func(t *testing.T) {
		stream := &stalling{isDown: true}
		producer := NewProducer(stream, time.Now)
		flush := func() time.Duration {
			began := time.Now()
			producer.Flush(t.Context())
			return time.Since(began)
		}
		for range 7 {
			producer.Add(Click{LinkFacts: LinkFacts{LinkID: "OLD"}, At: time.Now()})
		}
		if first, second := flush(), flush(); first != 250*time.Millisecond || second != 0 {
			t.Errorf("flushes took %v and %v", first, second)
		}
		time.Sleep(MaxWait)
		for range maxBuffered {
			producer.Add(Click{LinkFacts: LinkFacts{LinkID: "NEW"}, At: time.Now()})
		}
		stream.isDown = false
		flush()
		if stream.clicks != maxBuffered-7 || stream.next != maxBuffered+1 {
			t.Errorf("%d clicks arrived, up to counter %d", stream.clicks, stream.next-1)
		}

		stream.isDown = true
		producer.Add(Click{LinkFacts: LinkFacts{LinkID: "LAST"}, At: time.Now()})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		producer.Close(ctx)
	})
	for _, want := range []string{`full","DroppedClicks":7`, `hour","DroppedClicks":7`, `stopped","DroppedClicks":1`} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %s:\n%s", want, &log)
		}
	}
}
