// Package visitor tells who sent a request. Whatever faces the network vouches for the address and the country
// first, by Vouch, so that handlers never read a header that the sender could have forged.
package visitor

import (
	"net/http"
	"net/netip"
	"strings"

	"hoplink/internal/click"
)

// The headers in which CloudFront describes the viewer, in Go's canonical spelling.
const (
	AddressHeader = "Cloudfront-Viewer-Address"
	CountryHeader = "Cloudfront-Viewer-Country"
)

// Vouch sets the sender's address and country.
func Vouch(r *http.Request, address netip.Addr, country string) {
	r.RemoteAddr = netip.AddrPortFrom(address, 0).String()
	r.Header.Set(CountryHeader, country)
}

// Direct serves requests that come straight from their senders, and believes none of their claims.
func Direct(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		delete(r.Header, CountryHeader)
		delete(r.Header, click.EdgeHeader)
		next.ServeHTTP(w, r)
	})
}

// BehindProxy believes the last entry of X-Forwarded-For, which the proxy wrote, and the proxy's country header.
func BehindProxy(countryHeader string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		address, err := netip.ParseAddr(strings.TrimSpace(forwarded[strings.LastIndexByte(forwarded, ',')+1:]))
		if err != nil {
			address = Address(r)
		}
		Vouch(r, address, r.Header.Get(countryHeader))
		delete(r.Header, click.EdgeHeader)
		next.ServeHTTP(w, r)
	})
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
		Address: Address(r), UserAgent: r.UserAgent(), Referrer: r.Referer(),
		Country: r.Header.Get(CountryHeader), Query: r.URL.RawQuery,
	}
}
