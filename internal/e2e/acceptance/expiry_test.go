package acceptance

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hoplink/internal/app/functions"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

const sale = `{"url":"` + menu + `","alias":"sale","expiresAt":"2031-05-10T18:00:00+05:30"}`

func TestALinkExpiresOnTheSecondThoughCachedAndNotSwept(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(sale)
	h.Clock.Set("2031-05-10T12:29:59Z")
	h.Visit("/sale").Want(302)
	h.Clock.Set("2031-05-10T12:30:01Z")
	h.Visit("/sale").Want(410).WantText("has expired").WantNo(menu)
}

func TestAnExpiryStaysUntilItIsEdited(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	expiry := h.Create(sale).ExpiresAt
	equal(t, "expiry after editing the title", h.Edit("sale", `{"title":"Sale"}`).ExpiresAt, expiry)
	equal(t, "expiry after null", h.Edit("sale", `{"expiresAt":null}`).ExpiresAt, nil)
	h.Clock.Set("2099-01-01T00:00:00Z")
	h.Sweep()
	h.Visit("/sale").Want(302)
}

func TestTheSweepWaitsOutTheGracePeriodAndThenTheStream(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(sale)
		h.Edit("sale", `{"title":"hush"}`)
		stored, err := linkstore.New(h.Backend.Links).Get(t.Context(), link.Name{Code: "sale"})
		must(t, err)
		isOfAnother := func(item table.Item) bool { return !strings.Contains(item.Partition+item.Sort, stored.ID) }
		for _, day := range []string{"01", "02", "02"} { // By the third click, the first has moved to an item for its day.
			h.Clock.Set("2031-01-" + day + "T00:00:00Z")
			h.Visit("/sale").Want(302)
			h.Count()
		}
		h.Clock.Set("2031-08-08T12:29:59Z")
		h.Sweep()
		equal(t, "clicks within the grace period", h.Link("sale").Clicks, 3)

		h.Clock.Advance(time.Second)
		h.Sweep()
		h.Do("GET /links/sale", "").Want(404)
		h.Visit("/sale").Want(410)
		h.Clock.Advance(25 * time.Hour)
		h.Sweep()
		ofTheLink := func() int { return len(slices.DeleteFunc(everything(t, h.Backend.Statistics), isOfAnother)) }
		equal(t, "the link's statistics items while a click can be in the stream", ofTheLink(), 2)

		h.Clock.Advance(time.Hour)
		h.Sweep()
		equal(t, "the link's statistics items", ofTheLink(), 0)
		for _, item := range everything(t, h.Backend.Links) {
			text := string(item.Data)
			if strings.Contains(text, menu) || strings.Contains(text, "hush") || item.Due.Partition != "" {
				t.Errorf("left behind: %s %s", item.Partition, text)
			}
		}
	})
}

func TestTheSweepLeavesALinkThatIsExtendedMeanwhile(t *testing.T) {
	t.Parallel()
	h, links := watched(t)
	h.Create(sale)
	h.Clock.Set("2032-01-01T00:00:00Z")
	var extended atomic.Bool
	links.Intercept(func(isWrite bool, call func() error) error {
		if isWrite && !extended.Swap(true) {
			h.Edit("sale", `{"expiresAt":"2033-01-01T00:00:00Z"}`)
		}
		return call()
	})
	h.Sweep()
	equal(t, "the sweep tried", extended.Load(), true)
	h.Visit("/sale").Want(302)
}

func TestTheSweepStopsBeforeItsDeadlineAndCarriesOn(t *testing.T) {
	h, links := watched(t, "--grace-days=0", "--lifetime-days=1")
	h.Do("POST /api/batch", repeat(100, plain)).Want(200)
	h.Clock.Advance(settings.Day)
	// This deadline is within the margin that the sweep keeps before its own.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	log := captureLog(t)
	must(t, h.App.Run(ctx, functions.Sweep))
	hoptest.Text(t, log.String()).WantText("sweep is behind").WantNo(`"Sweeps"`)
	equal(t, "links after a run with no time", len(list(h.Client, "limit=100").Links), 100)

	var writes atomic.Int64
	links.Intercept(func(isWrite bool, call func() error) error {
		if isWrite && writes.Add(1) > 41 { // The first is the progress of the renewals.
			return errOutage
		}
		return call()
	})
	if err := h.App.Run(t.Context(), functions.Sweep); err == nil {
		t.Error("a failing table went unreported")
	}
	links.Intercept(nil)
	equal(t, "links after an interrupted run", len(list(h.Client, "limit=100").Links), 60)
	h.Sweep()
	equal(t, "links in the end", len(list(h.Client, "").Links), 0)
	hoptest.Text(t, log.String()).WantText(`"Sweeps":1`)
}

func TestIdleLinksExpireOnlyWhenTheSettingSaysSo(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, b storetest.Backend) {
		h := hoptest.On(t, b)
		for _, alias := range []string{"idle", "crawled", "clicked", "edited"} {
			h.Create(aliased(alias))
		}
		h.Clock.Set("2031-01-20T00:00:00Z")
		h.Visit("/clicked")
		h.Visit("/crawled", "User-Agent", "Twitterbot/1.0")
		h.Edit("edited", `{"title":"New"}`)
		h.Count()
		h.Clock.Set("2031-02-01T00:00:00Z")
		h.Sweep()
		equal(t, "without the setting", h.Link("idle").State, "active")

		h = hoptest.Reopen(t, b, "--idle-days=30")
		h.Clock.Set("2031-02-01T00:00:00Z")
		h.Sweep()
		for alias, status := range map[string]int{"idle": 410, "crawled": 410, "clicked": 302, "edited": 302} {
			h.Visit("/" + alias).Want(status)
		}
		h.Do("GET /links/idle/history", "").WantText(`"by":"(sweep)"`)
	})
}

func TestTheGracePeriodOfALinkThatComesInExpiredStartsThen(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	const row = `{"url":"example.org","code":"old","expiresAt":"2020-01-01T00:00:00Z"}`
	importOne(h, row)
	h.Clock.Advance(89 * settings.Day)
	h.Sweep()
	equal(t, "a second import", importOne(h, row).Status, 200)
	h.Clock.Advance(settings.Day)
	h.Sweep()
	h.Do("GET /links/old", "").Want(404)
}
