// Package sqlite adapts one SQLite file to the table and stream ports.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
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
	schemaVersion = 1
	readers       = 4
)

// Database is an open data directory, which no other process can open meanwhile.
type Database struct {
	Links, Statistics *Table
	Clicks            *Stream

	lock   *flock.Flock
	reader *sql.DB
	writer *writer
}

// Open opens the data directory, and makes it if it is new. It never changes a file that it cannot read.
func Open(dir string) (db *Database, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	db = &Database{lock: flock.New(filepath.Join(dir, "hop.lock"))}
	locked, err := db.lock.TryLock()
	switch {
	case err != nil:
		return nil, fmt.Errorf("lock the data directory: %w", err)
	case !locked:
		return nil, fmt.Errorf("%s is in use by another hop: stop that one, or choose another --data", dir)
	}

	path := filepath.Join(dir, FileName)
	if err := db.open(path); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", path, err), db.Close())
	}
	return db, nil
}

func (db *Database) open(path string) (err error) {
	// Every commit empties a reader's cache, so a larger one would only be filled and freed.
	if db.reader, err = connect(path, "query_only(1)", "cache_size(-400)"); err != nil {
		return err
	}
	db.reader.SetMaxOpenConns(readers)
	db.reader.SetMaxIdleConns(readers)
	isNew, err := identify(db.reader)
	if err != nil {
		return err
	}

	// A commit is as safe without the file's timestamps, which fsync would wait for too. Systems that lack the call keep fsync.
	_, _ = sqlite.Fdatasync(true)
	connection, err := connect(path, "journal_mode(WAL)", "synchronous(FULL)", "cache_size(-16000)", "wal_autocheckpoint(8000)")
	if err != nil {
		return err
	}
	if db.writer, err = startWriter(connection); err != nil {
		return err
	}

	if isNew {
		if err := db.createSchema(); err != nil {
			return fmt.Errorf("create the tables: %w", err)
		}
	}

	db.Clicks = &Stream{db}
	if db.Links, err = newTable(db, "links"); err != nil {
		return err
	}
	db.Statistics, err = newTable(db, "statistics")
	return err
}

func (db *Database) createSchema() error {
	header := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, schemaVersion)
	schema := header + tableSchema("links") + tableSchema("statistics") + streamSchema
	return db.writer.do(context.Background(), func(tx *transaction) error { return tx.script(schema) })
}

func connect(path string, pragmas ...string) (*sql.DB, error) {
	query := url.Values{"_pragma": append([]string{"busy_timeout(5000)"}, pragmas...)}
	file := url.URL{Path: filepath.ToSlash(path)}
	return sql.Open("sqlite", "file:"+file.EscapedPath()+"?"+query.Encode())
}

// identify refuses a file that is not a database of this release or an earlier one.
func identify(db *sql.DB) (isNew bool, err error) {
	var application, version, objects int
	err = db.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &objects)
	switch {
	case err != nil:
		return false, err
	case application == 0 && objects == 0:
		return true, nil
	case application != applicationID:
		return false, errors.New("it is not a Hop database")
	case version > schemaVersion:
		return false, fmt.Errorf("a newer Hop wrote it (format %d, and this one reads up to %d): upgrade Hop", version, schemaVersion)
	}
	return false, nil
}

// RemoveExpired does what DynamoDB's time to live does.
func (db *Database) RemoveExpired(ctx context.Context, now time.Time) error {
	err := db.writer.do(ctx, func(tx *transaction) error {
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
	if db.reader != nil {
		errs = append(errs, db.reader.Close())
	}
	if db.writer != nil {
		errs = append(errs, db.writer.close())
	}
	errs = append(errs, db.lock.Unlock())
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("close the database: %w", err)
	}
	return nil
}
