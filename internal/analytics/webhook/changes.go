package webhook

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/journal"
	"hoplink/internal/store/table"
)

// changesPerMessage leaves room for the hook's progress in the transaction that deletes a message's notices.
const changesPerMessage = 50

func noticeKeys(h hook, sorts []string) []table.Key {
	return lists.Convert(sorts, func(sort string) table.Key { return table.Key{Partition: journal.NoticesOf(h.ID), Sort: sort} })
}

// oldestNotices returns the first notices that wait for a hook, with their items' sort keys.
func oldestNotices(ctx context.Context, t table.Table, h hook, limit int) (notices []journal.Notice, sorts []string, err error) {
	if !h.wantsChanges() {
		return nil, nil, nil
	}
	items, err := t.Query(ctx, table.Query{Partition: journal.NoticesOf(h.ID), Limit: limit})
	if err != nil {
		return nil, nil, fmt.Errorf("read the notices of webhook %s: %w", h.ID, err)
	}
	for _, item := range items {
		notice, err := journal.NoticeKind.Decode(item)
		if table.DamageIn(err) != nil && notices != nil {
			break // It is the first of the next message.
		}
		if err != nil {
			return nil, nil, err
		}
		if notices != nil && notice.Type != notices[0].Type { // A message has one type.
			break
		}
		notices = append(notices, notice)
		sorts = append(sorts, item.Sort)
	}
	return notices, sorts, nil
}

// advanceChanges is advanceClicks for the changes to links. It drops a notice that is damaged, and leaves word of that.
func (d *Deliverer) advanceChanges(
	ctx context.Context, h hook, state *progress,
) (content contract.WebhookMessage, hasChanged bool, err error) {
	for isShortened := false; ; isShortened = true {
		content, hasChanged, err = d.nextChanges(ctx, h, state)
		damage := table.DamageIn(err)
		if damage == nil {
			return content, hasChanged || isShortened, err
		}
		if state.Pending != nil {
			state.Pending.Notices = slices.DeleteFunc(state.Pending.Notices, func(sort string) bool { return sort == damage.Item.Sort })
		}
		state.shorten(loss(d.now(), contract.LinkEdited, "A change to a link was damaged before it could be delivered."))
		if err := d.table.Write(ctx, table.Delete(damage.Item.Key, table.AnyVersion)); err != nil {
			return content, false, err
		}
	}
}

func (d *Deliverer) nextChanges(
	ctx context.Context, h hook, state *progress,
) (content contract.WebhookMessage, hasChanged bool, err error) {
	if state.Pending == nil {
		notices, sorts, err := oldestNotices(ctx, d.table, h, changesPerMessage)
		if err != nil || notices == nil {
			return content, false, err
		}
		d.checkLag(h, notices[0].At)
		state.Pending = &message{ID: newMessageID(), Notices: sorts, Timestamp: d.now().UTC().Truncate(time.Millisecond), Oldest: notices[0].At}
		return d.changesMessage(notices), true, nil
	}
	keys := noticeKeys(h, state.Pending.Notices)
	items, err := d.table.BatchGet(ctx, keys...)
	if err != nil {
		return content, false, fmt.Errorf("read the notices of webhook %s: %w", h.ID, err)
	}
	if len(items) < len(keys) {
		const cause = "Changes to links were dropped before they could be delivered. They wait for %d days."
		keys = slices.DeleteFunc(keys, func(key table.Key) bool { _, isThere := items[key]; return !isThere })
		state.Pending.Notices = lists.Convert(keys, func(key table.Key) string { return key.Sort })
		if state.shorten(loss(d.now(), contract.LinkEdited, fmt.Sprintf(cause, journal.NoticeDays))); state.Pending == nil {
			return content, true, nil
		}
	}
	notices := make([]journal.Notice, len(keys))
	for i, key := range keys {
		if notices[i], err = journal.NoticeKind.Decode(items[key]); err != nil {
			return content, false, err
		}
	}
	return d.changesMessage(notices), true, nil
}

func (d *Deliverer) changesMessage(notices []journal.Notice) contract.WebhookMessage {
	links := lists.Convert(notices, func(notice journal.Notice) contract.LinkChange { return notice.Document(d.domains) })
	return contract.WebhookMessage{Type: notices[0].Type, Data: contract.WebhookData{Links: links}}
}
