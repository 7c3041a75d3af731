package stats

import (
	"time"

	"hoplink/internal/base/problem"
)

// The codes of a RangeError, and their causes.
const (
	rangeBeforeLog = "range_before_log"
	tooManyClicks  = "too_many_clicks"

	notInLog      = "This range has clicks that the team's click log lacks, such as those from before it began or before a link was moved."
	tooManyToRead = "The team has more clicks in this range than one request can read, which is about 1.5 million."
)

// obstacle keeps a filter from working on any time before its end.
type obstacle struct {
	code, cause string
	end         time.Time
}

// RangeError refuses a filter on a range. From and To name the part of the range that the filter works on, if there is one.
type RangeError struct {
	*problem.Problem
	From, To string
}

func (e *RangeError) Unwrap() error { return e.Problem }

func (q Question) refuse(because obstacle) error {
	from := q.Period.firstDateFrom(because.end)
	refusal := &RangeError{}
	advice := "Leave the filters out, or count the clicks of the feed yourself."
	switch {
	case !from.After(q.Period.to):
		refusal.From = from.Format(time.DateOnly)
		refusal.To = q.Period.to.Format(time.DateOnly)
		advice = "Filters work from " + refusal.From + " to " + refusal.To + "."
	case because.code == rangeBeforeLog:
		advice = "Leave the filters out, or choose a range that starts on " + from.Format(time.DateOnly) + " or later."
	}
	refusal.Problem = problem.Invalid("from", because.code, "%s %s", because.cause, advice)
	return refusal
}
