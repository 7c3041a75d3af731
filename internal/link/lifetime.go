package link

import (
	"time"

	"hoplink/internal/base/settings"
)

// ExpiryKind says whether someone chose a link's expiry. It is empty for a link that an earlier release stored.
type ExpiryKind string

// The kinds of expiry.
const (
	// ChosenExpiry is exact.
	ChosenExpiry ExpiryKind = "chosen"
	// UsualExpiry comes from the deployment's lifetime, and is put off while people click the link.
	UsualExpiry ExpiryKind = "usual"
)

// Renews reports whether the link has an expiry that nobody chose.
func (l *Link) Renews(s settings.Settings) bool {
	switch {
	case l.ExpiresAt.IsZero() || l.IsTombstone():
		return false
	case l.ExpiryKind == "":
		return l.ExpiresAt.Equal(s.UsualExpiry(l.CreatedAt))
	}
	return l.ExpiryKind == UsualExpiry
}

// SetExpiry gives the link an expiry of a kind. Zero is never.
func (l *Link) SetExpiry(at time.Time, kind ExpiryKind) {
	l.ExpiresAt = at
	l.ExpiryKind = kind
	if at.IsZero() {
		l.ExpiryKind = ""
	}
}
