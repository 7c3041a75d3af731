package acceptance

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/web/visitor"
)

// knownClick is a visit, with what the test knows of it without asking Hop.
type knownClick struct {
	at    time.Time
	code  string
	isBot bool
	// team had the link then. isUnlogged means that the log was off.
	team       string
	isUnlogged bool
	// names holds its name under each filter.
	names   map[string]string
	visitor string
}

var (
	knownLinks = []struct{ code, host, tags string }{
		{"fair", "events.example", `["spring","print"]`},
		{"menu", "cafe.example", `["spring"]`},
		{"jobs", "events.example", `[]`},
	}
	knownAgents = []struct{ header, device, browser, system string }{
		{hoptest.Desktop, "desktop", "Chrome", "Windows"},
		{hoptest.IPhone, "mobile", "Safari", "iOS"},
		{hoptest.Android, "mobile", "Chrome", "Android"},
		{"Twitterbot/1.0", "unknown", "unknown", "unknown"},
	}
	knownQueries = []struct{ query, campaign, source, medium, trigger string }{
		{"", "none", "none", "none", "link"},
		{"?qr", "none", "none", "none", "qr"},
		{"?utm_source=mail&utm_medium=email", "mail", "mail", "email", "link"},
		{"?utm_campaign=Fair&utm_source=poster&qr", "Fair", "poster", "none", "qr"},
	}
	knownReferrers = []struct{ header, name string }{
		{"", "direct"},
		{"https://t.co/a", "x.com"},
		{"https://www.blog.example/", "blog.example"},
	}
)

// visitAtRandom visits from 26 February to 11 March 2031, which holds the end of a month and the change of clocks in Los Angeles.
// The sweep runs now and then, and not in the last hours.
func visitAtRandom(h *hoptest.Hop, visits int) (clicks []knownClick) {
	random := rand.New(rand.NewPCG(13, 1))
	h.Clock.Set("2031-02-26T00:00:00Z")
	for _, l := range knownLinks {
		h.Create(`{"url":"` + l.host + `","alias":"` + l.code + `","tags":` + l.tags + `}`)
	}

	step := 14 * 24 * time.Hour / time.Duration(visits)
	for i := range visits {
		h.Clock.Advance(time.Duration(random.Int64N(int64(2 * step))))
		l := knownLinks[random.IntN(len(knownLinks))]
		by := knownAgents[random.IntN(len(knownAgents))]
		asked := knownQueries[random.IntN(len(knownQueries))]
		from := knownReferrers[random.IntN(len(knownReferrers))]
		country := []string{"JP", "US", "NP"}[random.IntN(3)]
		address := fmt.Sprint("198.51.100.", random.IntN(40))
		h.Visit("/"+l.code+asked.query,
			"User-Agent", by.header, "Referer", from.header, visitor.CountryHeader, country, hoptest.AddressHeader, address).Want(302)
		h.App.Settle(h.T.Context())
		clicks = append(clicks, knownClick{
			at: h.Clock.Now(), code: l.code, isBot: by.device == "unknown", visitor: address + by.header,
			names: map[string]string{
				"country": country, "referrer": from.name, "device": by.device, "browser": by.browser, "system": by.system,
				"campaign": asked.campaign, "source": asked.source, "medium": asked.medium, "trigger": asked.trigger, "destination": l.host,
			},
		})

		if random.IntN(5) == 0 {
			h.Count()
		}
		if random.IntN(30) == 0 && i < visits*9/10 {
			h.Sweep()
		}
	}
	h.Count()
	return clicks
}

// figures is statistics in a form that can be compared. A line is a breakdown's name and its own, as in "country JP".
type figures struct {
	Clicks, Bots, Previous int64
	Days, Links, Lines     map[string]int64
}

func newFigures() figures {
	return figures{Days: map[string]int64{}, Links: map[string]int64{}, Lines: map[string]int64{}}
}

// counted is figures, and the first date of the period before theirs.
type counted struct {
	figures
	firstBefore string
}

