package audit

import (
	"context"
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account/erased"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const (
	eventsPerPage = 100
	// maxExamined bounds the cost of one page.
	maxExamined = 5000
)

// Reader reads the log for people and programs.
type Reader struct {
	*Log
	erased  *erased.Names
	baseURL string
}

// NewReader returns a reader that hides erased names, and links to the dashboard at a base.
func NewReader(log *Log, names *erased.Names, baseURL string) Reader {
	return Reader{Log: log, erased: names, baseURL: baseURL}
}

// Page is a page of events, and what it has cost.
type Page struct {
	contract.AuditPage
	Examined int
}

func cursorAt(sort string) string { return base64.RawURLEncoding.EncodeToString([]byte(sort)) }

// Read returns a page of the events of a team, or with no id, of all.
func (r Reader) Read(ctx context.Context, teamID string, asked contract.AuditQuery) (page Page, err error) {
	query, wanted, err := r.parseQuery(teamID, asked)
	if err != nil {
		return page, err
	}
	var keys []table.Key
	var last string
	for entry, err := range r.entries(ctx, query, wanted != filter{}) {
		if err != nil {
			return page, err
		}
		if len(keys) == eventsPerPage || page.Examined == maxExamined {
			page.Next = cursorAt(last)
			break
		}
		page.Examined++
		last = entry.Sort
		if wanted.matches(entry.Search) {
			keys = append(keys, entry.Key)
		}
	}
	if asked.After.Present {
		if page.More = page.Next != ""; !page.More {
			page.Next = cursorAt(max(query.After, query.To+"#"+firstID))
		}
	}
	events, err := r.load(ctx, keys, wanted)
	page.Events = slices.DeleteFunc(events, func(event contract.AuditEvent) bool { return event.ID == "" })
	return page, err
}

// entries yields the keys and the search texts of a range.
func (r Reader) entries(ctx context.Context, query table.Query, needsMany bool) iter.Seq2[table.Item, error] {
	if from, to := query.Bounds(); from > to {
		return table.Each(nil)
	}
	if query.Limit = eventsPerPage + 1; needsMany {
		query.Limit = maxExamined / 5
	}
	return table.All(ctx, r.table, query)
}

// load returns an event for each key. That is the zero one if it has lapsed, is damaged, or matches only by an erased name.
func (r Reader) load(ctx context.Context, keys []table.Key, wanted filter) ([]contract.AuditEvent, error) {
	events, records := make([]contract.AuditEvent, len(keys)), make([]record, len(keys))
	if len(keys) == 0 {
		return events, nil
	}
	items, err := r.table.BatchGet(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read %d audit events: %w", len(keys), err)
	}
	for i, key := range keys {
		if item, exists := items[key]; exists && item.Expires.After(r.now()) {
			if records[i], err = recordKind.Decode(item); table.UnlessDamaged(ctx, err) != nil {
				return nil, err
			}
		}
	}
	hide, err := r.erased.Among(ctx, slices.Concat(lists.Convert(records, record.names)...)...)
	for i, found := range records {
		if found = found.hiding(hide); found.Action != "" && wanted.matches(found.searchText()) {
			events[i] = r.document(keys[i], found)
		}
	}
	return events, err
}

func (r Reader) document(key table.Key, found record) contract.AuditEvent {
	_, id, _ := strings.Cut(key.Sort, "#")
	event := contract.AuditEvent{
		ID:      id,
		At:      found.At.Truncate(time.Millisecond),
		By:      found.By,
		Action:  string(found.Action),
		Subject: found.Subject,
		Team:    found.Team.Name,
		Detail:  found.Detail,
		Name:    found.Name,
	}
	if edit := found.Edit; edit != nil {
		event.LinkID, event.HostChanged, event.Disabled = edit.LinkID, &edit.HostChanged, edit.Disabled
		event.History = r.baseURL + link.Name{Code: edit.LinkKey}.Under("/app/links") + "/history"
	}
	return event
}
