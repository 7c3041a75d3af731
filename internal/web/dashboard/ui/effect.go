package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// These are the seconds for which the redirect function's cache can still give the old answer after an edit or a block.
const (
	EditDelay = 5
	BanDelay  = 30
)

// KeptByBrowsers follows the news that a permanent redirect has changed.
const KeptByBrowsers = " A browser that has opened a 301 or 308 link can go on to its earlier destination for up to a day."

// Delay says how long a change takes to reach visitors. It adds the time for which CloudFront keeps a redirect,
// which CloudFront sends in a header of every request.
func (r *Page) Delay(seconds int) string {
	atEdge, _ := strconv.Atoi(r.Header.Get(click.EdgeHeader)) // Without the header there is no edge.
	return fmt.Sprintf("%d seconds", seconds+atEdge)
}

// WhyStopped says why visitors do not get to a link's destination now, or nothing if they do.
func (f Frame) WhyStopped(l contract.Link) string { return WhyStopped(l, f.Zone) }

// WhyStopped does the same outside a template, with times in a zone.
func WhyStopped(l contract.Link, zone *time.Location) string {
	if reason := cmp.Or(l.Blocked, l.Stopped); reason != "" {
		return "This link is blocked: " + reason
	}
	if l.DomainRemoved {
		return "Nobody can open this link, since " + l.Domain + " is no longer one of Hop's domains."
	}
	if len(l.Needs) > 0 {
		return "This link is off. " + l.NeedsNote()
	}
	ending := "."
	if l.ExpiredURL != "" {
		ending = ", so visitors are sent to " + Bare(l.ExpiredURL) + "."
	}
	switch link.State(l.State) {
	case link.Disabled:
		return "This link is disabled, so visitors are told that it is gone."
	case link.Expired:
		return "This link has expired" + ending
	case link.UsedUp:
		return "This link has reached its click limit" + ending
	case link.Scheduled:
		return "This link does not work until " + l.ActiveFrom.In(zone).Format(momentLayout) + "."
	default:
		return ""
	}
}

// Effect says what visitors get after an edit.
func (r *Page) Effect(before, after contract.Link) string {
	var kept string
	if before.IsPermanent() {
		kept = KeptByBrowsers
	}
	stopped := WhyStopped(after, r.Zone())
	switch {
	case before.ETag == after.ETag:
		return "Nothing was different."
	case stopped != "":
		return stopped + kept
	case before.Viewers != nil && after.Viewers == nil:
		return "The link is no longer private."
	case after.URL != before.URL && after.Split != nil && slices.Equal(after.Split, before.Split):
		return "The A/B split replaces the destination, so nobody is sent to the new one until you remove the split." + kept
	case kept != "":
		return "New visitors get it in " + r.Delay(EditDelay) + "." + kept
	case after.URL != before.URL && after.Rules != nil:
		return "Those whom no rule fits get the new destination within " + r.Delay(EditDelay) + "."
	}
	return "Visitors see the change within " + r.Delay(EditDelay) + "."
}
