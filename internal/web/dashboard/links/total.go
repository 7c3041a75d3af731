package links

import (
	"fmt"
	"net/url"
	"time"

	"hoplink/internal/base/age"
	"hoplink/internal/service/shortener"
	"hoplink/internal/web/dashboard/ui"
)

// countLasts is how long a count can be handed on. A bookmark must not keep it.
const countLasts = time.Hour

// count is how many links a list has. One that takes steps goes from page to page in their addresses, and so is shown with its time.
type count struct {
	shortener.Total
	// began is zero for a count that its own page has begun and finished.
	began time.Time
}

// IsKept reports whether a count of several steps is finished.
func (c count) IsKept() bool { return c.Next == "" && !c.began.IsZero() }

// Parameter returns the value of "total" in an address.
func (c count) Parameter() string { return fmt.Sprintf("%d-%d", c.Links, c.began.Unix()) }

// countIn returns the zero count unless an address has one that still lasts.
func (r *request) countIn(asked url.Values) count {
	var links int
	var seconds int64
	_, err := fmt.Sscanf(asked.Get("total"), "%d-%d", &links, &seconds)
	began := time.Unix(seconds, 0)
	if err != nil || links < 0 || !age.IsUnder(countLasts, began, r.Now()) {
		return count{}
	}
	return count{shortener.Total{Links: links, Next: asked.Get("countFrom")}, began}
}

// total reads nothing where the page has all the links, or where its address has a finished count.
func (r *request) total(view linksView, asked url.Values) (_ *count, err error) {
	soFar := r.countIn(asked)
	switch {
	case view.GoOn != "" || view.Exact && view.Next != "":
		return nil, nil
	case view.Cursor == "" && view.Next == "":
		return &count{Total: shortener.Total{Links: len(view.Links)}}, nil
	case soFar.IsKept():
		return &soFar, nil
	}
	soFar.Total, err = r.Links.Reader.Count(r.Context(), r.Caller, view.Filter.OverAllDomains(), soFar.Total)
	if soFar.Next != "" && soFar.began.IsZero() {
		soFar.began = r.Now()
	}
	return &soFar, err
}

// withTotal hands a finished count on to another page or order of the list.
func (v linksView) withTotal(address string) string {
	if v.Total == nil || !v.Total.IsKept() {
		return address
	}
	return ui.WithParameter(address, "total", v.Total.Parameter())
}

// SpelledTotal says how many links the list has.
func (v linksView) SpelledTotal() string {
	spelled := ui.Counted(max(v.Total.Links, len(v.Links)), "link")
	switch {
	case v.Total.Next != "":
		return "At least " + spelled
	case v.Total.IsKept():
		return spelled + " at " + v.Total.began.In(v.Zone).Format("15:04")
	}
	return spelled
}

// CountOn returns the address of this page with the next step of its count.
func (v linksView) CountOn() string {
	return ui.WithParameter(ui.WithParameter(v.PageAt(v.Cursor), "total", v.Total.Parameter()), "countFrom", v.Total.Next)
}

// CountAgain returns the address of this page without its count.
func (v linksView) CountAgain() string { return linksView{Filter: v.Filter}.PageAt(v.Cursor) }
