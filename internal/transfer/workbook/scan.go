package workbook

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"hoplink/internal/transfer/budget"
)

// The library's streaming reader takes a sheet that is cut off for a shorter one, has no limit for a row, and skips hyperlinks.
// This file makes up for those three.

const (
	maxRowBytes = 1 << 20
	// maxPieceElements is for a row or a shared text. Excel has 16,384 columns, and may write a style for each.
	maxPieceElements = 20_000
	maxDepth         = 50
	maxSheets        = 200
	// maxColumns is column ZZ.
	maxColumns = 702
)

// Sheet is a worksheet that has been found whole and within the limits.
type Sheet struct {
	Name string
	// Width is the number of columns up to the last that has a value.
	Width int
	// Hyperlinks holds the address behind each cell that has one.
	Hyperlinks map[Place]string
	// Formulas holds those that give a hyperlink.
	Formulas map[Place]Formula
	// CountsFrom1904 means that a number which stands for a date counts the days from then.
	CountsFrom1904 bool
	// Uncalculated holds, for each column, the last row whose formula was saved without its result.
	// UncalculatedLabels does the same for formulas that give a hyperlink, whose address is known all the same.
	Uncalculated, UncalculatedLabels map[int]int
	// dateRows holds, for each column, the rows whose numbers are shown as dates.
	dateRows map[int][]int
}

// HasAddressesIn reports whether any cell of a column has an address behind it.
func (s *Sheet) HasAddressesIn(column int) bool {
	for _, places := range []iter.Seq[Place]{maps.Keys(s.Hyperlinks), maps.Keys(s.Formulas)} {
		for place := range places {
			if place.Column == column {
				return true
			}
		}
	}
	return false
}

// Place counts from 1.
type Place struct{ Column, Row int }

// SheetNames returns those of the sheets that are not hidden.
func (b *Book) SheetNames() []string {
	return slices.DeleteFunc(b.cells.GetSheetList(), func(name string) bool {
		isVisible, _ := b.cells.GetSheetVisible(name) // A sheet that cannot be asked about cannot be read either.
		return !isVisible
	})
}

// Sheet reads a sheet through. It returns nil for one that has no cells, such as a chart.
func (b *Book) Sheet(name string) (*Sheet, error) {
	part := b.sheetParts[name]
	if !strings.HasPrefix(part, "xl/worksheets/") {
		return nil, nil
	}
	targets, err := b.relations(part)
	if err != nil {
		return nil, err
	}
	sheet := &Sheet{
		Name:               name,
		Hyperlinks:         map[Place]string{},
		Formulas:           map[Place]Formula{},
		CountsFrom1904:     b.countsFrom1904,
		Uncalculated:       map[int]int{},
		UncalculatedLabels: map[int]int{},
		dateRows:           map[int][]int{},
	}
	scan := sheetScan{book: b, sheet: sheet, targets: targets, isDateStyle: b.dateStyles(), doubtsZero: b.asksToCalculate}
	scan.sharedFormulas = map[string]Formula{}
	return sheet, b.walk(part, scan.take)
}

// findSheets refuses two sheets that are one part, since the limit on the unpacked size would not bound the time to read them.
func (b *Book) findSheets() error {
	targets, err := b.relations(bookPath)
	if err != nil {
		return err
	}
	b.sheetParts = map[string]string{}
	return b.walk(bookPath, func(token xml.Token) error {
		element, isStart := token.(xml.StartElement)
		if isStart && element.Name.Local == "calcPr" {
			b.asksToCalculate, _ = strconv.ParseBool(attribute(element, "fullCalcOnLoad")) // Absent is false.
		}
		if !isStart || element.Name.Local != "sheet" {
			return nil
		}
		name := attribute(element, "name")
		part, isAbsolute := strings.CutPrefix(targets[attribute(element, "id")], "/")
		if !isAbsolute {
			part = path.Join(path.Dir(bookPath), part)
		}
		switch {
		case len(b.sheetParts) == maxSheets:
			return TooLarge("has over %d sheets", maxSheets)
		case b.sheetParts[name] != "" || slices.Contains(slices.Collect(maps.Values(b.sheetParts)), part):
			return errors.New("a sheet is in it twice")
		}
		b.sheetParts[name] = part
		return nil
	})
}

// relations returns what a part refers to, by id.
func (b *Book) relations(part string) (map[string]string, error) {
	targets := map[string]string{}
	if _, err := fs.Stat(b.parts, relationsOf(part)); errors.Is(err, fs.ErrNotExist) {
		return targets, nil
	}
	return targets, b.walk(relationsOf(part), func(token xml.Token) error {
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "Relationship" {
			targets[attribute(element, "Id")] = attribute(element, "Target")
		}
		return b.refuseManyHyperlinks(len(targets))
	})
}

