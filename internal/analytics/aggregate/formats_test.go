package aggregate_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"testing"
	"time"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/base/named"
	"hoplink/internal/link"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func teamClick() click.Click {
	mark := click.LinkFacts{LinkID: "A", TeamID: "TEAM", LinkKey: "code", UTM: click.UTM{Source: "mail"}}
	return click.Click{LinkFacts: mark, At: noon, UserAgent: hoptest.Desktop, Trigger: click.TriggerLink}
}

func edgeLine(contentType string) []byte {
	agent := url.PathEscape(hoptest.Desktop)
	return fmt.Appendf(nil, "%d.000\t192.0.2.1\t302\tGET\t/code?qr\t%s\t-\t%s\tDE\n", noon.Unix(), agent, contentType)
}

func TestALaterFormatHoldsUpItsShardForHalfTheRetention(t *testing.T) {
	for name, later := range map[string][]byte{"record": []byte("hop\x09later"), "mark": edgeLine("text/plain;hop=9;x=1")} {
		var log bytes.Buffer
		slog.SetDefault(slog.New(slog.NewJSONHandler(&log, nil)))
		t.Cleanup(func() { slog.SetDefault(quiet) })
		statistics := storetest.SQLite(t).Statistics
		s := &shard{name: "s"}
		s.batch([]click.Click{teamClick()})
		s.add(later)
		s.batch([]click.Click{teamClick()})
		deliverAfter := func(wait time.Duration) error {
			aggregator := aggregate.New(options(statistics, func() time.Time { return noon.Add(wait) }))
			return aggregator.Handle(t.Context(), stream.Batch{Shard: s.name, Records: s.records})
		}

		for _, wait := range []time.Duration{0, 12*time.Hour - time.Second} {
			if err := deliverAfter(wait); !errors.Is(err, click.ErrLaterFormat) || read(t, statistics, "A").Clicks != 1 {
				t.Errorf("%s, after %v: %v, with %d clicks", name, wait, err, read(t, statistics, "A").Clicks)
			}
		}
		hoptest.Text(t, log.String()).WantText(`"HeldRecords":1`).WantNo("SkippedRecords")
		must(t, deliverAfter(12*time.Hour))
		hoptest.Text(t, log.String()).WantText(`"SkippedRecords":1`)
		if clicks := read(t, statistics, "A").Clicks; clicks != 2 {
			t.Errorf("%s: %d clicks in the end", name, clicks)
		}
	}
}

func TestRecordsAndMarksCanGainTextsWithoutANewFormat(t *testing.T) {
	statistics := storetest.SQLite(t).Statistics
	record, _ := click.Record{Producer: 1, First: 1, Clicks: []click.Click{teamClick()}}.Encode()
	const widthAt = len("hop") + 1 + 8 + 1
	record[widthAt]++
	s := &shard{name: "s"}
	s.add(append(record, "\x00\x05later"...))
	const mark = "text/plain;hop=2;l=A;d=_;c=_;t=_VEVBTQ;n=_Y29kZQ;s=_bWFpbA;m=_"
	if spelled := teamClick().ContentType(); spelled != mark+";o=_;e=_" {
		t.Errorf("the mark is %s", spelled)
	}
	s.add(edgeLine(mark + ";z=_bGF0ZXI"))
	must(t, newAggregator(statistics).Handle(t.Context(), stream.Batch{Shard: s.name, Records: s.records}))

	team, err := newStats(statistics).Answer(t.Context(), question(t, nil), stats.Subject{Team: named.Ref{ID: "TEAM"}})
	must(t, err)
	got := storetest.Sprint(team.Clicks, team.Sources, team.Triggers, team.Links["A"].LinkKey)
	if got != "2 [{mail 2}] [{link 1} {qr 1}]code" {
		t.Errorf("the team has %s", got)
	}
}

func TestClicksOfBothFormatsAndBothRegionsAddUp(t *testing.T) {
	statistics := storetest.SQLite(t).Statistics
	standby, there := newAggregator(statistics), &shard{name: "standby"}
	home := &shard{name: "home"}
	must(t, standby.Handle(t.Context(), there.batch([]click.Click{teamClick()})))
	home.add(edgeLine("text/plain;hop=1;l=A;d=_;c=_"))
	must(t, newAggregator(statistics).Handle(t.Context(), stream.Batch{Shard: home.name, Records: home.records}))
	must(t, standby.Handle(t.Context(), there.batch([]click.Click{teamClick()})))
	must(t, standby.Handle(t.Context(), there.batch(slices.Repeat([]click.Click{teamClick()}, 300))))

	if got := read(t, statistics, "A"); storetest.Sprint(got.Clicks, got.Sources) != "303 [{mail 302} {unknown 1}]" {
		t.Errorf("%d clicks from %v", got.Clicks, got.Sources)
	}
}

func TestACursorOver25ShardsTakesAboutAKilobyte(t *testing.T) {
	statistics := storetest.SQLite(t).Statistics
	aggregator := newAggregator(statistics)
	for number := range 25 {
		s := &shard{name: fmt.Sprintf("us-east-1/shardId-%012d", number)}
		must(t, aggregator.Handle(t.Context(), s.batch([]click.Click{teamClick()})))
	}
	poll := clicklog.Poll{Domains: link.NewDomains("https://hop.example"), TeamID: "TEAM", Limit: 100}
	page, err := clicklog.New(statistics, 90, atNoon).Poll(t.Context(), poll)
	must(t, err)
	if length := len(page.Next.Spell("TEAM")); len(page.Clicks) != 25 || length > 1100 {
		t.Errorf("%d clicks, and a cursor of %d characters", len(page.Clicks), length)
	}
}
