package linkstore

import "context"

// Count counts a filter's links from a cursor on, until isEnough says to stop. That is given how many it has looked at.
// The cursor that it returns leads to the rest, and is empty if there is none.
func (f *Finder) Count(ctx context.Context, filter Filter, cursor string, isEnough func(int) bool) (links int, next string, err error) {
	reached, err := parseCursor(cursor)
	if err != nil {
		return 0, "", err
	}
	byPointers, err := f.usesPointers(ctx, filter)
	if err != nil {
		return 0, "", err
	}
	hasOnlyKeys := filter.Text == "" && filter.CreatedBy == "" && filter.ExternalID == "" && filter.Keep == nil
	if !hasOnlyKeys || len(filter.Tags) > 1 || len(filter.Tags) == 1 && !byPointers {
		return f.countByReading(ctx, filter, cursor, isEnough)
	}
	entries, err := f.entries(ctx, filter, reached, 4*linksPerRead)
	if err != nil {
		return 0, "", err
	}
	for examined := 0; ; examined++ {
		found, exists, err := entries.next(ctx)
		switch {
		case !exists:
			return links, "", err
		case found.place == reached: // A link that has just been moved can have an entry in two teams.
			continue
		case isEnough(examined):
			return links, formatCursor(reached), nil
		case filter.Domains.IsAll() || filter.Domains.Has(found.name()):
			links++
		}
		reached = found.place
	}
}

func (f *Finder) countByReading(ctx context.Context, filter Filter, cursor string, isEnough func(int) bool) (links int, _ string, _ error) {
	filter.Budget = ShortBudget
	for examined := 0; ; {
		page, err := f.List(ctx, filter, cursor, maxEntriesPerRead)
		// Reading a link costs about as much as looking at so many entries.
		const entriesPerLink = 10
		cursor, links, examined = page.Next, links+len(page.Links), examined+page.Examined+entriesPerLink*len(page.Links)
		if err != nil || cursor == "" || isEnough(examined) {
			return links, cursor, err
		}
	}
}
