package shortener

import (
	"context"
	"sync"

	"hoplink/internal/account"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
)

// teamCache saves the links of one import from each reading their team, and creates a team only when a link goes into it.
type teamCache struct {
	accounts *account.Directory

	mu    sync.Mutex
	teams map[string]*namedTeam
}

type namedTeam struct {
	named.Ref
	exists bool
}

func newTeamCache(accounts *account.Directory) *teamCache {
	return &teamCache{accounts: accounts, teams: map[string]*namedTeam{}}
}

// find returns the named team, which may be one that is still to be created.
func (c *teamCache) find(ctx context.Context, name string, mustExist bool) (named.Ref, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	team := c.teams[named.Fold(name)]
	if team == nil {
		ref, exists, err := c.accounts.Teams.Find(ctx, name)
		if err != nil {
			return named.Ref{}, err
		}
		team = &namedTeam{ref, exists}
		c.teams[named.Fold(name)] = team
	}
	if mustExist && !team.exists {
		return named.Ref{}, problem.Invalid("team", "unknown_team", "There is no team %s.", problem.Quote(name))
	}
	return team.Ref, nil
}

// ensure creates a team that find did not find. Any other it returns as it is.
func (c *teamCache) ensure(ctx context.Context, by account.Caller, wanted named.Ref) (named.Ref, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	team := c.teams[named.Fold(wanted.Name)]
	if team == nil {
		return wanted, nil
	}
	if !team.exists {
		created, err := c.accounts.Teams.Ensure(ctx, by, team.Ref)
		if err != nil {
			return named.Ref{}, err
		}
		team.Ref = created
		team.exists = true
	}
	return team.Ref, nil
}
