package rollup

import (
	"context"
	"fmt"
	"slices"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/packed"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/lists"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

const (
	partBytes      = 256 << 10
	outlinesAtOnce = 100
)

var summaryKind = table.Kind{Name: "summary", Newest: 1}

// summary is the clicks of a period. Its outline is an item by itself, since many readers need no more.
type summary struct {
	outline
	figures *tally.Figures
}

// outline says when a period's clicks were, and for a day, where in the log they are.
type outline struct {
	timeline  tally.Timeline
	stretches map[string]logRange
}

// logRange is the part of a shard's log that holds a day's clicks, among others.
type logRange struct{ after, last stream.Position }

func newOutline() outline {
	return outline{timeline: tally.Timeline{}, stretches: map[string]logRange{}}
}

func newSummary() *summary { return &summary{outline: newOutline(), figures: tally.NewFigures()} }

// extend grows the shard's range of the log to cover another range.
func (o outline) extend(shard string, by logRange) {
	if known, isKnown := o.stretches[shard]; isKnown {
		if by.after.After(known.after) {
			by.after = known.after
		}
		if known.last.After(by.last) {
			by.last = known.last
		}
	}
	o.stretches[shard] = by
}

func (o outline) encode() []byte {
	data := packed.AppendCount(nil, len(o.timeline))
	for date, buckets := range o.timeline {
		data = buckets.Append(packed.AppendCount(data, int64(date)))
	}
	for shard, found := range o.stretches {
		data = packed.AppendText(data, shard)
		data = clicklog.AppendPosition(data, found.after)
		data = clicklog.AppendPosition(data, found.last)
	}
	return data
}

// merge adds what encode wrote.
func (o outline) merge(item table.Item) error {
	reader := packed.NewReader(item.Data)
	for range reader.Length() {
		o.timeline.On(tally.Date(reader.Count())).Read(reader)
	}
	for reader.More() {
		shard := reader.Text()
		o.extend(shard, logRange{after: clicklog.ReadPosition(reader), last: clicklog.ReadPosition(reader)})
	}
	return summaryKind.DecodeError(item, reader.Err())
}

// keys returns the key of a summary's outline, and then those of its figures.
func (s stored) keys(teamID string) []table.Key {
	name := s.first.String()
	if s.isMonth {
		name = s.first.Start().Format("2006-01")
	}
	keys := make([]table.Key, 1+s.parts)
	for part := range keys {
		keys[part] = table.Key{Partition: partition(teamID), Sort: fmt.Sprintf("%s#%d#%d", name, s.generation, part)}
	}
	return keys
}

// contents returns the data of the summary's items.
func (s *summary) contents() [][]byte {
	return slices.AppendSeq([][]byte{s.encode()}, slices.Chunk(s.figures.Encode(), partBytes))
}

// readAll fails with table.ErrConflict if an item has gone, which means that a fold has replaced its summary.
func (s *Store) readAll(ctx context.Context, keys []table.Key) ([]table.Item, error) {
	found, err := s.table.BatchGet(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", keys[0].Partition, err)
	}
	if len(found) < len(keys) {
		return nil, table.ErrConflict
	}
	return lists.Convert(keys, func(key table.Key) table.Item { return found[key] }), nil
}

// readOutlines calls visit with the item of each summary's outline.
func (s *Store) readOutlines(ctx context.Context, teamID string, summaries []stored, visit func(table.Item) error) error {
	for some := range slices.Chunk(summaries, outlinesAtOnce) {
		items, err := s.readAll(ctx, lists.Convert(some, func(summary stored) table.Key { return summary.keys(teamID)[0] }))
		if err != nil {
			return err
		}
		for _, item := range items {
			if err := visit(item); err != nil && !table.Skip(ctx, err) {
				return err
			}
		}
	}
	return nil
}

// addFigures adds the figures of some summaries to a sum.
func (s *Store) addFigures(ctx context.Context, teamID string, summaries []stored, sum *tally.Figures) error {
	for _, summary := range summaries {
		items, err := s.readAll(ctx, summary.keys(teamID)[1:])
		if err != nil {
			return err
		}
		data := slices.Concat(lists.Convert(items, func(item table.Item) []byte { return item.Data })...)
		if err := summaryKind.DecodeError(items[0], sum.MergeEncoded(data)); err != nil && !table.Skip(ctx, err) {
			return err
		}
	}
	return nil
}

// addSummaries adds stored summaries to one that is being built.
func (s *Store) addSummaries(ctx context.Context, teamID string, summaries []stored, sum *summary) error {
	if err := s.readOutlines(ctx, teamID, summaries, sum.merge); err != nil {
		return err
	}
	return s.addFigures(ctx, teamID, summaries, sum.figures)
}
