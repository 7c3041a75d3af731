// Package visitor tells who sent a request. Whatever faces the network vouches for the address and the place
// first, by Vouch, so that handlers never read a header that the sender could have forged.
package visitor

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"hoplink/internal/analytics/click"
	"hoplink/internal/link"
)

// The headers in which CloudFront describes the viewer, in Go's canonical spelling.
const (
	AddressHeader = "Cloudfront-Viewer-Address"
	CountryHeader = "Cloudfront-Viewer-Country"
	RegionHeader  = "Cloudfront-Viewer-Country-Region"
	CityHeader    = "Cloudfront-Viewer-City"
)

// Vouch sets the sender's address.
func Vouch(r *http.Request, address netip.Addr) {
	r.RemoteAddr = netip.AddrPortFrom(address, 0).String()
}

// VouchForPlace sets where the sender is.
func VouchForPlace(r *http.Request, place click.Place) {
	names := []string{place.Country, place.Region, place.City}
	r.Header[CountryHeader], r.Header[RegionHeader], r.Header[CityHeader] = names[0:1:1], names[1:2:2], names[2:]
}

// Place returns where the sender is. CloudFront encodes a city's name as in a URL.
func Place(r *http.Request) click.Place {
	city := link.Unescape(first(r.Header[CityHeader]))
	return click.Place{Country: first(r.Header[CountryHeader]), Region: first(r.Header[RegionHeader]), City: city}
}

// Direct serves requests that come straight from their senders, and believes none of their claims.
func Direct(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		delete(r.Header, CountryHeader)
		delete(r.Header, RegionHeader)
		delete(r.Header, CityHeader)
		delete(r.Header, click.EdgeHeader)
		delete(r.Header, DomainHeader)
		next.ServeHTTP(w, r)
	})
}

// Proxy says what the proxies in front of Hop are believed to write.
type Proxy struct {
	// AddressHeader lists addresses with commas between them, each proxy adding that of its own client.
	AddressHeader string
	// Hops is how many proxies add to the list, so the visitor is that far from its end.
	Hops                                    int
	CountryHeader, RegionHeader, CityHeader string
}

// BehindProxy believes what the proxy says of the sender's address and place.
func BehindProxy(proxy Proxy, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		entries := strings.Split(strings.Join(r.Header.Values(proxy.AddressHeader), ","), ",")
		entry := strings.TrimSpace(entries[max(len(entries)-proxy.Hops, 0)])
		address := parseAddress(entry)
		if http.CanonicalHeaderKey(proxy.AddressHeader) == AddressHeader {
			address = ParseViewerAddress(entry)
		}
		Vouch(r, cmp.Or(address, Address(r)))
		VouchForPlace(r, click.Place{
			Country: r.Header.Get(proxy.CountryHeader), Region: r.Header.Get(proxy.RegionHeader), City: r.Header.Get(proxy.CityHeader),
		})
		delete(r.Header, click.EdgeHeader)
		delete(r.Header, DomainHeader)
		next.ServeHTTP(w, r)
	})
}

// parseAddress reads an address with or without a port. Anything else gives the zero Addr.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr()
	}
	address, _ := netip.ParseAddr(strings.Trim(text, "[]"))
	return address
}

// ParseViewerAddress reads CloudFront's header, which always ends in a port, and may have IPv6 without brackets.
func ParseViewerAddress(text string) netip.Addr {
	return parseAddress(text[:max(strings.LastIndexByte(text, ':'), 0)])
}

// PrefetchHeaders are those by which browsers say that nobody has asked for the page yet.
var PrefetchHeaders = []string{"Sec-Purpose", "Purpose", "X-Moz", "X-Purpose"}

// ForwardedHeaders are all that CloudFront passes on with a visit. It takes 10 at most.
// That leaves no room for X-Moz, which Firefox has not sent since version 115.
var ForwardedHeaders = []string{
	"User-Agent", "Referer", "Accept-Language", "Sec-Purpose", "Purpose", "X-Purpose",
	"CloudFront-Viewer-Address", "CloudFront-Viewer-Country", "CloudFront-Viewer-Country-Region", "CloudFront-Viewer-City",
}

// IsPrefetch reports whether a browser has sent the request ahead of time, on a guess.
func IsPrefetch(r *http.Request) bool {
	return slices.ContainsFunc(PrefetchHeaders, func(name string) bool { return len(r.Header[name]) > 0 })
}

// previewBots are words in the user agents of the programs that draw a link's card. Search engines are not among them.
var previewBots = []string{
	"facebookexternalhit", "facebot", "twitterbot", "linkedinbot", "slackbot", "discordbot", "telegrambot", "skypeuripreview",
	"microsoftpreview", "pinterestbot", "redditbot", "cardyb", "embedly", "iframely", "vkshare", "snap url preview",
	"mattermost-bot", "synapse (bot", "kakaotalk-scrap", "google-pagerenderer", "zoombot", "(mastodon/",
	"rocket.chat/", "summalybot", "misskey/", "nextcloud server crawler", "opengraph", "zulipurlpreview", "lemmy/", "pleroma ", "akkoma ",
}

// previewApps also name themselves in people's browsers, but never first.
var previewApps = []string{"whatsapp", "mastodon/", "viber", "rocket.chat", "misskey", "nextcloud"}

// IsPreviewBot goes by a few words, so that a redirect loads no user-agent tables.
func IsPreviewBot(r *http.Request) bool {
	agent := strings.ToLower(r.UserAgent())
	has := func(word string) bool { return strings.Contains(agent, word) }
	starts := func(word string) bool { return strings.HasPrefix(agent, word) }
	return slices.ContainsFunc(previewApps, starts) || slices.ContainsFunc(previewBots, has)
}

// Address returns the sender's address.
func Address(r *http.Request) netip.Addr {
	address, _ := netip.ParseAddrPort(r.RemoteAddr) // Senders with no address count as one.
	return address.Addr().Unmap()
}

// Network names the sender for rate limits: by its address, or for IPv6 by its /64, which one subscriber holds whole.
func Network(r *http.Request) string {
	address := Address(r)
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

// Visit returns what the request says about its sender.
func Visit(r *http.Request) click.Visit {
	return click.Visit{
		Address:   Address(r),
		UserAgent: first(r.Header["User-Agent"]),
		Referrer:  first(r.Header["Referer"]),
		Place:     Place(r),
		Query:     r.URL.RawQuery,
	}
}

// first is Header.Get without the work of respelling a name that is canonical already.
func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}
