package compat

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"hoplink/internal/analytics/click"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/contract"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
	"hoplink/internal/web/visitor"
)

// startReleased runs one of the release's functions on a back end.
func startReleased(t *testing.T, release, name string, backend storetest.Backend) *processtest.Function {
	build := exec.Command("go", "build", "-trimpath", "-tags=lambda.norpc", "-o", name, "./functions/"+name)
	build.Dir = release
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	run(t, build)
	return processtest.StartFunction(t, filepath.Join(release, name), processtest.Environment(storetest.Kumo(), backend.Names))
}

// deliverTo hands the waiting records to an aggregate function, as Lambda does.
func deliverTo(t *testing.T, aggregate *processtest.Function, backend storetest.Backend) {
	must(t, backend.Deliver(t.Context(), func(_ context.Context, batch stream.Batch) error {
		region, shard, _ := strings.Cut(batch.Shard, "/")
		var event events.KinesisEvent
		for _, record := range batch.Records {
			event.Records = append(event.Records, events.KinesisEventRecord{AwsRegion: region, EventID: shard + ":1", Kinesis: events.KinesisRecord{
				SequenceNumber:              string(record.Sequence),
				Data:                        record.Data,
				ApproximateArrivalTimestamp: events.SecondsEpochTime{Time: record.Arrived},
			}})
		}
		_, err := aggregate.Invoke(plainjson.Bytes(event))
		return err
	}))
}

// The origin headers of the release's distribution, and of today's.
var (
	oldEdge = []string{"X-Hop-Edge-Seconds", "30", "X-Hop-Edge-Mark", "2"}
	newEdge = []string{click.EdgeHeader, "30"}
)

// visitTwice makes a click that the function publishes, and one through an edge that logs what the function has marked.
func visitTwice(h *hoptest.Hop, redirect hoptest.Client, edge []string) {
	redirect.Visit("/menu?utm_source=mail").Want(302)
	mark := redirect.Visit("/menu", edge...).Want(302).Header.Get("Content-Type")
	line := fmt.Sprintf("%d.0\t192.0.2.1\t302\tGET\t/menu\t%s\t-\t%s\tDE\n", time.Now().Unix(), url.PathEscape(hoptest.Desktop), mark)
	must(h.T, h.Backend.Clicks.Publish(h.T.Context(), "edge", []byte(line)))
}

// The steps are in the order in which the stack updates its parts.
func TestAnUpgradeUnderTrafficLosesNoClick(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the release's functions")
	}
	release := checkOutRelease(t)
	backend := storetest.AWS(t, storetest.Kumo())
	h := hoptest.On(t, backend)
	h.Clock.Set(time.Now().Format(time.RFC3339))
	h.Create(`{"url":"example.org/menu","alias":"menu"}`)
	oldRedirect := startReleased(t, release, "redirect", backend)
	oldVisitor := hoptest.Client{T: t, Base: hoptest.BaseURL, Transport: oldRedirect}
	oldManage := hoptest.Client{T: t, Base: hoptest.BaseURL, Key: h.Key, Transport: startReleased(t, release, "manage", backend)}
	oldAggregate := startReleased(t, release, "aggregate", backend)
	await := func(reader hoptest.Client, clicks int64, count func()) {
		t.Helper()
		hoptest.Eventually(t, time.Minute, fmt.Sprint(clicks, " clicks"), func() bool {
			oldVisitor.Visit("/robots.txt") // An instance whose publish was slow keeps its clicks until it is next invoked.
			count()
			h.Clock.Set(time.Now().Format(time.RFC3339))
			return reader.Stats("menu", "").Clicks >= clicks
		})
	}

	visitTwice(h, oldVisitor, oldEdge)
	await(oldManage, 2, func() { deliverTo(t, oldAggregate, backend) })

	// The distribution can be updated before or after redirect. Either way, the old manage function reads what the new ones write.
	visitTwice(h, oldVisitor, oldEdge)
	visitTwice(h, oldVisitor, newEdge)
	await(oldManage, 6, h.Count)
	visitTwice(h, h.Client, oldEdge)
	visitTwice(h, h.Client, newEdge)
	await(oldManage, 10, h.Count)

	// Old and new instances of create and manage then run side by side.
	ana := h.NewUser(`{"name":"ana"}`)
	ana.Create(`{"url":"example.org/new","alias":"new"}`)
	oldManage.As(ana.Key).Edit("new", `{"url":"example.org/edited"}`)
	h.Visit("/new").WantRedirect(302, "https://example.org/edited")

	stats := h.Stats("menu", "")
	team := h.TeamStats("")
	got := storetest.Sprint(h.Link("menu").Clicks, stats.Clicks, stats.Campaigns, stats.Sources, team.Clicks, team.Note)
	if want := "10 10 [{mail 5} {none 5}] [{mail 5} {none 5}] 10"; got != want {
		t.Errorf("after the upgrade: %s, want %s", got, want)
	}
}

