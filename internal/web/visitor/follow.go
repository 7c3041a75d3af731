package visitor

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"hoplink/internal/analytics/click"
	"hoplink/internal/link"
	"hoplink/internal/link/ban"
)

// Arrival is a visitor at a link.
type Arrival struct {
	Link *link.Link
	// Rest is what follows the link's code in the visitor's path.
	Rest string
	Bans *ban.List
	At   time.Time
	// Facts, if they are set, are those for the link's URL, which spares working them out for each visitor.
	Facts *click.LinkFacts
}

func (a Arrival) factsOf(address string) click.LinkFacts {
	if a.Facts != nil && address == a.Link.URL {
		return *a.Facts
	}
	return click.FactsOf(a.Link, address)
}

// Followed is where a link leads a visitor, and the click that it would be.
type Followed struct {
	Exit  Exit
	Facts click.LinkFacts
	Click click.Click
}

// Follow is for an active link, whose stored destinations are not banned. It fails with ErrBanned, or as link.Forward does.
func Follow(r *http.Request, arrival Arrival, key click.VisitorKey, tokens click.Tokens) (Followed, error) {
	l := arrival.Link
	seen := key.Observe(Visit(r), arrival.At)
	address := l.URL
	if l.HasRulesOrSplit() {
		address, seen.Variant = l.Choose(link.Visit{
			UserAgent:      seen.UserAgent,
			AcceptLanguage: r.Header.Get("Accept-Language"),
			Country:        seen.Country,
			Visitor:        seen.Visitor,
		})
	}
	forward := link.Forward
	if l.PathURL != "" && arrival.Rest != "" {
		address, forward, seen.Variant = l.PathURL, link.ForwardIfAsked, ""
	}
	facts := arrival.factsOf(address)
	location := address
	var err error
	if l.ForwardPath || arrival.Rest != "" {
		if location, err = forward(address, arrival.Rest); err != nil {
			return Followed{}, err
		}
	}
	exit := Exit{l.Location(location, r.URL.RawQuery)}
	if exit.address != address {
		exit, err = judge(arrival.Bans, exit.address)
	}
	seen = seen.With(facts)
	if l.TrackConversions && link.IsWeb(exit.address) {
		seen.HopID = tokens.Make(&seen)
		exit.address = link.WithToken(exit.address, seen.HopID)
	}
	return Followed{Exit: exit, Facts: facts, Click: seen}, err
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
