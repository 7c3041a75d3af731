// Package shortener is what users do with links: create, read, edit and delete them, each within their rights.
// The API, the dashboard and the YOURLS endpoint are fronts to it.
package shortener

import (
	"cmp"
	"context"
	"errors"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/journal"
	"hoplink/internal/link"
	"hoplink/internal/link/ban"
	"hoplink/internal/link/destination"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/link/reputation"
	"hoplink/internal/link/shortcode"
	"hoplink/internal/link/site"
	"hoplink/internal/store/table"
)

const (
	// concurrency is how many links of one request are worked on at a time.
	concurrency = 25
	// bansFreshFor is short, so that a new ban refuses links at once.
	bansFreshFor = time.Second
)

// Service is the links of one deployment.
type Service struct {
	links      *linkstore.Store
	table      table.Table
	journal    *journal.Journal
	statistics *stats.Store
	codes      *shortcode.Allocator
	accounts   *account.Directory
	bans       *ban.Cache
	sites      *site.Store
	reputation *reputation.Checker
	parser     destination.Parser
	settings   settings.Settings
	now        func() time.Time
}

// Dependencies are what the service is built on.
type Dependencies struct {
	Links      table.Table
	Statistics *stats.Store
	Accounts   *account.Directory
	Bans       *ban.Cache
	Sites      *site.Store
	// Reputation is nil if no provider is set.
	Reputation *reputation.Checker
	Settings   settings.Settings
	Now        func() time.Time
}

// New returns the service.
func New(d Dependencies) *Service {
	return &Service{
		links:      linkstore.New(d.Links),
		table:      d.Links,
		journal:    journal.New(d.Links, d.Accounts.Log(), d.Now),
		statistics: d.Statistics,
		codes:      shortcode.NewAllocator(d.Links, d.Settings.Alphabet),
		accounts:   d.Accounts,
		bans:       d.Bans,
		sites:      d.Sites,
		reputation: d.Reputation,
		parser:     destination.Parser{Schemes: d.Settings.Schemes, Domains: d.Sites.Domains},
		settings:   d.Settings,
		now:        d.Now,
	}
}

// Find returns a link on which the caller may do the action. Another team's link is as absent as one that never was.
func (s *Service) Find(ctx context.Context, caller account.Caller, action account.Action, name link.Name) (link.Link, error) {
	if err := caller.Authorize(action, account.AnyTeam); err != nil {
		return link.Link{}, err
	}
	found, err := s.links.FindTyped(ctx, s.sites.Resolve(name))
	if err != nil && !errors.Is(err, table.ErrNotFound) {
		return link.Link{}, err
	}
	if err != nil || !caller.May(account.ReadLinks, account.OnLink(&found)) {
		return link.Link{}, s.sites.NotFound(name)
	}
	if !found.IsListed() {
		return link.Link{}, s.explainAbsence(name, &found)
	}
	if err := caller.Authorize(action, account.OnLink(&found)); err != nil {
		return link.Link{}, err
	}
	return found, nil
}

// Get describes a link.
func (s *Service) Get(ctx context.Context, caller account.Caller, name link.Name) (contract.Link, error) {
	found, err := s.Find(ctx, caller, account.ReadLinks, name)
	if err != nil {
		return contract.Link{}, err
	}
	return s.describe(ctx, found)
}

// History returns a page of what has happened to a link.
func (s *Service) History(ctx context.Context, caller account.Caller, name link.Name, cursor string) (contract.History, error) {
	const pageSize = 50
	found, err := s.Find(ctx, caller, account.ReadLinks, name)
	if err != nil {
		return contract.History{}, err
	}
	edits, next, err := s.links.History(ctx, found.ID, cursor, pageSize)
	if err != nil {
		return contract.History{}, err
	}
	history := contract.History{Events: lists.Convert(edits, editDocument), Next: next}
	if next == "" { // The link itself records its creation, which saves every create a transaction.
		creation := contract.Event{At: found.CreatedAt.Truncate(time.Millisecond), By: found.CreatedBy.Name, Action: "created"}
		history.Events = append(history.Events, creation)
	}
	return history, nil
}

func editDocument(edit linkstore.Event) contract.Event {
	return contract.Event{
		At:      edit.At.UTC().Truncate(time.Millisecond),
		By:      edit.By,
		Action:  cmp.Or(edit.Action, "edited"),
		Changes: lists.Convert(edit.Changes, func(change linkstore.Change) contract.Change { return contract.Change(change) }),
	}
}
