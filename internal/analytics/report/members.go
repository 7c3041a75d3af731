package report

import (
	"context"

	"hoplink/internal/analytics/click"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
)

const (
	// Until every link has its pointers, a search for a tag looks through the team's links, and through two million at most.
	maxPages     = 40
	linksPerPage = 5000
	// readsPerPage is about what DynamoDB bills for one such page.
	readsPerPage = 1500
)

// member is what an answer needs of a link. A whole link can take a hundred times the memory.
type member struct {
	id, teamID string
	total      contract.LinkTotal
	// isProtected means that a visitor is not simply told where it leads.
	isProtected    bool
	isEdited       bool
	importedClicks int64
	// facts name what the link's clicks say about where it leads now. They are set only for a shared report.
	facts []click.LinkFacts
}

// members returns the links that a request is about: all of them, or an error.
func (s *Service) members(ctx context.Context, asked statsRequest) (members []member, err error) {
	if len(asked.tags) > contract.MaxTags {
		return nil, problem.Invalid("tag", "too_many_tags", "A request can name %d tags at most.", contract.MaxTags)
	}
	add := func(l *link.Link) {
		if link.HasTags(l.Tags, asked.tags) {
			members = append(members, s.memberOf(l, asked.isShared))
		}
	}
	if asked.link != nil {
		add(asked.link)
		return members, nil
	}

	var page linkstore.Page
	for range maxPages {
		page, err = s.finder.List(ctx, linkstore.Filter{Teams: asked.teams, Tags: asked.tags}, page.Next, linksPerPage)
		if err != nil {
			return nil, err
		}
		for i := range page.Links {
			add(&page.Links[i])
		}
		if len(members) > MaxLinks {
			return nil, problem.Invalid("tag", "too_many_links",
				"More than %d links have the tag %s, which is too many to compare. Use a narrower tag.", MaxLinks, problem.Quote(asked.tags[0]))
		}
		if page.Next == "" {
			return members, nil
		}
		if err := asked.charge(readsPerPage); err != nil {
			return nil, err
		}
	}
	return nil, problem.Invalid("tag", "too_many_links",
		"There are too many links to look through for these tags in one request. If Hop has just been upgraded, try again later.")
}

func (s *Service) memberOf(l *link.Link, isShared bool) member {
	state := l.OwnState(s.Now())
	isWithheld := state != link.Active && state != link.Expired
	m := member{id: l.ID, teamID: l.Team.ID, total: s.describe(l), isProtected: l.IsGated() || isWithheld, importedClicks: l.ImportedClicks}
	m.isEdited = !l.UpdatedAt.IsZero()
	if isShared && !m.isProtected {
		m.facts = lists.Convert(l.Targets(), func(address string) click.LinkFacts { return click.FactsOf(l, address) })
		if len(l.Split) > 0 { // No visitor gets the link's own address.
			m.facts, m.total.URL = m.facts[1:], ""
		}
	}
	return m
}
