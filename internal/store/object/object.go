// Package object is the port that holds files: an S3 bucket, or a directory.
package object

import (
	"context"
	"errors"
)

// Absent is the version of an object that does not exist.
const Absent = ""

// Info names one version of an object.
type Info struct {
	// Key is a path with slashes.
	Key, Version string
	Size         int64
}

// Store holds objects, each of which is replaced whole or not at all. A call sees every write that has ended before it began.
// After any error but table.ErrConflict, a write may or may not have taken effect.
type Store interface {
	// List returns the objects of one folder whose keys have a prefix, such as "clicks/2031/a", in the order of their keys.
	List(ctx context.Context, prefix string) ([]Info, error)
	// Folders returns the names of the folders in a folder, such as "clicks/", in order. One of them may be empty.
	Folders(ctx context.Context, folder string) ([]string, error)
	// Read fills into with bytes, which must be within the object. It fails with table.ErrConflict if that version has gone.
	Read(ctx context.Context, of Info, offset int64, into []byte) error
	// Put fails with table.ErrConflict unless the object has the expected version.
	Put(ctx context.Context, key string, data []byte, expected string) (Info, error)
	// Delete is no error if there is no such object.
	Delete(ctx context.Context, key string) error
}

// ReadFrom returns an object's bytes from an offset to its end.
func ReadFrom(ctx context.Context, in Store, of Info, offset int64) ([]byte, error) {
	data := make([]byte, of.Size-offset)
	return data, in.Read(ctx, of, offset, data)
}

// DeleteAll removes some objects, and goes on past one that fails.
func DeleteAll(ctx context.Context, in Store, objects []Info) (err error) {
	for _, found := range objects {
		err = errors.Join(err, in.Delete(ctx, found.Key))
	}
	return err
}
