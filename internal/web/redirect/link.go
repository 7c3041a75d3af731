package redirect

import (
	"net/http"
	"strconv"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/link"
	"hoplink/internal/link/ban"
	"hoplink/internal/store/table"
	"hoplink/internal/web/page"
	"hoplink/internal/web/visitor"
)

const (
	maxBrowserCache = 24 * time.Hour
	maxEdgeCache    = 60 * time.Second
)

// Shared, so that the commonest answer allocates no header values.
var noStore = []string{"no-store"}

// visit is one request. Its methods have answered unless they return an error.
type visit struct {
	*Handler
	w      http.ResponseWriter
	r      *http.Request
	domain link.Domain
}

func (v *visit) serveLink() error {
	lookup, wantsPreview := link.LookUp(v.domain.Key(), v.r.URL.Path)
	if lookup.IsEmpty() {
		return table.ErrNotFound
	}
	now := v.now()
	found, err := v.links.find(v.r.Context(), lookup, now)
	if err != nil {
		return err
	}
	bans, err := v.blocklist()
	if err != nil {
		return err
	}
	arrival := visitor.Arrival{Link: &found.Link, Rest: found.RestOf(v.r.URL.Path), Bans: bans, At: now, Facts: &found.facts}
	// The count of uses is left to the gate, so that a redirect reads nothing that is not cached.
	known := link.Circumstances{Now: now, IsBanned: found.isStoppedBy(bans)}
	switch state := found.StateIn(known); {
	case state == link.Scheduled: // That it exists may be a secret.
		return table.ErrNotFound
	case wantsPreview && arrival.Rest == "": // After a forwarded path, the plus sign is the destination's.
		return v.preview(arrival, known)
	case state != link.Active:
		page.Ended(v.w, http.StatusFound, v.siteOrPlain(), arrival, state)
	case visitor.IsPrefetch(v.r):
		page.TooEarly(v.w, v.r)
	case found.Card != link.Card{} && visitor.IsPreviewBot(v.r):
		v.card(arrival)
	case found.IsGated():
		visitor.SendOn(v.w, http.StatusSeeOther, visitor.GateAddress(v.r, found.Name, arrival.Rest))
	default:
		v.redirect(arrival)
	}
	return nil
}

// blocklist returns the bans. After a failure, the last list that was read will do.
func (v *visit) blocklist() (*ban.List, error) {
	bans, err := v.bans.Get(v.r.Context(), bansTooOldAfter)
	if bans == nil {
		return nil, err
	}
	return bans, nil
}

func (v *visit) preview(arrival visitor.Arrival, known link.Circumstances) error {
	l := arrival.Link
	on, err := v.site()
	if err != nil {
		return err
	}
	look := page.Look(on.Brand)
	if on.NoPreviews {
		look.NotFound().Write(v.w)
		return nil
	}
	state, err := v.store.StateOf(v.r.Context(), l, known)
	if err != nil {
		return err
	}
	switch exit, shown := visitor.Ending(on, arrival, state); {
	case state == link.Active:
		look.Preview(v.domain, l, v.r.URL.RawQuery, arrival.At).Write(v.w)
	case exit != visitor.Exit{}:
		ended := link.Link{ID: l.ID, Name: l.Name, Fields: link.Fields{URL: exit.String()}}
		look.Preview(v.domain, &ended, v.r.URL.RawQuery, arrival.At).Write(v.w)
	default:
		look.Inactive(shown).Write(v.w)
	}
	return nil
}

// card gives nothing of a gated link away but what its team has put on the card.
func (v *visit) card(arrival visitor.Arrival) {
	l := arrival.Link
	next := visitor.GateAddress(v.r, l.Name, arrival.Rest)
	if !l.IsGated() {
		followed, isFollowed := v.follow(arrival)
		if !isFollowed {
			return
		}
		next = followed.Exit.String()
		v.count(followed)
	}
	// A bot reads the address that the card names in its turn, and then sends people there, so the query is part of it.
	address := visitor.WithQuery(v.domain.BaseURL+v.r.URL.EscapedPath(), v.r)
	v.look().Card(l.Card, address, next).Write(v.w)
}

// follow has answered if it reports false.
func (v *visit) follow(arrival visitor.Arrival) (visitor.Followed, bool) {
	followed, refusal := visitor.Follow(v.r, arrival, v.key, v.tokens)
	if refusal != nil {
		v.look().NotForwarded(refusal).Write(v.w)
	}
	return followed, refusal == nil
}

func (v *visit) count(followed visitor.Followed) {
	if v.r.Method == http.MethodGet {
		v.clicks.Add(followed.Click)
	}
}

func (v *visit) redirect(arrival visitor.Arrival) {
	followed, isFollowed := v.follow(arrival)
	if !isFollowed {
		return
	}
	l, now := arrival.Link, arrival.At
	header := v.w.Header()
	// The header is set directly because http.Redirect would clean the path,
	// and the visitor must land on exactly the address that was stored.
	header["Location"] = []string{followed.Exit.String()}
	header["Cache-Control"] = noStore
	if seconds := edgeSeconds(v.r, l, now); seconds > 0 {
		// The edge's log counts this visit, like those that it answers from its cache.
		header.Set("Cache-Control", "s-maxage="+strconv.Itoa(seconds)+", stale-if-error=0")
		header.Set("Content-Type", followed.Facts.ContentType())
		v.w.WriteHeader(l.RedirectStatus)
		return
	}
	if link.IsPermanentStatus(l.RedirectStatus) && !l.TrackConversions {
		header.Set("Cache-Control", "private, max-age="+strconv.Itoa(secondsLeft(l, now, maxBrowserCache)))
	}
	v.w.WriteHeader(l.RedirectStatus)
	v.count(followed)
}

// edgeSeconds returns for how long CloudFront may give this very answer to everyone.
func edgeSeconds(r *http.Request, l *link.Link, now time.Time) int {
	asked := r.Header[click.EdgeHeader]
	if len(asked) == 0 || l.ForwardQuery || l.HasRulesOrSplit() || l.Card != (link.Card{}) || l.ExternalID != "" || l.TrackConversions {
		return 0
	}
	seconds, _ := strconv.Atoi(asked[0]) // Anything but a number asks for no caching.
	// The edge starts counting when the answer reaches it, so a second is left to spare before the expiry.
	return secondsLeft(l, now.Add(time.Second), min(time.Duration(seconds)*time.Second, maxEdgeCache))
}

func secondsLeft(l *link.Link, now time.Time, most time.Duration) int {
	if !l.ExpiresAt.IsZero() {
		most = min(most, l.ExpiresAt.Sub(now))
	}
	return int(most / time.Second)
}
