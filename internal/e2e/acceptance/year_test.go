package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/duckdbtest"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// yearOfClicks is a Hop that has had clicks from March 2030 to 12 March 2031, and what the test knows of them.
//
// They come on three shards, and a tenth of them late. The log is off for some days in March 2030. Links are moved, deleted and erased.
type yearOfClicks struct {
	*hoptest.Hop
	t      *testing.T
	random *rand.Rand
	flags  []string
	clicks []knownClick
	// teams has the team of each link that is left.
	teams   map[string]string
	waiting []waitingClick
	records int
}

type waitingClick struct {
	click.Click
	place int
	due   time.Time
}

const (
	yearLinks = 30
	// lastGap is the last day with a click that is not logged.
	lastGap = "2030-03-24"
)

// The first 25 links have the tag spring, which is enough for it to be scanned. The first 3 have print too, and their days are read.
func yearCode(number int) string { return fmt.Sprintf("l%02d", number) }

var knownPlaces = []click.Place{
	{Country: "JP", Region: "JP-13", City: "Tokyo"}, {Country: "US", Region: "US-OR", City: "Portland"},
	{Country: "US", Region: "US-CA", City: "San José"}, {Country: "NP"},
}

func liveAYear(t *testing.T, h *hoptest.Hop, flags ...string) *yearOfClicks {
	h.Clock.Set("2030-03-01T00:00:00Z")
	y := &yearOfClicks{Hop: h.Restarted(flags...), t: t, random: rand.New(rand.NewPCG(29, 1)), flags: flags, teams: map[string]string{}}
	y.NewUser(`{"name":"ben"}`)
	for number := range yearLinks + 1 {
		tags := []string{`["spring","print"]`, `["spring"]`, `[]`}[min((number+19)/22, 2)]
		y.Create(fmt.Sprintf(`{"url":"shop.example","alias":%q,"tags":%s,"expiresAt":null,"externalId":"person-%d"}`,
			yearCode(number), tags, number%7))
		y.teams[yearCode(number)] = "admin"
	}
	move := func(number int, team string) func() {
		return func() {
			for _, then := range []func(){func() { y.Edit(yearCode(number), `{"team":"`+team+`"}`) }, func() {}} {
				y.click(number) // These two share a quarter of an hour with the move.
				y.Clock.Advance(time.Minute)
				then()
			}
			y.teams[yearCode(number)] = team
		}
	}
	remove := func(number int, query string) func() {
		return func() {
			y.Do("DELETE /links/"+yearCode(number)+query, "").Want(204)
			delete(y.teams, yearCode(number))
		}
	}
	events := map[string]func(){
		"2030-03-20": func() { y.Hop = y.Restarted("--click-log-days=0") },
		"2030-03-25": func() { y.Hop = y.Restarted(flags...) },
		"2030-10-05": move(1, "ben"), "2030-10-20": move(1, "admin"), "2030-09-30": move(9, "ben"), "2030-11-01": move(9, "admin"),
		"2031-01-15": move(2, "ben"), "2031-03-09": move(2, "admin"), "2031-02-01": move(10, "ben"),
		"2030-08-01": remove(11, ""), "2031-03-01": remove(26, ""),
		"2031-02-20": remove(12, "?erase=true"), "2031-03-12": remove(13, "?erase=true"),
	}
	for day := y.Clock.Now(); day.Format(time.DateOnly) <= "2031-03-12"; day = day.AddDate(0, 0, 1) {
		y.Clock.Set(day.Format(time.RFC3339))
		date := day.Format(time.DateOnly)
		for turn := range 8 {
			if event := events[date]; event != nil && (turn == 4 && date > "2030-04" || turn == 0 && date < "2030-04") {
				event()
			}
			y.Clock.Advance(time.Duration(y.random.Int64N(int64(175 * time.Minute))))
			number := y.random.IntN([]int{3, yearLinks}[y.random.IntN(2)])
			if isErasedLater := number == 12 || number == 13; !isErasedLater || date > "2031-01-10" { // An old day would keep their totals.
				y.click(number)
			}
		}
		if y.deliver(date < "2030-04"); y.random.IntN(4) == 0 && date < "2031-03-11" {
			y.Sweep()
		}
	}
	y.deliver(true)
	y.clicks = slices.DeleteFunc(y.clicks, func(seen knownClick) bool { return seen.code == yearCode(12) || seen.code == yearCode(13) })
	return y
}

