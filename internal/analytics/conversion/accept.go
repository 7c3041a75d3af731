package conversion

import (
	"context"
	"time"

	"hoplink/internal/base/chance"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// Receipt keeps an event from counting twice, for good. It has what a repeat is answered with and does not bring itself.
type Receipt struct {
	// Fingerprint is a hash of the request. It is empty if damage has taken it.
	Fingerprint string    `json:"fingerprint"`
	At          time.Time `json:"at"`
	LinkID      string    `json:"link"`
	LinkKey     string    `json:"code"`
	Variant     string    `json:"variant,omitzero"`
}

var receiptKind = table.RecordKind[Receipt]{Name: "receipt of a conversion", Newest: 1, IsDisposable: true}

func receiptKey(teamID, eventID string) table.Key {
	return table.Key{Partition: receiptsPrefix + teamID, Sort: IDOf(teamID, eventID)}
}

// Receipt reports false for an event that has not been accepted.
func (s *Store) Receipt(ctx context.Context, teamID, eventID string) (receipt Receipt, exists bool, err error) {
	receipt, version, err := receiptKind.Load(ctx, s.table, receiptKey(teamID, eventID))
	return receipt, version != table.Absent, err
}

// Accept stores a conversion, and its customer's tie if that has changed. tie is nil if it has no customer.
// It is table.ErrConflict if another request has stored the event or changed the tie meanwhile.
func (s *Store) Accept(ctx context.Context, teamID string, c Conversion, fingerprint string, tie *Tie) error {
	var writes []table.Write
	if c.serial = chance.Number(); tie != nil {
		c.Tie = tie.Number
		if tie.hasChanged {
			writes = append(writes, tie.put())
		}
	}
	receipt := Receipt{Fingerprint: fingerprint, At: c.At.UTC(), LinkID: c.Click.LinkID, LinkKey: c.Click.LinkKey, Variant: c.Click.Variant}
	waiting := table.Key{Partition: waitingPartition, Sort: teamID + "#" + table.SortTime(s.now()) + "#" + table.NewID()}
	writes = append(writes,
		table.Put(receiptKind.Encode(receiptKey(teamID, c.EventID), receipt), table.Absent),
		table.Put(rowsKind.NewItem(waiting, encode([]Conversion{c})), table.Absent))
	return problem.Wrap(s.table.Write(ctx, writes...), "store a conversion of team %s", teamID)
}