// countNaively goes through every click, and looks at the local date of each.
func countNaively(clicks []knownClick, query url.Values, now time.Time) (want counted, visitors int) {
	zone, _ := time.LoadLocation(query.Get("tz"))
	from, _ := time.Parse(time.DateOnly, query.Get("from"))
	to, _ := time.Parse(time.DateOnly, query.Get("to"))
	before := from.Add(-to.Sub(from)).AddDate(0, 0, -1)
	for months := 1; from.Day() == 1 && months <= 60; months++ {
		if from.AddDate(0, months, -1).Equal(to) {
			before = from.AddDate(0, -months, 0)
		}
	}
	firstBefore := before.Format(time.DateOnly)
	// The local clock, counted from the start of either period.
	sinceStart := func(at, start time.Time) time.Duration {
		local, _ := time.Parse(time.DateTime, at.In(zone).Format(time.DateTime))
		return local.Sub(start)
	}
	passed := sinceStart(now, from)
	if passed >= to.AddDate(0, 0, 1).Sub(from) {
		passed = math.MaxInt64
	}

	want = counted{newFigures(), firstBefore}
	people := map[string]bool{}
	for _, seen := range clicks {
		matches := true
		for filter, name := range seen.names {
			matches = matches && cmp.Or(query.Get(filter), name) == name
		}
		date := seen.at.In(zone).Format(time.DateOnly)
		switch {
		case !matches || date > query.Get("to") || date < firstBefore:
		case date < query.Get("from"):
			if !seen.isBot && sinceStart(seen.at, before).Truncate(15*time.Minute) < passed {
				want.Previous++
			}
		case seen.isBot:
			want.Bots++
		default:
			want.Clicks++
			want.Days[date]++
			want.Links[seen.code]++
			people[seen.visitor] = true
			for _, dimension := range contract.Dimensions {
				if !dimension.IsOnRequest() || strings.Contains(query.Get("include"), dimension.Name) {
					want.Lines[dimension.Filter+" "+seen.names[dimension.Filter]]++
				}
			}
		}
	}
	return want, len(people)
}

func figuresOf(stats contract.TagStats) figures {
	got := newFigures()
	got.Clicks = stats.Clicks
	got.Bots = stats.Bots
	got.Previous = *cmp.Or(stats.Previous, new(int64(-1)))
	for _, point := range stats.Series {
		if point.Clicks > 0 {
			got.Days[point.Start.Format(time.DateOnly)] += point.Clicks
		}
	}
	for _, l := range stats.Links {
		if l.Clicks > 0 {
			got.Links[l.Code] = l.Clicks
		}
	}
	for _, breakdown := range stats.Breakdowns() {
		for _, share := range breakdown.Shares {
			got.Lines[breakdown.Filter+" "+share.Name] = share.Clicks
		}
	}
	return got
}

func TestEveryFigureEqualsANaiveCount(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		visits := 900
		everyNth := 1
		if !strings.HasSuffix(t.Name(), "sqlite") { // The emulators are slow.
			visits = 120
			everyNth = 13
		}
		clicks := visitAtRandom(h, visits)

		filterings := []string{"", "country=JP", "device=mobile&trigger=qr&referrer=x.com", "source=mail&destination=events.example"}
		asked := 0
		for _, zone := range []string{"Asia/Tokyo", "America/Los_Angeles", "Asia/Kathmandu", "UTC"} {
			for _, dates := range []string{
				"from=2031-03-09&to=2031-03-09&interval=hour",
				"from=2031-03-08&to=2031-03-10",
				"from=2031-02-28&to=2031-03-01&interval=hour",
				"from=2031-03-10&to=2031-03-13",
				"from=2031-01-20&to=2031-03-05",
			} {
				for _, filters := range filterings {
					if asked++; asked%everyNth == 0 {
						checkEverySelection(t, h, clicks, "tz="+zone+"&"+dates+"&"+filters)
					}
				}
			}
		}
	})
}

func checkEverySelection(t *testing.T, h *hoptest.Hop, clicks []knownClick, question string) {
	t.Helper()
	query, _ := url.ParseQuery(question)
	for selection, codes := range map[string][]string{
		"":                      {"fair", "menu", "jobs"},
		"&tag=spring":           {"fair", "menu"},
		"&tag=spring&tag=PRINT": {"fair"},
		"&code=jobs":            {"jobs"},
	} {
		chosen := slices.DeleteFunc(slices.Clone(clicks), func(seen knownClick) bool { return !slices.Contains(codes, seen.code) })
		want, visitors := countNaively(chosen, query, h.Clock.Now())
		got := h.TeamStats(question + selection)
		equal(t, question+selection, figuresOf(got), want.figures)
		if math.Abs(float64(got.Visitors)-float64(visitors)) > 2 || got.Note != "" {
			t.Errorf("%s: %d visitors, want %d; note %q", question+selection, got.Visitors, visitors, got.Note)
		}
		if selection == "&code=jobs" {
			equal(t, question+" on the link's own route", h.Stats("jobs", question), got.Stats)
		}
	}
}
