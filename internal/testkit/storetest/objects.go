package storetest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

// Objects is an object.Store in memory. As on S3, an object's version follows from its bytes.
type Objects struct {
	mu    sync.Mutex
	files map[string]file
}

type file struct {
	object.Info
	data []byte
}

// NewObjects returns an empty store.
func NewObjects() *Objects { return &Objects{files: map[string]file{}} }

func (o *Objects) under(prefix string) (found []object.Info) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(o.files)) {
		if strings.HasPrefix(key, prefix) {
			found = append(found, o.files[key].Info)
		}
	}
	return found
}

// List implements object.Store.
func (o *Objects) List(_ context.Context, prefix string) ([]object.Info, error) {
	return slices.DeleteFunc(o.under(prefix), func(found object.Info) bool { return strings.Contains(found.Key[len(prefix):], "/") }), nil
}

// Folders implements object.Store.
func (o *Objects) Folders(_ context.Context, folder string) (names []string, _ error) {
	for _, found := range o.under(folder) {
		if name, _, isInFolder := strings.Cut(found.Key[len(folder):], "/"); isInFolder {
			names = append(names, name)
		}
	}
	return slices.Compact(names), nil
}

// Read implements object.Store.
func (o *Objects) Read(_ context.Context, of object.Info, offset int64, into []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.files[of.Key].Info != of {
		return table.ErrConflict
	}
	copy(into, o.files[of.Key].data[offset:offset+int64(len(into))])
	return nil
}

// Put implements object.Store.
func (o *Objects) Put(_ context.Context, key string, data []byte, expected string) (object.Info, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.files[key].Version != expected {
		return object.Info{}, table.ErrConflict
	}
	o.files[key] = file{object.Info{Key: key, Version: fmt.Sprintf("%x", sha256.Sum256(data)), Size: int64(len(data))}, slices.Clone(data)}
	return o.files[key].Info, nil
}

// Delete implements object.Store.
func (o *Objects) Delete(_ context.Context, key string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.files, key)
	return nil
}

// Files returns the bytes of every object under a folder, at any depth, by their keys.
func Files(t testing.TB, in object.Store, folder string) map[string][]byte {
	files := map[string][]byte{}
	listed, err := in.List(t.Context(), folder)
	Must(t, err)
	for _, found := range listed {
		files[found.Key], err = object.ReadFrom(t.Context(), in, found, 0)
		Must(t, err)
	}
	folders, err := in.Folders(t.Context(), folder)
	Must(t, err)
	for _, name := range folders {
		maps.Copy(files, Files(t, in, folder+name+"/"))
	}
	return files
}

// Overwrite replaces an object, whatever version it has.
func Overwrite(t testing.TB, in object.Store, key string, data []byte) {
	Must(t, in.Delete(t.Context(), key))
	_, err := in.Put(t.Context(), key, data, object.Absent)
	Must(t, err)
}
