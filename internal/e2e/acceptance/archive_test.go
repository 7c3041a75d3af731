package acceptance

import (
	"bytes"
	"fmt"
	"html"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/report"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/analytics/warehouse"
	"hoplink/internal/app/functions"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
	"hoplink/internal/web/visitor"
)

func rowsUnder[Row any](t *testing.T, h *hoptest.Hop, folder string) (rows []Row) {
	files := storetest.Files(t, h.Backend.Objects, folder)
	for _, key := range slices.Sorted(maps.Keys(files)) {
		some, err := parquet.Read[Row](bytes.NewReader(files[key]), int64(len(files[key])))
		must(t, err)
		rows = append(rows, some...)
	}
	return rows
}

func partKeys(t *testing.T, h *hoptest.Hop) []string {
	return slices.Sorted(maps.Keys(storetest.Files(t, h.Backend.Objects, archive.Folder)))
}

func visitAndArchive(h *hoptest.Hop, times int) {
	for range times {
		h.Visit("/menu", visitor.CountryHeader, "DE").Want(302)
	}
	h.Count()
	sweepInAnHour(h)
}

func TestClicksGoIntoNumberedPartsOfTheirMonth(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(`{"url":"example.org","alias":"menu","externalId":"guest-1"}`)
		visitAndArchive(h, 60)
		visitAndArchive(h, 60)
		h.Clock.Set("2031-02-01T00:00:00Z")
		visitAndArchive(h, 1)
		rows := rowsUnder[archive.Row](t, h, archive.Folder)
		team := rows[0].TeamID
		equal(t, "the parts", partKeys(t, h), []string{
			"clicks/month=2031-01/" + team + "-000001.parquet", "clicks/month=2031-01/" + team + "-000002.parquet",
			"clicks/month=2031-02/" + team + "-000001.parquet",
		})
		equal(t, "the rows, as the feed has them", lists.Convert(rows, func(row archive.Row) contract.Click {
			return contract.Click{
				ID: row.ID, At: time.UnixMilli(row.At).UTC(), Code: row.Code, Domain: row.Domain, ShortURL: row.ShortURL, Bot: row.Bot,
				ClickNames: row.ClickNames, LinkID: row.LinkID, ExternalID: row.ExternalID,
			}
		}), h.Feed("").Clicks)
		equal(t, "a filter", h.TeamStats("from=2031-01-01&country=DE").Clicks, 121)
	})
}

func TestTheFilesHaveAColumnForEachFieldOfTheFeed(t *testing.T) {
	t.Parallel()
	wanted := []string{"team_id", "visitor"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[contract.Click]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			wanted = append(wanted, strings.ToLower(regexp.MustCompile(`[A-Z]`).ReplaceAllString(name, "_$0")))
		}
	}
	columns := lists.Convert(warehouse.ClickColumns(), func(column warehouse.Column) string { return column.Name })
	equal(t, "the columns", slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(wanted)))
}

func TestADamagedPartCostsOnlyItsOwnRowsAndSaysSo(t *testing.T) {
	t.Parallel()
	captureLog(t)
	for name, spoil := range map[string]func([]byte) []byte{
		"cut":    func(file []byte) []byte { return file[:len(file)/2] },
		"empty":  func([]byte) []byte { return nil },
		"footer": func(file []byte) []byte { file[bytes.LastIndex(file, []byte("\x03hop"))+12] ^= 1; return file },
		"column": func(file []byte) []byte {
			opened, _ := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
			leaf, _ := opened.Schema().Lookup("visitor")
			file[opened.Metadata().RowGroups[0].Columns[leaf.ColumnIndex].MetaData.DataPageOffset+80] ^= 1
			return file
		},
	} {
		for place, lost := range []int64{100, 100, 50} {
			h := hoptest.New(t)
			h.Create(aliased("menu"))
			visitAndArchive(h, 250)
			key := partKeys(t, h)[place]
			storetest.Overwrite(t, h.Backend.Objects, key, spoil(storetest.Files(t, h.Backend.Objects, archive.Folder)[key]))
			visitAndArchive(h, 10)

			clicks := stats.New(archive.Storage{Objects: h.Backend.Objects, Settings: settings.Settings{ClickLogDays: 90}, Now: h.Clock.Now}).Archive
			for round, wantDamaged := range [][]string{{key}, nil} {
				what := fmt.Sprint(name, " in part ", place, " after ", round, " repairs")
				filtered := h.TeamStats("country=DE")
				equal(t, what, filtered.Clicks, 260-lost)
				hoptest.Text(t, filtered.Note).WantText("1 damaged item (part of the archive)")
				wantToAddUp(t, what, filtered)
				whole := h.TeamStats("include=cities")
				equal(t, what+", with no filter", whole.Clicks, 260)
				wantToAddUp(t, what, whole)
				var damaged []string
				_, err := clicks.Check(t.Context(), true, func(damage *table.Damage) { damaged = append(damaged, damage.Item.Partition) })
				must(t, err)
				equal(t, what+", the check", damaged, wantDamaged)
			}
			visitAndArchive(h, 10)
			equal(t, name+": rows that others can read", int64(len(rowsUnder[archive.Row](t, h, archive.Folder))), 270-lost)
		}
	}
}

