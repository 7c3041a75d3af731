package linkfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"hoplink/internal/base/problem"
	"hoplink/internal/testkit/storetest"
	"hoplink/internal/testkit/workbooktest"
)

var must = storetest.Must

// book returns a workbook whose first sheet has the rows, and which finish has then changed.
func book(t *testing.T, finish func(*excelize.File) error, rows ...[]any) []byte {
	file := excelize.NewFile()
	for i, row := range rows {
		must(t, file.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	if finish != nil {
		must(t, finish(file))
	}
	data, err := file.WriteToBuffer()
	must(t, err)
	return data.Bytes()
}

func readBook(t *testing.T, data []byte, options Options) string {
	var text strings.Builder
	if err := FromWorkbook(t.Context(), &text, bytes.NewReader(data), int64(len(data)), 8<<20, options); err != nil {
		if problem.Status(err) == 0 {
			t.Errorf("an error that tells the user nothing: %v", err)
		}
		return err.Error()
	}
	return read(text.String(), options)
}

// withSheet returns a workbook whose first sheet's XML has been changed.
func withSheet(t *testing.T, data []byte, change func(string) string) []byte {
	return workbooktest.WithPart(t, data, "xl/worksheets/sheet1.xml", change)
}

func TestAWorkbookGivesWhatItsCellsMean(t *testing.T) {
	data := book(t, func(f *excelize.File) error {
		padded, err := f.NewStyle(&excelize.Style{CustomNumFmt: new("000")})
		must(t, err)
		_, err = f.NewSheet("Notes")
		return errors.Join(err,
			f.SetCellStyle("Sheet1", "A4", "A4", padded),
			f.SetCellHyperLink("Sheet1", "B5", "https://example.org/behind", "External"),
			f.SetCellHyperLink("Sheet1", "B6", "https://example.org/stale", "External"),
			f.SetCellFormula("Sheet1", "B7", `HYPERLINK("https://example.org/formula","Shop")`),
		)
	},
		[]any{"Spring campaign"}, nil, []any{"Code", "URL", "Title", "Clicks", "Created"},
		[]any{7, "example.org/a", "=Two\nlines, \"quoted\"", 1204, time.Date(2025, 4, 3, 18, 30, 0, 0, time.UTC)},
		[]any{"label", "Our fair"}, []any{"edited", "example.org/shown", nil, nil, nil, nil, "a note"},
		[]any{"formula"}, nil, []any{"bad", "menu"},
	)
	const want = `007 example.org/a 1204 2025-04-03T18:30:00Z =Two lines, "quoted"
label https://example.org/behind 0
edited example.org/shown 0
formula https://example.org/formula 0
line 9: "menu" is not a URL.`
	if got := readBook(t, data, Options{Encoding: "windows-1252"}); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAWorkbookThatIsAmbiguousDamagedOrTooLargeIsRefused(t *testing.T) {
	rows := [][]any{{"url"}, {"a.org"}, {"b.org"}}
	plain := book(t, nil, rows...)
	twoSheets := book(t, func(f *excelize.File) error {
		_, err := f.NewSheet("Autumn")
		return errors.Join(err, f.SetSheetCol("Autumn", "A1", &[]string{"url", "c.org"}))
	}, rows...)
	inSheet := func(xml string) []byte {
		return withSheet(t, plain, func(whole string) string { return strings.Replace(whole, "</sheetData>", xml+"</sheetData>", 1) })
	}
	repeating := slices.Concat(rows, slices.Repeat([][]any{{"a.org", strings.Repeat("x", 30_000)}}, 300))
	for want, data := range map[string][]byte{
		`The sheets "Sheet1", "Autumn" each`: twoSheets,
		"damaged or cut off: zip":            plain[:len(plain)/2],
		"damaged or cut off: XML":            withSheet(t, plain, func(whole string) string { return whole[:strings.LastIndex(whole, "<row")] }),
		"unpacks to over 8 MB":               inSheet(strings.Repeat("<row/>", 2<<20)),
		"a row of over 1 MB":                 inSheet("<row>" + strings.Repeat("<c/>", 5<<18) + "</row>"),
		"past column ZZ":                     inSheet(`<row><c r="XFD4"><v>1</v></c></row>`),
		"In row 4, the formula for url":      inSheet(`<row r="4"><c r="A4"><f>A2</f><v></v></c></row>`),
		"a sheet is in it twice": workbooktest.WithPart(t, plain, "xl/workbook.xml", func(whole string) string {
			return strings.Replace(whole, "</sheets>", `<sheet name="Again" sheetId="2" r:id="rId1"/></sheets>`, 1)
		}),
		"In row 5, the formula for url": workbooktest.WithPart(t, inSheet(`<row r="5"><c r="A5"><f>A2</f><v>0</v></c></row>`), "xl/workbook.xml",
			func(whole string) string { return strings.Replace(whole, "<calcPr ", `<calcPr fullCalcOnLoad="1" `, 1) }),
		"the formula for title": book(t, func(f *excelize.File) error {
			return f.SetCellFormula("Sheet1", "B2", `HYPERLINK("a.org","Menu")`)
		}, []any{"url", "title"}, []any{"a.org"}),
		"repeats long texts": book(t, nil, repeating...),
		"No header":          book(t, nil, []any{"a", "b"}),
	} {
		if got := readBook(t, data, Options{}); !strings.Contains(got, want) {
			t.Errorf("%.200s, want %s", got, want)
		}
	}
	calculated := inSheet(`<row r="4"><c r="A4" t="str"><f>""</f><v></v></c><c r="B4"><f>1</f></c></row>`)
	if got := readBook(t, calculated, Options{}); got != "~ a.org 0\n~ b.org 0" {
		t.Errorf("an empty result, and a formula that no link needs, give %s", got)
	}
	if got := readBook(t, twoSheets, Options{Sheet: "autumn"}); got != "~ c.org 0" {
		t.Errorf("the chosen sheet gives %s", got)
	}
}

func TestAWorkbooksDatesAreSpelledOut(t *testing.T) {
	for from1904, day := range map[bool]float64{false: 46480, true: 45018} {
		data := book(t, func(f *excelize.File) error {
			date, dateErr := f.NewStyle(&excelize.Style{CustomNumFmt: new(`[$-409]mm/dd/yy`)})
			count, countErr := f.NewStyle(&excelize.Style{CustomNumFmt: new(`[Red]0 "days"`)})
			return errors.Join(dateErr, countErr, f.SetCellStyle("Sheet1", "B2", "D2", date), f.SetCellStyle("Sheet1", "E2", "E2", count),
				f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
		}, []any{"url"}, []any{"a.org", day, day + 0.75, "12", 46480})
		var text strings.Builder
		must(t, FromWorkbook(t.Context(), &text, bytes.NewReader(data), int64(len(data)), 8<<20, Options{}))
		if !strings.HasSuffix(text.String(), "a.org,2027-04-03,2027-04-03 18:00:00,12,46480\r\n") {
			t.Errorf("from 1904: %t: %s", from1904, &text)
		}
	}
}

func TestALabelIsNeverTheDestinationOfACellThatHasAnAddress(t *testing.T) {
	const header = `<row r="1"><c t="str"><v>code</v></c><c t="str"><v>url</v></c><c t="str"><v>https://base.example/</v></c></row>`
	for cells, want := range map[string]string{
		`<f>HYPERLINK("https://example.org/"&amp;A2,"Prices.pdf")</f>`: "a https://example.org/a 0\n" +
			"b https://example.org/b 0",
		`<f t="shared" ref="B2:B3" si="0">HYPERLINK($C$1&amp;$A2&amp;".pdf","Prices.pdf")</f>`: "a https://base.example/a.pdf 0\n" +
			"b https://base.example/b.pdf 0",
		`<f>HYPERLINK(VLOOKUP(A2,D:E,2),"Prices.pdf")</f>`:                   `line 2: "Prices.pdf" is the label of a formula`,
		`<f>IF(A2="","",HYPERLINK("https://example.org/","Prices.pdf"))</f>`: `line 2: "Prices.pdf" is the label of a formula`,
	} {
		below := strings.ReplaceAll(cells, "A2", "A3")
		if strings.Contains(cells, "shared") {
			below = `<f t="shared" si="0"/>`
		}
		rows := header + `<row r="2"><c t="str"><v>a</v></c><c t="str">` + cells + `<v>Prices.pdf</v></c></row>` +
			`<row r="3"><c t="str"><v>b</v></c><c t="str">` + below + `<v>Prices.pdf</v></c></row>`
		data := withSheet(t, book(t, nil), func(string) string { return "<worksheet><sheetData>" + rows + "</sheetData></worksheet>" })
		if got := readBook(t, data, Options{}); !strings.HasPrefix(got, want) {
			t.Errorf("%s:\n%s\nwant %s", cells, got, want)
		}
	}

	behind := func(f *excelize.File) error {
		return f.SetCellHyperLink("Sheet1", "B2", "https://example.org/new", "External")
	}
	for _, rows := range [][][]any{
		{{"code", "url"}, {"a", "Prices.pdf"}},
		{{"code", "url", "Hyperlink", "Hop link"}, {"a", "Prices", "https://example.org/old", "https://hop.example/a"}},
	} {
		if got := readBook(t, book(t, behind, rows...), Options{}); got != "a https://example.org/new 0" {
			t.Errorf("%v: %s", rows, got)
		}
	}
}

func TestAWorkbookNeedsNoHeaderAndMayCountFrom1904(t *testing.T) {
	list := book(t, nil, []any{"https://example.org/1"}, []any{"https://example.org/2"})
	if got := readBook(t, list, Options{}); got != "~ https://example.org/1 0\n~ https://example.org/2 0" {
		t.Error(got)
	}
	from1904 := func(f *excelize.File) error {
		return f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
	}
	dated := book(t, from1904, []any{"code", "url", "createdAt"}, []any{"a", "example.org", 44268})
	if got := readBook(t, dated, Options{}); got != "a example.org 0 2025-03-14T00:00:00Z" {
		t.Error(got)
	}
}

func TestASmallWorkbookCannotTakeMuchMemory(t *testing.T) {
	plain := book(t, nil, []any{"url"}, []any{"example.org"})
	for name, data := range workbooktest.Bombs(t, plain) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := FromWorkbook(t.Context(), io.Discard, bytes.NewReader(data), int64(len(data)), 64<<20, Options{})
		runtime.ReadMemStats(&after)
		if problem.Status(err) != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: %v", name, err)
		}
		if grown := (after.HeapSys - before.HeapSys) >> 20; after.HeapSys > before.HeapSys && grown > 40 {
			t.Errorf("%s: the heap has grown by %d MB", name, grown)
		}
	}
}
