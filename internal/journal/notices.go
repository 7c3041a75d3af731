package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

const (
	// NoticesPartition starts the key of every notice. Each webhook has its own, and deletes those that it has sent.
	// A cursor in one shared list would not do, since transactions do not commit in the order of their clocks.
	NoticesPartition = "notices#"
	// NoticeDays is how long a notice waits to be sent.
	NoticeDays = 30
)

// Notice is a change to a link that a webhook has not sent yet.
type Notice struct {
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	At         time.Time `json:"at"`
	By         string    `json:"by"`
	LinkID     string    `json:"link"`
	LinkKey    string    `json:"code"`
	Team       string    `json:"team"`
	URL        string    `json:"url,omitzero"`
	Title      string    `json:"title,omitzero"`
	Tags       []string  `json:"tags,omitempty"`
	ExternalID string    `json:"externalId,omitzero"`
	Changed    []string  `json:"changed,omitempty"`
	Restored   bool      `json:"restored,omitzero"`
	Erased     bool      `json:"erased,omitzero"`
}

// NoticeKind is how notices are stored.
var NoticeKind = table.RecordKind[Notice]{Name: "notice", Newest: 1}

// NoticesOf returns the partition of a webhook's notices, in which the oldest is first.
func NoticesOf(hookID string) string { return NoticesPartition + hookID }

func noticeOf(eventType string, l link.Link) Notice {
	return Notice{
		Type:       eventType,
		LinkID:     l.ID,
		LinkKey:    l.Key(),
		Team:       l.Team.Name,
		URL:        cmp.Or(l.URL, l.ExpiredURL),
		Title:      l.Title,
		Tags:       l.Tags,
		ExternalID: l.ExternalID,
	}
}

func (n Notice) erased() Notice {
	n.URL = ""
	n.Title = ""
	n.Tags = nil
	n.ExternalID = ""
	n.Erased = true
	return n
}

// Document returns what a receiver gets.
func (n Notice) Document(domains link.Domains) contract.LinkChange {
	name := link.NameOfKey(n.LinkKey)
	return contract.LinkChange{
		ID:         n.ID,
		At:         n.At,
		By:         n.By,
		LinkID:     n.LinkID,
		ExternalID: n.ExternalID,
		Code:       name.Code,
		Domain:     domains.Of(name.Domain).Name,
		ShortURL:   domains.ShortURL(name),
		Team:       n.Team,
		URL:        n.URL,
		Title:      n.Title,
		Tags:       n.Tags,
		Changed:    n.Changed,
		Restored:   n.Restored,
		Erased:     n.Erased,
	}
}

func (n Notice) item(key table.Key) table.Item {
	item := NoticeKind.Encode(key, n)
	item.Expires = n.At.AddDate(0, 0, NoticeDays)
	return item
}

func (j *Journal) notify(ctx context.Context, by account.Caller, team named.Ref, notice Notice) (writes []table.Write, err error) {
	listeners, err := j.listeners.Of(ctx, by, team)
	if err != nil || len(listeners) == 0 {
		return nil, err
	}
	now := j.now().UTC()
	notice.ID = "chg_" + table.NewID()
	notice.At = now.Truncate(time.Millisecond)
	notice.By = by.User.Name
	sort := fmt.Sprintf("%s#%08x%s", table.SortTime(now), j.written.Add(1), notice.ID[4:12])
	for _, listener := range listeners {
		if slices.Contains(listener.Events, notice.Type) {
			writes = append(writes, table.Put(notice.item(table.Key{Partition: NoticesOf(listener.HookID), Sort: sort}), table.Absent))
		}
	}
	return writes, nil
}

// Forget takes some erased links' destinations, titles and external ids out of the notices that wait for a team's webhooks.
func (j *Journal) Forget(ctx context.Context, by account.Caller, team named.Ref, linkIDs map[string]bool) error {
	listeners, err := j.listeners.Of(ctx, by, team)
	if err != nil {
		return err
	}
	forget := func(notice *Notice) (isChanged bool) {
		isChanged = linkIDs[notice.LinkID] && !notice.Erased
		*notice = notice.erased()
		return isChanged
	}
	for _, listener := range listeners {
		if err := NoticeKind.RewriteAll(ctx, j.table, NoticesOf(listener.HookID), forget); err != nil {
			return err
		}
	}
	return nil
}
