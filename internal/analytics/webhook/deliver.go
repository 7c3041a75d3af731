package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/conversion"
	"hoplink/internal/analytics/erasure"
	"hoplink/internal/base/age"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/metric"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

const (
	clicksPerMessage = 100
	// leaseTime outlasts an attempt, and the writes around it.
	leaseTime = 3 * Timeout
	// The wait after a failure starts at firstWait, and doubles up to longestWait.
	firstWait   = 5 * time.Second
	longestWait = 15 * time.Minute
	// longestAskedWait bounds what a receiver's Retry-After can ask for.
	longestAskedWait = 24 * time.Hour
	// concurrentHooks bounds the connections and the memory of a process's deliveries, over all its runs.
	concurrentHooks = 64
	// behindAfter is how long a click may wait before its hook counts towards the alarm.
	behindAfter = 15 * time.Minute
	// alarmEvery keeps a hook that is behind from filling the log.
	alarmEvery = 50 * time.Second
)

// errNotOurs means that another run is sending for the hook.
var errNotOurs = errors.New("the webhook is leased")

// Deliverer sends the events that hooks have not had yet.
type Deliverer struct {
	table       table.Table
	log         *clicklog.Log
	conversions *conversion.Store
	sender      *sender
	domains     link.Domains
	now         func() time.Time

	// turns has a value for each hook that is being worked on.
	turns chan struct{}
	// busy holds the ids of the hooks that are being worked on, or wait for their turn.
	busy sync.Map

	mu sync.Mutex

	// alarmed holds when each hook was last reported as behind.
	alarmed map[string]time.Time
}

// NewDeliverer returns a deliverer.
func NewDeliverer(links, statistics table.Table, s settings.Settings, now func() time.Time) *Deliverer {
	return &Deliverer{
		table:       links,
		log:         clicklog.New(statistics, s.ClickLogDays, now),
		conversions: conversion.New(statistics, s, now),
		sender:      newSender(s.WebhookNetworks, now),
		domains:     link.DomainsOf(s),
		now:         now,
		turns:       make(chan struct{}, concurrentHooks),

		alarmed: map[string]time.Time{},
	}
}

// SendThrough replaces the network, and with it the guard on addresses. It is for a simulation, before the first run.
func (d *Deliverer) SendThrough(transport http.RoundTripper) { d.sender.transport = transport }

// Run settles the conversions that wait, and returns when every hook has caught up or must wait,
// or shortly before the context's deadline.
// Each hook goes at its own pace, and runs may overlap.
// A run without a fault counts in the metric Deliveries, whose absence sets off the alarm.
func (d *Deliverer) Run(ctx context.Context) error {
	_, settleErr := due.WithShareOfTime(ctx, 2, d.conversions.Settle)
	hooks, err := hookKind.LoadAll(ctx, d.table, HooksPartition)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, h := range hooks {
		if h.isPaused() {
			continue
		}
		if _, isBusy := d.busy.LoadOrStore(h.ID, true); isBusy {
			continue
		}
		group.Go(func() error {
			defer d.busy.Delete(h.ID)
			err := d.catchUp(ctx, h)
			if errors.Is(err, errNotOurs) || errors.Is(err, table.ErrNotFound) {
				return nil
			}
			return problem.Wrap(err, "deliver to webhook %s", h.ID)
		})
	}
	if err := errors.Join(settleErr, group.Wait()); err != nil {
		return err
	}
	slog.Debug("delivery done", metric.Count(metric.Deliveries, 1))
	return nil
}

func hasTimeForAnAttempt(ctx context.Context) bool {
	deadline, hasDeadline := ctx.Deadline()
	return ctx.Err() == nil && (!hasDeadline || time.Until(deadline) > Timeout+3*time.Second)
}

func (d *Deliverer) catchUp(ctx context.Context, h hook) error {
	holder := table.NewID()
	for !h.isPaused() {
		hasSent, err := d.sendNext(ctx, h, holder)
		if err != nil || !hasSent {
			return err
		}
		if h, _, err = hookKind.Load(ctx, d.table, hookKey(h.Team.ID, h.ID)); err != nil || h.ID == "" {
			return table.UnlessDamaged(ctx, err)
		}
	}
	return nil
}

