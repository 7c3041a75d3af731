package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/conversion"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/journal"
	"hoplink/internal/link"
	"hoplink/internal/store/due"
	"hoplink/internal/store/once"
	"hoplink/internal/store/table"
)

const (
	maxHooks       = 10
	testsPerMinute = 10
)

// Service is what users do with their team's webhooks.
type Service struct {
	table       table.Table
	log         *clicklog.Log
	conversions *conversion.Store
	accounts    *account.Directory
	sender      *sender
	domains     link.Domains
	now         func() time.Time
}

// NewService returns the service.
func NewService(links, statistics table.Table, accounts *account.Directory, s settings.Settings, now func() time.Time) *Service {
	return &Service{
		table:       links,
		log:         clicklog.New(statistics, s.ClickLogDays, now),
		conversions: conversion.New(statistics, s, now),
		accounts:    accounts,
		sender:      newSender(s.WebhookNetworks, now),
		domains:     link.DomainsOf(s),
		now:         now,
	}
}

// Name is how a request names a hook. An empty team is the caller's own.
type Name struct{ Team, ID string }

func (s *Service) team(ctx context.Context, caller account.Caller, name string) (named.Ref, error) {
	return s.accounts.Teams.For(ctx, caller, account.ManageWebhooks, name)
}

// write stores or deletes a hook, and keeps its team's list of listeners true.
func (s *Service) write(ctx context.Context, h hook, listener account.Listener, writes ...table.Write) error {
	if h.wantsChanges() {
		return s.accounts.Teams.SetListener(ctx, h.Team, listener, writes...)
	}
	return s.table.Write(ctx, writes...)
}

func (s *Service) find(ctx context.Context, caller account.Caller, name Name) (found hook, version string, err error) {
	team, err := s.team(ctx, caller, name.Team)
	if err != nil {
		return found, version, err
	}
	if table.IsID(name.ID) {
		found, version, err = hookKind.Load(ctx, s.table, hookKey(team.ID, name.ID))
	}
	if err == nil && version == table.Absent {
		err = problem.NotFound("webhook", name.ID)
	}
	return found, version, err
}

// Create adds a hook, which gets its events from now on. Only this answer holds its secret.
func (s *Service) Create(ctx context.Context, caller account.Caller, request contract.NewWebhook) (contract.Webhook, error) {
	team, err := s.team(ctx, caller, request.Team)
	if err != nil {
		return contract.Webhook{}, err
	}
	request.URL = strings.TrimSpace(request.URL)
	if len(request.Events) == 0 {
		request.Events = []string{contract.LinkClicked}
	}
	headers, err := parseHeaders(request.Headers)
	if err := cmp.Or(s.check(team, request), err); err != nil {
		return contract.Webhook{}, err
	}
	cursor, err := s.log.CursorAtEnd(ctx, team.ID)
	converted, countErr := s.conversions.Count(ctx, team.ID)
	if err := cmp.Or(err, countErr); err != nil {
		return contract.Webhook{}, err
	}

	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	isUnwanted := func(event string) bool { return !slices.Contains(request.Events, event) }
	created := hook{
		ID:        table.NewID(),
		Team:      team,
		URL:       request.URL,
		Events:    slices.DeleteFunc(slices.Clone(contract.WebhookEvents), isUnwanted),
		Secret:    "whsec_" + base64.StdEncoding.EncodeToString(key),
		Headers:   headers,
		CreatedBy: caller.User.Name,
		CreatedAt: s.now().UTC().Truncate(time.Millisecond),
	}
	document := created.document()
	document.Secret = created.Secret
	document, err = once.Make(ctx, "webhook", func(storing once.Storing[contract.Webhook]) error {
		guard, err := s.makeRoom(ctx, team)
		if err != nil {
			return err
		}
		return s.write(storing(document), created, created.listener(), guard,
			s.accounts.Record(caller, created.event(audit.WebhookCreated, strings.Join(created.Events, ", "))),
			table.Put(hookKind.Encode(hookKey(team.ID, created.ID), created), table.Absent),
			table.Put(progressKind.Encode(progressKey(created.ID), progress{Cursor: cursor.Spell(team.ID), Converted: converted}), table.Absent))
	})
	return document, problem.Wrap(err, "store a webhook of team %s", team.ID)
}

