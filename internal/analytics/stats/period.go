package stats

import (
	"cmp"
	"slices"
	"time"
	_ "time/tzdata" // Lambda's image has no time zones.

	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
)

// Period is a range of days in a time zone, cut into the points of a series.
type Period struct {
	from, to time.Time // Dates, at midnight UTC.
	zone     *time.Location
	interval string
	// now is when it was asked for.
	now time.Time
	// start is when the first stored bucket of the period begins.
	start time.Time
	// pointOf holds, for each bucket from start on, the index of its point.
	pointOf []int32
	points  []contract.Point
}

// ParsePeriod checks a query and fills in its defaults: the last 30 days by day, in UTC.
func ParsePeriod(query contract.StatsQuery, now time.Time) (p Period, err error) {
	if p.zone, err = time.LoadLocation(query.Zone); err != nil || query.Zone == "Local" {
		return p, problem.Invalid("tz", "invalid_zone", "%s is not a time zone. Give a name such as Europe/Berlin.", problem.Quote(query.Zone))
	}
	p.now, p.interval = now, cmp.Or(query.Interval, "day")
	if !slices.Contains([]string{"hour", "day", "week", "month"}, p.interval) {
		return p, problem.Invalid("interval", "invalid_interval",
			"The interval is hour, day, week or month, not %s.", problem.Quote(query.Interval))
	}
	if p.to, err = parseDate("to", query.To, dateOf(now.In(p.zone))); err != nil {
		return p, err
	}
	if p.from, err = parseDate("from", query.From, p.to.AddDate(0, 0, -29)); err != nil {
		return p, err
	}
	switch {
	case p.from.After(p.to):
		return p, problem.Invalid("from", "invalid_range", "The range starts after it ends.")
	case p.interval == "hour" && p.to.After(p.from.AddDate(0, 3, 0)):
		return p, problem.Invalid("from", "range_too_long", "A range by hour can be 3 months at most. Shorten it, or ask by day.")
	case p.to.After(p.from.AddDate(5, 0, 0)):
		return p, problem.Invalid("from", "range_too_long", "A range can be 5 years at most.")
	}
	p.cut()
	return p, nil
}

func parseDate(field, text string, otherwise time.Time) (time.Time, error) {
	if text == "" {
		return otherwise, nil
	}
	date, err := time.Parse(time.DateOnly, text)
	if err != nil || date.Year() < 1980 || date.Year() > 9000 { // Before 1980 some zones were off the quarter hour.
		return date, problem.Invalid(field, "invalid_date", "%s is not a date from 1980 on. Give one such as 2031-05-10.", problem.Quote(text))
	}
	return date, nil
}

func dateOf(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// cut walks the buckets and reads the local clock at each. That is right where arithmetic on local times
// is not: on days of 23 or 25 hours, and where midnight is skipped.
func (p *Period) cut() {
	var previous int64
	for at := p.from.AddDate(0, 0, -1); at.Before(p.to.AddDate(0, 0, 2)); at = at.Add(tally.Bucket) {
		local := at.In(p.zone)
		date := dateOf(local)
		if date.After(p.to) {
			break
		}
		if len(p.points) == 0 {
			if date.Before(p.from) {
				continue
			}
			p.start = at
		}
		if step := p.stepOf(local, date); len(p.points) == 0 || step > previous {
			p.points = append(p.points, contract.Point{Start: local})
			previous = step
		}
		p.pointOf = append(p.pointOf, int32(len(p.points)-1))
	}
}

// stepOf returns a number that rises from one point to the next. Weeks start on Monday.
func (p *Period) stepOf(local, date time.Time) int64 {
	switch p.interval {
	case "hour":
		return local.Unix() - int64(local.Minute())*60
	case "week":
		daysSinceMonday := (int(date.Weekday()) + 6) % 7
		return date.AddDate(0, 0, -daysSinceMonday).Unix()
	case "month":
		return date.AddDate(0, 0, 1-date.Day()).Unix()
	}
	return date.Unix()
}

// span returns the time that the period takes.
func (p *Period) span() tally.Span {
	return tally.Span{Start: p.start, End: p.start.Add(time.Duration(len(p.pointOf)) * tally.Bucket)}
}

// WholeMonths returns how many calendar months there are from one date to another, or zero unless they are whole.
func WholeMonths(from, to time.Time) int {
	next := to.AddDate(0, 0, 1)
	if from.Day() != 1 || next.Day() != 1 {
		return 0
	}
	return 12*(next.Year()-from.Year()) + int(next.Month()-from.Month())
}

// previous returns as many months or days as the period has, just before it. If the period has not ended, it returns only
// as much of them as has passed of it, by the local clock and to the end of a bucket.
func (p *Period) previous() tally.Span {
	from := p.from.AddDate(0, 0, -int(p.to.Sub(p.from)/settings.Day)-1)
	if months := WholeMonths(p.from, p.to); months > 0 {
		from = p.from.AddDate(0, -months, 0)
	}
	before := tally.Span{Start: p.startOf(from), End: p.start}
	if !p.now.Before(p.span().End) {
		return before
	}
	now := p.now.Add(tally.Bucket - 1).Truncate(tally.Bucket).In(p.zone)
	then := from.Add(dateOf(now).Sub(p.from))
	end := time.Date(then.Year(), then.Month(), then.Day(), now.Hour(), now.Minute(), 0, 0, p.zone)
	return before.Within(tally.Span{Start: before.Start, End: latest(end, before.Start)})
}

// withPrevious returns the time from the start of the previous period to the end of this one.
func (p *Period) withPrevious() tally.Span {
	return tally.Span{Start: p.previous().Start, End: p.span().End}
}

// startOf returns when a date begins in the period's zone.
func (p *Period) startOf(date time.Time) time.Time {
	at := date.AddDate(0, 0, -1)
	for dateOf(at.In(p.zone)).Before(date) {
		at = at.Add(tally.Bucket)
	}
	return at
}

// firstDateFrom returns the first date in the period's zone that begins no earlier than a time.
func (p *Period) firstDateFrom(at time.Time) time.Time {
	date := dateOf(at.In(p.zone))
	if p.startOf(date).Before(at) {
		return date.AddDate(0, 0, 1)
	}
	return date
}

// series cuts a timeline into the period's points.
func (p *Period) series(timeline tally.Timeline) []contract.Point {
	points := slices.Clone(p.points)
	for start, counts := range timeline.Within(p.span()) {
		points[p.pointOf[start.Sub(p.start)/tally.Bucket]].Clicks += counts.Clicks
	}
	return points
}
