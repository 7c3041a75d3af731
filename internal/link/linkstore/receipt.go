package linkstore

import (
	"context"
	"fmt"
	"time"

	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// receiptLife is how long an Idempotency-Key is honoured.
const receiptLife = 24 * time.Hour

// Receipt records what a request with an Idempotency-Key did.
type Receipt struct {
	// Request is a hash of the request.
	Request string    `json:"request"`
	LinkKey string    `json:"code,omitzero"`
	LinkID  string    `json:"link,omitzero"`
	Reused  bool      `json:"reused,omitzero"`
	At      time.Time `json:"at"`
}

var receiptKind = table.RecordKind[Receipt]{Name: "receipt", Newest: 1, IsDisposable: true}

// LinkName returns the name of the link that the request was answered with.
func (r Receipt) LinkName() link.Name { return link.NameOfKey(r.LinkKey) }

// ReceiptSlot is the place of one receipt, as it was read.
type ReceiptSlot struct {
	// Receipt is nil when the slot is free.
	Receipt *Receipt

	key     table.Key
	version string
}

// ReceiptSlot reads the slot that has this id, which is stored only as a hash.
func (s *Store) ReceiptSlot(ctx context.Context, now time.Time, id ...string) (ReceiptSlot, error) {
	key := table.Alone("receipt#" + table.Hash(id...))
	receipt, version, err := receiptKind.Load(ctx, s.table, key)
	slot := ReceiptSlot{key: key, version: version}
	if now.Sub(receipt.At) < receiptLife { // The table keeps expired items for a while.
		slot.Receipt = &receipt
	}
	return slot, err
}

// Fill returns the write that stores the receipt, unless another request has filled the slot.
func (slot ReceiptSlot) Fill(receipt Receipt) table.Write {
	item := receiptKind.Encode(slot.key, receipt)
	item.Expires = receipt.At.Add(receiptLife)
	return table.Put(item, slot.version)
}

// Free returns the write that empties a filled slot. It puts an expired receipt there, which needs no right to delete.
func (slot ReceiptSlot) Free() table.Write {
	return slot.Fill(Receipt{At: slot.Receipt.At.Add(-receiptLife)})
}

// WriteReceipt applies what Fill or Free has returned, where there is no link to store with it.
func (s *Store) WriteReceipt(ctx context.Context, write table.Write) error {
	if err := s.table.Write(ctx, write); err != nil {
		return fmt.Errorf("store a receipt: %w", err)
	}
	return nil
}
