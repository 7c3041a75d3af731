package acceptance

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/account/audit"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/journal"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func linksIn(stats contract.TagStats) string {
	toShare := func(l contract.LinkTotal) contract.Share { return contract.Share{Name: l.Code, Clicks: l.Clicks} }
	return shares(lists.Convert(stats.Links, toShare))
}

func sweepInAnHour(h *hoptest.Hop) {
	h.Clock.Advance(time.Hour)
	h.Sweep()
}

func TestATeamsLinksComeMostClickedFirst(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for code, clicks := range map[string]int{"one": 1, "two": 2, "007": 3, "nil": 0} {
		h.Create(`{"url":"example.org","alias":"` + code + `","title":"=Title"}`)
		for range clicks {
			h.Visit("/" + code)
		}
	}
	h.Count()
	top := h.TeamStats("limit=2")
	equal(t, "the top", fmt.Sprint(linksIn(top), " of ", top.LinkCount, " in ", top.Team), "007=3 two=2 of 3 in admin")
	h.Do("GET /api/stats?limit=1", "", "Accept", "text/csv").WantText("total,admin,6,0", "links,one,1,0", "triggers,link,6")
	h.Do("GET /api/stats?table=links&limit=5000", "").Want(200).WantText("007", "two")
	h.Do("GET /api/stats?limit=5000", "").Want(422)
	equal(t, "the last click", h.Link("one").LastClickedAt, new(h.Clock.Now()))
	h.Do("GET /links/nil", "").WantNo("lastClickedAt")

	for query, want := range map[string]string{
		"table=links&country=unknown&code=007": "code,shortUrl,title,url,clicks,bots\r\n" +
			"\"=\"\"007\"\"\",https://hop.example/007,'=Title,https://example.org/,3,0\r\n",
		"table=series&from=2030-12-31":            "day (UTC),clicks\r\n2030-12-31,0\r\n2031-01-01,6\r\n",
		"table=devices&tz=Asia/Tokyo&code=two":    "device,clicks\r\ndesktop,2\r\n",
		"table=countries&country=DE&tag=untagged": "country,clicks\r\n",
	} {
		equal(t, query, h.Do("GET /api/stats?"+query, "").Want(200).Body, "\ufeff"+want)
	}
	h.Do("GET /links/one/stats?table=series&from=2031-01-01&interval=hour&tz=Asia/Tokyo", "").WantText("\n2031-01-01 09:00:00,1\r")
}

func TestBadFiltersAreRefused(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for field, c := range map[string]struct{ value, code string }{
		"country": {"Atlantis", "invalid_filter"},
		"region":  {"California", "invalid_filter"},
		"include": {"towns", "invalid_include"},
		"cursor":  {"x&table=links", "invalid_cursor"},
		"device":  {"phone", "invalid_filter"},
		"trigger": {"scan", "invalid_filter"},
		"domain":  {"other.example", "unknown_domain"},
		"table":   {"towns", "invalid_table"},
		"limit":   {"0", "invalid_limit"},
	} {
		h.Do("GET /api/stats?"+field+"="+c.value, "").WantProblem(422, c.code, field)
	}
	h.TeamStats("domain=HOP.example&country=de&device=Mobile")
}