func TestALostArchiveIsMadeAgainFromTheLog(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	visitAndArchive(h, 150)
	for _, key := range partKeys(t, h) {
		must(t, h.Backend.Objects.Delete(t.Context(), key))
	}
	equal(t, "clicks meanwhile", h.TeamStats("country=DE").Clicks, 150)
	visitAndArchive(h, 1)
	equal(t, "rows and clicks", fmt.Sprint(len(rowsUnder[archive.Row](t, h, archive.Folder)), h.TeamStats("country=DE").Clicks), "151 151")
}

func TestTheArchiveFollowsANewNameOfTheMainDomain(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	visitAndArchive(h, 110)
	h = h.Restarted("--base-url=https://new.example", "--domains=tea.example")
	visitAndArchive(h, 1)
	figures := h.TeamStats("country=DE&domain=new.example")
	equal(t, "the link", fmt.Sprint(linksIn(figures), figures.Links[0].Gone), "menu=111false")
}

func TestTheSnapshotHasEachLinkOnceAndNoSecrets(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--warehouse")
	for range 2 {
		h.Do("POST /api/batch", repeat(100, plain)).Want(200)
	}
	h.Create(`{"url":"example.org/locked","alias":"locked","password":"open sesame","tags":["a","b"]}`)
	h.Create(`{"url":"example.org/leak","alias":"leak"}`)
	h.NewUser(`{"name":"ana"}`).Create(aliased("hers"))
	codes := func() []string {
		rows := rowsUnder[warehouse.Row](t, h, warehouse.Folder)
		if text := fmt.Sprint(rows); strings.Contains(text, "argon") || !strings.Contains(text, "[a b]  active true") {
			t.Errorf("the rows are %s", text)
		}
		return slices.Sorted(slices.Values(lists.Convert(rows, func(row warehouse.Row) string { return row.Code })))
	}
	listed := func() []string {
		page := hoptest.Read[contract.LinkPage](h.Do("GET /links?team=*&limit=1000", "").Want(200))
		return slices.Sorted(slices.Values(lists.Convert(page.Links, func(l contract.Link) string { return l.Code })))
	}
	h.Sweep()
	equal(t, "the first snapshot", codes(), listed())

	h.Do("DELETE /links/leak?erase=true", "").Want(204)
	h.Do("POST /api/import", repeat(100, `{"url":"example.org/old","createdAt":"2020-01-01T00:00:00Z"}`)).Want(200)
	h.Edit("hers", `{"team":"admin"}`)
	h.Clock.Advance(27 * time.Hour)
	must(t, h.App.Run(t.Context(), functions.Sweep))
	equal(t, "an erased link, before the next snapshot", slices.Contains(codes(), "leak"), false)
	h.Sweep()
	equal(t, "the next snapshot", codes(), listed())

	h = h.Restarted()
	h.Sweep()
	equal(t, "files once it is off", len(storetest.Files(t, h.Backend.Objects, warehouse.Folder)), 0)
}

