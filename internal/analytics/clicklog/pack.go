package clicklog

import (
	"context"
	"time"

	"hoplink/internal/store/table"
)

// maxRunTime bounds how much longer than its own time a click stays in the log because it was packed with later ones.
const maxRunTime = 2 * time.Hour

// Packer copies fresh clicks into the packed tier. It is given every chunk that one call of Read yields,
// from a position up to which the packed tier is complete.
type Packer struct {
	log       *Log
	partition string

	run itemWriter
	// first and last are the terms of the run's first and last clicks.
	first, last retention
}

// NewPacker returns a packer for a team's log on a shard.
func NewPacker(log *Log, teamID, shard string) *Packer {
	return &Packer{log: log, partition: partition(teamID, shard, packedTier)}
}

// Add takes the next chunk.
func (p *Packer) Add(ctx context.Context, chunk *Chunk) error {
	if chunk.tier == packedTier || p.log.isOver(chunk.retention) {
		return nil
	}
	if len(chunk.item.Data) >= maxItemBytes/2 { // A busy team's items are large enough as they are.
		copied := table.NewItem(table.Key{Partition: p.partition, Sort: chunk.item.Sort}, chunk.item.Data)
		copied.Expires = chunk.end(p.log.days)
		if err := p.Flush(ctx); err != nil {
			return err
		}
		return p.log.put(ctx, copied)
	}
	for _, entry := range chunk.Entries {
		if p.run.isFull() || len(p.run.clicks) == 0 || chunk.logged.Sub(p.first.logged) > maxRunTime || chunk.days != p.first.days {
			if err := p.Flush(ctx); err != nil {
				return err
			}
			p.first = chunk.retention
		}
		p.run.add(entry)
		p.last = chunk.retention
	}
	return nil
}

// Flush stores the clicks that have been collected.
func (p *Packer) Flush(ctx context.Context) error {
	if len(p.run.clicks) == 0 {
		return nil
	}
	item := p.run.item(p.partition, p.last, p.log.days)
	p.run.reset()
	return p.log.put(ctx, item)
}
