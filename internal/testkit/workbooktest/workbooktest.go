// Package workbooktest makes workbooks that are small as files and large once they are read.
package workbooktest

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"hoplink/internal/testkit/storetest"
)

// WithPart returns a workbook in which one part has been changed.
func WithPart(t testing.TB, data []byte, name string, change func(string) string) []byte {
	parts, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	storetest.Must(t, err)
	var changed bytes.Buffer
	archive := zip.NewWriter(&changed)
	for _, part := range parts.File {
		contents, err := fs.ReadFile(parts, part.Name)
		storetest.Must(t, err)
		if part.Name == name {
			contents = []byte(change(string(contents)))
		}
		file, err := archive.Create(part.Name)
		storetest.Must(t, err)
		_, err = file.Write(contents)
		storetest.Must(t, err)
	}
	storetest.Must(t, archive.Close())
	return changed.Bytes()
}

// Bombs returns copies of a workbook, each with 8 MB of one empty element, by what they have so many of.
func Bombs(t testing.TB, plain []byte) map[string][]byte {
	bombs := map[string][]byte{}
	for name, bomb := range map[string]struct{ part, before, element string }{
		"styles":         {"xl/styles.xml", "</cellXfs>", "<xf/>"},
		"fonts":          {"xl/styles.xml", "</fonts>", "<font/>"},
		"defined names":  {"xl/workbook.xml", "</workbook>", "<definedNames><definedName/></definedNames>"},
		"shared strings": {"xl/sharedStrings.xml", "</sst>", "<si/>"},
		"runs of a text": {"xl/sharedStrings.xml", "</si>", "<r/>"},
		"cells of a row": {"xl/worksheets/sheet1.xml", "</row>", "<c/>"},
		"relations":      {"xl/_rels/workbook.xml.rels", "</Relationships>", "<Relationship/>"},
		"content types":  {"[Content_Types].xml", "</Types>", "<Override/>"},
	} {
		many := strings.Repeat(bomb.element, 8_000_000/len(bomb.element))
		bombs[name] = WithPart(t, plain, bomb.part, func(xml string) string { return strings.Replace(xml, bomb.before, many+bomb.before, 1) })
	}
	return bombs
}
