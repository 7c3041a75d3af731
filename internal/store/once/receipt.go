package once

import (
	"context"
	"errors"
	"slices"
	"time"

	"hoplink/internal/store/table"
)

// An outcome is stored after the work, so it is missing if the work was stored and then reported as failed, or the instance died.
// A receipt covers that gap: it is stored in the change's own transaction.

// sending is a form whose work is under way.
type sending struct {
	form  Form
	table table.Table
	now   time.Time
	life  time.Duration
}

type (
	sendingKey struct{}
	receiptKey struct{}
)

// receiptPrefix starts the sort key of every receipt, which is in the partition of its form.
const receiptPrefix = "receipt#"

// ErrOtherContent refuses a form whose id has already had something else stored for it.
var ErrOtherContent = errors.New("the form's id was used for other content")

func (s sending) keyOf(name string) table.Key {
	return table.Key{Partition: s.form.key().Partition, Sort: receiptPrefix + table.Hash(name)}
}

// receipt returns the sealed result of an earlier sending's change, or nil.
func (s sending) receipt(ctx context.Context, name string) (sealed []byte, version string, err error) {
	found, version, err := entryKind.Load(ctx, s.table, s.keyOf(name))
	if !s.now.Before(found.Until) {
		found.Sealed = nil
	}
	return found.Sealed, version, err
}

// anyReceipt returns one of the receipts that earlier sendings have left, or the zero entry.
func (s sending) anyReceipt(ctx context.Context) (entry, error) {
	items, err := s.table.Query(ctx, table.Query{Partition: s.form.key().Partition, From: receiptPrefix, Limit: 10})
	for _, item := range items {
		if found, _ := entryKind.Decode(item); s.now.Before(found.Until) { // A damaged one is as good as none.
			return found, nil
		}
	}
	return entry{}, err
}

// HasMade reports whether an earlier sending of the form that is being worked on has stored something.
func HasMade(ctx context.Context) bool {
	sent, isForm := ctx.Value(sendingKey{}).(sending)
	if !isForm {
		return false
	}
	found, _ := sent.anyReceipt(ctx) // After a failure, the form is judged as a new one.
	return found.Sealed != nil
}

// KeyOf returns the form that is being worked on as an idempotency key, for a change that has receipts of its own.
func KeyOf(ctx context.Context) string {
	sent, _ := ctx.Value(sendingKey{}).(sending)
	return sent.form.ID
}

// storing returns a context whose writes also store a receipt.
func (s sending) storing(ctx context.Context, name string, sealed []byte, expect string) context.Context {
	item := entryKind.Encode(s.keyOf(name), entry{Until: s.now.Add(s.life), Sealed: sealed, Content: s.form.Content})
	item.Expires = s.now.Add(s.life)
	return context.WithValue(ctx, receiptKey{}, table.Put(item, expect))
}

// Storing takes what a change makes, and returns the context for the one write that stores it.
type Storing[Made any] func(Made) context.Context

// Make is table.Retry for a change that makes something. If an earlier sending of the same form has stored the change,
// it returns what that made instead. The name tells the change from others of the form.
func Make[Made any](ctx context.Context, name string, change func(Storing[Made]) error) (made Made, err error) {
	sent, isForm := ctx.Value(sendingKey{}).(sending)
	err = table.Retry(func() error {
		if !isForm {
			return change(func(result Made) context.Context { made = result; return ctx })
		}
		earlier, version, err := sent.receipt(ctx, name)
		if err != nil {
			return err
		}
		if earlier != nil {
			made, err = open[Made](sent.form, earlier)
			return err
		}
		return change(func(result Made) context.Context {
			made = result
			return sent.storing(ctx, name, seal(sent.form, result), version)
		})
	})
	return made, err
}

// Track returns a context whose writes leave a receipt, and whether an earlier sending of the same form has left one.
// It is for work that is safe to do again, but would then find nothing to do.
func Track(ctx context.Context) (tracked context.Context, hasWritten bool, err error) {
	const name = "any write"
	sent, isForm := ctx.Value(sendingKey{}).(sending)
	if !isForm {
		return ctx, false, nil
	}
	earlier, _, err := sent.receipt(ctx, name)
	return sent.storing(ctx, name, seal(sent.form, true), table.AnyVersion), earlier != nil, err
}

// WithReceipts returns a table that stores the receipts which Make and Track ask for.
func WithReceipts(t table.Table) table.Table { return receipting{t} }

type receipting struct{ table.Table }

func (t receipting) Write(ctx context.Context, writes ...table.Write) error {
	if receipt, isAsked := ctx.Value(receiptKey{}).(table.Write); isAsked && len(writes) < table.MaxWrites {
		writes = append(slices.Clip(writes), receipt)
	}
	return t.Table.Write(ctx, writes...)
}