// sendNext takes a turn for one message, so that a hook with a backlog keeps no other waiting.
func (d *Deliverer) sendNext(ctx context.Context, h hook, holder string) (hasSent bool, err error) {
	d.turns <- struct{}{}
	defer func() { <-d.turns }()
	if !hasTimeForAnAttempt(ctx) {
		return false, nil
	}
	next, content, err := d.prepare(ctx, h, holder)
	if err != nil || next == nil {
		return false, err
	}
	content.Timestamp = next.Timestamp
	result := d.sender.send(ctx, h, next.ID, content)
	return result.Error == "", d.settle(ctx, h, holder, result)
}

// prepare stores the message that is to be sent next, and leases the hook. It returns nil if there is nothing to send now.
func (d *Deliverer) prepare(ctx context.Context, h hook, holder string) (_ *message, content contract.WebhookMessage, _ error) {
	for {
		state, version, err := loadProgress(ctx, d.table, h.ID)
		if err != nil || version == table.Absent || !state.GoneAt.IsZero() {
			return nil, content, err
		}
		if state.Pending != nil {
			d.checkLag(h, state.Pending.Oldest)
		}
		if d.now().Before(state.LeasedUntil) || d.now().Before(state.RetryAt) {
			return nil, content, nil
		}
		content, hasChanged, err := d.advance(ctx, h, &state)
		if err != nil || !hasChanged {
			return nil, content, err
		}
		if state.Pending != nil {
			state.Holder = holder
			state.LeasedUntil = d.now().Add(leaseTime)
		}
		err = d.table.Write(ctx, table.Put(progressKind.Encode(progressKey(h.ID), state), version))
		if errors.Is(err, table.ErrConflict) {
			return nil, content, errNotOurs
		}
		if err != nil || state.Pending != nil {
			return state.Pending, content, err
		}
	}
}

// advance gives a hook's progress its next message, or reads the pending one again.
// It reports whether the progress is to be stored, which it is not if the hook has caught up.
func (d *Deliverer) advance(ctx context.Context, h hook, state *progress) (content contract.WebhookMessage, hasChanged bool, err error) {
	if state.IsLost {
		end, err := d.log.CursorAtEnd(ctx, h.Team.ID)
		count, countErr := d.conversions.Count(ctx, h.Team.ID)
		state.Cursor, state.Converted, state.IsLost = end.Spell(h.Team.ID), count, false
		state.remember(loss(d.now(), contract.LinkClicked, "The webhook's progress was damaged, so any clicks that waited were not delivered."))
		return content, true, cmp.Or(err, countErr)
	}
	first := state.Next
	if state.Pending != nil {
		first = state.Pending.kind()
	}
	for turn := range kinds {
		switch (first + turn) % kinds {
		case ofClicks:
			content, hasChanged, err = d.advanceClicks(ctx, h, state)
		case ofConversions:
			content, hasChanged, err = d.advanceConversions(ctx, h, state)
		default:
			content, hasChanged, err = d.advanceChanges(ctx, h, state)
		}
		if hasChanged || err != nil {
			break
		}
	}
	return content, hasChanged, err
}

// shorten records that some of what the pending message stood for is gone, and gives the message up if that was all.
// The rest keeps its id, since the receiver may have taken the message already.
func (p *progress) shorten(lost attempt) {
	p.remember(lost)
	if p.Pending != nil && p.Pending.Clicks+p.Pending.Conversions+len(p.Pending.Notices) == 0 {
		p.Pending = nil
	}
	p.Holder = "" // A run whose lease is over may still be sending that message.
}

