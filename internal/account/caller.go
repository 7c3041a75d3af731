package account

import (
	"time"

	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// Anonymous is the team and the creator of links that were created with no key.
var Anonymous = named.Ref{ID: "anonymous", Name: "anonymous"}

// Caller is who sent a request. What they may do is for Authorize alone to say.
type Caller struct {
	// User stands for all of a team's keys if the request has one of those, so that they share their limits.
	User named.Ref
	// Team is the one that the caller acts in: their default, or the one that Within has chosen. It is zero if they are in none.
	Team named.Ref
	// LinksPerMinute and MaxLinks are the user's own limits. Zero leaves them to the settings.
	LinksPerMinute, MaxLinks int
	// TeamIsSuspended keeps everyone but an admin from acting in the team.
	TeamIsSuspended bool
	// DefaultDomain is the key of the domain that the team prefers.
	DefaultDomain string
	// Network is where the request came from, for rate limits.
	Network string
	// KeyID is that of the key that the request has, or that its session began with. A sign-in at the provider has none.
	KeyID string
	// KeyExpires is when that key ends, and with it every key that it creates. Zero is never.
	KeyExpires time.Time
	// IsInBulk means that the request makes the same change to many things, which the audit log's page shows as one line.
	IsInBulk bool

	account      userRecord
	teamRoles    []teamRole
	keyName      string
	isTeamKey    bool
	scope        scope
	credential   credential
	sessionToken string
}

// teamRole is one of the caller's teams as it was last read, and their role in it.
type teamRole struct {
	team teamRecord
	role role
}

// Named returns a caller with no rights, for the record of what Hop does by itself. No user can have a name in brackets.
func Named(name string) Caller { return Caller{User: named.Ref{Name: "(" + name + ")"}} }

func (c Caller) in(team teamRecord) Caller {
	c.Team = team.ref()
	c.TeamIsSuspended = team.Suspended
	c.DefaultDomain = team.DefaultDomain
	return c
}

// roleIn returns the zero teamRole if the caller is not in the team.
func (c Caller) roleIn(teamID string) teamRole {
	for _, own := range c.teamRoles {
		if own.team.ID == teamID {
			return own
		}
	}
	return teamRole{}
}

// Quota returns the count that the caller's new links go towards.
func (c Caller) Quota() link.Quota { return c.account.quotaIn(c.Team.ID) }

// Role names the caller's role in the team that they act in. It is empty if they are not a member.
func (c Caller) Role() string { return string(c.roleIn(c.Team.ID).role) }

// OwnTeams returns the names of the teams that the caller is in and can act in.
func (c Caller) OwnTeams() (names []string) {
	for _, own := range c.teamRoles {
		if !own.team.Suspended || c.account.Admin {
			names = append(names, own.team.Name)
		}
	}
	return names
}

// SessionToken returns a text that only the browser of the caller's session can supply.
func (c Caller) SessionToken() string { return c.sessionToken }

// IsAnonymous reports whether the request had no key.
func (c Caller) IsAnonymous() bool { return c.User == Anonymous }

// Me describes the caller.
func (c Caller) Me() contract.Me {
	return contract.Me{User: c.account.document(), Scope: string(c.scope), TeamKey: c.isTeamKey}
}