func TestPlacesGoByTheNamesThatPeopleUse(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/?utm_content=own","alias":"menu","utm":{"term":"shoes"}}`)
	for _, place := range [][3]string{
		{"US", "OR", "Portland"}, {"US", "OR", "Portland"}, {"us", "US-ME", "Portland"}, {"CZ", "64", "Brno"}, {"BR", "SP", "S%C3%A3o%20Paulo"},
		{"DE", "Schleswig-Holstein", "Kiel%0A"}, {"DE", "", "%FF"}, {"", "OR", "Nowhere"},
	} {
		h.Visit("/menu", visitor.CountryHeader, place[0], visitor.RegionHeader, place[1], visitor.CityHeader, place[2])
	}
	h.Count()
	for range 2 {
		all := h.Stats("menu", "include=regions,cities&include=contents,terms")
		equal(t, "cities", shares(all.Cities), "Portland, US-OR=2 unknown=2 Brno=1 Kiel=1 Portland, US-ME=1 São Paulo=1")
		equal(t, "the rest", []string{shares(all.Regions), shares(all.Contents), shares(all.Terms)},
			[]string{"unknown=3 US-OR=2 BR-SP=1 CZ-64=1 US-ME=1", "own=8", "shoes=8"})
		for filter, clicks := range map[[2]string]int64{
			{"country", "USA"}: 3, {"country", "Czech Republic"}: 1, {"country", "the united states"}: 3, {"country", "UK"}: 0,
			{"city", "portland"}: 3, {"city", "Portland, US-ME"}: 1, {"city", "SÃO PAULO"}: 1, {"region", "us-or"}: 2,
		} {
			equal(t, fmt.Sprint(filter), h.TeamStats(filter[0]+"="+url.QueryEscape(filter[1])).Clicks, clicks)
		}
		h.Do("GET /api/stats", "").Want(200).WantNo("cities", "contents")
		sweepInAnHour(h)
	}
	shared := h.Share(`{"code":"menu"}`).URL
	h.Visit(shared+"?include=cities&include=terms&include=regions,cities").Want(200).WantText("shoes").WantNo("Portland", "US-OR", "Cities")
	h.Visit(shared + "/download?table=cities").Want(422).WantNo("Portland")
}

func TestThePeriodBeforeIsCutWhereThisOneIs(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	clickAt(h, "menu", "2031-01-30T12:00:00Z", "2031-02-01T12:00:00Z", "2031-02-20T12:00:00Z", "2031-03-09T14:00:00Z", "2031-03-09T16:00:00Z")
	h.Clock.Set("2031-03-10T15:00:00Z")
	for query, previous := range map[string]int64{
		"from=2031-03-10": 1, "from=2031-03-10&country=unknown": 1, "from=2031-03-01&to=2031-03-31": 1, "from=2031-02-01&to=2031-02-28": 1,
		"from=2031-03-11&to=2031-03-12": 0,
	} {
		equal(t, query, *h.TeamStats(query).Previous, previous)
	}
	session := h.Submit("/app/login", url.Values{"key": {h.Key}}).Cookie()
	h.Visit("/app/analytics?range=today", "Cookie", session).WantText("1 by this time the day before")
	h.Visit("/app/analytics?range=month", "Cookie", session).WantText("1 by this time in the month before")
}

func TestTheTwoHoursOfANightWhenTheClocksGoBackAreToldApart(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	const night = "from=2030-11-03&to=2030-11-03&interval=hour"
	h.Do("GET /api/stats?table=series&tz=America/Los_Angeles&"+night, "").WantText("01:00:00,0,UTC-07:00", "01:00:00,0,UTC-08:00")
	session := h.Submit("/app/login", url.Values{"key": {h.Key}}).Cookie()
	h.Visit("/app/analytics?"+night, "Cookie", session+"; hop_zone=America/Los_Angeles").WantText("01:00 PDT", "01:00 PST", "<td>02:00</td>")
}

