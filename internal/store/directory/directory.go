// Package directory keeps objects as files, for hop serve.
package directory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

// partial ends the name of a file that is being written. The next write of its key replaces one that a crash has left.
const partial = ".partial"

// Store implements object.Store. One process writes to it, and any number can read it.
type Store struct {
	root    string
	writing sync.Mutex
}

// In returns the objects of a data directory. Their folder is made with the first of them.
func In(dataDir string) *Store { return &Store{root: filepath.Join(dataDir, "archive")} }

// Root returns the name of their folder.
func (s *Store) Root() string { return s.root }

func (s *Store) pathOf(key string) string { return filepath.Join(s.root, filepath.FromSlash(key)) }

func infoOf(key string, file fs.FileInfo) object.Info {
	return object.Info{Key: key, Version: fmt.Sprint(file.ModTime().UnixNano(), "-", file.Size()), Size: file.Size()}
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// List implements object.Store.
func (s *Store) List(_ context.Context, prefix string) (found []object.Info, err error) {
	folder, start := path.Split(prefix)
	entries, err := os.ReadDir(s.pathOf(folder))
	for _, entry := range entries {
		if entry.IsDir() || !strings.HasPrefix(entry.Name(), start) || strings.HasSuffix(entry.Name(), partial) {
			continue
		}
		if file, err := entry.Info(); err == nil {
			found = append(found, infoOf(folder+entry.Name(), file))
		} else if unlessMissing(err) != nil {
			return nil, err
		}
	}
	return found, unlessMissing(err)
}

// Folders implements object.Store.
func (s *Store) Folders(_ context.Context, folder string) (names []string, err error) {
	entries, err := os.ReadDir(s.pathOf(folder))
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, unlessMissing(err)
}

// Read implements object.Store.
func (s *Store) Read(ctx context.Context, of object.Info, offset int64, into []byte) error {
	file, err := os.Open(s.pathOf(of.Key))
	if errors.Is(err, fs.ErrNotExist) {
		return table.ErrConflict
	} else if err != nil {
		return err
	}
	defer file.Close()
	opened, err := file.Stat()
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	if infoOf(of.Key, opened) != of {
		return table.ErrConflict
	}
	_, err = file.ReadAt(into, offset)
	return problem.Wrap(err, "read %s", of.Key)
}

// Put implements object.Store.
func (s *Store) Put(ctx context.Context, key string, data []byte, expected string) (object.Info, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	name, version, modified := s.pathOf(key), object.Absent, time.Now()
	old, err := os.Stat(name)
	if err == nil {
		version = infoOf(key, old).Version
		if next := old.ModTime().Add(time.Millisecond); next.After(modified) { // The time is in the version, so it must move on.
			modified = next
		}
	}
	if err := errors.Join(unlessMissing(err), ctx.Err()); err != nil {
		return object.Info{}, err
	}
	if version != expected {
		return object.Info{}, table.ErrConflict
	}
	if err := s.replace(name, data, modified); err != nil {
		return object.Info{}, errors.Join(err, unlessMissing(os.Remove(name+partial)))
	}
	written, err := os.Stat(name)
	if err != nil {
		return object.Info{}, err
	}
	return infoOf(key, written), nil
}

// replace returns once the file is on the disk under its name.
func (s *Store) replace(name string, data []byte, modified time.Time) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name+partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close(), os.Chtimes(name+partial, modified, modified)); err != nil {
		return err
	}
	if err := os.Rename(name+partial, name); err != nil {
		return err
	}
	for folder := name; folder != filepath.Dir(s.root); {
		folder = filepath.Dir(folder)
		if opened, err := os.Open(folder); err == nil {
			_ = errors.Join(opened.Sync(), opened.Close()) // Not every system can sync a folder.
		}
	}
	return nil
}

// Delete implements object.Store.
func (s *Store) Delete(_ context.Context, key string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	name := s.pathOf(key)
	err := errors.Join(unlessMissing(os.Remove(name+partial)), unlessMissing(os.Remove(name)))
	_ = os.Remove(filepath.Dir(name)) // That fails unless the folder is empty.
	return err
}

// CopyTo copies every object into an empty store, while this one may be in use.
func (s *Store) CopyTo(ctx context.Context, to object.Store) error {
	return filepath.WalkDir(s.root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, partial) {
			return unlessMissing(err)
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return unlessMissing(err)
		}
		_, err = to.Put(ctx, filepath.ToSlash(name[len(s.root)+1:]), data, object.Absent)
		return err
	})
}
