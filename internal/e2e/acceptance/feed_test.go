package acceptance

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/web/visitor"
)

func campaignsOf(clicks []contract.Click) []string {
	return lists.Convert(clicks, func(seen contract.Click) string { return seen.Campaign })
}

// visitNumbered gives each visit the next number as its campaign, and returns the numbers so far.
func visitNumbered(h *hoptest.Hop, code string, visits int, earlier []string) []string {
	for range visits {
		earlier = append(earlier, strconv.Itoa(len(earlier)))
		h.Visit("/" + code + "?utm_campaign=" + earlier[len(earlier)-1]).Want(302)
	}
	h.Count()
	return earlier
}

func TestAClickInTheFeedHasItsFieldsAndNoVisitor(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	made := h.Create(`{"url":"example.org/menu?utm_medium=sms","alias":"メニュー"}`)
	h.Visit("/メニュー?qr&utm_source=a", "User-Agent", hoptest.IPhone, "Referer", "https://t.co/x", visitor.CountryHeader, "JP")
	h.Count()
	body := h.Do("GET /api/clicks", "").Want(200).Body
	body = regexp.MustCompile(`clk_[A-Z2-7]{24}|"next":"[\w-]+"`).ReplaceAllString(body, "…")
	equal(t, "the page", strings.TrimSpace(body), `{"clicks":[{"id":"…","at":"2031-01-01T00:00:00Z","code":"メニュー","domain":"hop.example",`+
		`"shortUrl":"https://hop.example/%E3%83%A1%E3%83%8B%E3%83%A5%E3%83%BC","bot":false,"country":"JP","referrer":"x.com",`+
		`"device":"mobile","browser":"Safari","system":"iOS",`+
		`"campaign":"a","source":"a","medium":"sms","trigger":"qr","destination":"example.org",`+
		`"region":"unknown","city":"unknown","content":"none","term":"none","linkId":"`+made.ID+`"}],…,"more":false}`)
}

func TestFollowingTheFeedGivesEachClickOnce(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(aliased("news"))
		h.Create(aliased("rare"))
		page := h.Feed("")
		var want, got []string
		for _, code := range []string{"news", "rare", "news", "news"} {
			want = visitNumbered(h, code, 3, want)
			page = h.Feed("limit=2&after=" + page.Next)
			got = append(got, campaignsOf(page.Clicks)...)
			sweepInAnHour(h)
		}
		for page.More {
			page = h.Feed("limit=2&after=" + page.Next)
			got = append(got, campaignsOf(page.Clicks)...)
		}
		equal(t, "all clicks", got, want)
		equal(t, "past the end", len(h.Feed("after="+page.Next).Clicks), 0)
		equal(t, "one link", campaignsOf(h.Feed("code=RARE").Clicks), want[3:6])
	})
}

func TestACursorLastsAsLongAsTheLog(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--click-log-days=2")
	h.Create(aliased("news"))
	old := h.Feed("").Next
	h.Clock.Advance(47 * time.Hour)
	visitNumbered(h, "news", 2, nil)
	behind := h.Feed("limit=1&after=" + old).Next
	caughtUp := h.Feed("after=" + old).Next

	h.Clock.Advance(2 * time.Hour)
	h.Feed("after=" + caughtUp)
	for _, cursor := range []string{old, behind} {
		h.Do("GET /api/clicks?after="+cursor, "").WantProblem(410, "cursor_expired", "after")
	}
	h.Restarted("--click-log-days=90").Do("GET /api/clicks?after="+old, "").Want(410)
	for _, cursor := range []string{"x", "%00", caughtUp[:len(caughtUp)-2], caughtUp + "AA"} {
		h.Do("GET /api/clicks?after="+cursor, "").WantProblem(422, "invalid_cursor", "after")
	}
}
