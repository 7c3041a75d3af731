package clicklog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/packed"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// A click that has a token is found by its time, which the token tells. A partition covers a moment of one team, and its items
// list the starts of that moment's tokens with their positions. So a busy team's clicks share items, and none says anything of a person.
const (
	tokensPrefix = "tokens#"
	moment       = 50 * time.Millisecond
	// tokenStart is how many characters of a token are listed.
	tokenStart    = 6
	tokensPerItem = 1000
)

var tokensKind = table.Kind{Name: "list of tracked clicks", Newest: 1}

func momentOf(at time.Time) int64 { return at.UnixMilli() / moment.Milliseconds() }

func tokensPartition(teamID string, of int64) string {
	return tokensPrefix + teamID + "#" + strconv.FormatInt(of, 10)
}

func startOf(token string) string { return token[:min(len(token), tokenStart)] }

// indexTokens follows the clicks' own items. A batch that is cut differently may list a click twice.
func (l *Log) indexTokens(ctx context.Context, teamID, shard string, entries []Entry) error {
	const concurrentWrites = 16
	byMoment := map[int64][]Entry{}
	for _, entry := range entries {
		if entry.HopID != "" {
			byMoment[momentOf(entry.At)] = append(byMoment[momentOf(entry.At)], entry)
		}
	}
	var group errgroup.Group
	group.SetLimit(concurrentWrites)
	for _, of := range slices.Sorted(maps.Keys(byMoment)) {
		for some := range slices.Chunk(byMoment[of], tokensPerItem) {
			var data []byte
			var positions positionWriter
			for _, entry := range some {
				data = positions.append(packed.AppendText(data, startOf(entry.HopID)), entry.Position)
			}
			sort := shard + " " + sortKey(some[0].Position) + "+" + strconv.Itoa(len(some))
			item := tokensKind.NewItem(table.Key{Partition: tokensPartition(teamID, of), Sort: sort}, data)
			item.Expires = l.now().Add(l.lifetime())
			group.Go(func() error { return l.put(ctx, item) })
		}
	}
	return group.Wait()
}

// positionsIn returns those in an item whose tokens start in one way.
func positionsIn(item table.Item, start string) (found []stream.Position, err error) {
	var positions positionReader
	reader := packed.NewReader(item.Data)
	for reader.More() {
		listed, position := reader.Bytes(), positions.read(reader)
		if string(listed) == start {
			found = append(found, position)
		}
	}
	return found, tokensKind.DecodeError(item, reader.Err())
}

func tokensInspector() table.Inspector {
	return table.Inspector{Prefix: tokensPrefix, Decode: func(_ context.Context, _ table.Table, item table.Item) error {
		_, err := positionsIn(item, "")
		return err
	}}
}

// Find returns the click that has a token, and its id. That is empty if the log does not have the click, or not yet.
func (l *Log) Find(ctx context.Context, teamID, token string, at time.Time) (found Entry, id string, err error) {
	for item, err := range table.All(ctx, l.table, table.Query{Partition: tokensPartition(teamID, momentOf(at))}) {
		if err != nil {
			return found, "", fmt.Errorf("look for a tracked click of team %s: %w", teamID, err)
		}
		positions, err := positionsIn(item, startOf(token))
		if err := table.UnlessDamaged(ctx, err); err != nil {
			return found, "", err
		}
		shard := item.Sort[:max(strings.LastIndexByte(item.Sort, ' '), 0)]
		for _, position := range positions {
			if found, err = l.entryAt(ctx, teamID, shard, position); err != nil {
				return found, "", problem.Wrap(err, "read a tracked click of team %s", teamID)
			}
			if found.Click != nil && found.HopID == token {
				return found, found.ID(shard), nil
			}
		}
	}
	return Entry{}, "", nil
}

// entryAt returns the zero Entry if the click has left the log.
func (l *Log) entryAt(ctx context.Context, teamID, shard string, position stream.Position) (Entry, error) {
	for _, in := range slices.Backward(tiers) { // Most people convert within the days of the fresh tier.
		items, err := l.table.Query(ctx, table.Query{Partition: partition(teamID, shard, in), From: sortKey(position), Limit: 1})
		if err != nil {
			return Entry{}, err
		}
		for _, item := range items {
			found, err := pick(item, position)
			if err = table.UnlessDamaged(ctx, err); err != nil || found.Click != nil {
				return found, err
			}
		}
	}
	return Entry{}, nil
}

var spareChunks = sync.Pool{New: func() any { return new(Chunk) }}

func pick(item table.Item, position stream.Position) (Entry, error) {
	chunk, _ := spareChunks.Get().(*Chunk)
	defer spareChunks.Put(chunk)
	err := chunk.decode(item, stream.Position{Sequence: position.Sequence, Index: position.Index - 1})
	if err != nil || len(chunk.Entries) == 0 || chunk.Entries[0].Position != position {
		return Entry{}, err
	}
	return Entry{Click: new(*chunk.Entries[0].Click), Position: position}, nil
}