func (b *Book) refuseManyHyperlinks(count int) error {
	if int64(count)*hyperlinkBytes > b.memoryLeft {
		return errTooMany
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, given := range element.Attr {
		if given.Name.Local == name {
			return given.Value
		}
	}
	return ""
}

// walk shows a part's tokens to visit, and fails unless the part is whole.
func (b *Book) walk(part string, visit func(xml.Token) error) error {
	file, err := b.parts.Open(part)
	if err != nil {
		return damaged(err)
	}
	defer func() { _ = file.Close() }() // It has only been read.
	limited := budget.NewReader(file, maxRowBytes)
	decoder := xml.NewDecoder(limited)
	// pieceDepth is that of the row or shared text that is being read, which the library holds whole.
	var depth, pieceDepth, pieceElements int
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, budget.ErrSpent) || depth > maxDepth || pieceElements > maxPieceElements:
			return TooLarge("has a row of over %d MB, or one that has too many parts or is nested too deeply", maxRowBytes>>20)
		case err != nil:
			return damaged(err)
		}
		switch element := token.(type) {
		case xml.StartElement:
			depth++
			if pieceDepth == 0 && (element.Name.Local == "row" || element.Name.Local == "si") {
				pieceDepth = depth
			}
			pieceElements += 1 + len(element.Attr)/8
		case xml.EndElement:
			if depth == pieceDepth {
				pieceDepth = 0
			}
			depth--
		}
		if pieceDepth == 0 {
			limited.Renew()
			pieceElements = 0
		}
		if err := cmp.Or(b.interruption(), visit(token)); err != nil {
			return damaged(err)
		}
	}
}

type sheetScan struct {
	// sharedFormulas holds the hyperlinks' formulas that were dragged down, and that later cells only name.
	sharedFormulas map[string]Formula
	// formulaParts counts those of all formulas, which bounds their memory.
	formulaParts int
	book         *Book
	sheet        *Sheet
	targets      map[string]string
	isDateStyle  []bool
	doubtsZero   bool
	at           Place
	// within is the element that has just begun.
	within string
	cell   cellScan
}

type cellScan struct {
	isText, isDate, hasFormula, hasResult bool
	// sharedAs is the name under which the cell shares its formula.
	sharedAs string
}

func (s *sheetScan) take(token xml.Token) error {
	switch token := token.(type) {
	case xml.CharData:
		s.takeText(token)
	case xml.EndElement:
		s.within = ""
		if token.Name.Local == "c" && s.cell.hasFormula && !s.cell.hasResult {
			s.noteUncalculated()
		}
	case xml.StartElement:
		s.within = token.Name.Local
		if err := s.enter(token); err != nil {
			return err
		}
	}
	if s.sheet.Width > maxColumns {
		return TooLarge("has values past column ZZ")
	}
	return s.book.refuseManyHyperlinks(max(len(s.targets), len(s.sheet.Hyperlinks)) + max(len(s.sheet.Formulas), s.formulaParts/2))
}

func (s *sheetScan) noteUncalculated() {
	if s.sheet.Formulas[s.at] != nil {
		s.sheet.UncalculatedLabels[s.at.Column] = s.at.Row
	} else {
		s.sheet.Uncalculated[s.at.Column] = s.at.Row
	}
}

func (s *sheetScan) takeText(text []byte) {
	switch s.within {
	case "v":
		if s.cell.isDate && !s.cell.hasResult {
			s.sheet.dateRows[s.at.Column] = append(s.sheet.dateRows[s.at.Column], s.at.Row)
		}
		s.cell.hasResult = !s.doubtsZero || string(text) != "0"
	case "f":
		if formula, isHyperlink := parseFormula(string(text), s.at.Row); isHyperlink {
			s.sheet.Formulas[s.at] = formula
			s.formulaParts += len(formula) + len(text)/256
			if s.cell.sharedAs != "" {
				s.sharedFormulas[s.cell.sharedAs] = formula
			}
		}
	}
}

// enter follows the position. A row or a cell that does not name its own comes after the one before.
func (s *sheetScan) enter(element xml.StartElement) (err error) {
	switch named := attribute(element, "r"); element.Name.Local {
	case "row":
		s.at = Place{Row: s.at.Row + 1}
		if named != "" {
			s.at.Row, err = strconv.Atoi(named)
		}
	case "c":
		s.at.Column++
		kind := cmp.Or(attribute(element, "t"), "n")
		style, _ := strconv.Atoi(attribute(element, "s")) // A cell that names no style has the first.
		s.cell = cellScan{isText: kind == "str", isDate: kind == "n" && style >= 0 && style < len(s.isDateStyle) && s.isDateStyle[style]}
		if named != "" {
			s.at.Column, _, err = excelize.CellNameToCoordinates(named)
		}
	case "v", "is", "f":
		s.sheet.Width = max(s.sheet.Width, s.at.Column)
		if element.Name.Local == "f" {
			s.cell.hasFormula = true
			s.cell.sharedAs = attribute(element, "si")
			if formula, isShared := s.sharedFormulas[s.cell.sharedAs]; isShared {
				s.sheet.Formulas[s.at] = formula
			}
		} else if s.cell.isText || element.Name.Local == "is" { // A text can be the result though it is empty.
			s.cell.hasResult = true
		}
	case "hyperlink":
		s.addHyperlink(element)
	}
	return err
}

// addHyperlink passes over one that leads within the workbook, and one that was dragged over several cells, which is rarely meant.
func (s *sheetScan) addHyperlink(element xml.StartElement) {
	column, row, err := excelize.CellNameToCoordinates(attribute(element, "ref"))
	address := s.targets[attribute(element, "id")]
	if err != nil || address == "" {
		return
	}
	if fragment := attribute(element, "location"); fragment != "" {
		address += "#" + fragment
	}
	s.sheet.Hyperlinks[Place{Column: column, Row: row}] = address
}
