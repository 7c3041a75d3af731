package cli

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestCheckFindsTagsAndReportsTheDead(t *testing.T) {
	var visits atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		if r.URL.RequestURI() != "/fine" {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(site.Close)
	s := newEditorsShell(t, "")
	for _, line := range []string{
		"@/fine#a --alias fine --tag print --utm-source s", "@/fine#b --alias ruled --title =x --rule device=ios,url=@/gone",
		"@/off --alias off --disabled", "mailto:a@example.org --alias mail",
	} {
		s.ok("create " + strings.ReplaceAll(line, "@/", site.URL+"/"))
	}
	s.ok("check --pause 0").WantText("a private address, which needs --private").WantNo("dead")
	if visits.Load() > 0 {
		t.Fatal("it connected to a private address")
	}

	report := filepath.Join(t.TempDir(), "report.csv")
	stdout, stderr := s.hop(1, "check --private --pause 0 --tag-dead dead -o", report)
	stdout.WantText("/ruled", "404 Not Found").WantNo("example/fine")
	stderr.WantText("4 destinations: 1 dead, 1 unchecked, 2 ok. Left out: 1 link", "found 1 link with a dead destination")
	s.contents(report).WantText("dead,https://hop.example/ruled,"+site.URL+"/gone,'=x,404,", "ok,https://hop.example/fine,")
	if visits.Load() != 2 {
		t.Errorf("%d visits, want one for each page", visits.Load())
	}
	s.fails("check --tag typo").WantText("no link matches")
	s.ok("list --tag dead").WantText("ruled").WantNo("mail")
	s.ok("check --private --tag print --json").WantText(`"verdict":"ok"`).WantNo("ruled")
}

func TestCheckDoesNotCallDeadWhatWorksForVisitors(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RequestURI() {
		case "/spaced":
			w.Header().Set("Location", "/find?q=100% wool")
			w.WriteHeader(http.StatusFound)
		case "/find?q=100%%20wool":
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(site.Close)
	s := newShell(t)
	s.ok("create " + site.URL + "/spaced")
	s.ok("create " + site.URL + "/issues/{path} --alias bug --forward-path")
	_, stderr := s.hop(0, "check --private --pause 0")
	stderr.WantText("1 unchecked, 1 ok")

	s.fails("replace word other --yes").WantText(`no link leads to a host "word"`).WantNo("www")
}

func TestALostAnswerCreatesNothingTwiceAndFailsNoDeletion(t *testing.T) {
	s := newShell(t)
	s.ok("create example.org --alias menu")
	for _, line := range []string{"keys create", "webhooks create https://hooks.example/", "shares create menu", "delete menu"} {
		s.busy.Store(2)
		s.ok(line)
	}
	for path, want := range map[string]int{"/api/users/admin/keys": 2, "/api/webhooks": 1} {
		if got := strings.Count(s.Do("GET "+path, "").Body, `"id"`); got != want {
			t.Errorf("%s has %d, want %d", path, got, want)
		}
	}
}
