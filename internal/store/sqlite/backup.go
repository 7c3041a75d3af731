package sqlite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Copy writes a consistent copy of the database in dir, which may be in use, into the directory to.
func Copy(dir, to string) (err error) {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no Hop database in %s: name its directory with --data", dir)
	}
	db, err := connect(path)
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", path, err)
	}
	defer func() { err = errors.Join(err, db.close()) }()

	if _, err := identify(db); err != nil {
		return fmt.Errorf("cannot copy %s: %w", path, err)
	}
	if err := db.exec("VACUUM INTO ?", filepath.Join(to, FileName)); err != nil {
		return fmt.Errorf("cannot copy %s: %w", path, err)
	}
	return nil
}
