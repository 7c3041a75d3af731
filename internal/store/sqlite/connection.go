package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"slices"

	"modernc.org/sqlite"
)

// connection runs one statement at a time, and compiles each only once.
// It calls the driver itself, because database/sql would add a fifth to the cost of reading a link.
// Nothing converts the arguments, so each must be a string, a []byte or an int64.
type connection struct {
	conn     driver.Conn
	prepared map[string]statement
	// arguments is kept only so that the next statement can use its memory.
	arguments []driver.NamedValue
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func connect(path string, pragmas ...string) (*connection, error) {
	// On macOS, only fullfsync makes the drive itself store a commit. Other systems ignore it.
	query := url.Values{"_pragma": append([]string{"busy_timeout(5000)", "fullfsync(1)"}, pragmas...)}
	file := url.URL{Path: filepath.ToSlash(path)}
	connector, err := sqlite.NewConnector("file:" + file.EscapedPath() + "?" + query.Encode())
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(context.Background())
	if err != nil {
		return nil, err
	}
	return &connection{conn: conn, prepared: map[string]statement{}}, nil
}

func (c *connection) prepare(query string) (statement, error) {
	if known := c.prepared[query]; known != nil {
		return known, nil
	}
	compiled, err := c.conn.Prepare(query)
	if err != nil {
		return nil, err
	}
	known, isSuitable := compiled.(statement)
	if !isSuitable {
		return nil, errors.Join(errors.New("the driver's statements take no context"), compiled.Close())
	}
	c.prepared[query] = known
	return known, nil
}

// numbered returns the arguments as the driver takes them, in memory that the next call uses again.
func (c *connection) numbered(args []driver.Value) []driver.NamedValue {
	c.arguments = c.arguments[:0]
	for i, value := range args {
		c.arguments = append(c.arguments, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	return c.arguments
}

// exec runs one statement, or several that take no arguments.
func (c *connection) exec(query string, args ...driver.Value) error {
	_, err := c.change(query, args...)
	return err
}

// change reports whether an INSERT, UPDATE or DELETE has changed a row.
func (c *connection) change(query string, args ...driver.Value) (hasChanged bool, err error) {
	statement, err := c.prepare(query)
	if err != nil {
		return false, err
	}
	result, err := statement.ExecContext(context.Background(), c.numbered(args))
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// query passes each row to take, which may keep its values but not the row.
func (c *connection) query(query string, args []driver.Value, take func(row)) (err error) {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(context.Background(), c.numbered(args))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()

	next := make(row, len(rows.Columns()))
	for {
		switch err := rows.Next(next); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		take(next)
	}
}

// queryRow is for a statement that gives one row at most. Without one, it returns nil.
func (c *connection) queryRow(query string, args ...driver.Value) (found row, err error) {
	err = c.query(query, args, func(only row) { found = slices.Clone(only) })
	return found, err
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

func (c *connection) close() error {
	var errs []error
	for _, statement := range c.prepared {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, c.conn.Close())...)
}
