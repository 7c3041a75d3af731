package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
	"sync"

	"modernc.org/sqlite"
)

// connection runs statements on the file, and compiles each only once.
// It passes no context on, since statements are short and the driver would start a goroutine to watch each.
type connection struct {
	pool *sql.DB
	// only is nil unless all statements go through one of the pool's connections, as those of a transaction must.
	only *sql.Conn
	// prepared holds a *sql.Stmt for each query.
	prepared sync.Map
}

func openPool(path string, pragmas ...string) (*sql.DB, error) {
	// On macOS, only fullfsync makes the drive itself store a commit. Other systems ignore it.
	query := url.Values{"_pragma": append([]string{"busy_timeout(5000)", "fullfsync(1)"}, pragmas...)}
	file := url.URL{Path: filepath.ToSlash(path)}
	connector, err := sqlite.NewConnector("file:" + file.EscapedPath() + "?" + query.Encode())
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// connect returns a connection for one goroutine at a time.
func connect(path string, pragmas ...string) (*connection, error) {
	pool, err := openPool(path, pragmas...)
	if err != nil {
		return nil, err
	}
	only, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &connection{pool: pool, only: only}, nil
}

// connectReaders returns a connection that only reads, for any number of goroutines.
func connectReaders(path string) (*connection, error) {
	const atOnce = 4
	// Every commit empties a reader's cache, so a larger one would only be filled and freed.
	pool, err := openPool(path, "query_only(1)", "cache_size(-400)")
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(atOnce)
	pool.SetMaxIdleConns(atOnce)
	return &connection{pool: pool}, nil
}

func (c *connection) prepare(query string) (statement *sql.Stmt, err error) {
	if known, isKnown := c.prepared.Load(query); isKnown {
		statement, _ = known.(*sql.Stmt)
		return statement, nil
	}
	if c.only != nil {
		statement, err = c.only.PrepareContext(context.Background(), query)
	} else {
		statement, err = c.pool.Prepare(query)
	}
	if err == nil {
		c.prepared.Store(query, statement)
	}
	return statement, err
}

// exec runs one statement, or several that take no arguments.
func (c *connection) exec(query string, args ...any) error {
	_, err := c.change(query, args...)
	return err
}

// change reports whether an INSERT, UPDATE or DELETE has changed a row.
func (c *connection) change(query string, args ...any) (hasChanged bool, err error) {
	statement, err := c.prepare(query)
	if err != nil {
		return false, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// query calls scan for each row.
func (c *connection) query(query string, args []any, scan func(*sql.Rows) error) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// queryRow is for a statement that gives one row at most. Without one, it leaves the values as they are.
func (c *connection) queryRow(query string, args []any, values ...any) (exists bool, err error) {
	err = c.query(query, args, func(row *sql.Rows) error {
		exists = true
		return row.Scan(values...)
	})
	return exists, err
}

// inTransaction changes nothing unless run and the commit both succeed.
func (c *connection) inTransaction(run func(*connection) error) error {
	err := c.exec("BEGIN IMMEDIATE")
	if err == nil {
		err = run(c)
	}
	if err == nil {
		err = c.exec("COMMIT")
	}
	if err != nil {
		_ = c.exec("ROLLBACK") // SQLite has rolled back by itself after some failures, such as a full disk.
	}
	return err
}

func (c *connection) close() (err error) {
	for _, known := range c.prepared.Range {
		if statement, isStatement := known.(*sql.Stmt); isStatement {
			err = errors.Join(err, statement.Close())
		}
	}
	if c.only != nil {
		err = errors.Join(err, c.only.Close())
	}
	return errors.Join(err, c.pool.Close())
}
