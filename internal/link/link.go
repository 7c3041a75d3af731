// Package link says what a link is, what it may be called and where it leads a visitor.
package link

import (
	"net/url"
	"strings"
	"time"
)

// Ref points at a user or a team. The ID decides: something made again under the name is another thing.
type Ref struct{ ID, Name string }

// Link is a short link, or the tombstone that one left.
type Link struct {
	ID   string
	Code string
	// IsAlias means that the code was chosen, and is found in any letter case.
	IsAlias bool
	// Version is that of the stored item.
	Version string

	Team, CreatedBy      Ref
	CreatedAt, UpdatedAt time.Time
	// InQuota means that the link counts towards its maker's total.
	InQuota        bool
	ImportedClicks int64
	// Blocked is the reason why an admin or a rescan stopped the link.
	Blocked string
	// Bars identify what the block keeps the team from shortening again, for as long as it lasts.
	Bars []string
	// RetiredAt is set on a tombstone.
	RetiredAt time.Time

	URL            string
	Title          string
	Tags           []string
	ExpiresAt      time.Time // Zero is never.
	ActiveFrom     time.Time
	RedirectStatus int
	ForwardQuery   bool
	Disabled       bool

	MaxClicks    int64
	PasswordHash string
	// Viewers may open the link besides its team. Nil is everyone, and empty is the team alone.
	Viewers []Ref

	UTM   UTM
	Rules []Rule
	Split []Arm
}

// UTM holds campaign parameters that are added to the destination.
type UTM struct{ Source, Medium, Campaign, Term, Content string }

// Rule sends the visitors who meet all its conditions to its URL.
type Rule struct{ Device, Country, Language, URL string }

// Arm is one side of a split.
type Arm struct {
	URL    string
	Weight int
}

// State is what a visitor finds at a link.
type State string

// The states of a link.
const (
	Active    State = "active"
	Scheduled State = "scheduled"
	Expired   State = "expired"
	Disabled  State = "disabled"
	Blocked   State = "blocked"
	Deleted   State = "deleted"
	// UsedUp takes the count of uses, so Link.State never returns it.
	UsedUp State = "used-up"
)

// State returns the link's state at a time.
func (l *Link) State(now time.Time) State {
	switch {
	case l.Blocked != "":
		return Blocked
	case l.IsTombstone():
		return Deleted
	case l.Disabled:
		return Disabled
	case !l.ExpiresAt.IsZero() && !now.Before(l.ExpiresAt):
		return Expired
	case now.Before(l.ActiveFrom):
		return Scheduled
	}
	return Active
}

// IsGated reports whether the destination may only be revealed by the gate.
func (l *Link) IsGated() bool { return l.PasswordHash != "" || l.Viewers != nil || l.MaxClicks > 0 }

// Adapts reports whether visitors can be sent to different addresses.
func (l *Link) Adapts() bool { return len(l.Rules) > 0 || len(l.Split) > 0 }

// IsTombstone reports whether the link has been deleted or swept.
func (l *Link) IsTombstone() bool { return !l.RetiredAt.IsZero() }

// Tombstone returns what stays of the link once it is retired.
func (l *Link) Tombstone(now time.Time) Link {
	return Link{ID: l.ID, Code: l.Code, IsAlias: l.IsAlias, Version: l.Version, Team: l.Team, Blocked: l.Blocked, Bars: l.Bars, RetiredAt: now}
}

// YieldsTo reports whether a team may make a new link under this one's code.
func (l *Link) YieldsTo(team Ref, overridesBlocks bool, now time.Time) bool {
	if !l.IsTombstone() || l.Blocked != "" && !overridesBlocks {
		return false
	}
	return l.Team.ID == team.ID || !now.Before(l.RetiredAt.AddDate(1, 0, 0))
}

// Destinations returns every address that the link can lead to.
func (l *Link) Destinations() []string {
	all := []string{l.URL}
	for _, rule := range l.Rules {
		all = append(all, rule.URL)
	}
	for _, arm := range l.Split {
		all = append(all, arm.URL)
	}
	return all
}

// ShortURL returns the address of a code, in ASCII so that it survives headers and QR codes.
func ShortURL(base, code string) string { return base + "/" + url.PathEscape(code) }

// CodeIn returns the code in a short link that someone has pasted, or in a code alone.
func CodeIn(pasted string) string {
	pasted, _, _ = strings.Cut(strings.TrimSpace(pasted), "?")
	pasted = strings.TrimRight(pasted, "/")
	code := pasted[strings.LastIndexByte(pasted, '/')+1:]
	if decoded, err := url.PathUnescape(code); err == nil {
		return decoded
	}
	return code
}
