package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/erasure"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// MaxLinks is how many links an answer lists at most, and how many can share the tags that it is about.
const MaxLinks = 25_000

const (
	// freeLinks is how many links an answer can list and still count as one call.
	freeLinks    = 100
	linksPerRead = 100
)

// statsRequest is a question whose asker's rights have been checked.
type statsRequest struct {
	// team is the one that the answer names, and teams are those that it covers.
	team  named.Ref
	teams []named.Ref
	// With neither a link nor tags, it is about the whole team.
	link *link.Link
	tags []string
	// domains leaves out the links of other domains. It is not for a single link.
	domains link.Scope
	// limit is how many links to list. Zero lists all.
	limit int
	query contract.StatsQuery
	// charge counts reads of the table against the asker's limit.
	charge func(reads int) error
	// payer names that limit.
	payer string
	// isShared leaves out whatever is not public now.
	isShared bool
}

func (s *Service) answer(ctx context.Context, asked statsRequest) (result contract.TagStats, err error) {
	if asked.teams == nil {
		asked.teams = []named.Ref{asked.team}
	}
	question, err := s.parse(ctx, asked)
	if err != nil {
		return result, err
	}
	// What a tag costs is known only once its links have been found, so a refusal is remembered and not worked out again.
	if refused, wasRefused := s.refusals.GetIfPresent(asked.costName(question)); wasRefused && s.Now().Before(refused.until) {
		return result, refused.problem.After(refused.until.Sub(s.Now()))
	}
	end, err := busy.Statistics.Begin(busy.For(ctx, asked.team.ID))
	if err != nil {
		return result, err
	}
	defer end()

	if asked.link == nil && len(asked.tags) == 0 {
		question.Filter.Domains = asked.domains
		result, err = s.answerForTeam(ctx, asked, question)
	} else {
		result, err = s.answerForLinks(ctx, asked, question)
	}
	if refusal := problem.From(err); err != nil && refusal.Status == http.StatusTooManyRequests {
		s.refusals.Set(asked.costName(question), rememberedRefusal{refusal, s.Now().Add(min(refusal.RetryAfter, time.Minute))})
	}
	result.Note = strings.TrimSpace(result.Note + " " + table.DamageNote(ctx))
	result.Team = asked.team.Name
	if len(asked.tags) > 0 {
		result.Tag = asked.tags[0]
	}
	return result, err
}

func (asked statsRequest) teamIDs() []string {
	return lists.Convert(asked.teams, func(team named.Ref) string { return team.ID })
}

// costName is the same for two requests that cost the same payer the same.
func (asked statsRequest) costName(question stats.Question) string {
	var linkID string
	if asked.link != nil {
		linkID = asked.link.ID
	}
	return table.Hash(asked.payer, asked.team.ID, linkID, fmt.Sprint(asked.tags, asked.limit, asked.query.Filters, question.Period.Weeks()))
}

type rememberedRefusal struct {
	problem *problem.Problem
	until   time.Time
}

func (s *Service) parse(ctx context.Context, asked statsRequest) (question stats.Question, err error) {

	question.AllNames = asked.query.AllNames
	question.Charge = func(clicks int) error { return asked.charge(clicks / clicksPerRead) }
	// A script that reads thousands of links outside UTC must not be refused, so this limit costs only exactness.
	question.MayRefine = func(clicks int) bool { return s.chargeToTeam(ctx, asked.team, "refining")(clicks/clicksPerRead) == nil }
	if question.Period, err = stats.ParsePeriod(asked.query, s.Now()); err != nil {
		return question, err
	}
	question.Filter, err = stats.ParseFilter(asked.query)
	return question, err
}

func (s *Service) answerForTeam(ctx context.Context, asked statsRequest, question stats.Question) (contract.TagStats, error) {
	teamIDs := asked.teamIDs()
	answer, err := stats.Sum(ctx, question, teamIDs, func(ctx context.Context, ofTeam stats.Question) (_ stats.Answer, err error) {
		if ofTeam.Erased, err = erasure.Hidden(ctx, s.Links, ofTeam.TeamID); err != nil {
			return stats.Answer{}, err
		}
		return s.stats.OfTeam(ctx, ofTeam)
	})
	if err != nil {
		return contract.TagStats{}, err
	}
	listed := firstOf(answer.Links, asked.limit)
	if len(listed) > MaxLinks {
		return contract.TagStats{}, problem.Invalid("from", "too_many_links",
			"%d links were clicked in this range, and Hop lists %d at most. Choose a shorter range.", len(listed), MaxLinks)
	}
	if err := asked.charge(max(len(listed)-freeLinks, 0)); err != nil {
		return contract.TagStats{}, err
	}

	result := contract.TagStats{Stats: answer.Stats, LinkCount: len(answer.Links), Links: []contract.LinkTotal{}}
	for some := range slices.Chunk(listed, linksPerRead) {
		names := lists.Convert(some, func(counts *tally.LinkCounts) link.Name { return link.NameOfKey(counts.LinkKey) })
		current, err := s.links.GetAll(ctx, names)
		if err != nil {
			return contract.TagStats{}, err
		}
		for i, counts := range some {
			found := current[names[i]]
			isGone := found.ID != counts.ID || found.IsTombstone() || !slices.Contains(teamIDs, found.Team.ID)
			if isGone {
				found = link.Link{Name: names[i]}
			}
			total := s.describe(&found)
			total.Clicks = counts.Clicks
			total.Bots = counts.Bots
			total.Gone = isGone
			result.Links = append(result.Links, total)
			result.ImportedClicks += found.ImportedClicks
		}
	}
	return result, nil
}