func (s *Service) check(team named.Ref, request contract.NewWebhook) error {
	if !s.log.IsOn() && slices.ContainsFunc(request.Events, isLogged) {
		return clicklog.ErrOff
	}
	if err := checkURL(s.sender.guard, request.URL); err != nil {
		return err
	}
	for _, event := range request.Events {
		if !slices.Contains(contract.WebhookEvents, event) {
			return problem.Invalid("events", "unknown_event",
				"There is no event %s. Hop sends %s.", problem.Quote(event), strings.Join(contract.WebhookEvents, ", "))
		}
		if team == account.Anonymous && event != contract.LinkClicked {
			return problem.Invalid("events", "unknown_event", "For links that were created with no key, Hop sends only %s.", contract.LinkClicked)
		}
	}
	return nil
}

// makeRoom returns the write that lets a team have one more hook.
func (s *Service) makeRoom(ctx context.Context, team named.Ref) (table.Write, error) {
	guard, err := table.Guard(ctx, s.table, HooksPartition+"#"+team.ID)
	if err != nil {
		return guard, err
	}
	hooks, err := loadHooks(ctx, s.table, team.ID)
	if err == nil && len(hooks) >= maxHooks {
		err = problem.New(http.StatusConflict, "too_many_webhooks", "A team can have %d webhooks. Delete one first.", maxHooks)
	}
	return guard, err
}

// List describes a team's hooks.
func (s *Service) List(ctx context.Context, caller account.Caller, teamName string) (contract.Webhooks, error) {
	team, err := s.team(ctx, caller, teamName)
	if err != nil {
		return contract.Webhooks{}, err
	}
	hooks, err := loadHooks(ctx, s.table, team.ID)
	if err != nil {
		return contract.Webhooks{}, err
	}
	list := contract.Webhooks{Webhooks: make([]contract.Webhook, len(hooks))}
	for i, h := range hooks {
		if list.Webhooks[i], err = s.describe(ctx, h); err != nil {
			return contract.Webhooks{}, err
		}
	}
	return list, nil
}

// Get describes a hook.
func (s *Service) Get(ctx context.Context, caller account.Caller, name Name) (contract.Webhook, error) {
	found, _, err := s.find(ctx, caller, name)
	if err != nil {
		return contract.Webhook{}, err
	}
	return s.describe(ctx, found)
}

// Edit pauses a hook, or resumes it where it stopped.
func (s *Service) Edit(ctx context.Context, caller account.Caller, name Name, patch contract.WebhookPatch) (contract.Webhook, error) {
	var before, after hook
	err := table.Retry(func() (err error) {
		var version string
		if before, version, err = s.find(ctx, caller, name); err != nil {
			return err
		}
		after = before
		if patch.Paused.Value {
			after.PausedAt = cmp.Or(before.PausedAt, s.now().UTC())
		} else if patch.Paused.Present {
			after.PausedAt = time.Time{}
		}
		if err := contract.Parse(&after.Headers, patch.Headers, parseHeaders); err != nil {
			return err
		}
		changed := audit.Changed(map[string]bool{
			"paused":  after.isPaused() && !before.isPaused(),
			"resumed": before.isPaused() && !after.isPaused(),
			"headers": !maps.Equal(before.Headers, after.Headers),
		})
		if changed == "" {
			return nil
		}
		edited := s.accounts.Record(caller, after.event(audit.WebhookEdited, changed))
		return s.table.Write(ctx, table.Put(hookKind.Encode(hookKey(after.Team.ID, after.ID), after), version), edited)
	})
	if err == nil && patch.Paused.Present && !after.isPaused() {
		err = s.resume(ctx, before)
	}
	if err != nil {
		return contract.Webhook{}, err
	}
	return s.describe(ctx, after)
}

