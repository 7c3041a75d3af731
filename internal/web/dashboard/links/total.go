package links

import (
	"fmt"
	"net/url"
	"strconv"
	"time"

	"hoplink/internal/service/shortener"
	"hoplink/internal/web/dashboard/ui"
)

// totalLasts is how long the result of a long count is shown on the list's other pages. A bookmark must not keep it.
const totalLasts = 5 * time.Minute

// total needs no count where the page has all the links, or where its address has the result of one.
func (r *request) total(view linksView, asked url.Values) (_ *shortener.Total, kept string, _ error) {
	links, kept := r.keptTotalIn(asked)
	switch {
	case view.GoOn != "" || view.Exact && view.Next != "":
		return nil, kept, nil
	case view.Cursor == "" && view.Next == "":
		return &shortener.Total{Links: len(view.Links)}, "", nil
	case kept != "":
		return &shortener.Total{Links: links}, kept, nil
	}
	soFar := shortener.Total{Next: asked.Get("countFrom")}
	if soFar.Next != "" {
		soFar.Links, _ = strconv.Atoi(asked.Get("counted"))
	}
	total, err := r.Links.Reader.Count(r.Context(), r.Caller, view.Filter.OverAllDomains(), soFar)
	if soFar.Next != "" && total.Next == "" {
		kept = spellKeptTotal(total.Links, r.Now())
	}
	return &total, kept, err
}

func spellKeptTotal(links int, at time.Time) string { return fmt.Sprintf("%d-%d", links, at.Unix()) }

// keptTotalIn returns nothing unless an address has a total that still lasts.
func (r *request) keptTotalIn(asked url.Values) (links int, kept string) {
	var seconds int64
	_, err := fmt.Sscanf(asked.Get("total"), "%d-%d", &links, &seconds)
	at := time.Unix(seconds, 0)
	if err != nil || r.Now().Sub(at).Abs() > totalLasts {
		return 0, ""
	}
	return links, spellKeptTotal(links, at)
}

func (v linksView) withTotal(address string) string {
	if v.KeptTotal == "" {
		return address
	}
	return ui.WithParameter(address, "total", v.KeptTotal)
}

// SpelledTotal says how many links the list has.
func (v linksView) SpelledTotal() string {
	spelled := ui.Counted(max(v.Total.Links, len(v.Links)), "link")
	if v.Total.Next != "" {
		return "At least " + spelled
	}
	return spelled
}

// CountOn returns the address of this page with the next step of its count.
func (v linksView) CountOn() string {
	return ui.WithParameter(ui.WithParameter(v.PageAt(v.Cursor), "counted", strconv.Itoa(v.Total.Links)), "countFrom", v.Total.Next)
}
