package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"hoplink/internal/app/functions"
	"hoplink/internal/base/settings"
	"hoplink/internal/testkit/hoptest"
)

// google is a fake of Web Risk and Safe Browsing that follows their references. It reports any address that contains word as a threat.
type google struct {
	mu       sync.Mutex
	word     string
	trouble  string
	protobuf bool
	asked    []string
}

func (g *google) set(word, trouble string) (asked []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	asked = g.asked
	g.asked = nil
	g.word = word
	g.trouble = trouble
	return asked
}

func (g *google) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address := r.FormValue("uri") + r.FormValue("urls")
	g.mu.Lock()
	g.asked = append(g.asked, address)
	isBad := strings.Contains(address, g.word)
	trouble := g.trouble
	g.mu.Unlock()
	answer := func(bad, clean string) {
		body := clean
		if isBad {
			body = bad
		}
		_, _ = fmt.Fprint(w, body)
	}
	switch {
	case trouble == "slow":
		<-r.Context().Done()
	case trouble == "down":
		w.WriteHeader(http.StatusServiceUnavailable)
	case trouble == "key" || r.Header.Get("X-Goog-Api-Key") != "the-reputation-key":
		http.Error(w, `{"error":{"code":400,"message":"API key not valid."}}`, http.StatusBadRequest)
	case r.URL.Path == "/v1/uris:search" && len(r.Form["threatTypes"]) > 0:
		answer(`{"threat":{"threatTypes":["SOCIAL_ENGINEERING"],"expireTime":"2031-01-01T00:05:00.5Z"}}`, `{}`)
	case r.URL.Path == "/v5/urls:search" && g.protobuf:
		w.Header().Set("Content-Type", "application/x-protobuf")
		const fiveMinutes = "\x12\x03\x08\xac\x02"
		answer("\x0a\x07\x0a\x02x/\x12\x01\x02"+fiveMinutes, fiveMinutes)
	case r.URL.Path == "/v5/urls:search":
		answer(`{"threats":[{"url":"x/","threatTypes":["SOCIAL_ENGINEERING"]}],"cacheDuration":"300s"}`, `{"cacheDuration":"300s"}`)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func withGoogle(t *testing.T, provider string, flags ...string) (*hoptest.Hop, *google) {
	provider, protobuf := strings.CutSuffix(provider, " protobuf")
	g := &google{word: "phish", protobuf: protobuf}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	return hoptest.New(t, append(flags, "--reputation-provider", provider, "--reputation-url", server.URL)...), g
}

func TestHarmfulDestinationsAreRefusedAndVerdictsKeptAsTold(t *testing.T) {
	t.Parallel()
	for provider, cleanLookups := range map[string]int{"web-risk": 2, "safe-browsing": 1, "safe-browsing protobuf": 1} {
		t.Run(provider, func(t *testing.T) {
			h, g := withGoogle(t, provider, "--trusted-domains=example.com")
			const bad = `{"url":"example.net/phish?a=1&b=2#private"}`
			for range 2 {
				h.Do("POST /links", bad).WantText("social engineering").WantProblem(422, "unsafe_destination", "url")
			}
			h.Create(`{"url":"www.example.com/phish","alias":"trusted"}`)
			h.Create(`{"url":"mailto:phish@example.net"}`)
			equal(t, "asked", g.set("phish", ""), []string{"https://example.net/phish?a=1&b=2"})
			h.Create(plain)
			h.Create(plain)
			equal(t, "look-ups of a clean address", len(g.set("phish", "")), cleanLookups)
			h.Do("PATCH /links/trusted", `{"rules":[{"country":"FR","url":"a.org/phish"}]}`).WantProblem(422, "unsafe_destination", "rules[0].url")
			g.set("nothing", "")
			h.Clock.Advance(301 * time.Second)
			h.Create(bad)
		})
	}
}

func TestALinkMadeDuringAnOutageIsCheckedByTheNextRescan(t *testing.T) {
	for _, trouble := range []string{"slow", "down", "key"} {
		log := captureLog(t)
		h, g := withGoogle(t, "web-risk", "--rescan-monthly-lookups=0")
		g.set("phish", trouble)
		h.Create(`{"url":"example.net/phish","alias":"sneaked"}`)
		h.Clock.Advance(16 * time.Minute)
		err := h.App.Run(t.Context(), functions.Rescan)
		if err == nil || !strings.Contains(log.String(), `"RescanBehind":1`) {
			t.Errorf("%s: a rescan that cannot check gave %v and logged %s", trouble, err, log)
		}
		g.set("phish", "")
		must(t, h.App.Run(t.Context(), functions.Rescan))
		h.Visit("/sneaked").Want(410)
		h.Do("GET /links/sneaked/history", "").WantText("(rescan)", "social engineering")
	}
	h, g := withGoogle(t, "web-risk", "--reputation-required")
	g.set("phish", "down")
	h.Do("POST /links", plain).WantNo("the-reputation-key").WantProblem(503, "reputation_unavailable", "url")
}

func TestRescanChecksEachLinkWeeklyWithinItsBudget(t *testing.T) {
	log := captureLog(t)
	h, g := withGoogle(t, "web-risk", "--rescan-monthly-lookups=15")
	for i := range 10 {
		h.Create(fmt.Sprintf(`{"url":"example.org/page%d","alias":"page%[1]d"}`, i))
	}
	for _, run := range []struct {
		after   time.Duration
		word    string
		lookups int
		behind  int
	}{
		{0, "phish", 10, 0}, {6 * settings.Day, "phish", 0, 0}, {settings.Day, "page9", 5, 0},
		{8 * settings.Day, "page9", 0, 1}, {16 * settings.Day, "page9", 5, 0},
	} {
		g.set(run.word, "")
		log.Reset()
		h.Clock.Advance(run.after)
		must(t, h.Another().App.Run(t.Context(), functions.Rescan))
		equal(t, h.Clock.Now().String(), len(g.set("", "")), run.lookups)
		hoptest.Text(t, log.String()).WantText(fmt.Sprint(`"RescanBehind":`, run.behind))
	}
	h.Visit("/page8").Want(302)
	h.Visit("/page9").Want(410)
}
