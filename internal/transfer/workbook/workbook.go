// Package workbook reads the cells of an .xlsx file, within limits.
package workbook

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"hoplink/internal/base/problem"
)

const (
	// MaxFileBytes is for the file as it is saved.
	MaxFileBytes = 100 << 20
	// maxSmallPart is for the parts that are decoded whole, such as the styles.
	maxSmallPart = 8 << 20
	// These are the bytes of memory that an element of those parts, a shared text and a hyperlink take, however short they are in the file.
	elementBytes, textBytes, hyperlinkBytes = 300, 64, 160
	// leastMemory is what all of them may take together, or half of what the workbook may unpack to if that is more.
	leastMemory = 32 << 20
	// maxParts is for the parts that the library gets.
	maxParts = 2 * maxSheets
	// streamedFrom is the size from which a part is read from a temporary file, and not from memory.
	streamedFrom = 32 << 10
	bookPath     = "xl/workbook.xml"
)

// Is reports whether a file starts as a ZIP archive does, which an .xlsx is.
func Is(start []byte) bool { return bytes.HasPrefix(start, []byte("PK\x03\x04")) }

// ErrOtherFormat refuses a spreadsheet that is not an .xlsx.
var ErrOtherFormat = problem.Invalid("file", "not_text", "The file is an archive, or a workbook that is not .xlsx or has a password. "+
	`Open it in your spreadsheet program, and save it as .xlsx with no password, or as "CSV UTF-8".`)

func damaged(cause error) error {
	if problem.Status(cause) != 0 || errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	return problem.Invalid("file", "damaged_workbook", "The workbook is damaged or cut off: %v. Save or download it again.", cause)
}

// TooLarge refuses a workbook for a cause such as "has over 100 MB".
func TooLarge(format string, args ...any) error {
	return problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
		`The workbook %s. Save its sheet of links as "CSV UTF-8", and import that.`, fmt.Sprintf(format, args...))
}

// Book is an open workbook.
type Book struct {
	parts *zip.Reader
	cells *excelize.File
	// sheetParts holds the path of each sheet, by its name.
	sheetParts     map[string]string
	countsFrom1904 bool
	// asksToCalculate marks a workbook that a library has written. Some of those give every formula the result 0.
	asksToCalculate bool
	// memoryLeft is what a sheet's hyperlinks may take.
	memoryLeft int64
	// interruption returns an error once nobody waits for the book any more.
	interruption func() error
}

// Open refuses a workbook that would unpack to more than maxBytes before it unpacks anything. The caller must close the book.
func Open(ctx context.Context, file io.ReaderAt, size, maxBytes int64) (*Book, error) {
	if size > MaxFileBytes {
		return nil, TooLarge("has over %d MB", MaxFileBytes>>20)
	}
	parts, err := zip.NewReader(file, size)
	if err != nil {
		return nil, damaged(err)
	}
	if _, err := fs.Stat(parts, bookPath); err != nil {
		return nil, ErrOtherFormat
	}
	b := &Book{parts: parts, interruption: ctx.Err, memoryLeft: max(leastMemory, maxBytes/2)}
	reduced, err := b.reduce(maxBytes)
	if err != nil {
		return nil, damaged(err)
	}
	cells, err := excelize.OpenReader(reduced, excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: streamedFrom})
	if err != nil {
		if cells != nil {
			_ = cells.Close() // It may have temporary files, and the first error is the one to tell.
		}
		return nil, damaged(err)
	}
	b.cells = cells
	if err := b.check(); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// reduce returns an archive of only the parts that cells need, since the library holds all others in memory, pictures too.