// advanceClicks is advance for the clicks. It also moves the progress past those that have left the log.
func (d *Deliverer) advanceClicks(
	ctx context.Context, h hook, state *progress,
) (content contract.WebhookMessage, hasChanged bool, err error) {
	if state.Pending == nil && (!h.wantsClicks() || !d.log.IsOn()) {
		return content, false, nil
	}
	poll := clicklog.Poll{TeamID: h.Team.ID, Limit: clicksPerMessage, Domains: d.domains}
	if poll.Erased, err = erasure.Hidden(ctx, d.table, h.Team.ID); err != nil {
		return content, false, err
	}
	if poll.After, err = clicklog.ParseCursor(h.Team.ID, state.Cursor); err != nil {
		return content, false, err
	}
	if state.Pending != nil {
		end, err := clicklog.ParseCursor(h.Team.ID, state.Pending.End)
		if err != nil {
			return content, false, err
		}
		poll.Until = &end
	}
	page, err := d.log.Poll(ctx, poll)
	if err != nil {
		return content, false, err
	}

	switch {
	case state.Pending != nil && len(page.Clicks) < state.Pending.Clicks:
		const cause = "Clicks left the click log before they could be delivered. It keeps %d days, and no click of an erased link."
		state.Pending.Clicks = len(page.Clicks)
		state.shorten(loss(d.now(), contract.LinkClicked, fmt.Sprintf(cause, d.log.Days())))
	case state.Pending != nil:
	case len(page.Clicks) > 0:
		d.checkLag(h, page.Oldest)
		state.Pending = &message{
			ID:        newMessageID(),
			End:       page.Next.Spell(h.Team.ID),
			Clicks:    len(page.Clicks),
			Timestamp: d.now().UTC().Truncate(time.Millisecond),
			Oldest:    page.Oldest,
		}
	case page.HasMore || len(poll.Erased) > 0 && page.Examined > 0:
		state.Cursor = page.Next.Spell(h.Team.ID)
	default:
		return content, false, nil
	}
	return contract.WebhookMessage{Type: contract.LinkClicked, Data: contract.WebhookData{Clicks: page.Clicks}}, true, nil
}

// settle records an attempt, and ends the lease. It does so even when the run has been cancelled.
func (d *Deliverer) settle(ctx context.Context, h hook, holder string, result attempt) error {
	wasInterrupted := ctx.Err() != nil && result.Error != "" // That is no fault of the receiver's.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	return updateProgress(ctx, d.table, h.ID, func(state *progress) ([]table.Write, error) {
		if state.Holder != holder {
			return nil, errNotOurs
		}
		state.Holder = ""
		state.LeasedUntil = time.Time{}
		if wasInterrupted {
			return nil, nil
		}
		state.remember(result)
		if result.Error != "" {
			wait := max(min(firstWait<<min(state.Failures, 16), longestWait), min(result.retryAfter, longestAskedWait))
			state.RetryAt = d.now().UTC().Add(wait)
			if result.Status == http.StatusGone {
				state.GoneAt, state.RetryAt = d.now().UTC(), time.Time{}
			}
			state.Failures++
			return nil, nil
		}
		sent := state.Pending
		state.Cursor = cmp.Or(sent.End, state.Cursor)
		state.Converted = cmp.Or(sent.LastConversion, state.Converted)
		state.Next = (sent.kind() + 1) % kinds
		state.Pending = nil
		state.Failures = 0
		state.RetryAt = time.Time{}
		return lists.Convert(noticeKeys(h, sent.Notices), func(key table.Key) table.Write { return table.Delete(key, table.AnyVersion) }), nil
	})
}

// checkLag counts a hook towards the alarm if its next click was logged long ago.
func (d *Deliverer) checkLag(h hook, logged time.Time) {
	now := d.now()
	d.mu.Lock()
	defer d.mu.Unlock()
	if now.Sub(logged) < behindAfter || age.IsUnder(alarmEvery, d.alarmed[h.ID], now) {
		return
	}
	d.alarmed[h.ID] = now
	lag := now.Sub(logged).Round(time.Second).String()
	slog.Warn("webhook is behind", "webhook", h.ID, "team", h.Team.Name, "lag", lag, metric.Count(metric.WebhooksBehind, 1))
}
