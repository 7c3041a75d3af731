package link

import "time"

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
	UsedUp    State = "used-up"
)

// ListedStates are those that a link can be in while its team can find it.
var ListedStates = []State{Active, Scheduled, Expired, UsedUp, Disabled, Blocked}

// Circumstances are the facts outside a link on which its state depends.
type Circumstances struct {
	Now time.Time
	// IsBanned means that the blocklist covers one of the link's destinations, or that its team is suspended or deleted.
	IsBanned bool
	// IsUsedUp means that the link has reached its click limit.
	IsUsedUp bool
}

// StateIn decides what a visitor finds at the link. Redirects, previews, the gate and the API all go by it.
func (l *Link) StateIn(c Circumstances) State {
	switch {
	case l.Blocked != "":
		return Blocked
	case l.IsSweptWithFallback():
		return Expired
	case l.IsTombstone():
		return Deleted
	case l.Disabled || len(l.Needs) > 0:
		return Disabled
	case !l.ExpiresAt.IsZero() && !c.Now.Before(l.ExpiresAt):
		return Expired
	case c.Now.Before(l.ActiveFrom):
		return Scheduled
	case c.IsBanned:
		return Blocked
	case c.IsUsedUp:
		return UsedUp
	}
	return Active
}

// OwnState returns the state that the link has by its own fields, whatever the bans and its count of uses say.
func (l *Link) OwnState(now time.Time) State { return l.StateIn(Circumstances{Now: now}) }