func (y *yearOfClicks) click(number int) {
	l, err := linkstore.New(y.Backend.Links).Get(y.t.Context(), link.Name{Code: yearCode(number)})
	if must(y.t, err); l.IsTombstone() {
		return
	}
	by, asked := knownAgents[y.random.IntN(len(knownAgents))], knownQueries[y.random.IntN(len(knownQueries))]
	from, place := knownReferrers[y.random.IntN(len(knownReferrers))], knownPlaces[y.random.IntN(len(knownPlaces))]
	address := netip.AddrFrom4([4]byte{198, 51, 100, byte(y.random.IntN(40))})
	query := strings.TrimPrefix(asked.query, "?")
	visit := click.Visit{Address: address, UserAgent: by.header, Referrer: from.header, Query: query, Place: place}
	next := waitingClick{Click: click.VisitorKey("key").Observe(visit, y.Clock.Now()).With(click.FactsOf(&l, l.URL)), place: len(y.clicks)}
	if next.due = next.At; y.random.IntN(10) == 0 {
		next.due = next.At.Add(23 * time.Hour)
	}
	y.waiting = append(y.waiting, next)
	date := next.At.Format(time.DateOnly)
	y.clicks = append(y.clicks, knownClick{
		at: next.At, code: l.Code, team: l.Team.Name, isBot: by.device == "unknown", visitor: address.String() + by.header,
		isUnlogged: date >= "2030-03-20" && date <= lastGap,
		names: map[string]string{
			"country": place.Country, "referrer": from.name, "device": by.device, "browser": by.browser, "system": by.system,
			"campaign": asked.campaign, "source": asked.source, "medium": asked.medium, "trigger": asked.trigger, "destination": "shop.example",
			"region": cmp.Or(place.Region, "unknown"), "city": cmp.Or(place.City, "unknown"), "content": "none", "term": "none",
		},
	})
}

// deliver counts the clicks that are due, or all.
func (y *yearOfClicks) deliver(takesAll bool) {
	batches := []stream.Batch{{Shard: "a"}, {Shard: "b"}, {Shard: "c"}}
	y.waiting = slices.DeleteFunc(y.waiting, func(next waitingClick) bool {
		if next.due.After(y.Clock.Now()) && !takesAll {
			return false
		}
		y.records++
		data, _ := click.Record{Producer: uint64(y.records), First: 1, Clicks: []click.Click{next.Click}}.Encode()
		batch := &batches[y.random.IntN(len(batches))]
		sequence := stream.Sequence(strconv.Itoa(y.records))
		batch.Records = append(batch.Records, stream.Record{Sequence: sequence, Arrived: y.Clock.Now(), Data: data})
		return true
	})
	for _, batch := range batches {
		if batch.Records != nil {
			must(y.t, y.App.Count(y.t.Context(), batch))
		}
	}
}

// ofLinks returns the clicks that count for those of the admin's links that have numbers in a range.
func (y *yearOfClicks) ofLinks(first, last int) []knownClick {
	return slices.DeleteFunc(slices.Clone(y.clicks), func(seen knownClick) bool {
		return seen.code < yearCode(first) || seen.code > yearCode(last) || y.teams[seen.code] != "admin" || seen.team != "admin"
	})
}

func (y *yearOfClicks) where(keep func(knownClick) bool) []knownClick {
	return slices.DeleteFunc(slices.Clone(y.clicks), func(seen knownClick) bool { return !keep(seen) })
}

func TestAYearOfFiguresEqualsANaiveCountAndAddsUp(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	for _, kept := range []struct{ flag, since string }{{"--archive-days=90", "2030-12-14"}, {"--archive-days=400", "2030-03-26"}} {
		t.Run(kept.flag, func(t *testing.T) {
			t.Parallel()
			y := liveAYear(t, hoptest.New(t), kept.flag)
			for _, zone := range []string{"Asia/Tokyo", "America/Los_Angeles", "Asia/Kathmandu", "UTC"} {
				for _, dates := range []string{
					"from=2030-03-01&to=2031-03-31", "from=2030-10-01&to=2030-10-31", "from=2030-10-05&to=2030-10-20", "from=2030-11-03&to=2030-11-03",
					"from=2030-03-10&to=2030-03-27", "from=2030-11-20&to=2031-01-15", "from=2031-02-01&to=2031-02-28", "from=2031-03-01&to=2031-03-31",
					"from=2031-03-09&to=2031-03-09&interval=hour", "from=2031-03-12&to=2031-03-12",
				} {
					for _, more := range []string{"", "&country=JP", "&device=mobile&city=Portland&include=cities", "&include=regions,cities,terms"} {
						y.check("tz="+zone+"&"+dates+more, kept.since)
					}
				}
			}
		})
	}
}