// resume ends the wait after a failure, and leaves word if the pause has outlasted the log.
func (s *Service) resume(ctx context.Context, was hook) error {
	return s.update(ctx, was, func(state *progress) {
		was.PausedAt = cmp.Or(state.GoneAt, was.PausedAt)
		state.RetryAt, state.GoneAt = time.Time{}, time.Time{}
		if was.isPaused() && was.wantsChanges() && was.PausedAt.AddDate(0, 0, journal.NoticeDays).Before(s.now()) {
			const cause = "The pause was longer than the %d days that changes wait. Older ones may be lost."
			state.remember(loss(s.now(), contract.LinkEdited, fmt.Sprintf(cause, journal.NoticeDays)))
		}
		if was.isPaused() && was.wantsClicks() && was.PausedAt.Before(s.log.Horizon()) {
			const cause = "The pause was longer than the %d days of the click log. Any older clicks cannot be sent."
			state.remember(loss(s.now(), contract.LinkClicked, fmt.Sprintf(cause, s.log.Days())))
		}
	})
}

// Delete removes a hook. A message that is on its way may still arrive.
func (s *Service) Delete(ctx context.Context, caller account.Caller, name Name) error {
	found, _, err := s.find(ctx, caller, name)
	if table.DamageIn(err) != nil { // It may have wanted any event.
		found = hook{ID: name.ID, Events: contract.WebhookEvents}
		found.Team, err = s.team(ctx, caller, name.Team)
	}
	if err != nil {
		return err
	}
	writes := append(found.deletion(), s.accounts.Record(caller, found.event(audit.WebhookDeleted, "")))
	if found.wantsChanges() { // Other instances go on writing notices for a few seconds.
		writes = append(writes, due.Chores.Add(due.Chore{PurgeNotices: found.ID}, s.now().Add(time.Minute)))
	}
	err = table.Retry(func() error { return s.write(ctx, found, account.Listener{HookID: found.ID}, writes...) })
	return problem.Wrap(err, "delete webhook %s", found.ID)
}

// Test sends a message with no clicks, and returns how that went. A success ends the wait after earlier failures.
func (s *Service) Test(ctx context.Context, caller account.Caller, name Name) (contract.Delivery, error) {
	found, _, err := s.find(ctx, caller, name)
	if err != nil {
		return contract.Delivery{}, err
	}
	limit := ratelimit.Limit{Name: "webhook-tests#" + caller.User.ID, Most: testsPerMinute, Window: time.Minute, What: "tests a minute"}
	if err := s.accounts.Limits.Take(ctx, caller, 1, limit); err != nil {
		return contract.Delivery{}, err
	}

	result := s.sender.send(ctx, found, newMessageID(), contract.WebhookMessage{
		Type:      contract.WebhookTest,
		Timestamp: s.now().UTC().Truncate(time.Millisecond),
		Data:      contract.WebhookData{Clicks: []contract.Click{}},
	})
	return result.document(), s.update(ctx, found, func(state *progress) {
		state.remember(result)
		if result.Error == "" {
			state.RetryAt = time.Time{}
		}
	})
}

func (s *Service) update(ctx context.Context, h hook, change func(*progress)) error {
	err := updateProgress(ctx, s.table, h.ID, func(state *progress) ([]table.Write, error) {
		change(state)
		return nil, nil
	})
	if errors.Is(err, table.ErrNotFound) {
		return problem.NotFound("webhook", h.ID)
	}
	return err
}

// Deliveries returns a hook's latest attempts.
func (s *Service) Deliveries(ctx context.Context, caller account.Caller, name Name) (contract.Deliveries, error) {
	found, _, err := s.find(ctx, caller, name)
	if err != nil {
		return contract.Deliveries{}, err
	}
	state, _, err := loadProgress(ctx, s.table, found.ID)
	list := contract.Deliveries{Deliveries: []contract.Delivery{}}
	for _, made := range state.Attempts {
		list.Deliveries = append(list.Deliveries, made.document())
	}
	return list, err
}
