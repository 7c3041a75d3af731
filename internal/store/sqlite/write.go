package sqlite

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hoplink/internal/store/table"
)

// Write implements table.Table.
func (t *Table) Write(ctx context.Context, writes ...table.Write) error {
	if err := table.CheckLimits(writes); err != nil {
		return err
	}
	// Plain puts nearly always hold, so they are first tried without a check of their own.
	triesPlain := !slices.ContainsFunc(writes, needsCheck)
	err := t.db.writer.doItems(ctx, len(writes), func(tx *connection) error {
		if triesPlain {
			done, err := t.putAllPlain(tx, writes)
			if err != nil || done == len(writes) {
				return err
			}
			triesPlain = false
			if done > 0 {
				return errStartOver
			}
		}
		for _, write := range writes {
			if err := t.check(tx, write); err != nil {
				return err
			}
		}
		for _, write := range writes {
			if err := t.apply(tx, write); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil || isRefusal(err) {
		return err
	}
	if len(writes) == 0 {
		return fmt.Errorf("write nothing to table %s: %w", t.name, err)
	}
	return fmt.Errorf("write item %.80q and %d more to table %s: %w", writes[0].Item.Key, len(writes)-1, t.name, err)
}

// needsCheck is true of all but a plain put: a conditional one of nothing but data, such as each link's statistics get with every batch.
func needsCheck(write table.Write) bool {
	item := write.Item
	isIndexed := item.Listing != table.Key{} || item.Due != table.Key{} || item.Search != "" || !item.Expires.IsZero()
	return write.Action != table.ActionPut || write.Expect == table.AnyVersion || isIndexed || item.Count != 0
}

// putAllPlain stops at the first put that changes nothing, and returns how many came before it.
func (t *Table) putAllPlain(tx *connection, writes []table.Write) (done int, err error) {
	for i, write := range writes {
		if isDone, err := t.putPlain(tx, write); !isDone || err != nil {
			return i, err
		}
	}
	return len(writes), nil
}

// putPlain takes one short statement. It changes nothing unless the stored item is as expected, and plain too.
func (t *Table) putPlain(tx *connection, write table.Write) (isDone bool, err error) {
	item := write.Item
	if write.Expect == table.Absent {
		return tx.change(t.insertPlain, item.Partition, item.Sort, item.Version, item.Format, item.Data)
	}
	return tx.change(t.updatePlain, item.Version, item.Format, item.Data, item.Partition, item.Sort, write.Expect)
}

// check returns table.ErrConflict unless the write is allowed on the stored item.
func (t *Table) check(tx *connection, write table.Write) error {
	if write.Expect == table.AnyVersion {
		return nil
	}
	var version string
	exists, err := tx.queryRow(t.selectVersion, []any{write.Item.Partition, write.Item.Sort}, &version)
	if err != nil {
		return err
	}
	if !write.IsAllowedOn(version, exists) {
		return table.ErrConflict
	}
	return nil
}

func (t *Table) apply(tx *connection, write table.Write) error {
	item := write.Item
	switch write.Action {
	case table.ActionPut:
		return tx.exec(t.upsert, item.Partition, item.Sort, item.Version, item.Format, item.Data, item.Count,
			item.Listing.Partition, item.Listing.Sort, item.Search, item.Due.Partition, item.Due.Sort, unixOrZero(item.Expires))
	case table.ActionDelete:
		return tx.exec("DELETE FROM "+t.name+" WHERE pk = ? AND sk = ?", item.Partition, item.Sort)
	default:
		return nil
	}
}

// Add implements table.Table.
func (t *Table) Add(ctx context.Context, add table.Addition) (count int64, err error) {
	err = t.db.writer.do(ctx, func(tx *connection) error {
		var stored int64
		_, err := tx.queryRow("SELECT count FROM "+t.name+" WHERE pk = ? AND sk = ?", []any{add.Key.Partition, add.Key.Sort}, &stored)
		if err != nil {
			return err
		}
		count = stored + add.Delta
		if add.Limit > 0 && count > add.Limit {
			return table.ErrLimit
		}
		return tx.exec("INSERT INTO "+t.name+` (pk, sk, format, count, expires) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET count = excluded.count, expires = iif(excluded.expires, excluded.expires, expires)`,
			add.Key.Partition, add.Key.Sort, table.FirstFormat, count, unixOrZero(add.Expires))
	})
	if err == nil || isRefusal(err) {
		return count, err
	}
	return count, fmt.Errorf("add to counter %.80q of table %s: %w", add.Key, t.name, err)
}

func unixOrZero(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
