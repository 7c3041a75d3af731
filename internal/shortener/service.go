// Package shortener is what users do with links: make, read, edit and delete them, each within their rights.
// The API, the dashboard and the YOURLS endpoint are fronts to it.
package shortener

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/account"
	"hoplink/internal/ban"
	"hoplink/internal/contract"
	"hoplink/internal/destination"
	"hoplink/internal/link"
	"hoplink/internal/linkstore"
	"hoplink/internal/problem"
	"hoplink/internal/reputation"
	"hoplink/internal/settings"
	"hoplink/internal/shortcode"
	"hoplink/internal/stats"
	"hoplink/internal/table"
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
	statistics table.Table
	codes      *shortcode.Allocator
	accounts   *account.Directory
	bans       *ban.Cache
	reputation *reputation.Checker
	parser     destination.Parser
	settings   settings.Settings
	now        func() time.Time
}

// New returns the service. The checker may be nil.
func New(links, statistics table.Table, accounts *account.Directory, bans *ban.Cache, checker *reputation.Checker, s settings.Settings, now func() time.Time) *Service {
	return &Service{
		links: linkstore.New(links), statistics: statistics, codes: shortcode.NewAllocator(links, s.Alphabet),
		accounts: accounts, bans: bans, reputation: checker,
		parser: destination.Parser{Schemes: s.Schemes, BaseURL: s.BaseURL}, settings: s, now: now,
	}
}

// find returns a link that the caller may see. Another team's link is as absent as one that never was.
func (s *Service) find(ctx context.Context, caller account.Caller, scope account.Scope, code string) (link.Link, error) {
	if err := caller.Require(scope); err != nil {
		return link.Link{}, err
	}
	found, err := s.links.Named(ctx, code)
	if errors.Is(err, table.ErrNotFound) || err == nil && (found.IsTombstone() || !caller.Admin && found.Team.ID != caller.Team.ID) {
		return link.Link{}, problem.NotFound("link", code)
	}
	return found, err
}

// Get describes a link.
func (s *Service) Get(ctx context.Context, caller account.Caller, code string) (contract.Link, error) {
	found, err := s.find(ctx, caller, account.Read, code)
	if err != nil {
		return contract.Link{}, err
	}
	return s.describe(ctx, found)
}

// List returns a page of a team's links.
func (s *Service) List(ctx context.Context, caller account.Caller, query contract.LinkQuery) (contract.LinkPage, error) {
	if err := caller.Require(account.Read); err != nil {
		return contract.LinkPage{}, err
	}
	team, err := s.accounts.TeamFor(ctx, caller, query.Team)
	if err != nil {
		return contract.LinkPage{}, err
	}
	if _, err := link.ParseText("q", query.Text, 200); err != nil {
		return contract.LinkPage{}, err
	}
	page, err := s.links.List(ctx, linkstore.Filter{Team: team, Text: query.Text, Tag: query.Tag}, query.Cursor, query.Limit)
	if err != nil {
		return contract.LinkPage{}, err
	}
	result := contract.LinkPage{Links: make([]contract.Link, len(page.Links)), Next: page.Next}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, found := range page.Links {
		group.Go(func() (err error) {
			result.Links[i], err = s.describe(ctx, found)
			return err
		})
	}
	return result, group.Wait()
}

// History returns a page of what has happened to a link.
func (s *Service) History(ctx context.Context, caller account.Caller, code, cursor string) (contract.History, error) {
	const pageSize = 50
	found, err := s.find(ctx, caller, account.Read, code)
	if err != nil {
		return contract.History{}, err
	}
	edits, next, err := s.links.History(ctx, found.ID, cursor, pageSize)
	history := contract.History{Next: next, Events: link.Convert(edits, func(edit linkstore.Event) contract.Event {
		changes := link.Convert(edit.Changes, func(change linkstore.Change) contract.Change { return contract.Change(change) })
		return contract.Event{At: edit.At.UTC().Truncate(time.Millisecond), By: edit.By, Action: "edited", Changes: changes}
	})}
	if next == "" { // The link itself records its making, which saves every create a transaction.
		history.Events = append(history.Events, contract.Event{At: found.CreatedAt.Truncate(time.Millisecond), By: found.CreatedBy.Name, Action: "created"})
	}
	return history, err
}

// describe adds to the document what other items know: clicks, uses and bans.
func (s *Service) describe(ctx context.Context, l link.Link) (contract.Link, error) {
	document := s.document(l)
	total, err := stats.Total(ctx, s.statistics, l.ID)
	if err != nil {
		return contract.Link{}, err
	}
	document.Clicks, document.Bots = document.Clicks+total.Clicks, total.Bots
	if document.State != string(link.Active) {
		return document, nil
	}
	bans, err := s.bans.Get(ctx, bansFreshFor)
	if err != nil {
		return contract.Link{}, err
	}
	usedUp, err := s.links.IsUsedUp(ctx, l)
	switch {
	case bans.Stops(&l):
		document.State = string(link.Blocked)
	case usedUp:
		document.State = string(link.UsedUp)
	}
	return document, err
}

func (s *Service) document(l link.Link) contract.Link {
	timeOrNil := func(t time.Time) *time.Time {
		if t.IsZero() {
			return nil
		}
		return &t
	}
	document := contract.Link{
		Code: l.Code, ShortURL: link.ShortURL(s.settings.BaseURL, l.Code), URL: l.URL, Title: l.Title, Tags: l.Tags,
		State: string(l.State(s.now())), Clicks: l.ImportedClicks,
		CreatedAt: l.CreatedAt.Truncate(time.Millisecond), ExpiresAt: timeOrNil(l.ExpiresAt), ActiveFrom: timeOrNil(l.ActiveFrom),
		Team: l.Team.Name, CreatedBy: l.CreatedBy.Name, Disabled: l.Disabled, Blocked: l.Blocked,
		RedirectStatus: l.RedirectStatus, ForwardQuery: l.ForwardQuery,
		MaxClicks: l.MaxClicks, HasPassword: l.PasswordHash != "", UTM: contract.UTM(l.UTM),
		Viewers: link.Convert(l.Viewers, func(user link.Ref) string { return user.Name }),
		Rules:   link.Convert(l.Rules, func(rule link.Rule) contract.Rule { return contract.Rule(rule) }),
		Split:   link.Convert(l.Split, func(arm link.Arm) contract.Arm { return contract.Arm(arm) }),
		ETag:    etag(l),
	}
	if l.IsAlias {
		document.Alias = l.Code
	}
	return document
}

func etag(l link.Link) string { return `"` + l.Version + `"` }
