package archive

import (
	"context"
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/store/object"
)

// columns reads some of a part's columns, each of which must be fetched first.
type columns struct {
	*part
	from    object.Store
	fetched stretches
	// spare is memory for what is fetched, of which the length is in use.
	spare []byte
}

// names is a column of texts as it is stored: each text once, and for each row the number of its text.
type names struct {
	all  []string
	rows []int32
}

// fetch gets those of some columns that it does not have yet, side by side.
func (c *columns) fetch(ctx context.Context, wanted ...string) error {
	if c.fetched == nil {
		c.fetched = stretches{c.tail}
	}
	var ranges [][2]int64
	err := decoding(c.Info, func() (err error) {
		ranges, err = c.rangesOf(wanted, c.fetched)
		return err
	})
	if err != nil {
		return err
	}
	found := make(stretches, len(ranges))
	group, ctx := errgroup.WithContext(ctx)
	for i, bounds := range ranges {
		length := int(bounds[1] - bounds[0])
		if cap(c.spare)-len(c.spare) < length {
			c.spare = make([]byte, 0, cap(c.spare)+length+length/8) // The next part then finds room for all.
		}
		found[i] = stretch{offset: bounds[0], data: c.spare[len(c.spare):][:length]}
		c.spare = c.spare[:len(c.spare)+length]
		group.Go(func() error { return c.from.Read(ctx, c.Info, found[i].offset, found[i].data) })
	}
	err = group.Wait()
	c.fetched = append(c.fetched, found...)
	return err
}

// eachPage visits a column's pages, which together must have a value for each row.
func (c *columns) eachPage(column string, visit func(parquet.Page) error) error {
	chunk, _, _ := c.chunkOf(column)
	pages := chunk.PagesFrom(c.fetched)
	defer func() { _ = pages.Close() }() // That only gives memory back.
	for left := c.file.NumRows(); left != 0; {
		page, err := pages.ReadPage()
		if err != nil {
			return err
		}
		left -= page.NumValues()
		err = visit(page)
		parquet.Release(page)
		if err != nil {
			return err
		}
	}
	return nil
}

// readNames reuses the memory of into.
func (c *columns) readNames(column string, into *names) error {
	into.all, into.rows = into.all[:0], into.rows[:0]
	if chunk, _, _ := c.chunkOf(column); chunk == nil {
		into.all, into.rows = append(into.all, agent.Unknown), append(into.rows, make([]int32, c.file.NumRows())...)
		return nil
	}
	return c.eachPage(column, func(page parquet.Page) error {
		if page.Dictionary() == nil {
			return errors.New("the column " + column + " has no dictionary")
		}
		if len(into.rows) == 0 {
			dictionary := page.Dictionary().Page().Data()
			data, ends := dictionary.ByteArray()
			texts := string(data)
			for i := 1; i < len(ends); i++ {
				into.all = append(into.all, texts[ends[i-1]:ends[i]])
			}
		}
		values := page.Data()
		into.rows = append(into.rows, values.Int32()...)
		return nil
	})
}

func (c *columns) readNumbers(column string, into *[]int64) error {
	*into = slices.Grow((*into)[:0], int(min(c.file.NumRows(), UsualPartRows)))
	return c.eachPage(column, func(page parquet.Page) error {
		values := page.Data()
		*into = append(*into, values.Int64()...)
		return nil
	})
}

// readFlags gives 0 or 1 for each row.
func (c *columns) readFlags(column string, into *[]uint8) error {
	*into = (*into)[:0]
	return c.eachPage(column, func(page parquet.Page) error {
		values := page.Data()
		bits, first, count := values.Boolean(), len(*into), int(page.NumValues())
		flags := slices.Grow(*into, count)[:first+count]
		for i := range count {
			flags[first+i] = bits[i/8] >> (i % 8) & 1
		}
		*into = flags
		return nil
	})
}
