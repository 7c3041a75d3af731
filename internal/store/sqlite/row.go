package sqlite

import (
	"database/sql/driver"
	"time"

	"hoplink/internal/store/table"
)

// An index has constants in place of the columns that it leaves out.
const (
	valueColumns   = "version, format, data, count, listing_pk, listing_sk, search, due_pk, due_sk, expires"
	columns        = valueColumns + ", pk, sk"
	listingColumns = "'', 0, NULL, 0, listing_pk, listing_sk, search, '', '', 0, pk, sk"
	dueColumns     = "'', 0, NULL, 0, '', '', '', due_pk, due_sk, 0, pk, sk"
)

// The places in a row that begins with the valueColumns.
const (
	versionAt = iota
	formatAt
	dataAt
	countAt
	listingPartitionAt
	listingSortAt
	searchAt
	duePartitionAt
	dueSortAt
	expiresAt
	afterValues
)

// row is the values of a statement's columns. The tables are STRICT, so each has its column's type, or is NULL and reads as zero.
type row []driver.Value

func (r row) text(at int) string {
	value, _ := r[at].(string)
	return value
}

func (r row) number(at int) int64 {
	value, _ := r[at].(int64)
	return value
}

func (r row) bytes(at int) []byte {
	value, _ := r[at].([]byte)
	return value
}

// key reads a partition, and the sort key behind it.
func (r row) key(at int) table.Key {
	return table.Key{Partition: r.text(at), Sort: r.text(at + 1)}
}

// item reads the valueColumns.
func (r row) item(key table.Key) table.Item {
	item := table.Item{
		Key:     key,
		Version: r.text(versionAt),
		Format:  int(r.number(formatAt)),
		Data:    r.bytes(dataAt),
		Count:   r.number(countAt),
		Listing: r.key(listingPartitionAt),
		Search:  r.text(searchAt),
		Due:     r.key(duePartitionAt),
	}
	if expires := r.number(expiresAt); expires != 0 {
		item.Expires = time.Unix(expires, 0).UTC()
	}
	return item
}
