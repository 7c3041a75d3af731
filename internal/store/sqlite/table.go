package sqlite

import (
	"fmt"
)

func tableSchema(name string) string {
	return fmt.Sprintf(`
		CREATE TABLE %[1]s (
			pk TEXT NOT NULL, sk TEXT NOT NULL, version TEXT NOT NULL DEFAULT '', format INTEGER NOT NULL,
			count INTEGER NOT NULL DEFAULT 0, expires INTEGER NOT NULL DEFAULT 0,
			listing_pk TEXT NOT NULL DEFAULT '', listing_sk TEXT NOT NULL DEFAULT '', search TEXT NOT NULL DEFAULT '',
			due_pk TEXT NOT NULL DEFAULT '', due_sk TEXT NOT NULL DEFAULT '', data BLOB,
			PRIMARY KEY (pk, sk)
		) STRICT;

		CREATE INDEX %[1]s_due ON %[1]s (due_pk, due_sk) WHERE due_pk != '';
		CREATE INDEX %[1]s_expires ON %[1]s (expires) WHERE expires > 0;`, name) + listingIndex(name)
}

// listingIndex holds all that its queries return, as DynamoDB's does, so a search reads nothing else.
func listingIndex(name string) string {
	return fmt.Sprintf(`CREATE INDEX %[1]s_listing ON %[1]s (listing_pk, listing_sk, pk, sk, search) WHERE listing_pk != '';`, name)
}

// Table is one of the database's tables. Every read is consistent.
type Table struct {
	db   *Database
	name string

	selectOne, selectVersion, upsert, insertPlain, updatePlain string
}

func newTable(db *Database, name string) *Table {
	insert := "INSERT INTO " + name + " (" + columns + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
	return &Table{
		db:            db,
		name:          name,
		selectOne:     "SELECT " + columns + " FROM " + name + " WHERE pk = ? AND sk = ?",
		selectVersion: "SELECT version FROM " + name + " WHERE pk = ? AND sk = ?",
		upsert: insert + ` ON CONFLICT DO UPDATE SET
			version = excluded.version, format = excluded.format, data = excluded.data, count = excluded.count,
			listing_pk = excluded.listing_pk, listing_sk = excluded.listing_sk, search = excluded.search,
			due_pk = excluded.due_pk, due_sk = excluded.due_sk, expires = excluded.expires`,
		insertPlain: "INSERT INTO " + name + " (pk, sk, version, format, data) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		updatePlain: "UPDATE " + name + ` SET version = ?, format = ?, data = ? WHERE pk = ? AND sk = ? AND version = ?
			AND count = 0 AND expires = 0 AND listing_pk = '' AND listing_sk = '' AND search = '' AND due_pk = '' AND due_sk = ''`,
	}
}
