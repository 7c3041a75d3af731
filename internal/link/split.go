package link

import (
	"cmp"
	"slices"
	"time"

	"hoplink/internal/base/lists"
)

// UsualVariantName returns the name of the variant at a place in a split, unless it is given another: A, B and so on.
func UsualVariantName(place int) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return letters[place%len(letters):][:1]
}

// Variants returns the split, with every name filled in.
func (f Fields) Variants() []Arm {
	variants := slices.Clone(f.Split)
	for place := range variants {
		variants[place].Name = cmp.Or(variants[place].Name, UsualVariantName(place))
	}
	return variants
}

// VariantNames returns those of Variants.
func (f Fields) VariantNames() []string {
	return lists.Convert(f.Variants(), func(variant Arm) string { return variant.Name })
}

// TestStart returns the time since which a link with a split has been the same test.
func (l *Link) TestStart() time.Time { return cmp.Or(l.TestSince, l.UpdatedAt, l.CreatedAt) }

// KeepTestStart is for a link that is edited now. Its test begins again if visitors are shared out differently, or counted elsewhere.
func (l *Link) KeepTestStart(before *Link, now time.Time) {
	switch {
	case len(l.Split) == 0:
		l.TestSince = time.Time{}
	case slices.Equal(l.Split, before.Split) && l.Team.ID == before.Team.ID && (before.TrackConversions || !l.TrackConversions):
		l.TestSince = before.TestStart()
	default:
		l.TestSince = now
	}
}

// Twins returns the names of two variants that send visitors to the very same address, if there are any.
func (l *Link) Twins() (first, second string) {
	names := map[string]string{}
	for _, variant := range l.Variants() {
		location := l.Location(variant.URL, "")
		if l.TrackConversions && IsWeb(location) {
			location = WithToken(location, "")
		}
		if first := names[location]; first != "" {
			return first, variant.Name
		}
		names[location] = variant.Name
	}
	return "", ""
}
