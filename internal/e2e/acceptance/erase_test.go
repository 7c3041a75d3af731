package acceptance

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/store/sqlite"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// hush is in everything that is to be erased.
const hush = "hushhush"

// traces returns the partitions of the items that hold hush.
func traces(t *testing.T, in table.Table) (partitions []string) {
	for _, item := range everything(t, in) {
		if strings.Contains(strings.ToLower(fmt.Sprint(item.Key, item.Search, string(item.Data))), hush) {
			partitions = append(partitions, item.Partition)
		}
	}
	return partitions
}

// spreadASecret gives the link "leak" a past in two teams, in summaries, in both tiers of the log, in a report and in a notice.
// Each of its clicks has one of the link "kept" beside it.
func spreadASecret(h *hoptest.Hop) (receiver *hoptest.Receiver) {
	h.NewUser(`{"name":"ana"}`)
	receiver = h.NewReceiver(contract.WebhookEvents...)
	h.Create(aliased("kept"))
	h.Create(`{"url":"` + hush + `.example/first","alias":"leak","team":"ana"}`)
	visit := func() {
		h.Clock.Advance(time.Minute)
		h.Visit("/kept", "CloudFront-Viewer-Country", "DE")
		h.Visit("/leak", "CloudFront-Viewer-Country", "FR").Want(302)
		h.Count()
	}
	visit()
	// With a rule, a click has the whole destination and not just its host.
	h.Edit("leak", `{"url":"example.org/`+hush+`","rules":[{"device":"ios","url":"a.org"}],"title":"`+hush+`","team":"admin"}`)
	for range 2 {
		visit()
		h.Clock.Advance(20 * aDay)
		h.Sweep()
	}
	visit()
	h.Submit("/open/leak/report", url.Values{"reason": {"Private"}}).Want(200)
	return receiver
}

const sinceNewYear = "from=2031-01-01"

func wantOnlyTheKeptClicks(t *testing.T, h *hoptest.Hop) {
	t.Helper()
	for _, query := range []string{"", "&tz=Asia/Tokyo", "&device=desktop"} {
		h.Do("GET /api/stats?"+sinceNewYear+query, "").Want(200).WantNo(hush, "leak", `"FR"`)
		equal(t, "the team's clicks"+query, h.TeamStats(sinceNewYear+query).Clicks, 4)
	}
	equal(t, "the former team's clicks", h.TeamStats(sinceNewYear+"&team=ana").Clicks, 0)
	equal(t, "the feeds", []int{len(h.Feed("").Clicks), len(h.Feed("team=ana").Clicks)}, []int{4, 0})
}

func TestAnErasedLinkLeavesNothingInTheTables(t *testing.T) {
	t.Parallel()
	for _, isDeletedFirst := range []bool{false, true} {
		storetest.Each(t, func(t *testing.T, backend storetest.Backend) {
			h := hoptest.On(t, backend, hoptest.LoopbackWebhooks)
			receiver := spreadASecret(h)
			if isDeletedFirst {
				h.Do("DELETE /links/leak", "").Want(204)
			}
			if len(traces(t, backend.Links)) < 3 || len(traces(t, backend.Statistics)) < 4 {
				t.Fatal("the search finds too little")
			}
			h.Do("DELETE /links/leak?erase=true", "").Want(204)
			equal(t, "in the links table at once", traces(t, backend.Links), nil)
			wantOnlyTheKeptClicks(t, h)
			h.Do("GET /api/reports", "").WantText("Private")
			h.Deliver()
			for _, attempt := range receiver.Attempts() {
				hoptest.Text(t, attempt.Body).WantNo(hush)
			}

			h.Visit("/leak") // The redirect's cache still has the link, so this click comes late.
			h.Count()
			h.Clock.Advance(27 * time.Hour)
			h.Sweep()
			equal(t, "in the statistics after the sweep", traces(t, backend.Statistics), nil)
			wantOnlyTheKeptClicks(t, h)
			h.Deliver()
			equal(t, "clicks sent", len(receiver.Clicks()), 4)
			h.Visit("/leak").Want(410)
		})
	}
}

