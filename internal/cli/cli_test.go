package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

var must = storetest.Must

// shell runs the command against a Hop in this process.
type shell struct {
	*hoptest.Hop
	t     *testing.T
	env   map[string]string
	input string
	// whileAsked, if it is set, happens when the command first reads its input.
	whileAsked func()
	// busy is how many more requests are carried out and then answered with 503.
	busy atomic.Int64
	// pace is the time that passes with each request.
	pace time.Duration
}

func newShell(t *testing.T, flags ...string) *shell {
	s := &shell{Hop: hoptest.New(t, flags...), t: t, pace: time.Second}
	s.Clock.Set(time.Now().Format(time.RFC3339))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Clock.Advance(s.pace)
		if s.busy.Add(-1) >= 0 {
			s.App.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		s.App.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.env = map[string]string{"HOP_URL": server.URL, "HOP_KEY": s.Key, "HOP_CONFIG": filepath.Join(t.TempDir(), "login.json")}
	return s
}

// hop runs a line, split at spaces, and then further arguments. It checks the exit status.
func (s *shell) hop(status int, line string, more ...string) (stdout, stderr hoptest.Response) {
	s.t.Helper()
	var out, errs strings.Builder
	system := console.System{In: io.MultiReader(hookReader(s.whileAsked), strings.NewReader(s.input)), Out: &out, Err: &errs}
	system.Getenv = func(name string) string { return s.env[name] }
	if got := Run(s.t.Context(), append(strings.Fields(line), more...), system); got != status {
		s.t.Fatalf("hop %s: exit status %d, want %d\n%s%s", line, got, status, &out, &errs)
	}
	return hoptest.Text(s.t, out.String()), hoptest.Text(s.t, errs.String())
}

func (s *shell) ok(line string, more ...string) hoptest.Response {
	s.t.Helper()
	stdout, _ := s.hop(0, line, more...)
	return stdout
}

func (s *shell) fails(line string) hoptest.Response {
	s.t.Helper()
	_, stderr := s.hop(1, line)
	return stderr
}

func TestALinksLife(t *testing.T) {
	s := newShell(t)
	printed := s.ok("create example.org/menu --alias menu --tag a,b --expires 30d --rule device=ios,url=a.org/x,y").Body
	if printed != hoptest.BaseURL+"/menu\n" {
		t.Errorf("create printed %q", printed)
	}
	s.Visit("/menu?utm_campaign=%1B%5B31m%C2%9B%E2%80%AE")
	s.Count()
	s.ok("stats menu").WantText("Clicks 1 ", "█", "direct").WantNo("\x1b", "\u009b", "\u202e")
	s.ok("stats --json --tag a").WantText(`"links":[{"code":"menu"`).WantNo("\x1b", "\u009b", "\u202e")
	s.ok("edit "+hoptest.BaseURL+"/menu --expires never --disabled --utm-source s --rule", "").WantText("disabled", "never").WantNo("Rule")
	s.ok("show menu --history").WantText(`disabled: "false" → "true"`, "created")
	s.ok("list menu --tag b").WantText("CODE", "menu  1 ")
	s.ok("qr menu").WantText("\x89PNG")
	s.ok("qr menu --format svg").WantText("<svg")
	s.fails("create example.org --alias MENU").WantText(`hop: "MENU" is taken`)
	s.fails("create example.org --expires 03/04/2031").WantText("30d", "2031-05-10")
	s.fails("create").WantText("usage: hop create URL")
	s.fails("create example.org --password=").WantText("--password is empty")
	s.fails("delete https://bit.ly/menu").WantText("not this Hop's link")
	s.ok("delete " + hoptest.BaseURL + "/menu")
	s.fails("show menu").WantText(`no link "menu"`)
	s.ok("completion bash").WantText("__start_hop")
}

func TestEveryCommandRefusesAnotherSitesShortLink(t *testing.T) {
	s := newShell(t)
	s.Create(`{"url":"example.org","alias":"menu"}`)
	commands := []string{
		"show", "show --history", "edit --url a.org", "delete menu", "stats", "clicks", "shares create", "qr", "block link", "block lift",
	}
	for _, command := range commands {
		for _, pasted := range []string{"https://other.example/menu", "other.example/menu", "https://hop.example:8443/menu"} {
			s.fails(command + " " + pasted).WantText("not this Hop's link")
		}
	}
	for _, pasted := range []string{"hop.example/menu", "http://HOP.example/menu/?a=1", "/menu", s.env["HOP_URL"] + "/menu"} {
		s.ok("show "+pasted).WantText("https://example.org/", "active")
	}
}

func TestCommandsSayWhatVisitorsGet(t *testing.T) {
	s := newShell(t)
	cases := map[string]string{
		"":                "It expires on 20",
		"--expires never": "It never expires.",
		"--disabled":      "It is disabled.",
	}
	for flags, want := range cases {
		_, stderr := s.hop(0, "create example.org "+flags)
		stderr.WantText(want)
	}
	s.ok("edit --help").WantText("These replace all that the link has")
	s.fails("block domain com").WantText("every site whose name ends in .com", "--confirm")
	s.ok("block domain com --confirm")
}

func TestAnExportToATerminalIsHarmless(t *testing.T) {
	got := console.HarmlessLines("a,\u202eb\r\nc\x1b\r\n")
	want := `a,\u202eb` + "\n" + `c\u001b` + "\n"
	if got != want {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestItWaitsAndRetriesWithoutMakingASecondLink(t *testing.T) {
	s := newShell(t)
	s.busy.Store(2)
	_, stderr := s.hop(0, "create example.org")
	stderr.WantText("Trying again")
	if links := hoptest.Read[contract.LinkPage](s.ok("list --json")).Links; len(links) != 1 {
		t.Errorf("%d links", len(links))
	}
}

func TestLoginKeepsTheKeyForItsAddressAlone(t *testing.T) {
	s := newShell(t)
	address := s.env["HOP_URL"]
	s.env["HOP_URL"] = ""
	s.env["HOP_KEY"] = ""
	s.fails("list").WantText("hop login")
	s.input = "wrong\n"
	s.fails("login " + address).WantText("mistyped or revoked")
	s.input = s.Key + "\n"
	s.ok("login " + address).WantText("as admin")
	s.ok("list")
	if info, err := os.Stat(s.env["HOP_CONFIG"]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the saved key: %v, %v", info, err)
	}
	s.env["HOP_URL"] = strings.Replace(address, "127.0.0.1", "localhost", 1)
	s.fails("list").WantText("key is missing")
}

func TestAdminCommands(t *testing.T) {
	s := newShell(t)
	s.ok("users create ana --team Events --max-links 5").WantText("ana", "Events")
	key := strings.TrimSpace(s.ok("keys create --user ana --name Laptop").Body)
	s.As(key).Create(`{"url":"example.org","alias":"hers"}`)
	s.Submit("/open/hers/report", map[string][]string{"reason": {"Spam"}})
	s.ok("reports").WantText("hers", "Spam")
	s.ok("block link hers --reason Spam")
	s.ok("list --team Events").WantText("blocked")
	s.ok("block links").WantText("hers", "Spam")
	s.ok("block domain bad.example")
	s.ok("block").WantText("bad.example")
	s.ok("keys revoke --user ana " + hoptest.Read[contract.Keys](s.ok("keys list --user ana --json")).Keys[0].ID)
	s.As(key).Do("GET /links", "").Want(401)
	s.ok("users delete ana")
	s.fails("teams delete Events").WantText("confirm")
	s.ok("teams delete Events --confirm Events")
	s.ok("teams").WantNo("Events")
}

func TestImportReportsBadRowsAndCanBeRunAgain(t *testing.T) {
	s := newShell(t)
	s.Create(`{"url":"example.org/mine","alias":"taken"}`)
	s.input = "short url,url,title\n" +
		"bit.ly/a,example.org/a," + strings.Repeat("x", 600) + "\n" +
		"bit.ly/taken,example.org/b\n" +
		",example.org/no-code\n" +
		"bit.ly/c,menu\n" +
		"other.example/d,example.org/d\n"
	stdout, _ := s.hop(1, "import - --dry-run")
	stdout.WantText("would import 3 links; 2 failed")
	s.Visit("/a").Want(404)
	for _, want := range []string{"Imported 3 links; 2 failed.", "Imported 0 links; 3 already there; 2 failed."} {
		stdout, stderr := s.hop(1, "import - --team moved")
		stdout.WantText(want)
		stderr.WantText(
			"mixes the domains bit.ly (2), other.example (1)",
			"line 2: warning: the title",
			`line 3: "taken" is taken`,
			`line 5: "menu" is not a URL`,
		)
	}
	s.Visit("/taken").WantRedirect(302, "https://example.org/mine")
	if moved := s.Link("a"); moved.Team != "moved" || moved.ExpiresAt != nil || len(moved.Title) != 512 {
		t.Errorf("imported: %+v", moved)
	}
	s.input = "short url,url\nbit.ly/e,example.org/e\nother.example/f,example.org/f\n"
	s.ok("import - --domain https://Other.example/").WantText("Imported 1 link; 1 on other domains.")
	s.fails("import - --domain example.org").WantText("It has bit.ly (1), other.example (1)")
	s.input = "url,ending\nexample.org/g,g\n"
	_, stderr := s.hop(0, "import -")
	stderr.WantText(`If they are in "ending"`)
}

func TestAnExportGivesAnEmptyHopTheSameLinks(t *testing.T) {
	from := newShell(t)
	ana := from.NewUser(`{"name":"ana","team":"Events"}`)
	ana.Create(`{"url":"example.org/a?b=1,2","alias":"Tea","title":"Tea, \"hot\"","tags":["x","y z"],"expiresAt":"2099-05-10T18:00:00+05:30"}`)
	from.Do("POST /api/import", `{"links":[{"url":"example.org/older","code":"Ruled"}]}`).Want(200)
	for _, fields := range []string{
		`"title":"=cmd()","tags":["a,b","@c|d"],"alias":"-dash"`,
		`"title":"'+1","expiresAt":null,"disabled":true`,
		`"alias":"007","redirectStatus":301,"forwardQuery":true`,
		`"alias":"ruled","rules":[{"device":"ios","url":"a.org"}],` +
			`"split":[{"url":"b.org","weight":1},{"url":"c.org","weight":2}],"utm":{"source":"s"}`,
		`"alias":"once","maxClicks":1`,
		`"alias":"team-only","viewers":[]`,
		`"alias":"locked","password":"p"`,
		`"alias":"shared","viewers":["ana"]`,
		`"alias":"bad"`,
	} {
		from.Create(`{"url":"example.org",` + fields + `}`)
	}
	from.Do("POST /links/bad/block", "")
	from.Press("/open/once").Want(303)
	from.Visit("/tea").Want(302)
	from.Count()
	from.ok("export").WantText("\ufeffcode,", "'-dash,", ",'=cmd(),").WantNo(",=", ",+", ",@", "\n-")
	all := func(s *shell) map[string]contract.Link {
		links := map[string]contract.Link{}
		for line := range strings.Lines(s.ok("export --all-teams --json").Body) {
			l := hoptest.Read[contract.Link](hoptest.Text(t, line))
			links[l.Code] = l
		}
		return links
	}
	want := all(from)
	for code, viewers := range map[string][]string{"locked": nil, "shared": {}} {
		l := want[code]
		l.Disabled = true
		l.State = "disabled"
		l.HasPassword = false
		l.Viewers = viewers
		l.Needs = []string{map[string]string{"locked": "password", "shared": "viewers"}[code]}
		want[code] = l
	}
	for code, l := range want { // Statistics do not come along, except for the total.
		l.LastClickedAt = nil
		want[code] = l
	}
	for _, name := range []string{"links.csv", "links.jsonl"} {
		to := newShell(t)
		file := filepath.Join(t.TempDir(), name)
		from.ok("export --all-teams -o " + file)
		from.ok("import " + file).WantText("Imported 0 links; 11 already there.")
		_, stderr := to.hop(0, "import "+file)
		stderr.WantText("its password does not come along", "its viewers are not all users here")
		diff := cmp.Diff(want, all(to), cmpopts.IgnoreFields(contract.Link{}, "ID")) // No other link ever has an id.
		if diff != "" || len(want) != 11 {
			t.Errorf("%s, of %d links: %s", name, len(want), diff)
		}
		to.Visit("/TEA").Want(302)
		to.Visit("/open/once").Want(410)
		to.ok("import " + file).WantText(fmt.Sprint(len(want), " already there"))
	}
}

// hookReader is empty, and calls itself when it is read.
type hookReader func()

func (hook hookReader) Read([]byte) (int, error) {
	if hook != nil {
		hook()
	}
	return 0, io.EOF
}
