package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"hoplink/internal/testkit/storetest"
)

// spreadsheet is LibreOffice, with a profile and a directory of its own.
type spreadsheet struct {
	t            *testing.T
	program, dir string
}

func newSpreadsheet(t *testing.T) spreadsheet {
	return spreadsheet{t: t, program: storetest.Require(t, "HOP_LIBREOFFICE"), dir: t.TempDir()}
}

func (p spreadsheet) path(name string) string { return filepath.Join(p.dir, name) }

// saveAsWorkbooks opens files of CSV as someone who double-clicks them would, formulas and dates included, and saves each as .xlsx.
func (p spreadsheet) saveAsWorkbooks(names ...string) {
	const asTyped = "CSV:44,34,76,1,,1033,false,true,false,false,false,-1,true"
	args := []string{"--headless", "-env:UserInstallation=file://" + p.path("profile"), "--infilter=" + asTyped, "--convert-to", "xlsx"}
	convert := exec.CommandContext(p.t.Context(), p.program, append(args, names...)...)
	convert.Dir = p.dir
	if output, err := convert.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, output)
	}
}

// wantTexts checks that a workbook shows each text in a cell, and that it has run none of them.
func (p spreadsheet) wantTexts(name string, texts ...string) {
	p.t.Helper()
	book, err := excelize.OpenFile(p.path(name))
	storetest.Must(p.t, err)
	rows, err := book.GetRows(book.GetSheetName(0))
	storetest.Must(p.t, err)
	cells := slices.Concat(rows...)
	for _, text := range texts {
		if !slices.Contains(cells, text) {
			p.t.Errorf("%s lacks %q: %q", name, text, cells)
		}
	}
	if slices.Contains(cells, "42") {
		p.t.Errorf("%s has run a formula: %q", name, cells)
	}
}

func TestASpreadsheetProgramOpensTheDownloadsAndSavesSheetsForTheImport(t *testing.T) {
	office := newSpreadsheet(t)
	s := newShell(t)
	write := func(name, text string) { storetest.Must(t, os.WriteFile(office.path(name), []byte(text), 0o600)) }
	const rows = "alias,url,title\n007,example.org/bond,=6*7\n3-4,example.org/date,Größe 日本\n1e5,example.org/power,+6*7\n"
	write("result.csv", s.resultOf(0, rows))
	s.Visit("/007?utm_campaign=%3D6*7")
	s.Visit("/3-4?utm_campaign=0012")
	s.Count()
	s.ok("keys create --name =6*7")
	s.ok("export", office.path("export.csv"))
	write("links.csv", s.Do("GET /api/stats?format=csv&table=links", "").Want(200).Body)
	write("campaigns.csv", s.Do("GET /api/stats?format=csv&table=campaigns", "").Want(200).Body)
	write("audit.csv", s.Do("GET /api/audit", "", "Accept", "text/csv").Want(200).Body)
	write("typed.csv", strings.Join([]string{
		"alias,url,clicks,expiresAt",
		`prices,"=HYPERLINK(""https://example.org/files/""&A2,""Prices.pdf"")",=1/0,2099-05-10`,
		`terms,"=HYPERLINK(CONCATENATE(""https://example.org/"",A3),""terms.zip"")",3,`,
	}, "\n"))
	office.saveAsWorkbooks("result.csv", "export.csv", "links.csv", "campaigns.csv", "audit.csv", "typed.csv")

	office.wantTexts("links.xlsx", "007", "3-4", "Größe 日本", "'=6*7")
	office.wantTexts("campaigns.xlsx", "0012", "'=6*7")
	office.wantTexts("audit.xlsx", "'=6*7, scope full")
	for _, name := range []string{"export.xlsx", "result.xlsx"} {
		office.wantTexts(name, "Größe 日本", "'=6*7", "https://hop.example/007")
		s.ok("import --update --yes", office.path(name)).WantText("Imported 0 links; 3 already there.")
	}
	empty := newShell(t)
	empty.ok("import", office.path("export.xlsx")).WantText("Imported 3 links.")
	empty.ok("import", office.path("typed.xlsx")).WantText("Imported 2 links.")
	empty.wantLeads(map[string]string{
		"/007": "https://example.org/bond", "/3-4": "https://example.org/date", "/1e5": "https://example.org/power",
		"/prices": "https://example.org/files/prices", "/terms": "https://example.org/terms",
	})
	empty.Do("GET /links/prices", "").WantText(`"expiresAt":"2099-05-10T23:59:59Z"`)
}
