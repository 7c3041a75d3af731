package linkstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

// Each tag of a team has an item, which lists it and keeps its count. No counter could be exact, or take part in the transactions
// of 200 creates a second. So before a tag's pointers change, its item is marked as busy for a few minutes.
// A reader counts the pointers of a busy tag. Once the time is over, the sweep counts them, and stores the count.

const (
	tagsPrefix = "tags#"
	// A mark is renewed once it has less than half of busyFor left. That is still far longer than any write takes.
	busyFor = 4 * time.Minute

	// MaxTags is how many of a team's tags are listed.
	MaxTags = 10_000
	// A request counts up to leastCounted pointers of each busy tag. Those that have more then share mostCounted.
	leastCounted, mostCounted = 100, 200_000
)

type tagRecord struct {
	BusyUntil time.Time `json:"busyUntil,omitzero"`
	// Name is the spelling of the oldest link, and Links counts them by the key of their domain. Both are set unless the tag is busy.
	Name  string         `json:"name,omitzero"`
	Links map[string]int `json:"links,omitempty"`
}

var tagKind = table.RecordKind[tagRecord]{Name: "tag", Newest: 1, IsDisposable: true}

// tagKeyOf returns the key of the item of the tag that has a pointer.
func tagKeyOf(pointer table.Key) (key table.Key, isTag bool) {
	rest, isTag := strings.CutPrefix(pointer.Partition, tagPointerPrefix)
	teamID, folded, _ := strings.Cut(rest, "#")
	return table.Key{Partition: tagsPrefix + teamID, Sort: folded}, isTag
}

// busyTags remembers until when this instance has marked some tags, so that a tag in steady use costs a write every two minutes.
type busyTags struct {
	mu    sync.Mutex
	until map[table.Key]time.Time
}

func (b *busyTags) get(key table.Key) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.until[key]
}

func (b *busyTags) set(key table.Key, until time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.until == nil || len(b.until) == MaxTags {
		b.until = map[table.Key]time.Time{}
	}
	b.until[key] = until
}

// markTags goes before writes that change pointers.
func (s *Store) markTags(ctx context.Context, writes []table.Write, now time.Time) error {
	for _, write := range writes {
		key, isTag := tagKeyOf(write.Item.Key)
		if !isTag || s.busy.get(key).Sub(now) > busyFor/2 {
			continue
		}
		item := busyTag(key, now.Add(busyFor))
		if err := s.table.Write(ctx, table.Put(item, table.AnyVersion)); err != nil {
			return fmt.Errorf("mark a tag as busy: %w", err)
		}
		s.busy.set(key, now.Add(busyFor))
	}
	return nil
}

func busyTag(key table.Key, until time.Time) table.Item {
	item := tagKind.Encode(key, tagRecord{BusyUntil: until})
	// Another instance may have stored a slightly later time, which this one replaces.
	item.Due = due.Chores.At(until.Add(time.Minute), table.Hash(key.Partition, key.Sort))
	return item
}

// IsTag reports whether a key from the queue of chores is that of a tag, for SettleTag.
func IsTag(key table.Key) bool { return strings.HasPrefix(key.Partition, tagsPrefix) }

// SettleTag stores the count of a tag that is no longer busy, or removes the tag if no link has it.
func (f *Finder) SettleTag(ctx context.Context, key table.Key, now time.Time) error {
	const mostStored = 2_000_000 // More would not be counted within a run.
	stored, version, err := tagKind.Load(ctx, f.table, key)
	if err != nil || version == table.Absent || stored.Links != nil || now.Before(stored.BusyUntil) {
		return err
	}
	counted, total, err := f.countPointers(ctx, key, mostStored)
	switch {
	case err != nil:
		return err
	case total == 0:
		return f.table.Write(ctx, table.Delete(key, version))
	case total > mostStored:
		counted = tagRecord{}
	}
	return f.table.Write(ctx, table.Put(tagKind.Encode(key, counted), version))
}

// countPointers stops at one more than most.
func (f *Finder) countPointers(ctx context.Context, key table.Key, most int) (counted tagRecord, total int, err error) {
	counted.Links = map[string]int{}
	partition := tagPointerPrefix + strings.TrimPrefix(key.Partition, tagsPrefix) + "#" + key.Sort
	for pointer, err := range table.All(ctx, f.table, table.Query{Partition: partition, Limit: min(most+1, maxEntriesPerRead)}) {
		if err != nil {
			return counted, 0, fmt.Errorf("count the links of a tag: %w", err)
		}
		if counted.Name == "" && named.Fold(string(pointer.Data)) == key.Sort {
			counted.Name = string(pointer.Data)
		}
		_, linkKey, _ := strings.Cut(pointer.Sort, " ")
		counted.Links[link.NameOfKey(linkKey).Domain]++
		if total++; total > most {
			break
		}
	}
	return counted, total, nil
}

// Tag is a tag that some links have.
type Tag struct {
	Name  string
	Links int
	// HasMore means that there were too many to count them all.
	HasMore bool
}

// Tags returns up to MaxTags of a team's tags, and whether it has more.
func (f *Finder) Tags(ctx context.Context, team named.Ref, domains link.Scope) (tags []Tag, hasMore bool, err error) {
	hasPointers, err := f.tagsHavePointers(ctx)
	if err != nil {
		return nil, false, err
	}
	if !hasPointers {
		return f.tagsInIndex(ctx, team, domains)
	}
	items, err := f.table.Query(ctx, table.Query{Partition: tagsPrefix + team.ID, Limit: MaxTags + 1})
	if err != nil {
		return nil, false, fmt.Errorf("list the tags of team %s: %w", team.ID, err)
	}
	hasMore, items = len(items) > MaxTags, items[:min(len(items), MaxTags)]
	records := make([]tagRecord, len(items))
	var uncounted []int
	for i, item := range items {
		if records[i], _ = tagKind.Decode(item); records[i].Links == nil { // A damaged one is counted like a busy one.
			uncounted = append(uncounted, i)
		}
	}
	for round := 0; round < 2 && len(uncounted) > 0; round++ {
		most := max(round*mostCounted/len(uncounted), leastCounted)
		totals := make([]int, len(items))
		group, counting := errgroup.WithContext(ctx)
		group.SetLimit(concurrentSources)
		for _, i := range uncounted {
			group.Go(func() (err error) {
				records[i], totals[i], err = f.countPointers(counting, items[i].Key, most)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, false, err
		}
		uncounted = slices.DeleteFunc(uncounted, func(i int) bool { return totals[i] <= most })
	}
	for i, record := range records {
		tag := Tag{Name: cmp.Or(record.Name, items[i].Sort)}
		_, tag.HasMore = slices.BinarySearch(uncounted, i)
		for domain, links := range record.Links {
			if domains.Has(link.Name{Domain: domain}) {
				tag.Links += links
			}
		}
		tags = append(tags, tag)
	}
	return slices.DeleteFunc(tags, func(tag Tag) bool { return tag.Links == 0 && !tag.HasMore }), hasMore, nil
}
