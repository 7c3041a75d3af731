package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"hoplink/internal/base/metric"
	"hoplink/internal/store/sqlite"
)

// counters are the metrics that the alarms on AWS watch, under Prometheus's names.
var counters = []struct {
	source     metric.Name
	name, help string
}{
	{metric.ClicksCounted, "hop_clicks_counted_total", "Clicks that were counted, those of bots too."},
	{metric.DamagedItems, "hop_items_damaged_total", "Times that a stored item could not be decoded."},
	{metric.DroppedClicks, "hop_clicks_dropped_total", "Clicks that could not be stored, and are lost."},
	{metric.SkippedRecords, "hop_records_skipped_total", "Stored records of clicks that could not be read."},
	{metric.HeldRecords, "hop_records_held_total", "Times that a record of a later release has held up counting."},
	{metric.FailedRequests, "hop_failures_total", "Failures of Hop's own in answering a request."},
	{metric.WebhooksBehind, "hop_webhooks_behind_total", "Times that a webhook was found 15 minutes behind."},
	{metric.Sweeps, "hop_sweeps_total", "Runs of the sweep that have caught up with their work."},
	{metric.ArchiveRuns, "hop_archive_runs_total", "Runs of the archive that have caught up with the clicks."},
	{metric.AbuseReports, "hop_abuse_reports_total", "Reports of links by visitors."},
	{metric.RescanBehind, "hop_rescans_behind_total", "Runs of the rescan that were behind."},
}

// metrics are those of one hop serve. No label holds anything that a sender chooses, so their number is bounded.
type metrics struct {
	registry    *prometheus.Registry
	requests    *prometheus.CounterVec
	durations   *prometheus.HistogramVec
	lastSuccess *prometheus.GaugeVec
}

func newMetrics(dataDir string) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	for _, counter := range counters {
		total := func() float64 { return float64(metric.Total(counter.source)) }
		add.NewCounterFunc(prometheus.CounterOpts{Name: counter.name, Help: counter.help}, total)
	}
	size := prometheus.GaugeOpts{Name: "hop_database_bytes", Help: "The size of the database, with its write-ahead log."}
	add.NewGaugeFunc(size, func() float64 { return float64(databaseBytes(dataDir)) })
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "hop_requests_total",
			Help: "Requests that were answered.",
		}, []string{"function", "code"}),
		durations: add.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "hop_request_duration_seconds",
			Help:    "The time from a request's header to its answer.",
			Buckets: []float64{0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 30},
		}, []string{"function"}),
		lastSuccess: add.NewGaugeVec(prometheus.GaugeOpts{
			Name: "hop_task_last_success_timestamp_seconds",
			Help: "When each background task last ended without an error. Zero is not yet.",
		}, []string{"task"}),
	}
}

func databaseBytes(dataDir string) (size int64) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(filepath.Join(dataDir, sqlite.FileName+suffix)); err == nil {
			size += info.Size()
		}
	}
	return size
}

func (m *metrics) observe(done answered) {
	m.requests.WithLabelValues(string(done.function), strconv.Itoa(done.status)).Inc()
	m.durations.WithLabelValues(string(done.function)).Observe(done.took.Seconds())
}

// tracked returns work that notes each of its successes. The task is listed at once, so that one which never succeeds shows.
func (m *metrics) tracked(task string, work func(context.Context) error) func(context.Context) error {
	lastSuccess := m.lastSuccess.WithLabelValues(task)
	return func(ctx context.Context) error {
		err := work(ctx)
		if err == nil {
			lastSuccess.SetToCurrentTime()
		}
		return err
	}
}

// serve answers /metrics on a listener of its own, since the metrics are not for visitors.
func (m *metrics) serve(address string) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", nil, fmt.Errorf("--metrics-addr needs a free address, such as 127.0.0.1:9464: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("serve metrics", "err", err)
		}
	}()
	return localURL(listener.Addr()) + "/metrics", func() { _ = server.Close() }, nil // A scrape that is cut off is taken again.
}
