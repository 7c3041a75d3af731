package audit

import (
	"context"
	"slices"
	"strings"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

const (
	// maxFolded bounds the cost of a page of lines, which reads only the index for all but the first event of each.
	maxFolded = 50_000
	// maxPause is how far apart two events of one bulk change can be.
	maxPause = time.Minute
)

// Line is an event, or the newest of a bulk change.
type Line struct {
	contract.AuditEvent
	// Count is how many events it stands for, and HostsChanged how many of those have changed a destination's host.
	Count, HostsChanged int64
	// Cursor is that of the page of events that begins with it.
	Cursor string
	// MayGoOn means that the next page can have more of its events.
	MayGoOn bool

	oldest time.Time
}

// Lines is Read for a page that folds each bulk change into one line. It also returns the cursor of the next page.
func (r Reader) Lines(ctx context.Context, teamID string, asked contract.AuditQuery) (lines []Line, next string, err error) {
	asked.After = contract.Optional[string]{}
	query, wanted, err := r.parseQuery(teamID, asked)
	if err != nil {
		return nil, "", err
	}
	var keys []table.Key
	open, examined, last := map[string]int{}, 0, ""
	for entry, err := range r.entries(ctx, query, true) {
		if err != nil {
			return nil, "", err
		}
		sortTime, _, _ := strings.Cut(entry.Sort, "#")
		at, change := table.ParseSortTime(sortTime), changeOf(entry)
		line, isFolded := open[change]
		isFolded = isFolded && lines[line].oldest.Sub(at) <= maxPause
		if examined++; examined > maxFolded || len(lines) == eventsPerPage && !isFolded {
			next = cursorAt(last)
			for _, line := range open {
				lines[line].MayGoOn = lines[line].oldest.Sub(at) <= maxPause
			}
			break
		}
		last = entry.Sort
		if !wanted.matches(entry.Search) {
			continue
		}
		if !isFolded {
			line, keys = len(lines), append(keys, entry.Key)
			lines = append(lines, Line{Cursor: cursorAt(sortTime + "#" + lastID)})
			if change != "" {
				open[change] = line
			}
		}
		lines[line].Count, lines[line].oldest = lines[line].Count+1, at
		if strings.Contains(entry.Search, hostMark) {
			lines[line].HostsChanged++
		}
	}
	events, err := r.load(ctx, keys, wanted)
	for i, event := range events {
		lines[i].AuditEvent = event
	}
	return slices.DeleteFunc(lines, func(line Line) bool { return line.ID == "" }), next, err
}

// changeOf returns what the events of one bulk change share: their team, user and action, and which way they switch links.
// Any other event has nothing.
func changeOf(entry table.Item) string {
	if !strings.HasSuffix(entry.Search, bulkMark) {
		return ""
	}
	by, rest, _ := strings.Cut(entry.Search, "\t")
	action, _, _ := strings.Cut(rest, "\t")
	change := entry.Partition + "\t" + by + "\t" + action
	for _, mark := range []string{offMark, onMark} {
		if strings.HasSuffix(entry.Search, mark+bulkMark) {
			change += mark
		}
	}
	return change
}
