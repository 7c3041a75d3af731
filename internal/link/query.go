package link

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// ScanMarker is the parameter, with no value and no equals sign, that marks the address in a QR code. It is never forwarded.
const ScanMarker = "qr"

// WithoutScanMarker returns a visitor's query as another site is to get it.
func WithoutScanMarker(query string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pair == ScanMarker }), "&")
}

// Location returns the address with the link's campaign parameters and, if the link forwards it, the visitor's query.
// It works on the bytes, so what was stored is never decoded, reordered or encoded again.
func (l *Link) Location(address, visitorQuery string) string {
	if !l.ForwardQuery {
		visitorQuery = ""
	}
	// The query of a mailto: or sms: address holds recipients and text, which are not the visitor's to add.
	if visitorQuery == "" && l.UTM == (UTM{}) || Host(address) == "" {
		return address
	}
	rest, fragment, hasFragment := strings.Cut(address, "#")
	location, query, hasQuery := strings.Cut(rest, "?")
	var pairs []string
	if query != "" {
		pairs = strings.Split(query, "&")
	}
	pairs = withCampaign(pairs, l.UTM)
	pairs = withVisitorsPairs(pairs, visitorQuery)
	if hasQuery || len(pairs) > 0 {
		location += "?" + strings.Join(pairs, "&")
	}
	if hasFragment {
		location += "#" + fragment
	}
	return location
}

// TokenParameter carries a click's token to the destination of a link that tracks conversions.
const TokenParameter = "hop_id"

// IsWeb reports whether an address that has been stored is that of a web page.
func IsWeb(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

// WithToken returns a web address with a click's token, in place of any that it has.
func WithToken(address, token string) string {
	rest, _, _ := strings.Cut(address, "#")
	location, query, _ := strings.Cut(rest, "?")
	var others string
	if query != "" {
		pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pairName(pair) == TokenParameter })
		others = strings.Join(append(pairs, ""), "&")
	}
	return location + "?" + others + TokenParameter + "=" + token + address[len(rest):]
}

// withCampaign adds the campaign parameters to the pairs of a query, in place of those with the same names.
func withCampaign(pairs []string, utm UTM) []string {
	for _, parameter := range []struct{ name, value string }{
		{"utm_source", utm.Source},
		{"utm_medium", utm.Medium},
		{"utm_campaign", utm.Campaign},
		{"utm_term", utm.Term},
		{"utm_content", utm.Content},
	} {
		if parameter.value != "" {
			pairs = slices.DeleteFunc(pairs, func(pair string) bool { return pairName(pair) == parameter.name })
			pairs = append(pairs, parameter.name+"="+escapeValue(parameter.value))
		}
	}
	return pairs
}

// withVisitorsPairs adds those of the visitor's parameters that the link does not set itself.
func withVisitorsPairs(pairs []string, visitorQuery string) []string {
	isSet := make(map[string]bool, len(pairs))
	for _, pair := range pairs {
		isSet[pairName(pair)] = true
	}
	for pair := range strings.SplitSeq(visitorQuery, "&") {
		if pair != "" && pair != ScanMarker && !isSet[pairName(pair)] {
			pairs = append(pairs, EscapeQuery(pair))
		}
	}
	return pairs
}

func pairName(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	if decoded, err := url.QueryUnescape(name); err == nil {
		return decoded
	}
	return name
}

// EscapeQuery encodes the bytes that a browser would have, so that a query can neither end a header nor start a fragment.
func EscapeQuery(query string) string {
	return escapeWhere(query, func(b byte) bool { return b <= ' ' || b > '~' || strings.IndexByte(`"#<>`, b) >= 0 })
}

// escapeValue encodes the value of a parameter. A space becomes %20, which means the same wherever it stands.
func escapeValue(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

func escapeWhere(text string, needsEscape func(byte) bool) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if needsEscape(b) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
