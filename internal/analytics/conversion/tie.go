package conversion

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hoplink/internal/base/chance"
	"hoplink/internal/store/table"
)

// Tie is the click that a customer's conversions count for, unless they name another.
//
// It is stored under a hash of the customer's id, for as long as any conversion can have that id. Its number is random, and is in
// each such conversion, so an erasure can name the customer without keeping anything of theirs. It is the item's Count, which
// damage to the data leaves. The data is a row with the click, and an empty second one if other links have the customer's conversions too.
type Tie struct {
	// Click is nil for a customer who has none. Damage, if it is set, is why.
	Click  *Origin
	Damage error
	Number int64

	key     table.Key
	version string
	made    time.Time

	hasOtherLinks bool
	hasChanged    bool
}

func tieKey(teamID, customerID string) table.Key {
	return table.Key{Partition: tiesPrefix + teamID, Sort: table.Hash(teamID, customerID)}
}

// Tie returns a customer's. One that does not exist yet has no click.
func (s *Store) Tie(ctx context.Context, teamID, customerID string) (*Tie, error) {
	key := tieKey(teamID, customerID)
	item, err := s.table.Get(ctx, key, table.Consistent)
	if errors.Is(err, table.ErrNotFound) {
		return &Tie{key: key, made: s.now(), Number: int64(chance.Number()>>1 | 1)}, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the tie of a customer of team %s: %w", teamID, err)
	}
	return decodeTie(item)
}

func decodeTie(item table.Item) (*Tie, error) {
	rows, err := decodeAll(item)
	tie := &Tie{key: item.Key, version: item.Version, Number: item.Count, hasOtherLinks: len(rows) != 1}
	if len(rows) > 0 {
		tie.Click, tie.made = &rows[0].Click, rows[0].At
	}
	if table.DamageIn(err) != nil {
		tie.Damage, err = err, nil
	}
	return tie, err
}

// Exists is false if no conversion has the customer's id.
func (t *Tie) Exists() bool { return t.version != table.Absent }

// Note takes the click of a conversion. The first one holds.
func (t *Tie) Note(origin Origin) {
	switch {
	case t.Click == nil, t.Click.HopID == origin.HopID && t.Click.ID == "" && origin.ID != "":
		t.Click, t.hasChanged = &origin, true
	case t.Click.LinkID != origin.LinkID && !t.hasOtherLinks:
		t.hasOtherLinks, t.hasChanged = true, true
	}
}

func (t *Tie) put() table.Write {
	var rows []Conversion
	if t.Click != nil {
		if rows = []Conversion{{At: t.made, Click: *t.Click}}; t.hasOtherLinks {
			rows = append(rows, Conversion{})
		}
	}
	return table.Put(rewritten(table.Item{Key: t.key, Count: t.Number}, rows), t.version)
}

// completeTie gives a customer's tie the click that has arrived after their conversion.
func (s *Store) completeTie(ctx context.Context, teamID string, c *Conversion) error {
	return table.Retry(func() error {
		tie, err := s.Tie(ctx, teamID, c.CustomerID)
		if err != nil || tie.Click == nil || tie.Click.HopID != c.Click.HopID || tie.Click.ID != "" {
			return err
		}
		tie.Note(c.Click)
		return s.table.Write(ctx, tie.put())
	})
}
