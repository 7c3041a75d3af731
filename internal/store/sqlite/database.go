// Package sqlite adapts one SQLite file to the table and stream ports.
package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
)

const (
	// FileName is the database's name within the data directory.
	FileName = "hop.db"

	applicationID = 0x486f7021 // "Hop!"
	// Format 2 has a wider listing index. It also keeps out the releases that would change tags and leave their pointers.
	schemaVersion = 2
)

// Database is an open data directory, which no other process can open meanwhile.
type Database struct {
	Links      *Table
	Statistics *Table
	Clicks     *Stream

	dir     string
	lock    *flock.Flock
	readers *connection
	writer  *writer
}

// Open opens the data directory, and makes it if it is new. It never changes a file that it cannot read.
func Open(dir string) (db *Database, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	db = &Database{dir: dir, lock: flock.New(filepath.Join(dir, "hop.lock"))}
	locked, err := db.lock.TryLock()
	switch {
	case err != nil:
		return nil, fmt.Errorf("lock the data directory: %w", err)
	case !locked:
		return nil, fmt.Errorf("%s is in use by another hop: stop that one, or choose another --data", dir)
	}

	path := filepath.Join(dir, FileName)
	// SQLite needs some room even to read a file, which a full disk would otherwise deny it.
	_ = os.Remove(db.reservePath())

	if err := db.open(path); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", path, err), db.Close())
	}
	db.reserve()
	return db, nil
}

func (db *Database) open(path string) (err error) {
	if db.readers, err = connectReaders(path); err != nil {
		return err
	}
	version, err := identify(db.readers)
	isNew := version == 0
	if err == nil && !isNew {
		err = db.checkSchema()
	}
	if err != nil {
		return err
	}

	// A commit is as safe without the file's timestamps, which fsync would wait for too. Systems that lack the call keep fsync.
	_, _ = sqlite.Fdatasync(true)
	if db.writer, err = openWriter(path); err != nil {
		return err
	}

	if isNew {
		if err := db.createSchema(); err != nil {
			return fmt.Errorf("create the tables: %w", err)
		}
	} else if version < schemaVersion {
		db.upgrade()
	}

	db.Clicks = &Stream{db: db}
	db.Links = newTable(db, "links")
	db.Statistics = newTable(db, "statistics")
	_ = db.Clicks.rejoin(context.Background()) // On a full disk, this is left to ScrubIfDue.
	return nil
}

func (db *Database) reservePath() string { return filepath.Join(db.dir, "hop.reserve") }

// reserve keeps room on the disk for the next start, as much of it as there is. Random bytes take that room on any file system.
func (db *Database) reserve() {
	filler := make([]byte, 256<<10)
	_, _ = rand.Read(filler) // It never fails.
	_ = os.WriteFile(db.reservePath(), filler, 0o600)
}

// checkSchema refuses a file that lacks a table or a column, which would otherwise show only in the log.
func (db *Database) checkSchema() error {
	for _, selected := range []string{columns + " FROM links", columns + " FROM statistics", recordColumns + " FROM clicks"} {
		if _, err := db.readers.queryRow("SELECT "+selected+" LIMIT 0", nil); err != nil {
			return fmt.Errorf("its tables are not whole: %w", err)
		}
	}
	return nil
}

var fileHeader = fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, schemaVersion)

// upgrade must not keep Hop from starting on a disk that has no room for it. The narrow index of format 1 is only slower.
func (db *Database) upgrade() {
	for _, step := range []string{"DROP INDEX links_listing;" + listingIndex("links"), fileHeader} {
		if err := db.writer.do(context.Background(), func(tx *connection) error { return tx.exec(step) }); err != nil {
			slog.Warn("upgrade the database", "err", err)
		}
	}
}

func (db *Database) createSchema() error {
	schema := fileHeader + tableSchema("links") + tableSchema("statistics") + streamSchema
	return db.writer.do(context.Background(), func(tx *connection) error { return tx.exec(schema) })
}

// identify returns a file's format, which is zero if it is new. It refuses a file that is not a database of this release or an earlier one.
func identify(file *connection) (version int64, err error) {
	const header = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`
	var application, objects int64
	_, err = file.queryRow(header, nil, &application, &version, &objects)
	switch {
	case err != nil:
		return 0, err
	case application == 0 && objects == 0:
		return 0, nil
	case application != applicationID:
		return 0, errors.New("it is not a Hop database")
	case version > schemaVersion:
		return 0, fmt.Errorf("a newer Hop wrote it (format %d, and this one reads up to %d): upgrade Hop", version, schemaVersion)
	}
	return max(version, 1), nil
}

// RemoveExpired does what DynamoDB's time to live does.
func (db *Database) RemoveExpired(ctx context.Context, now time.Time) error {
	err := db.writer.do(ctx, func(tx *connection) error {
		for _, name := range []string{"links", "statistics"} {
			if err := tx.exec("DELETE FROM "+name+" WHERE expires > 0 AND expires < ?", now.Unix()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("remove expired items: %w", err)
	}
	return nil
}

// Close waits for the writes under way, and releases the directory.
func (db *Database) Close() error {
	var errs []error
	if db.Clicks != nil && db.Clicks.detour != nil {
		errs = append(errs, db.Clicks.detour.close())
	}
	if db.readers != nil {
		errs = append(errs, db.readers.close())
	}
	if db.writer != nil {
		errs = append(errs, db.writer.close())
		db.reserve() // The write-ahead log has just given its room back.
	}
	errs = append(errs, db.lock.Unlock())
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("close the database: %w", err)
	}
	return nil
}
