package audit

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

const (
	eventsPerPage = 100
	// maxExamined bounds the cost of one page.
	maxExamined = 5000
)

// Page is a page of events, and what it has cost.
type Page struct {
	contract.AuditPage
	Examined int
}

// Read returns a page of the events of a team, or with no id, of all.
func (l *Log) Read(ctx context.Context, teamID string, asked contract.AuditQuery) (Page, error) {
	wanted, err := parseFilter(asked)
	if err != nil {
		return Page{}, err
	}
	query, err := l.parseRange(asked)
	if err != nil {
		return Page{}, err
	}
	query.Partition = Partition + teamID
	if teamID == "" {
		query.Index = table.ListingIndex
		query.Partition = allEvents
	}
	page := Page{AuditPage: contract.AuditPage{Events: []contract.AuditEvent{}}}
	if from, to := query.Bounds(); from > to {
		return page, nil
	}
	keys, err := l.find(ctx, query, wanted, &page)
	if err != nil || keys == nil {
		return page, err
	}
	items, err := l.table.BatchGet(ctx, keys...)
	if err != nil {
		return page, fmt.Errorf("read %d audit events: %w", len(keys), err)
	}
	for _, key := range keys {
		item, exists := items[key]
		if !exists || !item.Expires.After(l.now()) {
			continue
		}
		found, err := recordKind.Decode(item)
		if table.Skip(ctx, err) {
			continue
		}
		if err != nil {
			return page, err
		}
		page.Events = append(page.Events, found.document())
	}
	return page, nil
}

// find returns the keys of a page's events, and notes in the page where the next one starts.
func (l *Log) find(ctx context.Context, query table.Query, wanted filter, page *Page) (keys []table.Key, err error) {
	query.Limit = eventsPerPage + 1
	if wanted != (filter{}) {
		query.Limit = maxExamined / 5
	}
	var lastExamined string
	for entry, err := range table.All(ctx, l.table, query) {
		if err != nil {
			return nil, fmt.Errorf("list audit events: %w", err)
		}
		if len(keys) == eventsPerPage || page.Examined == maxExamined {
			page.Next = base64.RawURLEncoding.EncodeToString([]byte(lastExamined))
			break
		}
		page.Examined++
		lastExamined = entry.Sort
		if wanted.matches(entry.Search) {
			keys = append(keys, entry.Key)
		}
	}
	return keys, nil
}

func (r record) document() contract.AuditEvent {
	return contract.AuditEvent{
		At:      r.At.Truncate(time.Millisecond),
		By:      r.By,
		Action:  string(r.Action),
		Subject: r.Subject,
		Team:    r.Team.Name,
		Detail:  r.Detail,
	}
}
