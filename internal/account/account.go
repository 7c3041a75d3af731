// Package account keeps users, teams, keys and sessions, and says who may do what.
package account

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/text/unicode/norm"

	"hoplink/internal/account/audit"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/base/text"
	"hoplink/internal/link/ban"
	"hoplink/internal/link/site"
	"hoplink/internal/store/table"
)

// Directory is the accounts in the links table.
type Directory struct {
	table    table.Table
	limiter  *ratelimit.Limiter
	bans     *ban.Cache
	sites    *site.Store
	settings settings.Settings
	now      func() time.Time

	log     *audit.Log
	callers *otter.Cache[credential, knownCaller]
	// usedOn holds the last day on which this instance has recorded a use of each key.
	usedOn  *otter.Cache[string, time.Time]
	strikes *otter.Cache[strike, int]
	userIDs *otter.Cache[table.Key, knownID]
}

// New returns the directory in a table.
func New(
	t table.Table, limiter *ratelimit.Limiter, bans *ban.Cache, sites *site.Store, s settings.Settings, now func() time.Time,
) *Directory {
	return &Directory{
		table:    t,
		limiter:  limiter,
		bans:     bans,
		sites:    sites,
		settings: s,
		now:      now,
		log:      audit.New(t, s.AuditDays, now),
		callers:  otter.Must(&otter.Options[credential, knownCaller]{MaximumSize: 10_000}),
		usedOn:   otter.Must(&otter.Options[string, time.Time]{MaximumSize: 10_000}),
		strikes:  otter.Must(&otter.Options[strike, int]{MaximumSize: 10_000}),
		userIDs:  otter.Must(&otter.Options[table.Key, knownID]{MaximumSize: 10_000}),
	}
}

// parseName checks the name of a user or a team.
func parseName(field, typed string) (string, error) {
	name := norm.NFC.String(typed)
	if !named.IsValid(name) {
		return "", problem.Invalid(field, "invalid_name",
			"A name has 1 to 64 letters and digits, with spaces or . _ - @ ' + & between them, and %s does not.", problem.Quote(typed))
	}
	if named.Fold(name) == Anonymous.Name {
		return "", problem.Invalid(field, "reserved_name", "The name %q is kept for links that were created with no key.", Anonymous.Name)
	}
	return name, nil
}

// nameKey makes names unique regardless of case. Text that is no name gets a key that nothing has.
func nameKey(partition, name string) table.Key {
	return table.Key{Partition: partition, Sort: "name#" + text.Cut(named.Fold(name), 900)}
}

// write changes accounts, in a way that this instance sees at once.
func (d *Directory) write(ctx context.Context, writes ...table.Write) error {
	defer d.callers.InvalidateAll()
	defer d.userIDs.InvalidateAll()
	return d.table.Write(ctx, writes...)
}

// Log returns the audit log.
func (d *Directory) Log() *audit.Log { return d.log }
