package many

import (
	"context"
	"errors"
	"io"
	"os"

	"hoplink/internal/transfer/linkfile"
	"hoplink/internal/transfer/workbook"
)

// maxWorkbookBytes is for a workbook once it is unpacked. A million rows of links take about 400 MB.
const maxWorkbookBytes = 512 << 20

// openLinks returns a file of links as text that can be read again from its start. A workbook is first turned into CSV.
func (c *commands) openLinks(ctx context.Context, path string, options linkfile.Options) (*os.File, error) {
	file, err := c.openSeekable(path)
	if err != nil {
		return nil, err
	}
	start := make([]byte, 4)
	_, _ = file.ReadAt(start, 0) // A shorter file is no workbook.
	if !workbook.Is(start) {
		return file, nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return spool(func(to io.Writer) error {
		return linkfile.FromWorkbook(ctx, to, file, info.Size(), maxWorkbookBytes, options)
	})
}

// openSeekable returns a file that can be read again from its start. A pipe is first copied to a temporary file.
func (c *commands) openSeekable(path string) (*os.File, error) {
	source := c.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nil
		}
		defer file.Close()
		source = file
	}
	return spool(func(to io.Writer) error {
		_, err := io.Copy(to, source)
		return err
	})
}

// spool returns a temporary file with what write has written.
func spool(write func(io.Writer) error) (*os.File, error) {
	file, err := os.CreateTemp("", "hop-import-")
	if err != nil {
		return nil, err
	}
	// The file stays readable while it is open. A system that cannot remove an open file clears it up later.
	_ = os.Remove(file.Name())
	if err := write(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
