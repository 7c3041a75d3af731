package sqlite

import (
	"context"
	"database/sql"
	"errors"
)

// transaction runs statements on the writing connection, and compiles each only once.
type transaction struct {
	connection *sql.Conn
	prepared   map[string]*sql.Stmt
}

func (tx *transaction) prepare(query string) (*sql.Stmt, error) {
	if statement := tx.prepared[query]; statement != nil {
		return statement, nil
	}
	statement, err := tx.connection.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	tx.prepared[query] = statement
	return statement, nil
}

func (tx *transaction) exec(query string, args ...any) error {
	_, err := tx.change(query, args...)
	return err
}

// change reports whether an INSERT, UPDATE or DELETE has changed a row.
func (tx *transaction) change(query string, args ...any) (hasChanged bool, err error) {
	statement, err := tx.prepare(query)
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

func (tx *transaction) script(statements string) error {
	_, err := tx.connection.ExecContext(context.Background(), statements)
	return err
}

// queryValue reads one value, which is zero when no row matches.
func queryValue[Value any](tx *transaction, query string, args ...any) (value Value, found bool, err error) {
	statement, err := tx.prepare(query)
	if err != nil {
		return value, false, err
	}
	err = statement.QueryRow(args...).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return value, false, nil
	}
	return value, err == nil, err
}
