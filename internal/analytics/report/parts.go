package report

import (
	"encoding/base64"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
)

// A part of a download has so many rows and bytes at most. With its quotes and line breaks escaped, Lambda can still return it.
const (
	PartRows  = 25_000
	partBytes = 4 << 20
)

// parts cuts a table into parts. A table that fits into one keeps its order. Any other goes by its rows' keys,
// which no new click changes, so that its parts have each row once.
type parts[Row, Loaded any] struct {
	keyOf  func(Row) string
	load   func([]Row) ([]Loaded, error)
	sizeOf func(Loaded) int
}

// take returns the part that a cursor names, and the cursor of the next one if there is one.
func (p parts[Row, Loaded]) take(all []Row, cursor string) (part []Loaded, next string, err error) {
	if cursor == "" && len(all) <= PartRows {
		if part, err = p.fill(all); err != nil || len(part) == len(all) {
			return part, "", err
		}
	}
	last, isCursor := strings.CutPrefix(cursor, cursorStart)
	after, err := base64.RawURLEncoding.DecodeString(last)
	if err != nil || !isCursor && cursor != "" {
		return nil, "", problem.Invalid("cursor", "invalid_cursor", "The cursor is not one that Hop gave out. Pass the header Hop-Next as it is.")
	}
	type keyed struct {
		key string
		row *Row
	}
	var left []keyed
	for i := range all {
		if key := p.keyOf(all[i]); cursor == "" || key > string(after) {
			left = append(left, keyed{key, &all[i]})
		}
	}
	slices.SortFunc(left, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	part, err = p.fill(lists.Convert(left[:min(len(left), PartRows)], func(k keyed) Row { return *k.row }))
	if err == nil && len(part) < len(left) {
		next = cursorStart + base64.RawURLEncoding.EncodeToString([]byte(left[len(part)-1].key))
	}
	return part, next, err
}

const cursorStart = "after-"

// fill loads rows until the part is full.
func (p parts[Row, Loaded]) fill(rows []Row) (part []Loaded, err error) {
	const atOnce = 1600
	part = []Loaded{}
	bytes := 0
	for some := range slices.Chunk(rows, atOnce) {
		loaded, err := p.load(some)
		if err != nil {
			return nil, err
		}
		for _, row := range loaded {
			if bytes += p.sizeOf(row); bytes > partBytes {
				return part, nil
			}
			part = append(part, row)
		}
	}
	return part, nil
}

// keepPartOfBreakdown leaves one part of the breakdown that a download is of.
func keepPartOfBreakdown(figures *contract.Stats, query contract.StatsQuery) (err error) {
	dimension, isBreakdown := contract.DimensionNamed(query.Whole)
	if !isBreakdown {
		return nil
	}
	const besidesText = 30
	rows := dimension.In(figures)
	*rows, figures.Next, err = parts[contract.Share, contract.Share]{
		keyOf: func(row contract.Share) string { return row.Name },
		load:  func(some []contract.Share) ([]contract.Share, error) { return some, nil },
		sizeOf: func(row contract.Share) int {
			return besidesText + len(row.Name) + 3*strings.Count(row.Name, `"`) + sizeOfOutcome(row.Outcome)
		},
	}.take(*rows, query.Cursor)
	return err
}
