package cost

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestTheClickLogUsesTheUnitsThatTheEstimateAssumes(t *testing.T) {
	h := newMeter(t, hoptest.LoopbackWebhooks)
	h.Create(`{"url":"example.org","alias":"news"}`)
	visitAndCount := func() Units {
		h.Visit("/news")
		h.App.Settle(t.Context())
		return h.used(h.Count)
	}
	sweepInAnHour := func() {
		h.Clock.Advance(time.Hour)
		h.Sweep()
	}
	for range 2 { // These list the team, and leave a summary to be replaced.
		visitAndCount()
		sweepInAnHour()
	}

	h.check("a batch with one click", visitAndCount(), CountLink, Checkpoint, LogItem)
	h.check("a sweep that folds it", h.used(sweepInAnHour), IdleSweep, FoldPass, RenewalPass, FoldTeam)
	h.check("a sweep with no new click", h.used(sweepInAnHour), IdleSweep, FoldPass, RenewalPass, FoldIdleTeam)
	h.check("the next sweep", h.used(h.Sweep), IdleSweep)

	h.check("deliver with no webhook", h.used(h.Deliver), IdleDelivery)
	h.NewReceiver()
	for range 20 { // This fills the hook's list of attempts.
		visitAndCount()
		h.Deliver()
	}
	h.check("deliver with nothing to send", h.used(h.Deliver), IdleDelivery, IdleWebhook)
	visitAndCount()
	h.check("deliver with a message", h.used(h.Deliver), IdleDelivery, IdleWebhook, Delivery)
	end := h.Feed("").Next
	h.check("a poll that finds nothing", h.used(func() { h.Feed("after=" + end) }), Units{Reads: 5})
	h.check("a team's overview", h.used(func() { h.TeamStats("") }), Units{Reads: 11})
}

func TestTheClickLogHasTheSizesThatTheEstimateAssumes(t *testing.T) {
	h := hoptest.New(t)
	random := rand.New(rand.NewPCG(1, 1))
	sequence, _ := new(big.Int).SetString("49590338271490256608559692538361571095921575989136588898", 10)
	teamID := table.NewID()
	var published int64
	bytesOf := func(clicks int, partition string) (bytes float64) {
		batch := stream.Batch{Shard: "us-east-1/shardId-000000000000"}
		for range clicks {
			mark := click.LinkFacts{LinkID: table.NewID(), TeamID: teamID, LinkKey: table.NewID()[:7], Destination: "example.org"}
			seen := click.Click{LinkFacts: mark, At: h.Clock.Now(), Visitor: 1, UserAgent: hoptest.IPhone, Country: "DE", Trigger: click.TriggerLink}
			published++
			data, _ := click.Record{Producer: 1, First: published, Clicks: []click.Click{seen}}.Encode()
			sequence.Add(sequence, new(big.Int).Lsh(big.NewInt(1+random.Int64N(1000)), 80))
			batch.Records = append(batch.Records, stream.Record{Sequence: stream.Sequence(sequence.String()), Data: data})
		}
		storetest.Must(t, h.App.Count(t.Context(), batch))
		h.Clock.Advance(time.Hour)
		h.Sweep()
		items, _, err := h.Backend.Statistics.Scan(t.Context(), table.Key{}, 100_000)
		storetest.Must(t, err)
		for _, item := range items {
			if strings.Contains(item.Partition, partition) {
				bytes += float64(item.Size())
			}
		}
		return bytes
	}

	for name, size := range []struct{ got, want float64 }{
		{bytesOf(1, "#fresh"), logItemBytes + loggedClickBytes},
		{bytesOf(999, "#packed") / 1000, loggedClickBytes},
		{bytesOf(0, "summaries#") / 1000, summaryLinkBytes},
	} {
		if math.Abs(size.got/size.want-1) > 0.1 {
			t.Errorf("size %d is %.0f bytes, and the estimate assumes %.0f", name, size.got, size.want)
		}
	}
}
