package visitor

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"hoplink/internal/abuse/ban"
	"hoplink/internal/analytics/click"
	"hoplink/internal/link"
)

// ErrBanned means that the blocklist covers the address which a visitor's path has made.
var ErrBanned = errors.New("the forwarded address is on the blocklist")

// Arrival is a visitor at an active link.
type Arrival struct {
	Link *link.Link
	// Rest is what follows the link's code in the visitor's path.
	Rest string
	Bans *ban.List
	At   time.Time
	// Mark, if it is set, is that of the link's URL, which spares working it out for each visitor.
	Mark *click.Mark
}

func (a Arrival) markOf(address string) click.Mark {
	if a.Mark != nil && address == a.Link.URL {
		return *a.Mark
	}
	return click.MarkOf(a.Link, address)
}

// Followed is where a link leads a visitor, and the click that it would be.
type Followed struct {
	Location string
	Mark     click.Mark
	Click    click.Click
}

// Follow fails only for a link that forwards its path: with ErrBanned, or as link.Forward does.
func Follow(r *http.Request, arrival Arrival, key click.VisitorKey) (Followed, error) {
	l := arrival.Link
	seen := key.Observe(Visit(r), arrival.At)
	address := l.URL
	if l.Adapts() {
		address = l.Choose(link.Visit{
			UserAgent:      seen.UserAgent,
			AcceptLanguage: r.Header.Get("Accept-Language"),
			Country:        seen.Country,
			Visitor:        seen.Visitor,
		})
	}
	if IsPrefetch(r) {
		seen.UserAgent = "" // A visit that names no browser is counted as a bot's.
	}
	mark := arrival.markOf(address)
	if l.ForwardPath {
		var err error
		if address, err = link.Forward(address, arrival.Rest); err != nil {
			return Followed{}, err
		}
	}
	location := l.Location(address, r.URL.RawQuery)
	if l.ForwardPath && arrival.Bans.Covering(location) != nil {
		return Followed{}, ErrBanned
	}
	return Followed{Location: location, Mark: mark, Click: seen.With(mark)}, nil
}

// restParameter carries the rest of a visitor's path through the gate, as the first pair of the query.
const restParameter = "hop-path="

// GateAddress returns where a request for a link goes on at the gate.
func GateAddress(r *http.Request, name link.Name, rest string) string {
	return Carrying(name.Under("/open"), r, rest)
}

// Carrying returns an address that has no query with the rest of a path, and the query of the request.
func Carrying(address string, r *http.Request, rest string) string {
	if rest == "" {
		return WithQuery(address, r)
	}
	address += "?" + restParameter + url.QueryEscape(rest)
	if r.URL.RawQuery == "" {
		return address
	}
	return address + "&" + link.EscapeQuery(r.URL.RawQuery)
}

// CutRest is the way back from Carrying.
func CutRest(carried string) (rest, query string) {
	first, others, _ := strings.Cut(carried, "&")
	escaped, isCarried := strings.CutPrefix(first, restParameter)
	if !isCarried {
		return "", carried
	}
	return link.Unescape(strings.ReplaceAll(escaped, "+", " ")), others
}

// SendOn answers with a redirect that nothing may keep. Unlike http.Redirect, it leaves the address as it is.
func SendOn(w http.ResponseWriter, status int, location string) {
	w.Header().Set("Location", location)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
}

// WithQuery returns an address that has no query with that of the request.
func WithQuery(address string, r *http.Request) string {
	if r.URL.RawQuery == "" {
		return address
	}
	return address + "?" + link.EscapeQuery(r.URL.RawQuery)
}
