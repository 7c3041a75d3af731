// Package metric turns log lines into CloudWatch metrics by the embedded metric format, which needs no call.
// It also keeps the process's totals, which hop serve gives to Prometheus.
package metric

import (
	"log/slog"
	"os"
	"sync"
	"time"
)

// NamespaceVariable names the environment variable that holds the namespace. Without it a count is only logged.
const NamespaceVariable = "HOP_METRICS_NAMESPACE"

// Name is the name of a metric.
type Name string

// The metrics that Hop emits.
const (
	ClicksCounted  Name = "ClicksCounted"
	DroppedClicks  Name = "DroppedClicks"
	SkippedRecords Name = "SkippedRecords"
	DamagedItems   Name = "DamagedItems"
	HeldRecords    Name = "HeldRecords"
	WebhooksBehind Name = "WebhooksBehind"
	FailedRequests Name = "FailedRequests"
	Sweeps         Name = "Sweeps"
	ArchiveRuns    Name = "ArchiveRuns"
	Deliveries     Name = "Deliveries"
	Rescans        Name = "Rescans"
	AbuseReports   Name = "AbuseReports"
	RescanBehind   Name = "RescanBehind"
)

var totals = struct {
	sync.Mutex
	of map[Name]int64
}{of: map[Name]int64{}}

// Total returns all that this process has counted of a metric.
func Total(name Name) int64 {
	totals.Lock()
	defer totals.Unlock()
	return totals.of[name]
}

type metadata struct {
	Timestamp         int64
	CloudWatchMetrics []directive
}

type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []definition
}

type definition struct {
	Name Name
	Unit string
}

// Count is a log attribute that adds n to the metric. A line takes only one.
// The process's total goes up even if the line's level is not logged.
func Count(name Name, n int) slog.Attr {
	totals.Lock()
	totals.of[name] += int64(n)
	totals.Unlock()

	value := slog.Int(string(name), n)
	namespace := os.Getenv(NamespaceVariable)
	if namespace == "" {
		return value
	}
	return slog.GroupAttrs("", value, slog.Any("_aws", metadata{
		Timestamp: time.Now().UnixMilli(),
		CloudWatchMetrics: []directive{{
			Namespace:  namespace,
			Dimensions: [][]string{{}},
			Metrics:    []definition{{Name: name, Unit: "Count"}},
		}},
	}))
}
