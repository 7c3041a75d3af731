package account

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/settings"
	"hoplink/internal/store/table"
)

// LastUsePartition starts the key of a key's last use. That is an item of its own, so that a function needs no right to write keys.
const LastUsePartition = "last-use#"

type lastUse struct {
	Day time.Time `json:"day"`
}

var lastUseKind = table.RecordKind[lastUse]{Name: "last use of a key", Newest: 1, IsDisposable: true}

func lastUseKey(keyHash string) table.Key { return table.Alone(LastUsePartition + keyHash) }

// noteUse costs an instance one write a day for each key. A failure fails no request.
func (c *Callers) noteUse(ctx context.Context, keyHash string) {
	today := c.now().UTC().Truncate(settings.Day)
	if noted, _ := c.usedOn.GetIfPresent(keyHash); keyHash == "" || noted.Equal(today) {
		return
	}
	c.usedOn.Set(keyHash, today)
	item := lastUseKind.Encode(lastUseKey(keyHash), lastUse{Day: today})
	if err := c.table.Write(context.WithoutCancel(ctx), table.Put(item, table.AnyVersion)); err != nil {
		slog.Warn("record the use of a key", "err", err)
		c.usedOn.Invalidate(keyHash)
	}
}

// lastUses returns the day of each key's last use, by its id.
func (r *records) lastUses(ctx context.Context, keys []keyRecord) (map[string]time.Time, error) {
	items, err := r.table.BatchGet(ctx, lists.Convert(keys, func(key keyRecord) table.Key { return lastUseKey(key.Hash) })...)
	if err != nil {
		return nil, fmt.Errorf("read the last uses of %d keys: %w", len(keys), err)
	}
	days := map[string]time.Time{}
	for _, key := range keys {
		if item, isUsed := items[lastUseKey(key.Hash)]; isUsed {
			use, err := lastUseKind.Decode(item)
			if err != nil && !table.Skip(ctx, err) {
				return nil, err
			}
			days[key.ID] = use.Day
		}
	}
	return days, nil
}
