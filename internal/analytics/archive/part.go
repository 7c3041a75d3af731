package archive

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

var partKind = table.Kind{Name: "part of the archive", Newest: 1}

// tailBytes is enough for the footer of nearly every part, and for the whole of a small one.
const tailBytes = 16 << 10

// part is one version of a file, with its footer.
type part struct {
	object.Info
	footer
	file *parquet.File
	tail stretch
}

// stretch is some bytes of a file.
type stretch struct {
	offset int64
	data   []byte
}

func (s stretch) has(offset, length int64) bool {
	return offset >= s.offset && offset+length <= s.offset+int64(len(s.data))
}

// stretches reads a file of which only these have been fetched.
type stretches []stretch

func (all stretches) ReadAt(into []byte, offset int64) (int, error) {
	for _, s := range all {
		if s.has(offset, int64(len(into))) {
			return copy(into, s.data[offset-s.offset:]), nil
		}
	}
	return 0, io.ErrUnexpectedEOF
}

// decoding runs work that only decodes what has been fetched, so that any failure of it is damage. The library can panic at that.
func decoding(of object.Info, work func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
		err = partKind.DecodeError(itemOf(of), err)
	}()
	return work()
}

func itemOf(file object.Info) table.Item {
	return table.Item{Key: table.Key{Partition: file.Key}, Version: file.Version}
}

// open reads a part's footer.
func (a *Archive) open(ctx context.Context, file object.Info) (*part, error) {
	if known, isKnown := a.parts.GetIfPresent(file); isKnown {
		return known, nil
	}
	p := &part{Info: file}
	if err := p.fetchTail(ctx, a.objects, tailBytes); err != nil {
		return nil, err
	}
	const lengthAndMagic = 8
	if end := len(p.tail.data) - lengthAndMagic; end >= 0 {
		if length := int64(binary.LittleEndian.Uint32(p.tail.data[end:])) + lengthAndMagic; length > tailBytes && length <= file.Size {
			if err := p.fetchTail(ctx, a.objects, length); err != nil {
				return nil, err
			}
		}
	}
	var format int
	err := decoding(file, func() (err error) {
		p.file, err = parquet.OpenFile(stretches{p.tail}, file.Size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true),
			parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		if len(p.file.RowGroups()) > 1 {
			return errors.New("it has several row groups")
		}
		text, _ := p.file.Lookup(footerKey)
		format, err = p.decode(text)
		return err
	})
	if format > partKind.Newest {
		err = partKind.DecodeError(table.Item{Key: itemOf(file).Key, Format: format}, nil)
	}
	if err != nil {
		return nil, err
	}
	a.parts.Set(file, p)
	return p, nil
}

func (p *part) fetchTail(ctx context.Context, from object.Store, length int64) (err error) {
	p.tail.offset = max(p.Size-length, 0)
	p.tail.data, err = object.ReadFrom(ctx, from, p.Info, p.tail.offset)
	return err
}

// eachRow visits every column of every row. A row is valid only during its visit.
func (p *part) eachRow(ctx context.Context, from object.Store, visit func(*Row)) error {
	whole := p.tail.data
	if p.tail.offset > 0 {
		var err error
		if whole, err = object.ReadFrom(ctx, from, p.Info, 0); err != nil {
			return err
		}
	}
	return decoding(p.Info, func() error {
		reader := parquet.NewGenericReader[Row](bytes.NewReader(whole))
		rows := make([]Row, rowsAtATime)
		for left := p.file.NumRows(); left > 0; {
			count, err := reader.Read(rows)
			for i := range count {
				visit(&rows[i])
			}
			if left -= int64(count); left != 0 && (err != nil || count == 0) {
				return cmp.Or(err, io.ErrNoProgress)
			}
		}
		return reader.Close()
	})
}

// chunkOf returns nil for a column that was added after the part was written.
func (p *part) chunkOf(column string) (chunk *parquet.FileColumnChunk, offset, length int64) {
	leaf, exists := p.file.Schema().Lookup(column)
	if !exists {
		return nil, 0, 0
	}
	chunk, _ = p.file.RowGroups()[0].ColumnChunks()[leaf.ColumnIndex].(*parquet.FileColumnChunk)
	about := &p.file.Metadata().RowGroups[0].Columns[leaf.ColumnIndex].MetaData
	return chunk, cmp.Or(about.DictionaryPageOffset, about.DataPageOffset), about.TotalCompressedSize
}

// rangesOf returns where some columns are that have not been fetched. Those that are close together share a range.
func (p *part) rangesOf(columns []string, fetched stretches) (ranges [][2]int64, err error) {
	const worthARequest = 64 << 10
	var wanted [][2]int64
	for _, column := range columns {
		chunk, offset, length := p.chunkOf(column)
		if offset < 0 || length < 0 || offset+length > p.Size {
			return nil, errors.New("a column is outside the file")
		}
		if chunk != nil && !slices.ContainsFunc(fetched, func(s stretch) bool { return s.has(offset, length) }) {
			wanted = append(wanted, [2]int64{offset, offset + length})
		}
	}
	slices.SortFunc(wanted, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	for _, next := range wanted {
		if last := len(ranges) - 1; last >= 0 && next[0]-ranges[last][1] < worthARequest {
			ranges[last][1] = max(ranges[last][1], next[1])
		} else {
			ranges = append(ranges, next)
		}
	}
	return ranges, nil
}
