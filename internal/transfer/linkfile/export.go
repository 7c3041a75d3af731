package linkfile

import (
	"cmp"
	"io"
	"slices"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/sheet"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
)

// releasedColumns are in the order of the first release, since programs read exports by position too. Later fields follow them.
var releasedColumns = []string{
	"code", "shortUrl", "url", "title", "tags", "clicks", "createdAt", "expiresAt", "activeFrom", "disabled", "alias",
	"redirectStatus", "forwardQuery", "maxClicks", "hasPassword", "viewers", "utm", "rules", "split", "blocked", "team", "createdBy",
}

func exportedFields() []fieldtext.Field {
	position := func(field fieldtext.Field) int {
		if i := slices.Index(releasedColumns, field.Column); i >= 0 {
			return i
		}
		return len(releasedColumns)
	}
	byPosition := func(a, b fieldtext.Field) int { return cmp.Compare(position(a), position(b)) }
	return slices.SortedStableFunc(slices.Values(fieldtext.All), byPosition)
}

// Export writes a page of links as "csv" or "jsonl". The first page of CSV starts with the header,
// behind the byte-order mark by which Excel knows UTF-8.
func Export(w io.Writer, format string, links []contract.Link, isFirstPage bool) error {
	switch format {
	case "jsonl":
		return writeJSONLines(w, links)
	case "csv":
		return writeCSV(w, links, isFirstPage)
	}
	return problem.Invalid("format", "invalid_format", "The format is csv or jsonl, not %s.", problem.Quote(format))
}

func writeJSONLines(w io.Writer, links []contract.Link) error {
	for _, l := range links {
		if err := plainjson.Write(w, l); err != nil {
			return err
		}
	}
	return nil
}

func writeCSV(w io.Writer, links []contract.Link, withHeader bool) error {
	fields := exportedFields()
	var rows [][]string
	if withHeader {
		header := lists.Convert(fields, func(field fieldtext.Field) string { return field.Column })
		header[0] = sheet.ByteOrderMark + header[0]
		rows = append(rows, header)
	}
	for _, l := range links {
		rows = append(rows, lists.Convert(fields, func(field fieldtext.Field) string { return field.Export(l) }))
	}
	return sheet.Write(w, rows...)
}
