package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/web/visitor"
)

func clickAt(h *hoptest.Hop, code string, times ...string) {
	for _, at := range times {
		h.Clock.Set(at)
		h.Visit("/" + code).Want(302)
		h.Count()
	}
}

func series(stats contract.Stats) (points []string) {
	for _, point := range stats.Series {
		points = append(points, fmt.Sprint(point.Start.Format("01-02T15:04Z07:00"), "=", point.Clicks))
	}
	return points
}

func shares(breakdown []contract.Share) (text string) {
	for _, share := range breakdown {
		text += fmt.Sprint(share.Name, "=", share.Clicks, " ")
	}
	return strings.TrimSpace(text)
}

func TestPeopleAndBotsAreCountedApartAndHeadNotAtAll(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(aliased("news"))
		for range 4 {
			h.As("").Do("HEAD /news", "").WantRedirect(302, menu)
		}
		for _, agent := range []string{"Twitterbot/1.0", "Twitterbot/1.0", hoptest.Desktop} {
			h.Visit("/news", "User-Agent", agent).WantRedirect(302, menu)
		}
		h.Visit("/news+").Want(200)
		h.Count()
		stats := h.Stats("news", "")
		link := h.Link("news")
		equal(t, "counts", []int64{stats.Clicks, stats.Bots, stats.Visitors, link.Clicks, link.Bots}, []int64{1, 2, 1, 1, 2})
		defaults := []string{stats.From, stats.To, fmt.Sprint(len(stats.Series)), stats.Note}
		equal(t, "the default range", defaults, []string{"2030-12-03", "2031-01-01", "30", ""})
	})
}

func TestDaysFollowTheZone(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("news"))
	clickAt(h, "news", "2031-01-14T20:00:00Z", "2031-01-15T03:00:00Z", "2031-01-15T09:00:00Z",
		"2031-02-01T18:14:59Z", "2031-02-01T18:15:00Z", "2031-02-01T18:30:00Z",
		"2031-09-07T03:59:00Z", "2031-09-07T04:00:00Z", "2031-11-02T07:30:00Z", "2031-11-02T08:30:00Z", "2031-11-03T06:59:00Z")
	for query, want := range map[string][]string{
		"from=2031-01-14&to=2031-01-15&tz=America/Denver":   {"01-14T00:00-07:00=2", "01-15T00:00-07:00=1"},
		"from=2031-01-14&to=2031-01-16":                     {"01-14T00:00Z=1", "01-15T00:00Z=2", "01-16T00:00Z=0"},
		"from=2031-02-01&to=2031-02-02&tz=Asia/Kathmandu":   {"02-01T00:00+05:45=1", "02-02T00:00+05:45=2"},
		"from=2031-02-01&to=2031-02-02&tz=Asia/Kolkata":     {"02-01T00:00+05:30=2", "02-02T00:00+05:30=1"},
		"from=2031-09-06&to=2031-09-07&tz=America/Santiago": {"09-06T00:00-04:00=1", "09-07T01:00-03:00=1"},
		"from=2031-11-02&to=2031-11-03&tz=America/Denver":   {"11-02T00:00-06:00=3", "11-03T00:00-07:00=0"},
		"from=2031-01-10&to=2031-01-20&interval=week":       {"01-10T00:00Z=0", "01-13T00:00Z=3", "01-20T00:00Z=0"},
		"from=2031-01-01&to=2031-03-31&interval=month":      {"01-01T00:00Z=3", "02-01T00:00Z=3", "03-01T00:00Z=0"},
	} {
		equal(t, query, series(h.Stats("news", query)), want)
	}
	longDay := h.Stats("news", "from=2031-11-02&to=2031-11-02&tz=America/Denver&interval=hour")
	equal(t, "the hour that comes twice", series(longDay)[1:3], []string{"11-02T01:00-06:00=1", "11-02T01:00-07:00=1"})
	equal(t, "hours of the long day", len(longDay.Series), 25)
	equal(t, "hours of the short day", len(h.Stats("news", "from=2031-03-09&to=2031-03-09&tz=America/Denver&interval=hour").Series), 23)
	equal(t, "the long day's breakdown", shares(longDay.Devices)+longDay.Note, "desktop=3")
	csv := h.Do("GET /links/news/stats?from=2031-01-14&to=2031-01-15", "", "Accept", "text/csv").Want(200)
	equal(t, "CSV", csv.Body, "start,clicks\r\n2031-01-14T00:00:00Z,1\r\n2031-01-15T00:00:00Z,2\r\n")
}