func TestClicksStayWithTheTeamThatHadTheLink(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	ben := h.NewUser(`{"name":"ben"}`)
	ana.Create(aliased("moved"))
	ana.Create(aliased("deleted"))
	clickAt(h, "moved", "2031-01-01T10:00:00Z")
	clickAt(h, "deleted", "2031-01-01T11:00:00Z")
	h.Edit("moved", `{"team":"ben","url":"example.org/hush","title":"hush"}`)
	ana.Do("DELETE /links/deleted", "").Want(204)
	clickAt(h, "moved", "2031-01-02T10:00:00Z", "2031-01-02T11:00:00Z")
	h.Clock.Advance(48 * time.Hour)
	h.Sweep()

	before := ana.TeamStats("")
	equal(t, "the old team", fmt.Sprint(before.Clicks, " ", linksIn(before)), "2 deleted=1 moved=1")
	equal(t, "both are gone", before.Links[0].Gone && before.Links[1].Gone, true)
	ana.Do("GET /api/stats", "").WantNo("hush")
	equal(t, "the feeds", []int{len(ana.Feed("").Clicks), len(ben.Feed("").Clicks), len(h.Feed("").Clicks)}, []int{2, 2, 0})
	equal(t, "the new team and the link", []int64{ben.TeamStats("").Clicks, ben.Stats("moved", "").Clicks}, []int64{2, 3})
	equal(t, "the link with a filter", ben.Stats("moved", "device=desktop").Clicks, 3)
	equal(t, "the team's part of it", fmt.Sprint(ben.TeamStats("code=moved").Clicks, ben.TeamStats("code=moved&device=desktop").Clicks), "2 2")
	since := ben.Stats("moved", "device=desktop&from=2031-01-02")
	equal(t, "since the move", fmt.Sprint(since.Clicks, *since.Previous), "2 1")

	for _, route := range []string{"/api/stats?team=ben", "/api/stats?code=moved", "/api/clicks?team=ben", "/api/clicks?code=moved"} {
		ana.Do("GET "+route, "").Want(404)
	}
	ana.Do("GET /api/clicks?after="+ben.Feed("").Next, "").WantProblem(422, "invalid_cursor", "after")
}

func TestSummariesOutliveTheLog(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--click-log-days=10")
	h.Create(aliased("news"))
	clickAt(h, "news", "2031-01-14T10:00:00Z", "2031-01-14T20:00:00Z", "2031-01-20T10:00:00Z", "2031-02-10T10:00:00Z")
	sweepInAnHour(h)

	equal(t, "the feed", len(h.Feed("").Clicks), 1)
	year := h.TeamStats("from=2030-06-01&interval=month")
	equal(t, "a year", fmt.Sprint(year.Clicks, " ", linksIn(year), " ", shares(year.Devices), year.Note), "4 news=4 desktop=4")
	h.Do("GET /api/stats?from=2030-06-01&device=desktop", "").WantText("keeps 10 days", "archiveDays", "from 2031-01-21 to 2031-02-10").
		WantProblem(422, "range_before_log", "from")
	equal(t, "the range that was named", h.TeamStats("from=2031-01-21&device=desktop").Clicks, 1)

	for _, selection := range []string{"", "&code=news"} {
		split := h.TeamStats("from=2031-01-15&to=2031-01-15&tz=Asia/Tokyo" + selection)
		equal(t, "a day that has left the log", fmt.Sprint(split.Clicks, *split.Previous, " ", shares(split.Devices)), "1 1 unknown=1")
		equal(t, "its visitors and its note", fmt.Sprint(split.Visitors, split.Note), "1")
	}
}

func TestALateClickOpensItsMonthAgain(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("news"))
	clickAt(h, "news", "2031-01-31T22:00:00Z")
	h.Visit("/news")
	h.App.Settle(t.Context())
	h.Clock.Set("2031-02-01T03:00:00Z")
	h.Sweep()
	h.Count()
	for range 2 {
		equal(t, "January", linksIn(h.TeamStats("from=2030-12-01&to=2031-02-05")), "news=2")
		sweepInAnHour(h)
	}
}

// logItems returns the items of the click log whose partitions end in a text.
func logItems(t *testing.T, h *hoptest.Hop, ending string) []table.Item {
	return slices.DeleteFunc(everything(t, h.Backend.Statistics), func(item table.Item) bool {
		return !strings.HasPrefix(item.Partition, "log#") || !strings.HasSuffix(item.Partition, ending)
	})
}

