package report

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"hoplink/internal/account"
	"hoplink/internal/analytics/erasure"
	"hoplink/internal/analytics/stats"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// MaxTagLinks is how many links can share the tags that an answer is about.
const MaxTagLinks = 500_000

// statsRequest is a question whose asker's rights have been checked.
type statsRequest struct {
	// team is the one that the answer names, and teams are those that it covers.
	team  named.Ref
	teams []named.Ref
	// With neither a link nor tags, it is about the whole team.
	link *link.Link
	tags []string
	// isWholeHistory has the link's clicks count in whatever team.
	isWholeHistory bool
	// domains leaves out the links of other domains. It is not for a single link.
	domains link.Scope
	// limit is how many links to list. Zero lists all, in parts if they are many.
	limit int
	query contract.StatsQuery
	// isShared leaves out whatever is not public now.
	isShared         bool
	hidesConversions bool
}

func (asked *statsRequest) isOfWholeTeams() bool { return asked.link == nil && len(asked.tags) == 0 }

func (s *Service) answer(ctx context.Context, asked statsRequest) (result contract.TagStats, err error) {
	if asked.teams == nil {
		asked.teams = []named.Ref{asked.team}
	}
	question, err := stats.ParseQuestion(asked.query, s.Now())
	if err != nil {
		return result, err
	}
	question.Moves, question.Erased, question.Conversions = s.links.Moves, erasure.HiddenIn(s.Links), asked.conversions()
	if asked.isOfWholeTeams() {
		question.Filter.Domains = asked.domains
	}
	end, err := busy.Statistics.Begin(busy.For(ctx, asked.team.ID))
	if err != nil {
		return result, err
	}
	defer end()

	subjects, hasOtherDomains, err := s.subjects(ctx, &asked)
	if err != nil {
		return result, err
	}
	ranked := linksOf(subjects)
	former, err := s.formerSubjects(ctx, &asked, ranked)
	if err != nil {
		return result, err
	}
	answer, err := s.Statistics.Answer(ctx, question, append(subjects, former...)...)
	if err != nil {
		return result, err
	}
	result = contract.TagStats{Team: asked.team.Name, Stats: answer.Stats, Unknown: answer.UnknownLink}
	if len(asked.tags) > 0 {
		result.Tag = asked.tags[0]
	}
	if asked.team.ID == contract.AllTeams {
		result.Teams = answer.Teams
	}
	ranked = rank(answer, ranked, asked.isOfWholeTeams())
	if err := s.list(ctx, &asked, ranked, &result); err != nil {
		return result, err
	}
	if s.showsVariants(&asked) {
		if result.Variants, result.Verdict, err = s.Statistics.Test(ctx, question, asked.link); err != nil {
			return result, err
		}
	}
	if asked.isShared {
		if err := s.keepPublic(ctx, &asked, &result.Stats, ranked); err != nil {
			return result, err
		}
	}
	if hasOtherDomains && asked.query.Domain == "" {
		addNote(&result.Stats, "Links on other domains have the tag too, and are left out. domain=* includes them.")
	}
	addNote(&result.Stats, table.DamageNote(ctx))
	return result, keepPartOfBreakdown(&result.Stats, asked.query)
}

// conversions keeps a link that tracks none as it was, whatever the rest of its team does.
func (asked *statsRequest) conversions() stats.Conversions {
	switch {
	case asked.hidesConversions:
		return stats.NoConversions
	case asked.link == nil:
		return stats.ConversionsIfTeamHasAny
	case asked.link.TrackConversions:
		return stats.ConversionsAlways
	}
	return stats.ConversionsIfAnyCount
}

func (s *Service) showsVariants(asked *statsRequest) bool {
	isWanted := asked.query.Whole == "" || asked.query.Whole == contract.VariantsTable
	hasSplit := asked.link != nil && len(asked.link.Split) > 0
	return isWanted && hasSplit && s.log.IsOn() && !asked.hidesConversions && (!asked.isShared || !s.isProtected(asked.link))
}

func addNote(to *contract.Stats, note string) { to.Note = strings.TrimSpace(to.Note + " " + note) }

