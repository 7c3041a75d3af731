package cli

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func newShellWithTwoSales(t *testing.T) *shell {
	s := newShell(t, "--domains=a.example,go")
	s.ok("create example.org/main --alias sale --tag spring")
	s.ok("create example.org/brand --alias sale --tag spring --domain a.example").WantText("https://a.example/sale")
	return s
}

func (s *shell) file(name, contents string) string {
	path := filepath.Join(s.t.TempDir(), name)
	must(s.t, os.WriteFile(path, []byte(contents), 0o644))
	return path
}

func TestCommandsTakeADomainOrAWholeShortLink(t *testing.T) {
	s := newShellWithTwoSales(t)
	s.ok("create example.org/pager --alias eng/oncall --domain go")
	s.At("a.example").Visit("/sale")
	s.Count()

	for _, named := range []string{"sale --domain a.example", "a.example/sale", "https://A.example/sale?x --domain a.example"} {
		s.ok("show " + named).WantText("example.org/brand")
		s.ok("stats " + named).WantText("Clicks 1 ")
		s.ok("clicks " + named).WantText("https://a.example/sale")
		s.ok("qr --format svg " + named).WantNo(s.ok("qr --format svg sale").Body)
	}
	for _, named := range []string{"go/eng/oncall", "http://go/eng/oncall", "eng/oncall --domain go"} {
		s.ok("show " + named).WantText("example.org/pager")
	}
	s.ok("stats sale").WantText("Clicks 0 ")
	s.ok("stats --tag spring").WantText("Clicks 1 ", "a.example/sale")
	s.fails("show a.example/sale --domain go").WantText("is not on go")
	s.fails("show sale --domain b.example").WantText("not a domain of this Hop")

	s.ok("shares create a.example/sale")
	s.ok("shares").WantText("a.example/sale")
	s.ok("block link a.example/sale")
	s.ok("block links").WantText("a.example/sale")
	s.ok("block lift a.example/sale")
	s.ok("edit a.example/sale --title Brand")
	s.ok("show a.example/sale --history").WantText("Brand")
	s.ok("delete a.example/sale go/eng/oncall")
	s.ok("show sale").WantText("example.org/main", "active").WantNo("Brand")
}

func TestAListSaysThatItLeavesDomainsOut(t *testing.T) {
	s := newShellWithTwoSales(t)
	listed, notes := s.hop(0, "list")
	listed.WantText("example.org/main").WantNo("example.org/brand")
	notes.WantText("--all-domains")
	s.ok("list --all-domains").WantText("\nsale ", "\na.example/sale ")
	s.ok("list --domain a.example").WantNo("example.org/main")
}

func TestADomainsSettingsAreChangedFromFiles(t *testing.T) {
	s := newShellWithTwoSales(t)
	var logo bytes.Buffer
	must(t, png.Encode(&logo, image.NewGray(image.Rect(0, 0, 4, 4))))
	s.ok("domains edit https://a.example/ --brand-name Tea --color fd0 --teams admin --previews=false --text notFound=Gone,sorry",
		"--logo", s.file("logo.png", logo.String()), "--asset-links", s.file("a.json", "\ufeff[\r\n{\"relation\": []}\r\n]")).
		WantText("Tea", "#ffdd00", "Gone,sorry", "off", "/.well-known/assetlinks.json")
	s.Clock.Advance(time.Minute)
	s.At("a.example").Visit("/.well-known/assetlinks.json").WantText(`[{"relation":[]}]`)
	s.At("a.example").Visit("/none").WantText("Gone,sorry", "data:image/png")

	s.ok("domains edit a.example --logo= --asset-links= --teams= --text notFound=").WantText("Tea", "all").WantNo("Logo", "Gone", "assetlinks")
	s.ok("teams edit admin --default-domain a.example").WantText("a.example")
	s.Clock.Advance(time.Minute)
	s.ok("domains").WantText("main", "your team's default", "http://go")

	s.fails("domains edit a.example").WantText("nothing to change")
	s.fails("domains edit a.example --text gone=x").WantText("notFoundHeading")
	s.fails("domains edit a.example --asset-links "+s.file("a.json", "[\n{,}]")).WantText("not JSON", "line 2")
	s.fails("domains edit a.example --logo " + s.file("big.png", strings.Repeat("x", 40_000))).WantText("over 32 KB")
}

const threeBrands = "shortUrl,url\n" +
	"https://a.example/sale,https://example.org/a\n" +
	"go/sale,https://example.org/go\n" +
	"https://bit.ly/sale,https://example.org/bitly\n" +
	"https://a.example/via,http://go/sale\n"

func TestAnImportPutsEachRowOnItsOwnDomain(t *testing.T) {
	s := newShell(t, "--domains=a.example,go")
	s.input = threeBrands
	s.ok("import - --dry-run").WantText("a.example/sale", "go/sale", "would import 4 links")
	_, notes := s.hop(0, "import -")
	notes.WantText("Hop does not have bit.ly (1), so those links go onto its main domain, hop.example")
	s.At("a.example").Visit("/sale").WantRedirect(302, "https://example.org/a")
	s.At("go").Visit("/sale").WantRedirect(302, "https://example.org/go")
	s.Visit("/sale").WantRedirect(302, "https://example.org/bitly")
	s.At("a.example").Visit("/via").WantRedirect(302, "https://example.org/go")
	s.ok("import -").WantText("4 already there")
}

func TestAnImportCanPutItsRowsOnOneDomain(t *testing.T) {
	s := newShell(t, "--domains=a.example,go")
	s.input = threeBrands
	s.fails("import - --to-domain b.example").WantText("not a domain of this Hop")
	s.fails("import - --to-domain go --dry-run").WantText("All their codes go onto go", `Line 2 gives "sale" to another link`)
	s.ok("import - --domain bit.ly --to-domain go").WantText("Imported 1 link; 3 on other domains")
	s.At("go").Visit("/sale").WantRedirect(302, "https://example.org/bitly")
}

func TestAnExportOfAllDomainsComesBackWhole(t *testing.T) {
	s := newShellWithTwoSales(t)
	s.ok("create example.org/{path}/x --alias v1.2/notes --domain go --forward-path --viewer * --expired-url example.org --card-title Hi")
	withoutDatesOrIDs := func(export string) []string {
		return slices.Sorted(strings.Lines(regexp.MustCompile(`20\d\d-[^,]+Z|[A-Z2-7]{20}`).ReplaceAllString(export, "")))
	}
	for _, format := range []string{"csv", "jsonl"} {
		other := newShell(t, "--domains=a.example,go")
		other.input = s.ok("export --format " + format).Body
		imported, notes := other.hop(0, "import -")
		imported.WantText("Imported 3 links")
		notes.WantNo("warning")
		if got, want := withoutDatesOrIDs(other.ok("export").Body), withoutDatesOrIDs(s.ok("export").Body); !slices.Equal(got, want) {
			t.Errorf("%s gives\n%s\nwant\n%s", format, got, want)
		}
	}
}
