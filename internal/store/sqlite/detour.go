package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// detourName is the file that takes the stream's new records while the database takes no writes.
const detourName = "clicks-waiting.db"

const insertRecord = "INSERT INTO clicks (arrived, data) VALUES (?, ?)"

func (s *Stream) detourPath() string { return filepath.Join(s.db.dir, detourName) }

// divert has Publish write to the detour until rejoin.
func (s *Stream) divert() error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	return s.openDetour()
}

func (s *Stream) openDetour() error {
	if s.detour != nil {
		return nil
	}
	detour, err := connect(s.detourPath(), "synchronous(FULL)")
	if err != nil {
		return fmt.Errorf("open %s: %w", detourName, err)
	}
	if err := detour.exec("CREATE TABLE IF NOT EXISTS clicks (arrived INTEGER NOT NULL, data BLOB NOT NULL) STRICT"); err != nil {
		return errors.Join(fmt.Errorf("prepare %s: %w", detourName, err), detour.close())
	}
	s.detour = detour
	return nil
}

// rejoin moves the detour's records into the stream, also those that a crash has left. After a failure the detour stays in use,
// so that no later record overtakes them. One that is moved twice counts once, as any that a producer sends twice does.
func (s *Stream) rejoin(ctx context.Context) error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if _, err := os.Stat(s.detourPath()); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err := s.openDetour(); err != nil {
		return err
	}
	err := s.db.writer.do(ctx, func(tx *connection) error {
		return s.detour.query("SELECT arrived, data FROM clicks ORDER BY rowid", nil, func(row *sql.Rows) error {
			var arrived int64
			var data []byte
			if err := row.Scan(&arrived, &data); err != nil {
				return err
			}
			return tx.exec(insertRecord, arrived, data)
		})
	})
	if err != nil {
		return fmt.Errorf("move the clicks of %s into the stream: %w", detourName, err)
	}
	err = s.detour.close()
	s.detour = nil
	return errors.Join(err, os.Remove(s.detourPath()))
}
