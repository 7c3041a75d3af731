package linkstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// Member is a link as a tag's pointer names it.
type Member struct {
	ID        string
	Name      link.Name
	CreatedAt time.Time
}

// MemberOf returns what a pointer would say of a link.
func MemberOf(l *link.Link) Member { return Member{ID: l.ID, Name: l.Name, CreatedAt: l.CreatedAt} }

// ErrTooManyMembers means that more links have a tag than were asked for.
var ErrTooManyMembers = errors.New("too many links have the tag")

// Members returns the links of a team that have all of some tags, newest first. It trusts the pointers, and reads no link.
func (f *Finder) Members(ctx context.Context, team named.Ref, tags []string, most int) (members []Member, err error) {
	filter := Filter{Teams: []named.Ref{team}, Tags: tags}
	if hasPointers, err := f.tagsHavePointers(ctx); err != nil {
		return nil, err
	} else if !hasPointers {
		return f.membersByReading(ctx, filter, most)
	}
	entries, err := f.entries(ctx, filter, "", linksPerRead) // Those of the rarest tag.
	if err != nil {
		return nil, err
	}
	var unchecked []entry
	for isOver := false; !isOver; {
		found, exists, err := entries.next(ctx)
		if err != nil {
			return nil, err
		}
		if isOver = !exists; exists {
			unchecked = append(unchecked, found)
		}
		if !isOver && len(unchecked) < maxEntriesPerRead {
			continue
		}
		if unchecked, err = f.withAllTags(ctx, team.ID, tags, unchecked); err != nil {
			return nil, err
		}
		for i := range unchecked {
			created, _, _ := strings.Cut(unchecked[i].place, "#")
			members = append(members, Member{ID: unchecked[i].linkID(), Name: unchecked[i].name(), CreatedAt: table.ParseSortTime(created)})
		}
		if unchecked = unchecked[:0]; len(members) > most {
			return nil, ErrTooManyMembers
		}
	}
	return members, nil
}

// withAllTags leaves those of one tag's entries that have a pointer under each of the others too.
func (f *Finder) withAllTags(ctx context.Context, teamID string, tags []string, entries []entry) ([]entry, error) {
	if len(tags) == 1 {
		return entries, nil
	}
	for _, tag := range tags {
		partition := tagPartition(teamID, tag)
		keyOf := func(e entry) table.Key { return table.Key{Partition: partition, Sort: e.place + " " + e.name().Key()} }
		pointers, err := f.table.BatchGet(ctx, lists.Convert(entries, keyOf)...)
		if err != nil {
			return nil, fmt.Errorf("look for the links of a tag: %w", err)
		}
		entries = slices.DeleteFunc(entries, func(e entry) bool { _, hasTag := pointers[keyOf(e)]; return !hasTag })
	}
	return entries, nil
}

// membersByReading serves until every link has its pointers.
func (f *Finder) membersByReading(ctx context.Context, filter Filter, most int) (members []Member, err error) {
	for page := (Page{}); err == nil; {
		page, err = f.List(ctx, filter, page.Next, maxEntriesPerRead)
		for i := range page.Links {
			members = append(members, MemberOf(&page.Links[i]))
		}
		if len(members) > most {
			return nil, ErrTooManyMembers
		}
		if page.Next == "" {
			break
		}
	}
	return members, err
}
