package stats

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/store/table"
)

// RangeError refuses a filter on a range. From and To name the part of the range that the filter works on, if there is one.
type RangeError struct {
	*problem.Problem
	From, To string
}

func (e *RangeError) Unwrap() error { return e.Problem }

// refusal is nil unless the scan lacks clicks that the filter would have to see. Of several causes, it names the latest.
func (r *request) refusal(found *findings) error {
	var tooMany time.Time
	var rows int64
	for _, date := range slices.Backward(slices.Sorted(maps.Keys(found.rows))) {
		if rows += found.rows[date]; found.isTooLarge && rows > r.maxRows {
			tooMany = date.Span().End
			break
		}
	}
	end := latest(tooMany, found.expired, found.lacking)
	if end.IsZero() && found.isTooLarge { // The clicks have changed between two attempts.
		return table.ErrConflict
	}
	if end.IsZero() {
		return nil
	}

	from := r.Period.firstDateFrom(end)
	code, advice := "range_before_log", "Leave the filters out, or choose a range that starts on "+from.Format(time.DateOnly)+" or later."
	var cause string
	switch {
	case end.Equal(tooMany):
		code, advice = "too_many_clicks", "Leave the filters out."
		cause = fmt.Sprintf("This range has more clicks than one request can scan, which is %d million. "+
			"A warehouse can read them all from the archive: see docs/warehouse.md.", r.maxRows/1_000_000)
	case end.Equal(found.expired) && end.Add(-tally.Bucket).Before(r.Period.now.AddDate(0, 0, -r.Archive.Days())):
		cause = fmt.Sprintf("The archive keeps %s (the setting archiveDays), and this range has older clicks.",
			text.Counted(r.Archive.Days(), "day"))
	default:
		cause = "This range has clicks that the archive lacks, such as those from before it began."
	}
	refusal := &RangeError{}
	if !from.After(r.Period.to) {
		refusal.From, refusal.To = from.Format(time.DateOnly), r.Period.to.Format(time.DateOnly)
		advice = "Filters work from " + refusal.From + " to " + refusal.To + "."
	}
	refusal.Problem = problem.Invalid("from", code, "%s %s", cause, advice)
	return refusal
}
