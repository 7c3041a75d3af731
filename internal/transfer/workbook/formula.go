package workbook

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/efp"
	"github.com/xuri/excelize/v2"
)

// Formula is the address of a HYPERLINK formula, whose cell shows only its label. It is nil unless the address
// is made of texts, cells of the formula's own row, and fixed cells.
type Formula []formulaPart

// formulaPart is a text, or else a cell.
type formulaPart struct {
	text string
	// column counts from 1. row is zero for the formula's own.
	column, row int
}

// maxFormulaBytes is Excel's limit.
const maxFormulaBytes = 8192

var cellName = regexp.MustCompile(`^\$?([A-Za-z]{1,3})(\$?)(\d{1,7})$`)

// parseFormula reports false for a formula in a row that gives no hyperlink.
func parseFormula(text string, row int) (formula Formula, isHyperlink bool) {
	if !strings.Contains(strings.ToUpper(text), "HYPERLINK(") {
		return nil, false
	}
	if len(text) > maxFormulaBytes {
		return nil, true
	}
	parser := efp.ExcelParser()
	tokens := parser.Parse(text)
	if len(tokens) == 0 || !strings.EqualFold(tokens[0].TValue, "HYPERLINK") {
		return nil, true
	}
	depth := 0
	for _, token := range tokens[1:] {
		isCall := token.TType == efp.TokenTypeFunction
		name := cellName.FindStringSubmatch(token.TValue)
		switch {
		case depth == 0 && (token.TType == efp.TokenTypeArgument || isCall && token.TSubType == efp.TokenSubTypeStop):
			return formula, true
		case isCall && token.TSubType == efp.TokenSubTypeStop:
			depth--
		case isCall && strings.HasPrefix(strings.TrimPrefix(strings.ToUpper(token.TValue), "_XLFN."), "CONCAT"):
			depth++
		case token.TType == efp.TokenTypeArgument || token.TSubType == efp.TokenSubTypeConcatenation:
		case token.TSubType == efp.TokenSubTypeText:
			formula = append(formula, formulaPart{text: token.TValue})
		case token.TSubType == efp.TokenSubTypeRange && name != nil:
			column, _ := excelize.ColumnNameToNumber(name[1]) // One past the last gives no column, and so no cell.
			named, _ := strconv.Atoi(name[3])                 // They are digits.
			if name[2] == "" && named != row || column < 1 || named < 1 {
				return nil, true
			}
			if name[2] == "" {
				named = 0
			}
			formula = append(formula, formulaPart{column: column, row: named})
		default:
			return nil, true
		}
	}
	return nil, true
}

// Address works the address out from the cells of the formula's row and the sheet's first rows. It is empty if it cannot.
func (f Formula) Address(own []string, top [][]string) string {
	var address strings.Builder
	for _, part := range f {
		cells := own
		switch {
		case part.row > len(top) || address.Len() > maxRowBytes:
			return ""
		case part.row > 0:
			cells = top[part.row-1]
		}
		address.WriteString(part.text)
		if part.column > 0 && part.column <= len(cells) {
			address.WriteString(cells[part.column-1])
		}
	}
	return address.String()
}
