package cli

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"hoplink/internal/cli/console"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/web/visitor"
)

const exports = "../../testdata/exports/"

// eachImporter runs a test as an admin and as an editor.
func eachImporter(t *testing.T, test func(*testing.T, *shell)) {
	t.Run("admin", func(t *testing.T) { test(t, newShell(t)) })
	t.Run("editor", func(t *testing.T) { test(t, newEditorsShell(t, "")) })
}

func TestWhatWasStoppedElsewhereNeverComesInLive(t *testing.T) {
	for file, stopped := range map[string]string{
		"kutt-table.csv": "spam board fair", "kutt-api.json": "spam board fair", "polr-table.csv": "spam board", "sink.json": "spam board fair",
	} {
		eachImporter(t, func(_ *testing.T, s *shell) {
			s.ok("import " + exports + file).WantText("Imported 4 links.")
			s.ok("import " + exports + file).WantText("4 already there.")
			// An update finds its expired link refused or unchanged, and enables none.
			s.anyStatus("import", exports+file, "--update", "--yes")
			s.Visit("/menu").WantRedirect(302, "https://example.org/menu")
			for code := range strings.FieldsSeq(stopped) {
				s.Visit("/" + code).Want(410)
			}
		})
	}
}

func TestOtherShortenersFieldsComeAlong(t *testing.T) {
	for file, want := range map[string][]string{
		"kutt-table.csv": {`"title":"Lunch menu"`, `"clicks":42`, `"createdAt":"2025-03-14T09:26:53.123Z"`},
		"kutt-api.json":  {`"title":"Lunch menu"`, `"clicks":42`, `"createdAt":"2025-03-14T09:26:53.123Z"`},
		"polr-table.csv": {`"createdBy":"editor"`, `"clicks":42`, `"createdAt":"2025-03-14T09:26:53Z"`},
		"sink.json": {
			`"title":"Lunch menu","tags":["print"]`, `"createdAt":"2025-03-14T09:26:53Z"`, `"forwardQuery":true`,
			`[{"device":"ios","url":"https://apps.example.com/id1"},{"country":"DE","url":"https://example.org/de"}]`,
		},
	} {
		s := newShell(t)
		s.ok("import " + exports + file)
		s.ok("show menu --json").WantText(want...).WantNo("192.0.2.1")
	}
}

func TestGolinksLeadWhereTheyDid(t *testing.T) {
	eachImporter(t, func(_ *testing.T, s *shell) {
		stdout, stderr := s.hop(1, "import --public "+exports+"golink.jsonl")
		stdout.WantText("Imported 4 links; 1 failed.")
		stderr.WantText("line 4: its template").WantNo("signed in")
		for path, want := range map[string]string{
			"/menu": "menu", "/MENU/tea?a=1": "menu/tea?a=1", "/on-call": "rota", "/oncall/eng": "rota/eng", "/find/a&b": "search?q=a%26b",
		} {
			s.Visit(path).WantRedirect(302, "https://example.org/"+want)
		}
	})
}

func TestRedirectRulesLeadWhereTheyDid(t *testing.T) {
	eachImporter(t, func(_ *testing.T, s *shell) {
		s.fails("import "+exports+"netlify_redirects").WantText("In line 6", "--site")
		stdout, stderr := s.hop(1, "import --site www.example.org "+exports+"netlify_redirects")
		stdout.WantText("Imported 4 links; 2 sharing another row's link; 9 failed.")
		stderr.WantText("line 3: line 2 matches its path first", "line 4: status 200 is no redirect", "line 5: line 4 matches",
			`line 11: it applies only with "Role=admin"`, "line 13: it has a placeholder", "line 14: line 13 matches", "fallbackUrl")
		s.Visit("/menu?a=1").WantRedirect(301, "https://example.org/menu?a=1")
		s.Visit("/shop").WantRedirect(302, "https://www.example.org/en/shop")
		s.Visit("/shop", visitor.CountryHeader, "AT").WantRedirect(302, "https://www.example.org/de/shop")
		s.Visit("/docs").WantRedirect(301, "https://docs.example.org/")
		s.Visit("/docs/a/b").WantRedirect(301, "https://docs.example.org/a/b")
		s.Visit("/news/2025/fair").WantRedirect(301, "https://www.example.org/blog/2025/fair")
		for _, path := range []string{"/board", "/spa/old", "/user/me", "/gone", "/store"} {
			s.Visit(path).Want(404)
		}
	})
}

func TestTheResultOfAnotherShortenersFileChangesAndCreatesNothing(t *testing.T) {
	for _, file := range []string{"kutt-table.csv", "kutt-api.json", "polr-table.csv", "sink.json", "golink.jsonl", "netlify_redirects"} {
		s := newShell(t)
		result := filepath.Join(t.TempDir(), "result.csv")
		s.anyStatus("import", exports+file, "--site=a.org", "-o", result)
		before := s.ok("list --json").WantText("menu").Body
		s.contents(result).WantText("https://hop.example/")
		s.anyStatus("import", result)
		s.anyStatus("import", result, "--update", "--yes")
		if after := s.ok("list --json").Body; after != before {
			t.Errorf("%s: %s\nbecame %s", file, before, after)
		}
	}
}

func TestASecretOrAUsedUpLimitStopsALink(t *testing.T) {
	eachImporter(t, func(_ *testing.T, s *shell) {
		s.ok("import", s.sheet(`[{"id":"1","slug":"word","url":"a.org","password":"no"}]`))
		s.Visit("/word").Want(410)
		limited := s.sheet("code,url,maxVisits,visits,disabled\nspent,a.org,3,3,false\nlast,a.org,3,2,false\n")
		s.ok("import", limited)
		s.ok("import --update -y", s.sheet("code,maxVisits,visits,disabled\nspent,3,3,false\n"))
		s.Visit("/open/spent").Want(410)
		s.Press("/open/last").Want(303)
		s.Visit("/open/last", "User-Agent", hoptest.IPhone).Want(410)
	})
}

// anyStatus runs a command whose rows may fail.
func (s *shell) anyStatus(args ...string) {
	Run(s.t.Context(), args, console.System{Out: io.Discard, Err: io.Discard, Getenv: func(name string) string { return s.env[name] }})
}
