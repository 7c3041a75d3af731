// Package report is what users ask about clicks, each within their rights: statistics, the feed and shared reports.
package report

import (
	"cmp"
	"context"
	"time"

	"github.com/maypok86/otter/v2"

	"hoplink/internal/account"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/base/named"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/ban"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// clicksPerRead turns clicks that are read from the log into the unit of the limit on bulk reads.
const clicksPerRead = 1000

// Service answers for one deployment.
type Service struct {
	Dependencies
	links   *linkstore.Store
	finder  *linkstore.Finder
	stats   *stats.Store
	log     *clicklog.Log
	domains link.Domains
	// refusals holds the requests that a limit has just refused, by their costName.
	refusals *otter.Cache[string, rememberedRefusal]
}

// LinkFinder finds a link on which a caller may do something.
type LinkFinder interface {
	Find(ctx context.Context, caller account.Caller, action account.Action, name link.Name) (link.Link, error)
}

// Dependencies are what the service is built on.
type Dependencies struct {
	Links, Statistics table.Table
	Finder            LinkFinder
	Accounts          *account.Directory
	Bans              *ban.Cache
	Limiter           *ratelimit.Limiter
	Settings          settings.Settings
	Now               func() time.Time
}

// New returns the service.
func New(d Dependencies) *Service {
	return &Service{
		Dependencies: d,
		domains:      link.DomainsOf(d.Settings),
		refusals:     otter.Must(&otter.Options[string, rememberedRefusal]{MaximumSize: 10_000}),
		links:        linkstore.New(d.Links),
		finder:       linkstore.NewFinder(d.Links),
		stats:        stats.New(d.Statistics, d.Settings.ClickLogDays, d.Now),
		log:          clicklog.New(d.Statistics, d.Settings.ClickLogDays, d.Now),
	}
}

// OfLink returns a link's statistics.
func (s *Service) OfLink(ctx context.Context, caller account.Caller, name link.Name, query contract.StatsQuery) (contract.Stats, error) {
	found, err := s.Finder.Find(ctx, caller, account.ReadLinks, linkNamed(name.Domain, name.Code))
	if err != nil {
		return contract.Stats{}, err
	}
	asked := statsRequest{team: found.Team, link: &found, query: query, charge: s.chargeTo(ctx, caller), payer: caller.User.ID}
	result, err := s.answer(ctx, asked)
	return result.Stats, err
}

// OfTeam compares a team's links, or those that a selection leaves.
func (s *Service) OfTeam(
	ctx context.Context, caller account.Caller, selection contract.Selection, query contract.StatsQuery,
) (contract.TagStats, error) {
	var teams []named.Ref
	var chosen *link.Link
	var err error
	team := named.Ref{ID: contract.AllTeams, Name: contract.AllTeams}
	if selection.Team == contract.AllTeams {
		teams, err = s.Accounts.Teams.AllFor(ctx, caller, account.ReadLinks, selection.Team)
		selection.Team = ""
	}
	if err == nil && (teams == nil || selection.Code != "") {
		teams = nil
		team, chosen, err = s.findSubject(ctx, caller, account.ReadLinks, selection.Team, linkNamed(query.Domain, selection.Code))
	}
	if err != nil {
		return contract.TagStats{}, err
	}
	var domains link.Scope
	switch {
	case chosen != nil:
	case len(selection.Tags) > 0:
		domains, err = s.domains.ParseScope(query.Domain)
	default:
		domains, err = s.teamScope(query.Domain)
	}
	if err != nil {
		return contract.TagStats{}, err
	}
	return s.answer(ctx, statsRequest{
		team:    team,
		teams:   teams,
		link:    chosen,
		tags:    selection.Tags,
		domains: domains,
		limit:   selection.Limit,
		query:   query,
		charge:  s.chargeTo(ctx, caller),
		payer:   caller.User.ID,
	})
}

// findSubject returns the team that a request is about, and the link if it names one. With no team named, that is the link's.
func (s *Service) findSubject(
	ctx context.Context, caller account.Caller, action account.Action, teamName string, name link.Name,
) (team named.Ref, chosen *link.Link, err error) {
	if teamName != "" || name.Code == "" {
		if team, err = s.Accounts.Teams.For(ctx, caller, action, teamName); err != nil || name.Code == "" {
			return team, nil, err
		}
	}
	found, err := s.Finder.Find(ctx, caller, action, name)
	if err != nil {
		return team, nil, err
	}
	if teamName != "" && found.Team.ID != team.ID {
		return team, nil, s.domains.NotFound(name)
	}
	return found.Team, &found, nil
}

func (s *Service) chargeTo(ctx context.Context, caller account.Caller) func(reads int) error {
	return func(reads int) error { return s.Accounts.Limits.TakeReads(ctx, caller, reads) }
}

// chargeToTeam counts reads that no user answers for against a limit of the team's. No one request takes more than a quarter of it.
func (s *Service) chargeToTeam(ctx context.Context, team named.Ref, purpose string) func(reads int) error {
	const readsPerMinute = 50_000
	limit := ratelimit.Limit{Name: purpose + "#" + team.ID, Most: readsPerMinute, Window: time.Minute, What: "reads a minute for " + purpose}
	return func(reads int) error {
		if reads == 0 {
			return nil
		}
		return s.Limiter.Take(ctx, min(reads, readsPerMinute/4), limit)
	}
}

// linkNamed returns the name that a request's code and domain give. A code alone is on the main domain, whatever else is asked for.
func linkNamed(domain, code string) link.Name {
	if domain == link.AllDomains {
		domain = ""
	}
	return link.NameInRoute(domain, code)
}

// teamScope reads the domain of a question about a whole team. That is about all of its clicks unless it names one of several.
func (s *Service) teamScope(domain string) (link.Scope, error) {
	scope, err := s.domains.ParseScope(cmp.Or(domain, link.AllDomains))
	if !s.domains.HasSeveral() {
		scope = link.Scope{}
	}
	return scope, err
}