func TestALargeDownloadComesInPartsThatHaveEachRowOnce(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	const campaigns = report.PartRows + 500
	for n := range campaigns {
		h.Visit(fmt.Sprint("/menu?utm_campaign=c", n))
	}
	h.Count()
	var rows []string
	for next, parts := "", 0; parts == 0 || next != ""; parts++ {
		part := h.Do("GET /links/menu/stats?table=campaigns&cursor="+next, "").Want(200)
		rows, next = append(rows, strings.Fields(part.Body)[1:]...), part.Header.Get(contract.NextHeader)
		h.Visit("/menu?utm_campaign=c9999") // It is in the last part, and now the most clicked.
		h.Count()
	}
	equal(t, "rows, and different ones", []int{len(rows), len(lists.Distinct(rows))}, []int{campaigns, campaigns})

	session := h.Submit("/app/login", url.Values{"key": {h.Key}}).Cookie()
	address := func(page hoptest.Response, id string) string {
		return html.UnescapeString(regexp.MustCompile(`id="` + id + `" href="([^"]*)`).FindStringSubmatch(page.Body)[1])
	}
	first := h.Visit("/app/analytics/download?table=campaigns", "Cookie", session).Want(200).WantText("Download part 1")
	last := h.Visit(address(first, "next"), "Cookie", session).WantText("Download part 2", "is the last")
	equal(t, "lines in the last file", strings.Count(h.Visit(address(last, "part"), "Cookie", session).Body, "\n"), 501)
	h.Visit(h.Share(`{"code":"menu"}`).URL + "/download?table=campaigns").Want(200).WantText("Download part 1")
}

func TestWhatTheArchiveLacksComesFromTheSums(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Do("POST /api/batch", repeat(25, `{"url":"example.org","tags":["big"]}`)).Want(200)
	h.Create(`{"url":"example.org","alias":"menu","tags":["big"]}`)
	visitAndArchive(h, 250)
	must(t, h.Backend.Objects.Delete(t.Context(), partKeys(t, h)[0]))
	for _, query := range []string{"tag=big", "include=cities", "code=menu&include=cities", "tag=big&include=cities"} {
		figures := h.TeamStats(query + "&limit=1")
		equal(t, query, fmt.Sprint(shares(figures.Countries), " ", linksIn(figures), " ", figures.Visitors), "DE=250 menu=250 1")
	}
	h.Do("GET /api/stats?table=links", "").WantText(",250,0").WantNo("unknown")
	h.Do("GET /api/stats?tag=big&country=DE", "").WantProblem(422, "range_before_log", "from")
}

func TestAMovedLinksClicksBelongToEachTeamThatHadIt(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.NewUser(`{"name":"old"}`).Create(`{"url":"example.org","alias":"menu","tags":["t"]}`)
	visitAndArchive(h, 10)
	h.Edit("menu", `{"team":"admin"}`)
	visitAndArchive(h, 3)
	for _, query := range []string{"team=*", "team=*&code=menu", "team=*&tag=t", "team=*&tag=t&country=DE"} {
		figures := h.TeamStats(query)
		equal(t, query, storetest.Sprint(figures.Team, figures.Teams, linksIn(figures)), "*[{old 10 0} {admin 3 0}]menu=13")
	}

	// Neither a later gap in the log nor a new team of the old name changes whose they were.
	h.Do("DELETE /api/users/old", "").Want(204)
	h.Do("DELETE /api/teams/old?confirm=old", "").Want(204)
	for range 3 {
		h.Clock.Advance(27 * time.Hour)
		h.Sweep()
	}
	h.Do("GET /links/menu/stats?table=countries", "").WantText("DE,13")
	off := h.Restarted("--click-log-days=0")
	off.Visit("/menu")
	off.Count()
	equal(t, "after a gap", h.TeamStats("code=menu&to=2031-01-02").Clicks, 3)
	h.NewUser(`{"name":"old"}`)
	h.Edit("menu", `{"team":"old"}`)
	equal(t, "in a namesake", h.TeamStats("team=old&code=menu&to=2031-01-02").Clicks, 0)
}

func TestOnePersonIsOneVisitorInAPartOfAnOldDay(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	clickAt(h, "menu", "2031-01-02T02:00:00Z", "2031-01-02T10:00:00Z", "2031-01-02T11:00:00Z", "2031-01-02T12:00:00Z")
	h.Sweep()
	h.Clock.Set("2031-06-01T00:00:00Z")
	for _, selection := range []string{"", "&code=menu"} {
		figures := h.TeamStats("from=2031-01-02&to=2031-01-02&tz=America/Los_Angeles" + selection)
		equal(t, selection, fmt.Sprint(shares(figures.Devices), " ", figures.Visitors), "unknown=3 1")
	}
}
