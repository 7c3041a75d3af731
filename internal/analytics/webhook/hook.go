// Package webhook sends a team's clicks, and the changes to its links, to its own programs, as Standard Webhooks describes.
//
// Clicks have no queue: each hook has a cursor in the click log. Changes wait as the journal's notices.
// A hook is two items, so that the function which delivers
// can write its progress and cannot change where it sends.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/contract"
	"hoplink/internal/journal"
	"hoplink/internal/store/table"
)

const (
	// HooksPartition holds what users have set.
	HooksPartition = "webhooks"
	// ProgressPartition starts the key of every item that a Deliverer writes.
	ProgressPartition = "webhook#"
	// attemptsKept is how many successes a hook remembers, and how many failures.
	attemptsKept = 10
)

// hook is what a user has set.
type hook struct {
	ID     string    `json:"id"`
	Team   named.Ref `json:"team"`
	URL    string    `json:"url"`
	Events []string  `json:"events"`
	Secret string    `json:"secret"`
	// Headers are sent with every message. Their values are never shown again.
	Headers map[string]string `json:"headers,omitempty"`
	// PausedAt is zero unless the hook is paused.
	PausedAt  time.Time `json:"pausedAt,omitzero"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
}

// progress is how far a hook has got.
type progress struct {
	// Cursor follows the last click that has been delivered.
	Cursor string `json:"cursor"`
	// Converted is the number of the last conversion that has been delivered.
	Converted int64 `json:"converted,omitzero"`
	// IsLost means that damage has taken the cursor. The hook goes on with the clicks that come from then on.
	IsLost bool `json:"isLost,omitzero"`
	// Pending is the message that is being sent. It is stored first, so that every attempt sends the same.
	Pending *message `json:"pending,omitzero"`

	// Next is the kind of message whose turn it is, so that a flood of one holds up no other.
	Next kind `json:"next,omitzero"`
	// Holder names the run that alone may send until LeasedUntil.
	Holder      string    `json:"holder,omitzero"`
	LeasedUntil time.Time `json:"leasedUntil,omitzero"`

	Failures int       `json:"failures,omitzero"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
	// GoneAt is set once the receiver has answered 410. That pauses the hook, and is here since a Deliverer cannot write the hook itself.
	GoneAt time.Time `json:"goneAt,omitzero"`
	// Attempts has the newest first.
	Attempts []attempt `json:"attempts,omitzero"`
}

// kind is what a message has.
type kind int

const (
	ofChanges kind = iota
	ofClicks
	ofConversions
	kinds
)

// message stands for the clicks from a hook's cursor to End, for its conversions up to a number, or for the notices with these sort keys.
type message struct {
	LastConversion int64     `json:"lastConversion,omitzero"`
	Conversions    int       `json:"conversions,omitzero"`
	Notices        []string  `json:"notices,omitzero"`
	ID             string    `json:"id"`
	End            string    `json:"end"`
	Clicks         int       `json:"clicks"`
	Timestamp      time.Time `json:"timestamp"`
	// Oldest is when the first of its clicks was logged, or the first of its changes made.
	Oldest time.Time `json:"oldest"`
}

func (m *message) kind() kind {
	switch {
	case m.Notices != nil:
		return ofChanges
	case m.LastConversion > 0:
		return ofConversions
	}
	return ofClicks
}

type attempt struct {
	ID          string    `json:"id"`
	At          time.Time `json:"at"`
	Type        string    `json:"type"`
	Clicks      int       `json:"clicks"`
	Links       int       `json:"links,omitzero"`
	Conversions int       `json:"conversions,omitzero"`
	Status      int       `json:"status,omitzero"`
	Error       string    `json:"error,omitzero"`
	// retryAfter is how long the receiver has asked Hop to wait.
	retryAfter time.Duration
}

func (a attempt) document() contract.Delivery {
	return contract.Delivery{
		ID: a.ID, At: a.At, Type: a.Type, Clicks: a.Clicks, Links: a.Links, Conversions: a.Conversions, Status: a.Status, Error: a.Error,
	}
}

var (
	hookKind     = table.RecordKind[hook]{Name: "webhook", Newest: 3, FormatOf: hook.format}
	progressKind = table.RecordKind[progress]{Name: "progress of a webhook", Newest: 1}
)

// format keeps a release from sending without the headers, or dropping them in an edit, and from losing its place among the conversions.
func (h hook) format() int {
	if h.wantsConversions() {
		return 3
	}
	if len(h.Headers) > 0 {
		return 2
	}
	return table.FirstFormat
}

// Inspectors are for hop admin check. A hook needs its progress, so a damaged one is started again.
func Inspectors() []table.Inspector {
	progresses := progressKind.Under(ProgressPartition)
	progresses.Replace = func(ctx context.Context, t table.Table, damaged table.Item) error {
		return t.Write(ctx, table.Put(progressKind.Encode(damaged.Key, progress{IsLost: true}), damaged.Version))
	}
	return []table.Inspector{hookKind.Under(HooksPartition), progresses}
}

// loadProgress returns a lost one in place of one that is damaged.
func loadProgress(ctx context.Context, t table.Table, id string) (state progress, version string, err error) {
	if state, version, err = progressKind.Load(ctx, t, progressKey(id)); table.DamageIn(err) != nil {
		state, err = progress{IsLost: true}, nil
	}
	return state, version, err
}

func hookKey(teamID, id string) table.Key {
	return table.Key{Partition: HooksPartition, Sort: teamID + "#" + id}
}

