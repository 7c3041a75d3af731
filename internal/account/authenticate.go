package account

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"hoplink/internal/link"
	"hoplink/internal/problem"
	"hoplink/internal/ratelimit"
	"hoplink/internal/table"
	"hoplink/internal/visitor"
)

const (
	// callerFreshFor bounds how long a revoked key or a suspended user goes on working.
	callerFreshFor = 3 * time.Second
	// A key that one instance refuses maxStrikes times within a minute is blocked for blockFor.
	maxStrikes = 500
	blockFor   = 5 * time.Minute
)

var errUnknownKey = problem.New(http.StatusUnauthorized, "invalid_key", "The key is not known. It may have been mistyped or revoked.").At("Authorization")

type knownCaller struct {
	caller       Caller
	blockedUntil time.Time
	loaded       time.Time
}

type strike struct {
	keyHash string
	minute  int64
}

// ByHeader returns the caller whose key is in the Authorization header, or the anonymous one if there is no header.
func (d *Directory) ByHeader(r *http.Request) (Caller, error) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return d.anonymous(r), nil
	}
	scheme, secret, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, ErrNoKey
	}
	return d.ByKey(r, secret)
}

func (d *Directory) anonymous(r *http.Request) Caller {
	caller := Caller{User: Anonymous, Team: Anonymous, Network: visitor.Network(r)}
	if d.settings.AnonymousLinksPerMinute > 0 {
		caller.Scope = Create
	}
	return caller
}

// ByKey returns the caller who has the secret, and counts the call against the key's limit.
func (d *Directory) ByKey(r *http.Request, secret string) (Caller, error) {
	return d.admit(r, table.Hash(strings.TrimSpace(secret)))
}

func (d *Directory) admit(r *http.Request, keyHash string) (Caller, error) {
	now := d.now()
	known, ok := d.callers.GetIfPresent(keyHash)
	if !ok || now.Sub(known.loaded) >= callerFreshFor {
		var err error
		if known, err = d.load(r.Context(), keyHash); err != nil {
			return Caller{}, err
		}
		known.loaded = now
		d.callers.Set(keyHash, known)
	}
	caller := known.caller
	caller.Network = visitor.Network(r)
	if caller.Admin {
		return caller, nil
	}
	if now.Before(known.blockedUntil) {
		return Caller{}, problem.New(http.StatusTooManyRequests, "key_blocked",
			"This key is blocked for a while, because it kept calling while over its limit. Honour Retry-After.").After(known.blockedUntil.Sub(now))
	}
	calls := ratelimit.Limit{Name: "calls#" + keyHash, Most: d.settings.CallsPerSecond, Window: time.Second, What: "calls a second for each key"}
	if err := d.Take(r.Context(), caller, 1, calls); err != nil {
		return Caller{}, err
	}
	return caller, nil
}

func (d *Directory) load(ctx context.Context, keyHash string) (knownCaller, error) {
	key, version, err := table.Load[keyRecord](ctx, d.table, hashKey(keyHash))
	if err != nil {
		return knownCaller{}, err
	}
	if version == table.Absent {
		return knownCaller{}, errUnknownKey
	}
	user, _, err := table.Load[userRecord](ctx, d.table, nameKey(usersPartition, key.User))
	if err != nil {
		return knownCaller{}, err
	}
	if user.ID != key.UserID {
		return knownCaller{}, errUnknownKey
	}
	team, _, err := table.Load[teamRecord](ctx, d.table, nameKey(teamsPartition, user.Team))
	if err != nil {
		return knownCaller{}, err
	}
	if user.Suspended || team.Suspended && !user.Admin {
		return knownCaller{}, problem.New(http.StatusForbidden, "suspended", "This user or their team is suspended. Ask an admin.")
	}
	return knownCaller{blockedUntil: key.BlockedUntil, caller: Caller{
		User: link.Ref{ID: user.ID, Name: user.Name}, Team: link.Ref{ID: user.TeamID, Name: user.Team}, Admin: user.Admin, Scope: key.Scope,
		LinksPerMinute: user.LinksPerMinute, MaxLinks: user.MaxLinks, keyHash: keyHash, createdAt: user.CreatedAt,
	}}, nil
}

// Take counts an amount against a caller's limits, and blocks a key that keeps running into them.
func (d *Directory) Take(ctx context.Context, caller Caller, amount int, limits ...ratelimit.Limit) error {
	err := d.limiter.Take(ctx, amount, limits...)
	if problem.Status(err) != http.StatusTooManyRequests || caller.IsAnonymous() {
		return err
	}
	strikes, _ := d.strikes.Compute(strike{caller.keyHash, d.now().Unix() / 60}, func(strikes int, _ bool) (int, otter.ComputeOp) {
		return strikes + 1, otter.WriteOp
	})
	if strikes == maxStrikes {
		slog.Warn("key blocked for ignoring its limit", "user", caller.User.Name, "err", d.block(ctx, caller.keyHash))
	}
	return err
}

func (d *Directory) block(ctx context.Context, keyHash string) error {
	key, version, err := table.Load[keyRecord](ctx, d.table, hashKey(keyHash))
	if err != nil || version == table.Absent {
		return err
	}
	key.BlockedUntil = d.now().Add(blockFor)
	return d.write(ctx, table.Put(table.Encode(hashKey(keyHash), key), version))
}
