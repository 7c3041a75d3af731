package sqlite

import (
	"time"

	"hoplink/internal/store/table"
)

// These are in the order of a row's fields. An index has constants in place of the columns that it leaves out.
const (
	valueColumns   = "version, format, data, count, listing_pk, listing_sk, search, due_pk, due_sk, expires"
	columns        = "pk, sk, " + valueColumns
	listingColumns = "pk, sk, '', 0, NULL, 0, listing_pk, listing_sk, search, '', '', 0"
	dueColumns     = "pk, sk, '', 0, NULL, 0, '', '', '', due_pk, due_sk, 0"
)

// row is what a statement's rows are scanned into, one after another.
type row struct {
	table.Item
	expires int64
}

// appendValueFields adds where the valueColumns go.
func (r *row) appendValueFields(fields []any) []any {
	return append(fields, &r.Version, &r.Format, &r.Data, &r.Count,
		&r.Listing.Partition, &r.Listing.Sort, &r.Search, &r.Due.Partition, &r.Due.Sort, &r.expires)
}

func (r *row) item() table.Item {
	item := r.Item
	if r.expires != 0 {
		item.Expires = time.Unix(r.expires, 0).UTC()
	}
	return item
}