// The sizes that an archive states can be trusted: reading a part fails once it passes its own.
// It counts the elements of all but the sheets, since those decide how much memory the library takes.
func (b *Book) reduce(maxBytes int64) (*bytes.Buffer, error) {
	var reduced bytes.Buffer
	archive := zip.NewWriter(&reduced)
	left := uint64(maxBytes)

	var taken []string
	for _, part := range b.parts.File {
		name := strings.ToLower(part.Name)
		isStreamed := strings.HasPrefix(name, "xl/worksheets/") || name == "xl/sharedstrings.xml"
		isSmall := slices.Contains([]string{"[content_types].xml", "_rels/.rels", bookPath, relationsOf(bookPath), "xl/styles.xml"}, name)
		switch {
		case !isStreamed && !isSmall:
			continue
		case part.UncompressedSize64 > left:
			return nil, TooLarge("unpacks to over %d MB", maxBytes>>20)
		case isSmall && part.UncompressedSize64 > maxSmallPart:
			return nil, TooLarge("has over %d MB of styles or names", maxSmallPart>>20)
		}
		left -= part.UncompressedSize64
		if strings.HasSuffix(name, ".xml.rels") && isStreamed { // Only scan reads a sheet's relations.
			continue
		}
		if slices.Contains(taken, name) || len(taken) == maxParts {
			return nil, fmt.Errorf("it has over %d parts, or one of them twice", maxParts)
		}
		taken = append(taken, name)
		var err error
		if isSmall {
			err = b.charge(part.Name, "", elementBytes)
		} else if name == "xl/sharedstrings.xml" {
			err = b.charge(part.Name, "si", textBytes)
		}
		if err != nil {
			return nil, err
		}
		if err := archive.Copy(part); err != nil {
			return nil, err
		}
	}
	return &reduced, archive.Close()
}

var errTooMany = TooLarge("has too many styles, names, different texts and hyperlinks together")

// charge takes some bytes from the memory that is left, for each of a part's elements with a name, or for all of them.
func (b *Book) charge(part, name string, each int64) error {
	return b.walk(part, func(token xml.Token) error {
		if element, isStart := token.(xml.StartElement); isStart && (name == "" || element.Name.Local == name) {
			if b.memoryLeft -= each * int64(1+len(element.Attr)/16); b.memoryLeft < 0 {
				return errTooMany
			}
		}
		return nil
	})
}

func relationsOf(part string) string { return path.Dir(part) + "/_rels/" + path.Base(part) + ".rels" }

func (b *Book) check() error {
	if err := b.findSheets(); err != nil {
		return err
	}
	properties, err := b.cells.GetWorkbookProps()
	if err != nil {
		return damaged(err)
	}
	b.countsFrom1904 = properties.Date1904 != nil && *properties.Date1904
	return nil
}

// Close removes the temporary files.
func (b *Book) Close() error { return b.cells.Close() }

// Rows yields the cells of each row of a sheet from the first on, as values and not as they are shown.
// But a date is spelled as one, and a number that is shown with leading zeros keeps them, since it is a code.
func (b *Book) Rows(sheet *Sheet) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		row := 0
		err := b.eachRow(sheet.Name, func(cells []string) bool {
			row++
			b.spellDates(sheet, row, cells)
			return yield(cells, nil)
		})
		if err != nil {
			yield(nil, damaged(err))
		}
	}
}

var (
	paddingFormat = regexp.MustCompile(`^00+$`)
	paddedNumber  = regexp.MustCompile(`^0\d+$`)
)

func (b *Book) hasPaddedNumbers() bool {
	if b.cells.Styles == nil || b.cells.Styles.NumFmts == nil {
		return false
	}
	for _, format := range b.cells.Styles.NumFmts.NumFmt {
		if paddingFormat.MatchString(format.FormatCode) {
			return true
		}
	}
	return false
}

func (b *Book) eachRow(sheet string, visit func([]string) bool) error {
	values, err := b.cells.Rows(sheet)
	if err != nil {
		return err
	}
	defer func() { _ = values.Close() }() // It has only been read.
	shown, err := b.cells.Rows(sheet)
	if err != nil {
		return err
	}
	defer func() { _ = shown.Close() }()

	needsShown := b.hasPaddedNumbers()
	for values.Next() {
		cells, err := values.Columns(excelize.Options{RawCellValue: true})
		if err == nil && needsShown && shown.Next() {
			err = keepZeros(cells, shown)
		}
		if err != nil || !visit(cells) {
			return err
		}
	}
	return values.Error()
}

func keepZeros(cells []string, shown *excelize.Rows) error {
	texts, err := shown.Columns()
	for i, text := range texts[:min(len(texts), len(cells))] {
		if paddedNumber.MatchString(text) {
			cells[i] = text
		}
	}
	return err
}