func (s *Service) answerForLinks(ctx context.Context, asked statsRequest, question stats.Question) (contract.TagStats, error) {
	members, err := s.members(ctx, asked)
	if err != nil {
		return contract.TagStats{}, err
	}
	onAnyDomain := len(members)
	members = slices.DeleteFunc(members, func(m member) bool { return !asked.domains.Has(m.total.Name()) })
	if asked.link == nil {
		if err := asked.charge(len(members) * question.Period.Weeks()); err != nil {
			return contract.TagStats{}, err
		}
	}
	linkIDs := map[string][]string{}
	for _, m := range members {
		linkIDs[m.teamID] = append(linkIDs[m.teamID], m.id)
	}
	teamIDs := asked.teamIDs()
	if len(linkIDs) > 0 {
		teamIDs = slices.Sorted(maps.Keys(linkIDs))
	}
	answer, err := stats.Sum(ctx, question, teamIDs, func(ctx context.Context, ofTeam stats.Question) (stats.Answer, error) {
		return s.stats.OfLinks(ctx, ofTeam, linkIDs[ofTeam.TeamID]...)
	})
	if err != nil {
		return contract.TagStats{}, err
	}

	countsByID := map[string]tally.Counts{}
	for _, counts := range answer.Links {
		countsByID[counts.ID] = counts.Counts
	}
	result := contract.TagStats{Stats: answer.Stats, LinkCount: len(members), Links: make([]contract.LinkTotal, len(members))}
	var clicked []member
	for i, m := range members {
		m.total.Clicks = countsByID[m.id].Clicks
		m.total.Bots = countsByID[m.id].Bots
		if asked.isShared && m.isProtected {
			m.total.URL, m.total.Title = "", ""
		}
		if m.total.Clicks > 0 || answer.Note != "" { // A note can mean clicks from outside the range.
			clicked = append(clicked, m)
		}
		result.Links[i] = m.total
		result.ImportedClicks += m.importedClicks
	}
	if asked.isShared {
		if err := s.keepPublic(ctx, &result.Stats, members, clicked); err != nil {
			return contract.TagStats{}, err
		}
	}
	slices.SortStableFunc(result.Links, func(a, b contract.LinkTotal) int { return cmp.Compare(b.Clicks, a.Clicks) })
	result.Links = firstOf(result.Links, asked.limit)
	if len(members) < onAnyDomain && asked.query.Domain == "" {
		result.Note = strings.TrimSpace(result.Note + " Links on other domains have the tag too, and are left out. domain=* includes them.")
	}
	return result, nil
}

// WithinBytes cuts the list of links to what an answer on Lambda can hold, and says so.
func WithinBytes(result contract.TagStats) contract.TagStats {
	const most, besidesText = 5 << 20, 110 // The rest of a row, with its quotes escaped as Lambda's reply has them.
	bytes := 0
	for i, row := range result.Links {
		if bytes += besidesText + len(row.Code) + len(row.ShortURL) + len(row.URL) + len(row.Title); bytes > most {
			result.Links = result.Links[:i]
			result.Note = strings.TrimSpace(fmt.Sprintf("%s Only the %d most clicked links are listed. The figures are of all.", result.Note, i))
			break
		}
	}
	return result
}

func firstOf[Link any](links []Link, limit int) []Link {
	if limit == 0 {
		return links
	}
	return links[:min(len(links), limit)]
}

func (s *Service) describe(l *link.Link) contract.LinkTotal {
	return contract.LinkTotal{
		Code:       l.Code,
		LinkDomain: contract.DomainOf(s.domains, l.Name),
		ShortURL:   s.domains.ShortURL(l.Name),
		URL:        l.URL,
		Title:      l.Title,
	}
}