func TestBadRangesAreRefused(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("news"))
	for query, want := range map[string]struct{ code, field string }{
		"tz=Mars/Base":                  {"invalid_zone", "tz"},
		"tz=Local":                      {"invalid_zone", "tz"},
		"interval=year":                 {"invalid_interval", "interval"},
		"to=01/02/2031":                 {"invalid_date", "to"},
		"from=2031-02-01":               {"invalid_range", "from"},
		"from=2025-12-31":               {"range_too_long", "from"},
		"from=2030-09-30&interval=hour": {"range_too_long", "from"},
	} {
		h.Do("GET /links/news/stats?"+query, "").WantProblem(422, want.code, want.field)
	}
	equal(t, "points in five years", len(h.Stats("news", "from=2026-01-01").Series), 1827)
}

func TestBreakdowns(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(`{"url":"` + menu + `","alias":"news","utm":{"campaign":"own"}}`)
		h.Visit("/news?utm_campaign=Spring+fair",
			"Referer", "https://t.co/abc?private=1", visitor.CountryHeader, "DE", "User-Agent", hoptest.IPhone)
		h.Visit("/news", "Referer", "android-app://com.twitter.android/", visitor.CountryHeader, "DE", "User-Agent", hoptest.Android)
		h.Visit("/news", "Referer", "https://l.facebook.com/l.php", visitor.CountryHeader, "FR")
		h.Visit("/news", "Referer", "https://www.google.co.uk/")
		h.Visit("/news", hoptest.AddressHeader, "203.0.113.7")
		h.Count()
		stats := h.Stats("news", "")
		got := map[string]string{}
		for _, breakdown := range stats.Breakdowns() {
			got[breakdown.Name] = shares(breakdown.Shares)
		}
		equal(t, "breakdowns", got, map[string]string{
			"referrers":    "x.com=2 direct=1 facebook.com=1 google.com=1",
			"countries":    "DE=2 unknown=2 FR=1",
			"devices":      "desktop=3 mobile=2",
			"browsers":     "Chrome=4 Safari=1",
			"systems":      "Windows=3 Android=1 iOS=1",
			"campaigns":    "own=4 Spring fair=1",
			"sources":      "none=5",
			"mediums":      "none=5",
			"triggers":     "link=5",
			"destinations": "example.org=5",
		})
		equal(t, "visitors", stats.Visitors, 4)
	})
}

func TestATagComparesItsLinks(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/a","alias":"flyer","tags":["Spring"],"title":"=SUM(A1)"}`)
	h.Create(`{"url":"example.org/b","alias":"radio","tags":["spring","x"]}`)
	h.Create(`{"url":"example.org/c","alias":"other","tags":["springs"]}`)
	for _, code := range []string{"flyer", "flyer", "radio", "other"} {
		h.Visit("/" + code)
	}
	h.Count()
	stats := hoptest.Read[contract.TagStats](h.Do("GET /api/stats?tag=spring", "").Want(200))
	equal(t, "together", fmt.Sprint(stats.Clicks, stats.Visitors, stats.Series[29].Clicks, shares(stats.Devices)), "3 1 3desktop=3")
	equal(t, "each", fmt.Sprint(len(stats.Links), stats.Links[0].Code, stats.Links[0].Clicks, stats.Links[1].Code), "2flyer2radio")
	h.Do("GET /api/stats?tag=spring", "", "Accept", "text/csv").
		WantText("links,flyer,2,0,'=SUM(A1),", "series,2031-01-01T00:00:00Z,3", "devices,desktop,3")

	h.Do("GET /api/stats?tag=spring", "", "Accept", "text/csv").WantNo("sources", "mediums", "triggers")

	for range 12 {
		h.Clock.Advance(time.Second)
		h.Do("POST /api/batch", repeat(100, `{"url":"example.org","tags":["big"]}`)).Want(200)
	}
	h.Edit("other", `{"tags":["big"]}`)
	big := h.TeamStats("tag=big")
	equal(t, "a tag of many links", fmt.Sprint(big.Clicks, len(big.Links), big.LinkCount, " ", big.Links[0].Code), "1 1000 1201 other")
	equal(t, "its rows", strings.Count(h.Do("GET /api/stats?tag=big", "", "Accept", "text/csv").Body, "\nlinks,"), 1201)
}
