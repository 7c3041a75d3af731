package account

import (
	"cmp"
	"context"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// Within returns the caller as they act in the named team: one of their own, or for an admin any. With no name, they stay where they are.
func (t *Teams) Within(ctx context.Context, caller Caller, name string) (Caller, error) {
	if name == "" || named.Fold(name) == named.Fold(caller.Team.Name) {
		return caller, nil
	}
	for _, own := range caller.teamRoles {
		if teamKey(own.team.Name) == teamKey(name) {
			return caller.in(own.team), nil
		}
	}
	switch {
	case !caller.May(SeeOtherTeams, Own):
		return caller, problem.NotFound("team", name).At("team")
	case name == Anonymous.Name:
		return caller.in(anonymousTeam), nil
	}
	team, _, err := t.team(ctx, name)
	if err != nil {
		return caller, err
	}
	return caller.in(team), nil
}

// For returns the team that a request names, or else the one that the caller acts in, if they may do the action there.
func (t *Teams) For(ctx context.Context, caller Caller, action Action, name string) (named.Ref, error) {
	if err := caller.checkScope(rules[action].scope); err != nil {
		return named.Ref{}, err
	}
	if caller.IsAnonymous() {
		return named.Ref{}, ErrNoKey
	}
	acting, err := t.Within(ctx, caller, name)
	if err != nil {
		return named.Ref{}, err
	}
	return acting.Team, acting.Authorize(action, Own)
}

// MaxTeamsAtOnce is how many teams one request can be about.
const MaxTeamsAtOnce = 1000

// AllFor is For for a request that may be about all teams, which only an admin's can be.
func (t *Teams) AllFor(ctx context.Context, caller Caller, action Action, name string) ([]named.Ref, error) {
	if name != contract.AllTeams {
		team, err := t.For(ctx, caller, action, name)
		return []named.Ref{team}, err
	}
	if err := cmp.Or(caller.Authorize(action, AnyTeam), caller.Authorize(SeeOtherTeams, Own)); err != nil {
		return nil, err
	}
	items, err := t.table.Query(ctx, table.Query{Partition: TeamsPartition, Limit: MaxTeamsAtOnce + 1})
	if err != nil {
		return nil, problem.Wrap(err, "list the teams")
	}
	if len(items) > MaxTeamsAtOnce {
		return nil, problem.Invalid("team", "too_many_teams", "One request can cover %d teams, and there are more. Name one.", MaxTeamsAtOnce)
	}
	teams, err := teamKind.DecodeAll(ctx, table.Each(items))
	return append(lists.Convert(teams, teamRecord.ref), Anonymous), err
}

// teamFor is For for a change that goes with the team's record.
func (t *Teams) teamFor(ctx context.Context, caller Caller, action Action, name string) (team teamRecord, version string, err error) {
	ref, err := t.For(ctx, caller, action, name)
	if err != nil {
		return team, "", err
	}
	return t.teamAt(ctx, ref)
}

// teamAt refuses a team that has taken the name of the one that is meant, which a cached caller can still be in.
func (r *records) teamAt(ctx context.Context, ref named.Ref) (team teamRecord, version string, err error) {
	team, version, err = r.team(ctx, ref.Name)
	if err == nil && team.ID != ref.ID {
		err = problem.NotFound("team", ref.Name).At("team")
	}
	return team, version, err
}

// EveryTeam returns all teams, for work that no caller asks for.
func EveryTeam(ctx context.Context, t table.Table) ([]named.Ref, error) {
	teams, err := teamKind.LoadAll(ctx, t, TeamsPartition)
	return append(lists.Convert(teams, teamRecord.ref), Anonymous), err
}