func TestTheReleasesLogBecomesAnArchiveWithTheSameFigures(t *testing.T) {
	storetest.SkipIfShort(t)
	release := checkOutRelease(t)
	backend := storetest.AWS(t, storetest.Kumo())
	h := hoptest.On(t, backend, hoptest.LoopbackWebhooks)
	oldManage := hoptest.Client{T: t, Base: hoptest.BaseURL, Key: h.Key, Transport: startReleased(t, release, "manage", backend)}
	oldAggregate, oldSweep := startReleased(t, release, "aggregate", backend), startReleased(t, release, "sweep", backend)
	h.Clock.Set(time.Now().AddDate(0, 0, -45).Format(time.RFC3339))
	h.Create(`{"url":"example.org/menu","alias":"menu","tags":["spring"]}`)
	receiver := h.NewReceiver()
	visit := func(times int) {
		for n := range times {
			h.Clock.Advance(5 * time.Hour)
			h.Visit(fmt.Sprint("/menu?utm_source=s", n%7), visitor.CountryHeader, []string{"DE", "JP"}[n%2]).Want(302)
			h.App.Settle(t.Context())
		}
	}

	// The release sums up and packs most of the log, and leaves a tail.
	visit(200)
	deliverTo(t, oldAggregate, backend)
	_, err := oldSweep.Invoke([]byte("{}"))
	must(t, err)
	visit(10)
	deliverTo(t, oldAggregate, backend)
	cursor := oldManage.Feed("limit=150").Next
	h.Clock.Set(time.Now().Format(time.RFC3339))
	daysAgo := func(days int) string { return time.Now().AddDate(0, 0, -days).Format(time.DateOnly) }
	dates := "tz=Asia/Tokyo&from=" + daysAgo(40) + "&to=" + daysAgo(1)
	said := map[string]contract.TagStats{}
	for _, query := range []string{dates, dates + "&country=JP", dates + "&tag=spring&source=s3"} {
		said[query] = oldManage.TeamStats(query)
	}

	for range 2 {
		for query, then := range said {
			if lost := lostFrom(plainjson.Bytes(then), plainjson.Bytes(h.TeamStats(query)), query); lost != nil || then.Clicks == 0 {
				t.Errorf("of %d clicks, lost %v", then.Clicks, lost)
			}
		}
		h.Sweep()
	}
	h.Deliver()
	got := fmt.Sprint(len(storetest.Files(t, backend.Objects, "clicks/")) > 2, len(h.Feed("after="+cursor).Clicks), len(receiver.Clicks()))
	if want := "true 60 210"; got != want {
		t.Errorf("several parts, clicks after the release's cursor, and clicks sent: %s, want %s", got, want)
	}
	if cities := h.TeamStats(dates + "&include=cities").Cities; len(cities) != 1 || cities[0].Name != "unknown" {
		t.Errorf("the release's clicks have the cities %v", cities)
	}
}
