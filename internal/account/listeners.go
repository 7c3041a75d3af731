package account

import (
	"context"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"

	"hoplink/internal/base/age"
	"hoplink/internal/base/named"
	"hoplink/internal/store/table"
)

// Listener is a webhook that is told of changes to its team's links. It is listed in the team's record, which is read to
// authenticate a caller anyway, so finding that a team has none costs nothing.
type Listener struct {
	HookID string   `json:"id"`
	Events []string `json:"events"`
}

// SetListener lists a webhook, or if it has no events takes it off the list, together with other writes.
// It is table.ErrConflict if the team has changed meanwhile.
func (t *Teams) SetListener(ctx context.Context, of named.Ref, listener Listener, with ...table.Write) error {
	team, version, err := t.teamAt(ctx, of)
	if err != nil {
		return err
	}
	team.Listeners = slices.DeleteFunc(team.Listeners, func(listed Listener) bool { return listed.HookID == listener.HookID })
	if len(listener.Events) > 0 {
		team.Listeners = append(team.Listeners, listener)
	}
	return t.write(ctx, append(with, team.put(version))...)
}

// Listeners finds the listeners of teams.
type Listeners struct {
	table table.Table
	now   func() time.Time
	known *otter.Cache[string, knownListeners]
}

type knownListeners struct {
	listeners []Listener
	loaded    time.Time
}

// NewListeners returns a finder that has read nothing yet.
func NewListeners(t table.Table, now func() time.Time) *Listeners {
	return &Listeners{table: t, now: now, known: newCache[string, knownListeners]()}
}

// Of returns a team's listeners. It reads the table only for a team that the caller is not in, and keeps that for a few seconds.
func (l *Listeners) Of(ctx context.Context, caller Caller, team named.Ref) ([]Listener, error) {
	if own := caller.roleIn(team.ID); own.role != "" {
		return own.team.Listeners, nil
	}
	if known, ok := l.known.GetIfPresent(team.ID); ok && age.IsUnder(callerFreshFor, known.loaded, l.now()) {
		return known.listeners, nil
	}
	known := knownListeners{loaded: l.now()}
	stored, _, err := teamKind.Load(ctx, l.table, teamKey(team.Name))
	err = table.UnlessDamaged(ctx, err)
	if err != nil {
		return nil, err
	}
	if stored.ID == team.ID {
		known.listeners = stored.Listeners
	}
	l.known.Set(team.ID, known)
	return known.listeners, nil
}