func progressKey(id string) table.Key { return table.Alone(ProgressPartition + id) }

func (h hook) isPaused() bool { return !h.PausedAt.IsZero() }

func (h hook) wantsClicks() bool { return slices.Contains(h.Events, contract.LinkClicked) }

func (h hook) wantsConversions() bool { return slices.Contains(h.Events, contract.LinkConverted) }

// isLogged reports whether an event is read from a log, and so needs that to be on.
func isLogged(event string) bool {
	return event == contract.LinkClicked || event == contract.LinkConverted
}

// listener returns what the journal knows of the hook. It has no events if the hook wants no changes.
func (h hook) listener() account.Listener {
	changes := slices.DeleteFunc(slices.Clone(h.Events), isLogged)
	return account.Listener{HookID: h.ID, Events: changes}
}

func (h hook) wantsChanges() bool { return len(h.listener().Events) > 0 }

func (h hook) event(action audit.Action, detail string) audit.Event {
	return audit.Event{Action: action, Subject: h.ID, Team: h.Team, Detail: detail, Name: siteOf(h.URL)}
}

// siteOf returns as much of a receiver's address as the audit log may hold. The rest can be a secret, and an IP address gives nothing.
func siteOf(receiver string) string {
	address, err := url.Parse(receiver)
	if err != nil || net.ParseIP(address.Hostname()) != nil {
		return ""
	}
	host := strings.ToLower(strings.TrimSuffix(address.Hostname(), "."))
	suffix, isICANN := publicsuffix.PublicSuffix(host)
	if !isICANN && strings.Contains(suffix, ".") { // It is a hosting service, which gives out subdomains.
		return suffix
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(host) // A host of one word has none.
	return cmp.Or(site, host)
}

func (h hook) deletion() []table.Write {
	return []table.Write{table.Delete(hookKey(h.Team.ID, h.ID), table.AnyVersion), table.Delete(progressKey(h.ID), table.AnyVersion)}
}

// loss stands among the attempts for events that will never be sent.
func loss(now time.Time, eventType, cause string) attempt {
	return attempt{ID: newMessageID(), At: now.UTC().Truncate(time.Millisecond), Type: eventType, Error: cause}
}

// remember notes an attempt. Successes never push failures out, so the last failures can be seen after a recovery.
func (p *progress) remember(latest attempt) {
	attempts := []attempt{latest}
	alike := 1
	for _, earlier := range p.Attempts {
		isAlike := (earlier.Error == "") == (latest.Error == "")
		if isAlike {
			alike++
		}
		if !isAlike || alike <= attemptsKept {
			attempts = append(attempts, earlier)
		}
	}
	p.Attempts = attempts
}

// updateProgress stores what change makes of a hook's progress, together with the writes that it returns.
// It fails with table.ErrNotFound once the hook has been deleted.
func updateProgress(ctx context.Context, t table.Table, id string, change func(*progress) ([]table.Write, error)) error {
	return table.Retry(func() error {
		stored, version, err := loadProgress(ctx, t, id)
		if err != nil {
			return err
		}
		if version == table.Absent {
			return table.ErrNotFound
		}
		with, err := change(&stored)
		if err != nil {
			return err
		}
		return t.Write(ctx, append(with, table.Put(progressKind.Encode(progressKey(id), stored), version))...)
	})
}

func loadHooks(ctx context.Context, t table.Table, teamID string) ([]hook, error) {
	hooks, err := hookKind.DecodeAll(ctx, table.All(ctx, t, table.Query{Partition: HooksPartition, From: teamID + "#", To: teamID + "#~"}))
	slices.SortStableFunc(hooks, func(a, b hook) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return hooks, err
}

// Purge removes the webhooks of a team that has been deleted.
func Purge(ctx context.Context, links table.Table, teamID string) error {
	hooks, err := loadHooks(ctx, links, teamID)
	for _, h := range hooks {
		err = errors.Join(err, table.DeleteAll(ctx, links, journal.NoticesOf(h.ID)), links.Write(ctx, h.deletion()...))
	}
	return errors.Join(err, links.Write(ctx, table.DropGuard(HooksPartition+"#"+teamID)))
}

// Restrict returns the write that pauses a restored webhook which was paused or deleted later. later is zero if it has gone.
func Restrict(kept, later table.Item, now time.Time) ([]table.Write, error) {
	h, since, err := hookKind.DecodeBoth(kept, later)
	if err != nil || !h.PausedAt.IsZero() || since.ID == h.ID && since.PausedAt.IsZero() {
		return nil, err
	}
	h.PausedAt = now
	return []table.Write{table.Put(hookKind.Encode(kept.Key, h), kept.Version)}, nil
}

// ListenersOf returns what a team's item lists of its webhooks.
func ListenersOf(ctx context.Context, links table.Table, teamID string) ([]account.Listener, error) {
	hooks, err := loadHooks(ctx, links, teamID)
	return lists.Convert(slices.DeleteFunc(hooks, func(h hook) bool { return !h.wantsChanges() }), hook.listener), err
}

// WithoutErasedNames returns the write that removes them from an item, if it is a webhook.
func WithoutErasedNames(item table.Item, hide named.Hider) ([]table.Write, error) {
	if item.Partition != HooksPartition {
		return nil, nil
	}
	return hookKind.Rewrite(item, func(h *hook) { h.CreatedBy = hide(h.CreatedBy, h.CreatedAt) })
}
