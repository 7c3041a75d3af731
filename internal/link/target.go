package link

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"strings"
)

// Visit is what rules and splits know about a visitor.
type Visit struct {
	UserAgent      string
	AcceptLanguage string
	Country        string
	// Visitor is the same for every visit from one browser and address.
	Visitor uint64
}

// Devices holds the values of Rule.Device.
var Devices = []string{"ios", "android", "mobile", "desktop"}

// Choose returns the stored address that the visit leads to: that of the first matching rule,
// else the visitor's variant of the split, else the link's own. That also stands in for an address that damage has removed.
// The variant's name is empty unless the split has decided.
func (l *Link) Choose(visit Visit) (address, variant string) {
	for _, rule := range l.Rules {
		if rule.matches(visit) {
			return cmp.Or(rule.URL, l.URL), ""
		}
	}
	total := 0
	for _, arm := range l.Split {
		total += arm.Weight
	}
	if total <= 0 { // There is no split, or its stored weights are damaged.
		return l.URL, ""
	}
	// The link's id is mixed in so that a visitor's side in one test says nothing about the next.
	sum := sha256.Sum256(binary.BigEndian.AppendUint64([]byte(l.ID), visit.Visitor))
	point := int(binary.BigEndian.Uint64(sum[:]) % uint64(total))
	for place, arm := range l.Split {
		point -= arm.Weight
		if point < 0 {
			return cmp.Or(arm.URL, l.URL), cmp.Or(arm.Name, UsualVariantName(place))
		}
	}
	return l.URL, ""
}

func (r Rule) matches(visit Visit) bool {
	return (r.Device == "" || isDevice(visit.UserAgent, r.Device)) &&
		(r.Country == "" || r.Country == visit.Country) &&
		(r.Language == "" || coversLanguage(r.Language, preferredLanguage(visit.AcceptLanguage)))
}

// isDevice goes by a few words, so that a redirect loads no user-agent tables. Tablets are mobile.
func isDevice(agent, device string) bool {
	has := func(word string) bool { return strings.Contains(agent, word) }
	imitator := has("Windows Phone") // It claims to be both an iPhone and an Android.
	// Facebook's apps can name themselves and no system.
	ios := !imitator && (has("iPhone") || has("iPad") || has("iPod") || has("FBAN/FBIOS"))
	android := !imitator && (has("Android") || has("/FB4A"))
	mobile := ios || android || has("Mobi")
	switch device {
	case "ios":
		return ios
	case "android":
		return android
	case "mobile":
		return mobile
	}
	return !mobile
}