// subjects returns each team's part in a request. Of a tag, it leaves out the teams that have no such link.
func (s *Service) subjects(ctx context.Context, asked *statsRequest) (subjects []stats.Subject, hasOtherDomains bool, err error) {
	switch {
	case len(asked.tags) > contract.MaxTags:
		return nil, false, problem.Invalid("tag", "too_many_tags", "A request can name %d tags at most.", contract.MaxTags)
	case asked.isOfWholeTeams():
		return lists.Convert(asked.teams, func(team named.Ref) stats.Subject { return stats.Subject{Team: team} }), false, nil
	case asked.link != nil && !link.HasTags(asked.link.Tags, asked.tags):
		return nil, false, nil
	case asked.link != nil:
		one := stats.Subject{Team: asked.link.Team, Links: []linkstore.Member{linkstore.MemberOf(asked.link)}}
		if one.IsWholeHistory = asked.isWholeHistory; one.IsWholeHistory {
			one.FormerTeamIDs, err = s.formerTeamIDs(ctx, asked.link)
		}
		return []stats.Subject{one}, false, err
	}

	subjects = make([]stats.Subject, len(asked.teams))
	var found atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, team := range asked.teams {
		group.Go(func() (err error) {
			subjects[i].Team = team
			subjects[i].Links, err = s.finder.Members(ctx, team, asked.tags, MaxTagLinks-int(found.Load()))
			found.Add(int64(len(subjects[i].Links)))
			return err
		})
	}
	if err := group.Wait(); errors.Is(err, linkstore.ErrTooManyMembers) {
		return nil, false, problem.Invalid("tag", "too_many_links", "More than %d links have the tag %s, which is too many for one request. "+
			"Add a second tag, or ask a warehouse: see docs/warehouse.md.", MaxTagLinks, problem.Quote(asked.tags[0]))
	} else if err != nil {
		return nil, false, err
	}
	for i, subject := range subjects {
		subjects[i].Links = slices.DeleteFunc(subject.Links, func(m linkstore.Member) bool { return !asked.domains.Has(m.Name) })
		hasOtherDomains = hasOtherDomains || len(subjects[i].Links) < len(subject.Links)
	}
	return slices.DeleteFunc(subjects, func(subject stats.Subject) bool { return len(subject.Links) == 0 }), hasOtherDomains, nil
}

// formerSubjects returns, in a request about some links of all teams, the parts of the teams that those have left.
func (s *Service) formerSubjects(ctx context.Context, asked *statsRequest, links []rankedLink) (subjects []stats.Subject, err error) {
	if asked.team.ID != contract.AllTeams || len(links) > stats.MaxLinksRead {
		return nil, nil
	}
	left := make([]*link.Link, len(links))
	err = s.readLinks(ctx, asked, links, func(i int, found *link.Link) {
		if found != nil && found.FormerTeams != nil {
			left[i] = found
		}
	})
	left = slices.DeleteFunc(left, func(l *link.Link) bool { return l == nil })
	for _, team := range asked.teams {
		subject := stats.Subject{Team: team, HaveLeft: true}
		for _, l := range left {
			if l.Team.ID != team.ID && slices.Contains(l.FormerTeams, team) {
				subject.Links = append(subject.Links, linkstore.MemberOf(l))
			}
		}
		if subject.Links != nil {
			subjects = append(subjects, subject)
		}
	}
	return subjects, err
}

// formerTeamIDs returns those of the other teams that have had a link.
func (s *Service) formerTeamIDs(ctx context.Context, l *link.Link) ([]string, error) {
	if l.UpdatedAt.IsZero() && l.FormerTeams == nil {
		return nil, nil
	}
	teams, err := TeamsThatHad(ctx, s.links, s.Accounts.Teams, l)
	if err != nil {
		return nil, err
	}
	return lists.Convert(teams[1:], func(team named.Ref) string { return team.ID }), nil
}

// TeamsThatHad returns a link's team, and then the others that can have its clicks.
func TeamsThatHad(ctx context.Context, links *linkstore.Store, known *account.Teams, l *link.Link) ([]named.Ref, error) {
	names, err := links.FormerTeams(ctx, l.ID)
	if err != nil {
		return nil, err
	}
	teams := []named.Ref{l.Team}
	for _, name := range append(names, lists.Convert(l.FormerTeams, func(team named.Ref) string { return team.Name })...) {
		team, exists, err := known.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		if exists && !slices.Contains(teams, team) {
			teams = append(teams, team)
		}
	}
	return teams, nil
}