func TestAQuietTeamsLogIsPackedAndExpires(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("news"))
	for range 50 {
		h.Visit("/news", hoptest.AddressHeader, "203.0.113.9")
		h.Count()
	}
	before := h.Feed("").Clicks
	h.Sweep()
	equal(t, "the clicks in both tiers", h.Feed("").Clicks, before)
	for _, fresh := range logItems(t, h, "#fresh") {
		equal(t, "the expiry of a fresh item", fresh.Expires, h.Clock.Now().AddDate(0, 0, 14))
		must(t, h.Backend.Statistics.Write(t.Context(), table.Delete(fresh.Key, table.AnyVersion)))
	}
	items := logItems(t, h, "")
	equal(t, "items", len(items), 1)
	equal(t, "expiry", items[0].Expires, h.Clock.Now().AddDate(0, 0, 90))
	equal(t, "the clicks", h.Feed("").Clicks, before)
	hoptest.Text(t, string(items[0].Data)).WantNo("203.0.113.9", "\xcb\x00\x71\x09", "Mozilla")
}

func TestTurningTheLogOffRemovesItAndSaysSo(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("news"))
	clickAt(h, "news", "2031-01-01T10:00:00Z")
	h.Sweep()
	h = h.Restarted("--click-log-days=0")
	clickAt(h, "news", "2031-01-02T10:00:00Z")
	h.Sweep()
	equal(t, "items of the log", len(logItems(t, h, "")), 0)
	equal(t, "files", len(storetest.Files(t, h.Backend.Objects, "clicks/")), 0)

	for _, route := range []string{"GET /api/clicks", "GET /api/stats?country=DE", "GET /links/news/stats?country=DE", "POST /api/webhooks"} {
		h.Do(route, "").WantProblem(409, "click_log_off", "")
	}
	equal(t, "the team and the link", []int64{h.TeamStats("").Clicks, h.Stats("news", "").Clicks}, []int64{1, 2})
	hoptest.Text(t, h.TeamStats("").Note).WantText("The click log is off")

	h = h.Restarted()
	clickAt(h, "news", "2031-01-05T10:00:00Z")
	again := h.TeamStats("from=2031-01-02")
	hoptest.Text(t, again.Note).WantText("complete only after 2031-01-02")
	equal(t, "the period before a gap", again.Previous, nil)
	equal(t, "a range after it", h.TeamStats("from=2031-01-05").Note, "")
}

func TestADeletedTeamLeavesNothingAboutItsClicks(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks)
	ana := h.NewUser(`{"name":"ana","role":"owner"}`)
	ana.Create(aliased("hers"))
	ana.NewReceiver("link.clicked", "link.deleted")
	report := ana.Share(`{"tag":"t"}`)
	teamID, _, _ := strings.Cut(path.Base(report.URL), "-")
	clickAt(h, "hers", "2031-01-01T10:00:00Z")
	h.Sweep()
	h.Do("DELETE /api/users/ana", "").Want(204)
	h.Do("DELETE /api/teams/ana?confirm=ana", "").Want(204)
	h.Visit(report.URL).Want(404)
	for range 4 {
		h.Clock.Advance(27 * time.Hour)
		h.Sweep()
	}

	h.Visit(report.URL).Want(404)
	equal(t, "files", len(storetest.Files(t, h.Backend.Objects, "clicks/")), 0)
	for _, item := range slices.Concat(everything(t, h.Backend.Links), everything(t, h.Backend.Statistics)) {
		outlivesIt := strings.HasPrefix(item.Partition, "quota#") || strings.HasPrefix(item.Partition, audit.Partition)
		isTheTeams := strings.Contains(item.Partition+item.Sort, teamID) && !outlivesIt
		if isTheTeams || strings.HasPrefix(item.Partition, "webhook") || strings.HasPrefix(item.Partition, journal.NoticesPartition) {
			t.Errorf("%v is left", item.Key)
		}
	}
}

// clickOnShard has the aggregator take a visit's record as if it had come through a shard of that name.
func clickOnShard(h *hoptest.Hop, shard, code string) {
	h.Visit("/" + code).Want(302)
	h.App.Settle(h.T.Context())
	must(h.T, h.Backend.Deliver(h.T.Context(), func(ctx context.Context, batch stream.Batch) error {
		batch.Shard = shard
		return h.App.Count(ctx, batch)
	}))
}

