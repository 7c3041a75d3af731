package link

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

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
	for _, parameter := range [][2]string{
		{"utm_source", l.UTM.Source}, {"utm_medium", l.UTM.Medium}, {"utm_campaign", l.UTM.Campaign},
		{"utm_term", l.UTM.Term}, {"utm_content", l.UTM.Content},
	} {
		if name, value := parameter[0], parameter[1]; value != "" {
			pairs = slices.DeleteFunc(pairs, func(pair string) bool { return pairName(pair) == name })
			pairs = append(pairs, name+"="+strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
		}
	}
	stored := make(map[string]bool, len(pairs))
	for _, pair := range pairs {
		stored[pairName(pair)] = true
	}
	for pair := range strings.SplitSeq(visitorQuery, "&") {
		if pair != "" && !stored[pairName(pair)] {
			pairs = append(pairs, EscapeQuery(pair))
		}
	}
	if hasQuery || len(pairs) > 0 {
		location += "?" + strings.Join(pairs, "&")
	}
	if hasFragment {
		location += "#" + fragment
	}
	return location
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
	var escaped strings.Builder
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || strings.IndexByte(`"#<>`, b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