func TestDaysThatHaveLeftTheArchiveLoseTheLinkAndKeepTheirTotals(t *testing.T) {
	t.Parallel()
	backend := storetest.SQLite(t)
	h := hoptest.On(t, backend, hoptest.LoopbackWebhooks)
	spreadASecret(h)
	h.Clock.Advance(time.Hour)
	h.Sweep()
	for _, item := range everything(t, backend.Statistics) { // This is what the time to live does.
		if strings.HasPrefix(item.Partition, "log#") {
			must(t, backend.Statistics.Write(t.Context(), table.Delete(item.Key, table.AnyVersion)))
		}
	}
	for key := range storetest.Files(t, backend.Objects, "clicks/") {
		must(t, backend.Objects.Delete(t.Context(), key))
	}
	h.Do("DELETE /links/leak?erase=true", "").Want(204)
	for range 2 {
		h.Do("GET /api/stats?"+sinceNewYear, "").WantText(`{"name":"example.org","clicks":4}`).WantNo(hush, "leak")
		equal(t, "clicks", h.TeamStats(sinceNewYear).Clicks, 7)
		h.Clock.Advance(27 * time.Hour)
		h.Sweep()
	}
	equal(t, "in the statistics", traces(t, backend.Statistics), nil)
}

func TestAnErasedLinkLeavesNothingInTheSQLiteFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db, err := sqlite.Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	h := hoptest.On(t, storetest.BackendOf(db, dir), hoptest.LoopbackWebhooks)
	scrub := func() { must(t, db.ScrubIfDue(t.Context(), h.Clock.Now())) }
	isInFiles := func(text string) bool {
		names, err := filepath.Glob(filepath.Join(dir, "*.*"))
		must(t, err)
		return slices.ContainsFunc(names, func(name string) bool {
			data, err := os.ReadFile(name)
			must(t, err)
			return bytes.Contains(data, []byte(text))
		})
	}

	h.Create(`{"url":"example.org/never-clicked","alias":"quiet","title":"A quiet title"}`)
	h.Do("POST /api/batch", repeat(100, plain)).Want(200) // These split the page that holds it.
	h.Edit("quiet", `{"url":"example.org/elsewhere"}`)
	spreadASecret(h)
	equal(t, "before", []bool{isInFiles("never-clicked"), isInFiles("A quiet title"), isInFiles(hush)}, []bool{true, true, true})
	h.Do("DELETE /links/quiet?erase=true", "").Want(204)
	scrub()
	equal(t, "after a scrub", []bool{isInFiles("never-clicked"), isInFiles("A quiet title")}, []bool{false, false})

	h.Create(`{"url":"example.org/second-thought","alias":"second"}`)
	h.Do("DELETE /links/second?erase=true", "").Want(204)
	scrub()
	equal(t, "within the hour of the last scrub", isInFiles("second-thought"), true)
	h.Clock.Advance(time.Hour)
	scrub()
	equal(t, "an hour later", isInFiles("second-thought"), false)

	h.Do("DELETE /links/leak?erase=true", "").Want(204)
	h.Clock.Advance(27 * time.Hour)
	h.Sweep()
	scrub()
	equal(t, "a clicked link after the sweep", isInFiles(hush), false)
}

func TestAnErasureReachesAFormerTeamOnceAndAfterTheHistoryHasGone(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks)
	olu := h.NewUser(`{"name":"olu","role":"owner"}`)
	former := olu.NewReceiver("link.deleted")
	olu.Create(`{"url":"` + hush + `.example","alias":"leak"}`)
	h.Visit("/leak")
	h.Count()
	h.Edit("leak", `{"team":"admin"}`)
	h.Do("DELETE /links/leak", "").Want(204)
	h.Clock.Advance(31 * aDay)
	h.Sweep()
	for range 2 {
		h.Do("DELETE /links/leak?erase=true", "").Want(204)
	}
	h.Clock.Advance(27 * time.Hour)
	h.Sweep()
	h.Deliver()
	equal(t, "traces", slices.Concat(traces(t, h.Backend.Links), traces(t, h.Backend.Statistics)), nil)
	equal(t, "notices", changesOf(former), []string{"link.deleted leak []"})
	equal(t, "events", len(auditOf(h.Client, "action=link.erased")), 1)
}

func TestTheNoticesOfADeletedWebhookGoEvenIfTheyComeLate(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, hoptest.LoopbackWebhooks)
	hook := h.NewReceiver("link.created")
	other := h.Another()
	other.Do("GET /api/me", "").Want(200)
	h.Do("DELETE /api/webhooks/"+hook.ID, "").Want(204)
	other.Create(`{"url":"` + hush + `.example","alias":"leak"}`)
	equal(t, "at first", traces(t, h.Backend.Links), []string{"link#leak", "notices#" + hook.ID})
	h.Clock.Advance(time.Minute)
	h.Sweep()
	equal(t, "after the sweep", traces(t, h.Backend.Links), []string{"link#leak"})
}
