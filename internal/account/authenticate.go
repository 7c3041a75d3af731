package account

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"hoplink/internal/base/age"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// callerFreshFor bounds how long a revoked key or a suspended user goes on working.
const callerFreshFor = 3 * time.Second

var errUnknownKey = problem.New(http.StatusUnauthorized, "invalid_key",
	"The key is not known. It may have been mistyped or revoked.").At("Authorization")

var errKeyBlocked = problem.New(http.StatusTooManyRequests, "key_blocked",
	"This key is blocked for a while, because it kept calling while over its limit. Honour Retry-After.")

var errSuspended = problem.New(http.StatusForbidden, "suspended", "This user or their team is suspended. Ask an admin.")

// Callers finds out who has sent a request.
type Callers struct {
	*records
	limits *Limits
	// usedOn holds the last day on which this instance has recorded a use of each key.
	usedOn *otter.Cache[string, time.Time]
}

// credential is what a caller has shown: a key, or a sign-in at the provider as a user.
type credential struct {
	KeyHash  string    `json:"key"`
	User     named.Ref `json:"user,omitzero"`
	Identity string    `json:"identity,omitzero"`
}

// id names the credential in the keys of its rate limits.
func (c credential) id() string { return cmp.Or(c.KeyHash, c.User.ID) }

type knownCaller struct {
	caller       Caller
	blockedUntil time.Time
	loaded       time.Time
}

// WithoutKey returns the caller of a request that has no key. The network is where it came from, for rate limits.
func (c *Callers) WithoutKey(ctx context.Context, network string) (Caller, error) {
	caller := Caller{User: Anonymous, Team: Anonymous, Network: network, teamRoles: []teamRole{{team: anonymousTeam, role: editor}}}
	if c.settings.AnonymousLinksPerMinute == 0 {
		return caller, nil
	}
	caller.scope = createScope
	return caller, c.limits.takeCall(ctx, caller)
}

// ByKey returns the caller who has the secret, and counts the call against the key's limit.
func (c *Callers) ByKey(ctx context.Context, secret, network string) (Caller, error) {
	return c.admit(ctx, credential{KeyHash: table.Hash(strings.TrimSpace(secret))}, network)
}

func (c *Callers) admit(ctx context.Context, shown credential, network string) (Caller, error) {
	caller, err := c.holder(ctx, shown)
	if err != nil {
		return Caller{}, err
	}
	caller.Network = network
	if err := c.limits.takeCall(ctx, caller); err != nil {
		return Caller{}, err
	}
	c.noteUse(ctx, shown.KeyHash)
	return caller, nil
}

// Recheck returns the caller in their default team, with the rights that they have now, and counts no call.
func (c *Callers) Recheck(ctx context.Context, earlier Caller) (Caller, error) {
	if earlier.IsAnonymous() {
		return earlier, nil
	}
	caller, err := c.holder(ctx, earlier.credential)
	caller.Network = earlier.Network
	caller.sessionToken = earlier.sessionToken
	return caller, err
}

// holder returns whose credential it is, or why it does not work.
func (c *Callers) holder(ctx context.Context, shown credential) (Caller, error) {
	known, ok := c.knownCallers.GetIfPresent(shown)
	now := c.now()
	if !ok || !age.IsUnder(callerFreshFor, known.loaded, now) {
		var err error
		if known, err = c.load(ctx, shown); err != nil {
			return Caller{}, err
		}
		known.loaded = now
		c.knownCallers.Set(shown, known)
	}
	if now.Before(known.blockedUntil) {
		return Caller{}, errKeyBlocked.After(known.blockedUntil.Sub(now))
	}
	return known.caller, nil
}

func (c *Callers) load(ctx context.Context, shown credential) (known knownCaller, err error) {
	var key keyRecord
	if shown.KeyHash == "" {
		known.caller, err = c.loadSignedIn(ctx, shown)
	} else {
		key, known.caller, err = c.loadByKey(ctx, shown.KeyHash)
	}
	if err != nil {
		return known, err
	}
	known.caller.credential = shown
	if !known.caller.May(ExceedLimits, Own) {
		known.blockedUntil, err = c.limits.blockedUntil(ctx, shown, key)
	}
	return known, err
}

func (c *Callers) loadSignedIn(ctx context.Context, shown credential) (Caller, error) {
	user, _, err := userKind.Load(ctx, c.table, userKey(shown.User.Name))
	if err != nil {
		return Caller{}, err
	}
	if user.ID != shown.User.ID || user.Identity != shown.Identity || user.Identity == "" {
		return Caller{}, ErrNoKey
	}
	return c.callerOf(ctx, user, fullScope)
}

func (c *Callers) loadByKey(ctx context.Context, hash string) (key keyRecord, caller Caller, err error) {
	key, version, err := keyKind.Load(ctx, c.table, hashKey(hash))
	if err != nil {
		return key, caller, err
	}
	if version == table.Absent {
		return key, caller, errUnknownKey
	}
	user := key.teamUser()
	if !key.isTeams() {
		if user, _, err = userKind.Load(ctx, c.table, userKey(key.User)); err != nil {
			return key, caller, err
		}
		if user.ID != key.UserID {
			return key, caller, errUnknownKey
		}
	}
	if caller, err = c.callerOf(ctx, user, key.Scope); err != nil {
		return key, caller, err
	}
	if key.isTeams() && caller.teamRoles == nil {
		return key, caller, errUnknownKey
	}
	caller.KeyID, caller.keyName = key.ID, key.Name
	caller.isTeamKey = key.isTeams()
	if c.now().Before(key.ExpiresAt) { // The last admin key works past its expiry, and must be able to create its successor.
		caller.KeyExpires = key.ExpiresAt
	}
	return key, caller, c.refuseLapsed(ctx, user, key)
}

// callerOf refuses a user who is suspended, or whose teams all are.
func (c *Callers) callerOf(ctx context.Context, user userRecord, allowed scope) (Caller, error) {
	caller := Caller{User: user.ref(), LinksPerMinute: user.LinksPerMinute, MaxLinks: user.MaxLinks, account: user, scope: allowed}
	teams, err := c.loadTeams(ctx, user.teamRefs())
	if err != nil {
		return Caller{}, err
	}
	for _, member := range user.memberships() {
		if team, exists := teams[member.Team.ID]; exists {
			caller.teamRoles = append(caller.teamRoles, teamRole{team: team, role: member.role()})
		}
	}
	if caller.teamRoles == nil && user.TeamID != "" && !user.Admin { // Otherwise they would be told that they are in no team.
		if _, _, err := teamKind.Load(ctx, c.table, teamKey(user.Team)); err != nil {
			return Caller{}, err
		}
	}
	if user.Suspended || caller.teamRoles != nil && caller.OwnTeams() == nil {
		return Caller{}, errSuspended
	}
	return caller.in(teams[user.TeamID]), nil
}
