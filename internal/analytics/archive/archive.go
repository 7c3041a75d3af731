// Package archive keeps each click as a row of a Parquet file, which Hop scans by column, and which a warehouse reads as it is.
//
// A team's clicks of one UTC month are in numbered parts. The last part is rewritten whole, by a conditional put, until the put
// that fills it seals it. Only a sealed part gets a successor, so two writers can never add the same click to different parts.
// A part's footer says how far its month has the log's clicks. The team's floor says how far every month has them.
//
// Writers and readers therefore load the floor, then the footers, and then read the log from the floor.
// They pass a click over only if the last part of its own month reaches it.
package archive

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

// Folder starts the key of every part.
const Folder = "clicks/"

const (
	// UsualPartRows is how many rows fill a part.
	UsualPartRows = 250_000
	// MaxRows is how many rows one request scans for its period. That takes a few seconds on Lambda.
	MaxRows = 32_000_000
)

// Archive is the parts and the floors of all teams.
type Archive struct {
	objects  object.Store
	table    table.Table
	log      *clicklog.Log
	days     int
	domains  link.Domains
	partRows int
	now      func() time.Time
	// parts holds the footers that have been read. A version never changes, so none can be stale.
	parts *otter.Cache[object.Info, *part]
}

// Storage is what the statistics are kept in.
type Storage struct {
	Statistics table.Table
	Objects    object.Store
	Settings   settings.Settings
	Now        func() time.Time
	// PartRows, if it is set, replaces UsualPartRows.
	PartRows int
}

// New returns the archive of a log.
func New(in Storage, log *clicklog.Log) *Archive {
	return &Archive{
		objects:  in.Objects,
		table:    in.Statistics,
		log:      log,
		days:     in.Settings.ArchiveDays(),
		domains:  link.DomainsOf(in.Settings),
		partRows: cmp.Or(in.PartRows, UsualPartRows),
		now:      in.Now,
		parts:    otter.Must(&otter.Options[object.Info, *part]{MaximumSize: 400}),
	}
}

// Days returns for how long a click is kept.
func (a *Archive) Days() int { return a.days }

// horizon returns the time before which clicks leave the archive. It is the start of a bucket.
func (a *Archive) horizon() time.Time {
	return a.now().Add(-time.Duration(a.days) * settings.Day).Truncate(tally.Bucket)
}

// month is a UTC month, as in 2031-05.
type month string

const (
	monthLayout = "2006-01"
	monthPrefix = "month="
)

func monthOf(at time.Time) month { return month(at.UTC().Format(monthLayout)) }

// span is empty for a name that is no month's.
func (m month) span() tally.Span {
	start, err := time.Parse(monthLayout, string(m))
	if err != nil {
		return tally.Span{}
	}
	return tally.Span{Start: start, End: start.AddDate(0, 1, 0)}
}

func (m month) folder() string { return Folder + monthPrefix + string(m) + "/" }

func partKey(in month, teamID string, number int) string {
	return fmt.Sprintf("%s%s-%06d.parquet", in.folder(), teamID, number)
}

// parseKey is the way back from partKey. isPart is false for any other file that someone has put there.
func parseKey(key string) (teamID string, number int, isPart bool) {
	name, isParquet := strings.CutSuffix(path.Base(key), ".parquet")
	teamID, digits, _ := strings.Cut(name, "-")
	number, err := strconv.Atoi(digits)
	return teamID, number, isParquet && err == nil && len(digits) == 6
}