// check asks a question of every subject. The archive has every click of the local dates since a date.
func (y *yearOfClicks) check(question, since string) {
	t := y.t
	query, _ := url.ParseQuery(question)
	var wider figures
	for _, subject := range []struct {
		route   string
		clicks  []knownClick
		narrows bool
	}{
		{"/api/stats?team=*", y.where(func(seen knownClick) bool { return !seen.isUnlogged }), false},
		{"/api/stats?", y.where(func(seen knownClick) bool { return !seen.isUnlogged && seen.team == "admin" }), true},
		{"/api/stats?tag=spring", y.ofLinks(0, 24), true},
		{"/api/stats?tag=spring&tag=print", y.ofLinks(0, 2), true},
		{"/api/stats?code=l01", y.ofLinks(1, 1), true},
		{"/links/l02/stats?", y.where(func(seen knownClick) bool { return seen.code == "l02" }), false},
	} {
		what := subject.route + "&" + question
		isArchived := query.Get("from") >= since
		answer := y.Do("GET "+what, "")
		if answer.Status == 422 && !isArchived && query.Has("country") != query.Has("city") {
			if named := regexp.MustCompile(`work from (\S+) to (\S+)\.`).FindStringSubmatch(answer.Body); named != nil {
				y.Do("GET "+strings.Replace(what, "from="+query.Get("from"), "from="+named[1], 1), "").Want(200)
			}
			answer.WantProblem(422, "range_before_log", "from")
			continue
		}
		stats := hoptest.Read[contract.TagStats](answer.Want(200))
		got := figuresOf(stats)
		want, visitors := countNaively(subject.clicks, query, y.Clock.Now())
		wantToAddUp(t, what, stats)
		if got.Previous < 0 && want.firstBefore < since { // It is not known.
			got.Previous = want.Previous
		}
		if strings.HasPrefix(what, "/links") {
			want.Links = got.Links
		}
		if !isArchived { // What is known must be right, and the rest is unknown.
			for kind, lines := range map[string][2]map[string]int64{"line": {got.Lines, want.Lines}, "link": {got.Links, want.Links}} {
				for name, clicks := range lines[0] {
					if clicks > lines[1][name] && !strings.HasSuffix(name, " unknown") {
						t.Errorf("%s: the %s %s has %d clicks, of %d", what, kind, name, clicks, lines[1][name])
					}
				}
			}
			if unknown := got.Lines["device unknown"]; unknown > 20 { // That is more than its ends and the days of the moves have.
				t.Errorf("%s: %d of %d clicks are unknown", what, unknown, got.Clicks)
			}
			got.Lines, got.Links = want.Lines, want.Links
		} else if math.Abs(float64(stats.Visitors)-float64(visitors)) > 2 || stats.Note != "" {
			t.Errorf("%s: %d visitors, want %d; note %q", what, stats.Visitors, visitors, stats.Note)
		}
		equal(t, what, got, want.figures)

		for day, clicks := range got.Days {
			if subject.narrows && wider.Days != nil && day > "2030-03-25" && clicks > wider.Days[day] {
				t.Errorf("%s: narrowing raises %s to %d", what, day, clicks)
			}
		}
		wider = got
	}
}

func wantToAddUp(t *testing.T, what string, stats contract.TagStats) {
	t.Helper()
	sums := map[string]int64{"series": 0}
	for _, point := range stats.Series {
		sums["series"] += point.Clicks
	}
	for _, breakdown := range stats.Breakdowns() {
		sums[breakdown.Name] = 0
		for _, share := range breakdown.Shares {
			sums[breakdown.Name] += share.Clicks
		}
	}
	for _, team := range stats.Teams {
		sums["teams"] += team.Clicks
	}
	for _, l := range stats.Links {
		sums["links"] = cmp.Or(sums["links"], stats.Unknown) + l.Clicks
	}
	for name, sum := range sums {
		if sum != stats.Clicks {
			t.Errorf("%s: the %s add up to %d of %d clicks", what, name, sum, stats.Clicks)
		}
	}
}

