package rehearsal_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"hoplink/infra/rehearsal"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestClicksReachAWebhookAndTheSummaries(t *testing.T) {
	t.Parallel()
	r := start(t, rehearsal.Options{WebhookNetworks: "127.0.0.1/32", Assembly: synthesized(t, "edgeCacheSeconds=60", "shards=2")})
	receiver := r.NewReceiver()
	r.Do("POST /api/webhooks/"+receiver.ID+"/test", "").Want(200).WantText(`"status":204`)
	cached := r.Create(plain).Code
	limited := r.Create(`{"url":"example.org","maxClicks":50}`).Code
	for range 5 {
		r.Visit("/" + cached + "?utm_source=sms").Want(302)
		r.Press("/open/" + limited).Want(303)
	}

	hoptest.Eventually(t, patience, "the clicks at the receiver", func() bool {
		r.Visit("/open/none") // An instance whose publish was slow keeps its clicks until it is next invoked.
		_, err := r.Invoke("deliver", []byte("{}"))
		must(t, err)
		return len(receiver.Clicks()) >= 10
	})
	must(t, r.Statistics.Write(t.Context(), table.Delete(table.Alone("summaries-pass"), table.AnyVersion))) // An hour need not pass.
	must(t, r.RunSchedules())
	summaries, err := r.Statistics.Query(t.Context(), table.Query{Partition: "summaries#" + teamOf(t, r, cached), Limit: 10})
	must(t, err)

	team := r.TeamStats("tz=Asia/Kathmandu")
	got := storetest.Sprint(len(receiver.Clicks()), len(r.Feed("").Clicks), team.Clicks, team.Sources, r.TeamStats("source=sms").Clicks)
	if got != "10 10 10 [{none 5} {sms 5}] 5" || len(summaries) < 3 || r.Denied() > 0 {
		t.Errorf("counted %s, in %d items of summaries; %d calls denied", got, len(summaries), r.Denied())
	}
}

// Each step runs under its function's own policy.
func TestChangesReachAWebhookAndAnErasureIsFinished(t *testing.T) {
	t.Parallel()
	r := start(t, rehearsal.Options{WebhookNetworks: "127.0.0.1/32", Assembly: synthesized(t, "edgeCacheSeconds=60", "shards=2")})
	receiver := r.NewReceiver("link.created", "link.deleted")
	code := r.Create(`{"url":"erased.example","maxClicks":50}`).Code
	r.Press("/open/" + code).Want(303)
	hoptest.Eventually(t, patience, "the click", func() bool {
		r.Visit("/open/none")
		return r.Link(code).Clicks == 1
	})
	must(t, r.Statistics.Write(t.Context(), table.Delete(table.Alone("summaries-pass"), table.AnyVersion)))
	must(t, r.RunSchedules())
	r.Do("DELETE /links/"+code+"?erase=true", "").Want(204)

	for key, err := range due.Erasures.Until(t.Context(), r.Links, time.Now().AddDate(0, 0, 2)) { // A day need not pass.
		must(t, err)
		chore, _, err := due.ChoreKind.Load(t.Context(), r.Links, key)
		must(t, err)
		must(t, r.Links.Write(t.Context(), due.Erasures.Add(chore, time.Now().Add(-time.Minute))))
	}
	isErasure := func(sent hoptest.Attempt) bool { return sent.Type == "link.deleted" && sent.Data.Links[0].Erased }
	hasDestination := func(item table.Item) bool { return bytes.Contains(item.Data, []byte("erased.example")) }
	hoptest.Eventually(t, patience, "the erasure to reach the receiver and the statistics", func() bool {
		must(t, r.RunSchedules())
		items, _, err := r.Statistics.Scan(t.Context(), table.Key{}, 1000)
		must(t, err)
		return slices.ContainsFunc(receiver.Attempts(), isErasure) && !slices.ContainsFunc(items, hasDestination)
	})
	if r.Denied() > 0 {
		t.Errorf("%d calls were denied", r.Denied())
	}
}

func teamOf(t *testing.T, r running, code string) string {
	found, err := linkstore.New(r.Links).Get(t.Context(), link.Name{Code: code})
	must(t, err)
	return found.Team.ID
}

func TestDeliverCanReadOnlyWebhooksAndWriteOnlyTheirProgress(t *testing.T) {
	t.Parallel()
	r := start(t, rehearsal.Options{Assembly: synthesized(t), Idle: true})
	for partition, want := range map[string]struct{ mayRead, mayWrite bool }{
		"webhook#a": {mayRead: true, mayWrite: true},
		"webhooks":  {mayRead: true},
		"link#a":    {},
		"key#a":     {},
		"shares#a":  {},
	} {
		links := r.LinksAs("deliver")
		_, readErr := links.Query(t.Context(), table.Query{Partition: partition, Limit: 1})
		writeErr := links.Write(t.Context(), table.Put(table.NewItem(table.Alone(partition), nil), table.AnyVersion))
		if (readErr == nil) != want.mayRead || (writeErr == nil) != want.mayWrite {
			t.Errorf("%s: reading gives %v, and writing %v", partition, readErr, writeErr)
		}
	}
}
