package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"net/http"

	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/transfer/linkfile"
	"hoplink/internal/transfer/workbook"
)

const (
	maxUploadBytes   = 4 << 20 // Encoded as base64, this still fits in the 6 MB that Lambda accepts.
	maxFileBytes     = 32 << 20
	maxWorkbookBytes = 64 << 20 // Its XML is far larger than the same rows as CSV.
	maxFileRows      = 100_000
	maxFileLineEnds  = 1_000_000
)

var errFileTooLarge = problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
	"The file is too large to upload: the limits are 100,000 rows, 32 MB, and 4 MB compressed. The command hop import has none.")

// upload is a file in gzip. It is unpacked anew each time that it is read, and so is never held whole.
type upload []byte

func (r *request) readUpload() (upload, error) {
	compressed, err := busy.ReadBody(r.Request, maxUploadBytes)
	if problem.Status(err) == http.StatusRequestEntityTooLarge {
		return nil, errFileTooLarge
	}
	return compressed, err
}

func (u upload) open() (io.Reader, error) { return gzip.NewReader(bytes.NewReader(u)) }

// check refuses a file that is damaged, or too large once it is unpacked.
func (u upload) check() error {
	var size fileSize
	text, err := u.open()
	if err == nil {
		_, err = io.Copy(&size, text)
	}
	if err != nil && problem.Status(err) == 0 {
		return problem.New(http.StatusBadRequest, "incomplete_body", "The file did not arrive whole. Try again.")
	}
	return err
}

// asText returns the upload itself, unless it is a workbook, whose sheet of links it returns as CSV.
func (u upload) asText(ctx context.Context, options linkfile.Options) (upload, error) {
	unpacked, err := u.open()
	if err != nil {
		return nil, err
	}
	file := bufio.NewReader(unpacked)
	if start, _ := file.Peek(4); !workbook.Is(start) {
		return u, nil
	}
	book, err := io.ReadAll(io.LimitReader(file, 2*maxUploadBytes+1))
	if err != nil {
		return nil, err
	}
	if len(book) > 2*maxUploadBytes { // A workbook is compressed already, so gzip takes little off a real one.
		return nil, errFileTooLarge
	}
	var converted bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&converted, gzip.BestSpeed) // The level is valid.
	err = linkfile.FromWorkbook(ctx, io.MultiWriter(&fileSize{}, packer), bytes.NewReader(book), int64(len(book)), maxWorkbookBytes, options)
	err = cmp.Or(err, packer.Close())
	return converted.Bytes(), err
}

// fileSize measures what is written to it, and fails once that is too much.
type fileSize struct{ bytes, lineEnds int }

func (s *fileSize) Write(data []byte) (int, error) {
	s.bytes += len(data)
	s.lineEnds += bytes.Count(data, []byte("\n")) + bytes.Count(data, []byte("\r"))
	if s.bytes > maxFileBytes || s.lineEnds > maxFileLineEnds {
		return 0, errFileTooLarge
	}
	return len(data), nil
}