func TestDuckDBRunsTheManualsQueriesOnTheFilesAndAgrees(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	dir := t.TempDir()
	manual, err := os.ReadFile(filepath.Join(storetest.WithNodeModules(t), "docs/warehouse.md"))
	must(t, err)
	y := liveAYear(t, hoptest.On(t, storetest.SQLiteAt(t, dir)), "--warehouse")
	y.Clock.Advance(27 * time.Hour)
	y.Sweep()
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	ask := func(sql string) []string {
		return lists.Convert(duckdbtest.Query(t, dir, blocks[0][1]+sql), func(row []string) string { return strings.Join(row, " ") })
	}

	thisYear := y.where(func(seen knownClick) bool { return !seen.isBot && seen.at.Year() == 2031 })
	// grouped spells each group of clicks, in the order of their keys. A click can be in any number of groups.
	grouped := func(keysOf func(knownClick) []string, spell func([]knownClick) string) (rows []string) {
		groups := map[string][]knownClick{}
		for _, seen := range thisYear {
			for _, key := range keysOf(seen) {
				groups[key] = append(groups[key], seen)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			rows = append(rows, key+" "+spell(groups[key]))
		}
		return rows
	}
	count := func(clicks []knownClick) string { return strconv.Itoa(len(clicks)) }
	when := func(isSo bool, keys ...string) []string { return map[bool][]string{true: keys}[isSo] }
	hasSpring := func(seen knownClick) bool { return seen.code < yearCode(25) && y.teams[seen.code] != "" }
	for i, want := range [][]string{
		grouped(func(seen knownClick) []string {
			month, isOwn := seen.at.Format(" 2006-01"), y.teams[seen.code] == seen.team
			return slices.Concat(when(isOwn && hasSpring(seen), "spring"+month), when(isOwn && seen.code < yearCode(3), "print"+month))
		}, func(clicks []knownClick) string {
			return fmt.Sprint(len(clicks), len(lists.Distinct(lists.Convert(clicks, func(seen knownClick) string { return seen.visitor }))))
		}),
		grouped(func(seen knownClick) []string {
			number, _ := strconv.Atoi(seen.code[1:])
			return when(hasSpring(seen), fmt.Sprint("person-", number%7))
		}, func(clicks []knownClick) string {
			return clicks[0].at.Format("2006-01-02 15:04:05.999+00 ") + count(clicks)
		}),
		grouped(func(seen knownClick) []string {
			return when(seen.names["country"] == "JP", strconv.Itoa((seen.at.Hour()+9)%24))
		}, count),
		grouped(func(seen knownClick) []string {
			return when(seen.names["trigger"] == "qr", seen.names["city"]+" "+seen.names["region"])
		}, count),
		{"admin https://hop.example/l30 https://shop.example/"},
	} {
		equal(t, blocks[i+1][1], slices.Sorted(slices.Values(ask(blocks[i+1][1]))), want)
	}
	equal(t, "queries in the manual", len(blocks), 6)

	figures := y.TeamStats("team=*&from=2031-01-01")
	equal(t, "Hop's own figures", ask(`SELECT count(*) FILTER (NOT bot), count(*) FILTER (bot), count(*) - count(DISTINCT id) FROM clicks
		WHERE month >= '2031-01'`), []string{fmt.Sprint(figures.Clicks, figures.Bots, 0)})
	equal(t, "the erased links",
		ask(`SELECT code FROM (SELECT code FROM clicks UNION SELECT code FROM links) WHERE code IN ('l12', 'l13')`), []string{})
	equal(t, "rows that are too old", ask(`SELECT count(*) FROM clicks WHERE "at" < '2030-12-13'`), []string{"0"})
	first := y.Feed("limit=5000").Clicks
	last := first[len(first)-1]
	equal(t, "a click of the feed", ask(`SELECT short_url, link_id, external_id, city FROM clicks WHERE id = '`+last.ID+`'`),
		[]string{strings.Join([]string{last.ShortURL, last.LinkID, last.ExternalID, last.City}, " ")})
}
