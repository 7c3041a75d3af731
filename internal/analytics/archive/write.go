package archive

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

const rowsAtATime = 256

// NewWriter returns a writer of files that every warehouse can read.
func NewWriter[AnyRow any](to *bytes.Buffer) *parquet.GenericWriter[AnyRow] {
	schema := parquet.SchemaOf(new(AnyRow))
	options := []parquet.WriterOption{
		parquet.Compression(new(compression)), parquet.DataPageVersion(1), parquet.DataPageStatistics(false), parquet.WriteBufferSize(0),
	}
	for _, path := range schema.Columns() {
		// Texts are in no order, so their bounds would let no reader skip anything.
		if leaf, _ := schema.Lookup(path...); leaf.Node.Type().Kind() == parquet.ByteArray {
			options = append(options, parquet.SkipPageBounds(path...), parquet.SkipPageStatistics(path...))
		}
	}
	return parquet.NewGenericWriter[AnyRow](to, options...)
}

// draft is the next version of a part.
type draft struct {
	key, replaces string
	footer
	rows int

	file   bytes.Buffer
	writer *parquet.GenericWriter[Row]
	// batch holds the rows that the writer has not had yet, and names leads to the dimensions of each place in it.
	batch []Row
	names [rowsAtATime][contract.DimensionCount]*string
	// shortURLs holds those of the clicks that have been added, by their links' keys.
	shortURLs map[string]string
	err       error
}

// newDraft begins a part without rows, which goes on from a footer.
func newDraft(key, replaces string, from footer) *draft {
	d := &draft{key: key, replaces: replaces, batch: make([]Row, rowsAtATime), shortURLs: map[string]string{}}
	d.footer = footer{reached: clicklog.Positions{}, isSealed: from.isSealed, isLost: from.isLost, mainDomain: from.mainDomain}
	maps.Copy(d.reached, from.reached)
	d.writer = NewWriter[Row](&d.file)
	for i := range d.batch {
		for _, dimension := range contract.Dimensions {
			d.names[i][dimension.Number] = dimension.Of(&d.batch[i].ClickNames)
		}
	}
	d.batch = d.batch[:0]
	return d
}

// next returns the place of one more row, whose columns must all be set.
func (d *draft) next(at time.Time) (*Row, *[contract.DimensionCount]*string) {
	if len(d.batch) == rowsAtATime {
		d.flush()
	}
	d.cover(at)
	d.rows++
	last := len(d.batch)
	d.batch = d.batch[:last+1]
	return &d.batch[last], &d.names[last]
}

func (d *draft) flush() {
	_, err := d.writer.Write(d.batch)
	d.batch, d.err = d.batch[:0], cmp.Or(d.err, err)
}

func (d *draft) addClick(teamID, shard string, entry clicklog.Entry, domains link.Domains) {
	row, names := d.next(entry.At)
	row.ID, row.TeamID, row.LinkID, row.ExternalID = entry.ID(shard), teamID, entry.LinkID, entry.ExternalID
	row.Variant, row.HopID = entry.Variant, entry.HopID
	row.At, row.Bot, row.Visitor = entry.At.UnixMilli(), entry.IsBot, int64(entry.Visitor)
	name := link.NameOfKey(entry.LinkKey)
	if row.Code, row.Domain, row.ShortURL = name.Code, cmp.Or(name.Domain, d.mainDomain), d.shortURLs[entry.LinkKey]; row.ShortURL == "" {
		row.ShortURL = domains.ShortURL(name)
		d.shortURLs[strings.Clone(entry.LinkKey)] = row.ShortURL
	}
	for dimension, name := range names {
		*name = entry.Names[dimension]
	}
	d.reached[shard] = entry.Position
}

// rewrite returns a draft with those rows of a part that keep accepts. That may change them.
func (a *Archive) rewrite(ctx context.Context, old *part, keep func(*Row) bool) (*draft, error) {
	d := newDraft(old.Key, old.Version, old.footer)
	return d, old.eachRow(ctx, a.objects, func(stored *Row) {
		if !keep(stored) {
			return
		}
		row, names := d.next(time.UnixMilli(stored.At))
		*row = *stored
		for _, name := range names {
			*name = cmp.Or(*name, agent.Unknown) // The dimension has been added since.
		}
	})
}

func (a *Archive) store(ctx context.Context, d *draft) error {
	d.flush()
	d.writer.SetKeyValueMetadata(footerKey, d.encode())
	if err := cmp.Or(d.err, d.writer.Close()); err != nil {
		return fmt.Errorf("encode %s: %w", d.key, err)
	}
	_, err := a.objects.Put(ctx, d.key, d.file.Bytes(), d.replaces)
	return err
}
