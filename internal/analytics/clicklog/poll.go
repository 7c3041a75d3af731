package clicklog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"time"

	"hoplink/internal/analytics/packed"
	"hoplink/internal/base/chance"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/stream"
)

const (
	// maxExamined bounds the work of a poll that wants few of the clicks.
	maxExamined = 200_000
	// maxPollBytes keeps the clicks of a poll, as JSON, within what Lambda can return.
	maxPollBytes = 5 << 20
)

// Poll asks for the clicks of a team that follow a cursor.
type Poll struct {
	TeamID string
	After  Cursor
	// Until, if it is set, repeats the poll that gave it as Next.
	Until *Cursor
	Limit int
	// LinkID, if it is set, leaves out the clicks of all other links.
	LinkID string
	// Erased holds the ids of links whose clicks are left out.
	Erased map[string]bool
	// Scope leaves out the clicks on other domains.
	Scope link.Scope
	// Domains spell the short links.
	Domains link.Domains
}

// Page is the answer to a Poll. Its clicks are in the order of their shards, and within each in the order of the stream.
type Page struct {
	Clicks []contract.Click
	Next   Cursor
	// HasMore means that the log goes on past Next.
	HasMore bool
	// Oldest is when the first of the clicks was logged.
	Oldest time.Time
	// Examined counts the clicks that were read, wanted or not.
	Examined int
}

// polling is a poll under way.
type polling struct {
	Poll
	page          Page
	byShard       map[string][]contract.Click
	clicks, bytes int
}

// Poll returns the next clicks. Following Next gives each click of the log once.
func (l *Log) Poll(ctx context.Context, poll Poll) (Page, error) {
	began := l.retentionFromNow()
	shards, err := l.Shards(ctx, poll.TeamID)
	if err != nil {
		return Page{}, err
	}

	p := &polling{Poll: poll, byShard: map[string][]contract.Click{}}
	p.page.Next = Cursor{caughtUp: cmp.Or(poll.After.caughtUp, began), positions: map[uint64]stream.Position{}}
	for _, shard := range shards { // A shard that is no longer listed has only expired clicks, and drops out of the cursor.
		if position, isKnown := poll.After.positions[tagOf(shard)]; isKnown {
			p.page.Next.positions[tagOf(shard)] = position
		}
	}
	for _, i := range chance.Order(len(shards)) { // In a fixed order, a busy shard could keep the later ones waiting for ever.
		if err := l.pollShard(ctx, p, shards[i]); err != nil {
			return Page{}, err
		}
		if p.page.HasMore {
			break
		}
	}

	if !p.page.HasMore {
		p.page.Next.caughtUp = began
	}
	p.page.Clicks = make([]contract.Click, 0, p.clicks)
	for _, shard := range shards {
		p.page.Clicks = append(p.page.Clicks, p.byShard[shard]...)
	}
	return p.page, nil
}

func (l *Log) pollShard(ctx context.Context, p *polling, shard string) error {
	tag := tagOf(shard)
	after := p.After.positions[tag]
	if p.Until != nil && !p.Until.positions[tag].After(after) {
		return nil
	}

	for chunk, err := range l.Read(ctx, p.TeamID, shard, after) {
		if err != nil {
			return err
		}
		hasExpired := l.isOver(chunk.retention)
		for _, entry := range chunk.Entries {
			if p.Until != nil && entry.Position.After(p.Until.positions[tag]) {
				return nil
			}
			if p.clicks == p.Limit || p.page.Examined == maxExamined || p.bytes > maxPollBytes {
				p.page.HasMore = true
				return nil
			}
			p.page.Next.positions[tag] = entry.Position
			p.page.Examined++
			if !hasExpired && p.wants(entry) {
				p.add(shard, entry, chunk.logged)
			}
		}
	}
	return nil
}

func (p *polling) wants(entry Entry) bool {
	return (p.LinkID == "" || p.LinkID == entry.LinkID) && !p.Erased[entry.LinkID] && p.Scope.Has(link.NameOfKey(entry.LinkKey))
}

func (p *polling) add(shard string, entry Entry, logged time.Time) {
	added := document(shard, entry, p.Domains)
	p.byShard[shard] = append(p.byShard[shard], added)
	p.clicks++
	if p.page.Oldest.IsZero() || logged.Before(p.page.Oldest) {
		p.page.Oldest = logged
	}

	const namesAndTimes, mostBytesPerByte = 450, 6 // JSON spells a control character as \u0001.
	p.bytes += namesAndTimes + len(added.Domain) + len(added.ShortURL) + mostBytesPerByte*(len(added.Code)+len(added.ExternalID))
	p.bytes += len(added.HopID) + mostBytesPerByte*len(added.Variant)
	for _, name := range entry.Names {
		p.bytes += mostBytesPerByte * len(name)
	}
}

// document leaves the visitor's hash out.
func document(shard string, entry Entry, domains link.Domains) contract.Click {
	name := link.NameOfKey(entry.LinkKey)
	seen := contract.Click{
		ID:         entry.ID(shard),
		At:         entry.At.UTC(),
		Code:       name.Code,
		Domain:     domains.Of(name.Domain).Name,
		ShortURL:   domains.ShortURL(name),
		Bot:        entry.IsBot,
		LinkID:     entry.LinkID,
		ExternalID: entry.ExternalID,
		Variant:    entry.Variant,
		HopID:      entry.HopID,
	}
	for _, dimension := range contract.Dimensions {
		*dimension.Of(&seen.ClickNames) = entry.Names[dimension.Number]
	}
	return seen
}

// ID returns the click's id. That includes the time, because a restored SQLite file can give out its positions again.
func (entry Entry) ID(shard string) string {
	identity := packed.AppendText(make([]byte, 0, 128), shard)
	identity = packed.AppendText(identity, string(entry.Position.Sequence))
	identity = packed.AppendCount(identity, entry.Position.Index)
	identity = packed.AppendCount(identity, entry.At.UnixMilli())
	sum := sha256.Sum256(identity)
	return "clk_" + base32.StdEncoding.EncodeToString(sum[:15])
}