// removeExpired does what the table's time to live does, to the items whose partitions start with a text.
func removeExpired(t *testing.T, h *hoptest.Hop, start string) {
	for _, item := range everything(t, h.Backend.Statistics) {
		if !item.Expires.IsZero() && item.Expires.Before(h.Clock.Now()) && strings.HasPrefix(item.Partition, start) {
			must(t, h.Backend.Statistics.Write(t.Context(), table.Delete(item.Key, table.AnyVersion)))
		}
	}
}

func TestClicksThatOutstayTheirShardsListingAreNotCountedAgain(t *testing.T) {
	t.Parallel()
	for _, removed := range []string{"shards#", ""} {
		h := hoptest.New(t, "--click-log-days=7")
		h.Create(aliased("news"))
		clickOnShard(h, "a", "news")
		cursor := h.Feed("").Next
		h = h.Restarted("--click-log-days=90")
		for range 2 {
			h.Sweep()
			h.Clock.Advance(5 * 24 * time.Hour)
			removeExpired(t, h, removed)
			cursor = h.Feed("after=" + cursor).Next
		}
		for _, shard := range []string{"b", "a"} {
			clickOnShard(h, shard, "news")
			sweepInAnHour(h)
		}
		equal(t, "the team's clicks, and the feed's new ones", fmt.Sprint(h.TeamStats("").Clicks, len(h.Feed("after="+cursor).Clicks)), "3 2")
	}
}

// forgetTheLog leaves the table as a release without a click log would have.
func forgetTheLog(t *testing.T, h *hoptest.Hop) *hoptest.Hop {
	for _, item := range everything(t, h.Backend.Statistics) {
		if strings.HasPrefix(item.Partition, "log") || strings.HasPrefix(item.Partition, "shards#") {
			must(t, h.Backend.Statistics.Write(t.Context(), table.Delete(item.Key, table.AnyVersion)))
		}
	}
	return h.Another()
}

func TestAfterAnUpgradeFiguresSayWhatTheyLackAndNameARangeThatWorks(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("news"))
	clickAt(h, "news", "2031-01-01T10:00:00Z", "2031-04-11T10:00:00Z")
	h = forgetTheLog(t, h)
	h.Clock.Set("2031-04-16T10:00:00Z")
	clickOnShard(h, "a shard that is new", "news")

	team := h.TeamStats("")
	equal(t, "the team", fmt.Sprint(team.Clicks, team.Previous), "1 <nil>")
	hoptest.Text(t, team.Note).WantText("complete only after 2031-04-16")
	h.Do("GET /links/news/stats?from=2031-01-01&device=desktop", "").Want(422).WantText("Filters work from 2031-04-12 to 2031-04-16.")
	equal(t, "that range", h.Stats("news", "from=2031-04-12&device=desktop").Clicks, 1)
}

func TestOneLookAfterAnotherIsNeverRefused(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	h := hoptest.New(t, "--calls-per-second=1")
	ana := h.NewUser(`{"name":"ana"}`)
	ana.Create(aliased("news"))
	clickAt(h, "news", "2031-01-01T10:00:00Z", "2031-01-01T20:00:00Z")
	for range 30_000 {
		h.Visit("/news")
	}
	h.Count()
	refusedAt := func(route string) int {
		h.Clock.Advance(time.Minute - time.Duration(h.Clock.Now().Second())*time.Second)
		for call := 1; call <= 40; call++ {
			h.Clock.Advance(time.Second)
			if ana.Do("GET "+route, "").Status != 200 {
				return call
			}
		}
		return 0
	}
	equal(t, "a filter on clicks that are not summed up", refusedAt("/api/stats?trigger=link"), 0)
	equal(t, "a link outside UTC", refusedAt("/links/news/stats?tz=Asia/Tokyo&from=2031-01-02"), 0)
}
