package figures

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"hoplink/internal/analytics/stats"
	"hoplink/internal/base/settings"
)

// rangeCookie keeps the range that was last chosen, for the pages whose address names none.
const rangeCookie = "hop_range"

// rangeParameters are those that choose a range.
var rangeParameters = []string{"range", "from", "to", "interval"}

// preset is a range that moves with today's date.
type preset struct {
	name, label, interval string
	dates                 func(today time.Time) (from, to time.Time)
}

func lastDays(days int) func(time.Time) (from, to time.Time) {
	return func(today time.Time) (from, to time.Time) { return today.AddDate(0, 0, 1-days), today }
}

// lastMonths goes to the end of this month, so that it is compared with months.
func lastMonths(months int) func(time.Time) (from, to time.Time) {
	return func(today time.Time) (from, to time.Time) {
		first := today.AddDate(0, 0, 1-today.Day())
		return first.AddDate(0, 1-months, 0), first.AddDate(0, 1, -1)
	}
}

func monthBefore(today time.Time) (from, to time.Time) {
	return today.AddDate(0, -1, 1-today.Day()), today.AddDate(0, 0, -today.Day())
}

const usualPreset = "30d"

var presets = []preset{
	{name: "today", label: "Today", interval: "hour", dates: lastDays(1)},
	{name: "7d", label: "Last 7 days", interval: "day", dates: lastDays(7)},
	{name: usualPreset, label: "Last 30 days", interval: "day", dates: lastDays(30)},
	{name: "90d", label: "Last 90 days", interval: "day", dates: lastDays(90)},
	{name: "month", label: "This month", interval: "day", dates: lastMonths(1)},
	{name: "last-month", label: "Last month", interval: "day", dates: monthBefore},
	{name: "1y", label: "Last 12 months", interval: "month", dates: lastMonths(12)},
	{name: "5y", label: "Last 5 years", interval: "month", dates: lastMonths(60)},
}

// chosenRange is the range of a page.
type chosenRange struct {
	Label, From, To, Interval string
	// HasEnded means that its last date is before today.
	HasEnded bool
	// preset is empty for a range of dates.
	preset string
	days   int
	// months is zero unless the range is whole calendar months.
	months int
}

// spellPrevious names what the range is compared with.
func (c chosenRange) spellPrevious() string {
	before := fmt.Sprintf("in the %d days before", c.days)
	switch {
	case c.months == 1:
		before = "in the month before"
	case c.months > 1:
		before = fmt.Sprintf("in the %d months before", c.months)
	case c.days == 1:
		before = "the day before"
	}
	if !c.HasEnded {
		return "by this time " + before
	}
	return before
}

// onlyRange returns the parameters of an address that choose a range.
func onlyRange(query url.Values) url.Values {
	chosen := url.Values{}
	for _, name := range rangeParameters {
		if value := query.Get(name); value != "" {
			chosen.Set(name, value)
		}
	}
	return chosen
}

// rememberedRange returns the parameters that rememberRange has kept.
func (r *request) rememberedRange() url.Values {
	cookie, err := r.Cookie(rangeCookie)
	if err != nil {
		return nil
	}
	kept, _ := url.ParseQuery(cookie.Value) // It returns the pairs that it could read.
	return onlyRange(kept)
}

// rememberRange keeps a range until the browser is closed.
func (r *request) rememberRange(query url.Values) {
	http.SetCookie(r.Response, &http.Cookie{
		Name:     rangeCookie,
		Value:    onlyRange(query).Encode(),
		Path:     "/app",
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	})
}

// rangeIn reads the range of an address. Dates that make no sense are passed on, for the statistics to refuse.
func (r *request) rangeIn(query url.Values) chosenRange {
	year, month, day := r.Now().In(r.Zone()).Date()
	today := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if query.Get("from") == "" && query.Get("to") == "" {
		chosen := presetNamed(query.Get("range"))
		from, to := chosen.dates(today)
		return chosenRange{
			Label:    chosen.label,
			From:     from.Format(time.DateOnly),
			To:       to.Format(time.DateOnly),
			Interval: cmp.Or(query.Get("interval"), chosen.interval),
			HasEnded: to.Before(today),
			preset:   chosen.name,
			days:     daysFrom(from, to),
			months:   stats.WholeMonths(from, to),
		}
	}

	chosen := chosenRange{Label: "Choose a range", To: cmp.Or(query.Get("to"), today.Format(time.DateOnly))}
	chosen.From = cmp.Or(query.Get("from"), chosen.To)
	from, fromErr := time.Parse(time.DateOnly, chosen.From)
	to, toErr := time.Parse(time.DateOnly, chosen.To)
	if fromErr == nil && toErr == nil {
		chosen.Label = spellDates(from, to)
		chosen.HasEnded = to.Before(today)
		chosen.days, chosen.months = daysFrom(from, to), stats.WholeMonths(from, to)
	}
	chosen.Interval = cmp.Or(query.Get("interval"), intervalFor(chosen.days))
	return chosen
}

func presetNamed(name string) preset {
	if i := slices.IndexFunc(presets, func(known preset) bool { return known.name == name }); i >= 0 {
		return presets[i]
	}
	return presetNamed(usualPreset)
}

func daysFrom(first, last time.Time) int { return int(last.Sub(first)/settings.Day) + 1 }

func spellDates(from, to time.Time) string {
	const withYear = "2 Jan 2006"
	switch {
	case from.Equal(to):
		return to.Format(withYear)
	case from.Year() == to.Year():
		return from.Format("2 Jan") + " – " + to.Format(withYear)
	}
	return from.Format(withYear) + " – " + to.Format(withYear)
}

func intervalFor(days int) string {
	switch {
	case days <= 2:
		return "hour"
	case days <= 120:
		return "day"
	case days <= 500:
		return "week"
	}
	return "month"
}

// intervals returns those that give the range a chart of two columns or more, and few enough to see.
func (c chosenRange) intervals() (names []string) {
	for _, interval := range []struct {
		name            string
		fewest, longest int
	}{
		{name: "hour", fewest: 1, longest: 31},
		{name: "day", fewest: 2, longest: 366},
		{name: "week", fewest: 8, longest: math.MaxInt},
		{name: "month", fewest: 32, longest: math.MaxInt},
	} {
		if interval.name == c.Interval || c.days >= interval.fewest && c.days <= interval.longest {
			names = append(names, interval.name)
		}
	}
	return names
}
