package report

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/analytics/click"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// A shared report has limits of its own, since its readers have no key.
const viewsPerMinute = 60

// errNotShared is the one answer for every report that cannot be read, so that it tells nothing about the team.
var errNotShared = problem.New(http.StatusNotFound, "not_shared",
	"There is no report at this address. It may have expired or been revoked. Ask whoever shared it for a new one.")

// Shared is what the address of a shared report shows.
type Shared struct {
	contract.TagStats
	ExpiresAt time.Time
}

// ReadShared returns the figures of a shared report, with so many links at most. token is the end of its address.
// Only the query's range counts: filters would let a reader test guesses at what the report leaves out.
func (s *Service) ReadShared(ctx context.Context, token string, query contract.StatsQuery, limit int) (Shared, error) {
	record, err := s.openShare(ctx, token)
	if err != nil {
		return Shared{}, err
	}
	views := ratelimit.Limit{Name: "views#" + record.ID, Most: viewsPerMinute, Window: time.Minute, What: "views a minute for each report"}
	if err := s.Limiter.Take(ctx, 1, views); err != nil {
		return Shared{}, err
	}

	query.Filters = nil
	asked := statsRequest{team: record.Team, limit: limit, query: query, isShared: true}
	asked.charge = s.chargeToTeam(ctx, record.Team, "a team's shared reports")
	if asked.link, err = s.sharedLink(ctx, record); err != nil {
		return Shared{}, err
	}
	if record.Tag != "" {
		asked.tags = []string{record.Tag}
	}
	figures, err := s.answer(ctx, asked)
	figures.Team = ""
	return Shared{TagStats: figures, ExpiresAt: record.ExpiresAt}, err
}

func (s *Service) openShare(ctx context.Context, token string) (share, error) {
	teamID, secret, _ := strings.Cut(token, "-")
	if !table.IsID(teamID) && teamID != account.Anonymous.ID {
		return share{}, errNotShared
	}
	record, _, err := shareKind.Load(ctx, s.Links, shareKey(teamID, shareID(secret)))
	if err != nil {
		return record, err
	}
	if !record.ExpiresAt.After(s.Now()) {
		return record, errNotShared
	}

	bans, err := s.Bans.Get(ctx, time.Second)
	if err != nil {
		return record, err
	}
	if bans.StopsTeam(teamID) {
		return record, errNotShared
	}
	return record, nil
}

// sharedLink returns the link of a report, or nil if it is about a tag. A report ends when its link is deleted or moved.
func (s *Service) sharedLink(ctx context.Context, record share) (*link.Link, error) {
	if record.LinkID == "" {
		return nil, nil
	}
	found, err := s.links.Get(ctx, link.NameOfKey(record.LinkKey))
	if err != nil && !errors.Is(err, table.ErrNotFound) && !table.Skip(ctx, err) {
		return nil, err
	}
	if found.ID != record.LinkID || found.IsTombstone() || found.Team.ID != record.Team.ID {
		return nil, errNotShared
	}
	if found.UpdatedAt.Before(record.CreatedAt) {
		return &found, nil
	}

	hasLeft, err := s.links.HasLeftSince(ctx, found.ID, record.CreatedAt)
	if hasLeft {
		return nil, errNotShared
	}
	return &found, err
}

// keepPublic takes out of a shared report each destination that no public link of it has now. The breakdowns do not say which link
// a row is from. So if a protected link is among the clicked ones, all destinations go.
// If one of those is protected or once was, the campaign values that no public link has go too.
func (s *Service) keepPublic(ctx context.Context, figures *contract.Stats, members, clicked []member) (err error) {
	keep := func(rows *[]contract.Share, nameOf func(click.LinkFacts) string) {
		isPublic := map[string]bool{}
		for _, m := range members {
			for _, facts := range m.facts {
				isPublic[nameOf(facts)] = true
			}
		}
		*rows = slices.DeleteFunc(*rows, func(row contract.Share) bool { return !isPublic[row.Name] })
	}
	keep(&figures.Destinations, func(facts click.LinkFacts) string { return facts.Destination })
	mayHoldSecrets := slices.ContainsFunc(clicked, func(m member) bool { return m.isProtected })
	if mayHoldSecrets {
		figures.Destinations = []contract.Share{}
	} else {
		mayHoldSecrets, err = s.wasAnyGated(ctx, clicked)
	}
	if mayHoldSecrets {
		keep(&figures.Campaigns, func(facts click.LinkFacts) string { return facts.Campaign })
		keep(&figures.Sources, func(facts click.LinkFacts) string { return facts.Source })
		keep(&figures.Mediums, func(facts click.LinkFacts) string { return facts.Medium })
	}
	return err
}

// wasAnyGated reads the histories of the links that have been edited. Where those are too many to read, it says yes.
func (s *Service) wasAnyGated(ctx context.Context, members []member) (bool, error) {
	const mostRead = 100
	edited := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !m.isEdited })
	if len(edited) > mostRead {
		return true, nil
	}
	for _, m := range edited {
		if wasGated, err := s.links.WasGated(ctx, m.id); wasGated || err != nil {
			return true, err
		}
	}
	return false, nil
}
