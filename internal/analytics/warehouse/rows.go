package warehouse

import (
	"bytes"
	"cmp"
	"context"
	"reflect"

	"github.com/parquet-go/parquet-go"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/store/object"
)

// readRows gives none of a file that is damaged.
func readRows[AnyRow any](ctx context.Context, objects object.Store, file object.Info) (rows []AnyRow, isWhole bool, err error) {
	data, err := object.ReadFrom(ctx, objects, file, 0)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = recover() }() // The library can panic at damage.
	if rows, err := parquet.Read[AnyRow](bytes.NewReader(data), int64(len(data))); err == nil {
		return rows, true, nil
	}
	return nil, false, nil
}

// writeRows replaces one version of a file.
func writeRows[AnyRow any](ctx context.Context, objects object.Store, file object.Info, rows []AnyRow) error {
	var written bytes.Buffer
	writer := archive.NewWriter[AnyRow](&written)
	_, err := writer.Write(rows)
	if err := cmp.Or(err, writer.Close()); err != nil {
		return err
	}
	_, err = objects.Put(ctx, file.Key, written.Bytes(), file.Version)
	return err
}

// changeRows leaves a file the rows that keep accepts, as that leaves them. A damaged file goes, since nobody can tell what it has.
func changeRows[AnyRow any](ctx context.Context, objects object.Store, file object.Info, keep func(*AnyRow) bool) error {
	rows, _, err := readRows[AnyRow](ctx, objects, file)
	if err != nil {
		return err
	}
	var kept []AnyRow
	for _, row := range rows {
		if keep(&row) {
			kept = append(kept, row)
		}
	}
	switch {
	case kept == nil:
		return objects.Delete(ctx, file.Key)
	case reflect.DeepEqual(kept, rows):
		return nil
	}
	return writeRows(ctx, objects, file, kept)
}

// changeFiles is changeRows for the files of a folder, in order. It notes in reached how far it has got, and goes on from there.
func changeFiles[AnyRow any](
	ctx context.Context, objects object.Store, files []object.Info, folder string, reached map[string]string, keep func(*AnyRow) bool,
) error {
	for _, file := range files {
		if file.Key <= reached[folder] {
			continue
		}
		if err := changeRows(ctx, objects, file, keep); err != nil {
			return err
		}
		reached[folder] = file.Key
	}
	return nil
}
