package account

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"hoplink/internal/account/audit"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link/ban"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

const (
	// TeamsPartition holds every team.
	TeamsPartition = "teams"
	// maxSuspendedTeams keeps the bans, which every redirect instance holds, to about a megabyte more.
	maxSuspendedTeams = 5000
)

type teamRecord struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Suspended bool   `json:"suspended,omitzero"`
	// DefaultDomain is the key of a domain.
	DefaultDomain string     `json:"defaultDomain,omitzero"`
	Listeners     []Listener `json:"listeners,omitempty"`
}

var teamKind = table.RecordKind[teamRecord]{Name: "team", Newest: 2}

var anonymousTeam = teamRecord{ID: Anonymous.ID, Name: Anonymous.Name}

func teamKey(name string) table.Key { return nameKey(TeamsPartition, name) }

func (t teamRecord) ref() named.Ref { return named.Ref{ID: t.ID, Name: t.Name} }

func (t teamRecord) document() contract.Team {
	return contract.Team{Name: t.Name, Suspended: t.Suspended, DefaultDomain: t.DefaultDomain}
}

func (t teamRecord) put(version string) table.Write {
	return table.Put(teamKind.Encode(teamKey(t.Name), t), version)
}

func (d *Directory) team(ctx context.Context, name string) (team teamRecord, version string, err error) {
	team, version, err = teamKind.Load(ctx, d.table, teamKey(name))
	if err == nil && version == table.Absent {
		err = problem.NotFound("team", name).At("team")
	}
	return team, version, err
}

// joinTeam returns the named team, and the write that goes with joining it.
// That write creates the team if need be, and conflicts with deleting it.
func (d *Directory) joinTeam(ctx context.Context, name string) (teamRecord, table.Write, error) {
	if _, err := parseName("team", name); err != nil {
		return teamRecord{}, table.Write{}, err
	}
	team, version, err := teamKind.Load(ctx, d.table, teamKey(name))
	if version == table.Absent {
		team = teamRecord{ID: table.NewID(), Name: name}
	}
	return team, team.put(version), err
}

// foundTeam is joinTeam for a new team that is named after a user. It never returns one that a namesake has left behind.
func (d *Directory) foundTeam(ctx context.Context, userName string) (teamRecord, table.Write, error) {
	candidate := userName
	for number := 2; ; number++ {
		_, version, err := teamKind.Load(ctx, d.table, teamKey(candidate))
		if err != nil || version == table.Absent {
			team := teamRecord{ID: table.NewID(), Name: candidate}
			return team, team.put(table.Absent), err
		}
		candidate = fmt.Sprintf("%.58s-%d", userName, number)
	}
}

// withFounding returns a write of joinTeam or foundTeam, and an event if that creates the team.
func (d *Directory) withFounding(by Caller, team teamRecord, join table.Write) []table.Write {
	if join.Expect != table.Absent {
		return []table.Write{join}
	}
	return []table.Write{join, d.Record(by, audit.Event{Action: audit.TeamCreated, Subject: team.Name, Team: team.ref()})}
}

// CreateTeam creates a team with no members.
func (d *Directory) CreateTeam(ctx context.Context, caller Caller, request contract.NewTeam) (contract.Team, error) {
	if err := caller.Authorize(ChangeAccounts, Own); err != nil {
		return contract.Team{}, err
	}
	name, err := parseName("name", request.Name)
	if err != nil {
		return contract.Team{}, err
	}
	team := teamRecord{ID: table.NewID(), Name: name}
	err = d.write(ctx, d.withFounding(caller, team, team.put(table.Absent))...)
	if errors.Is(err, table.ErrConflict) {
		err = problem.New(http.StatusConflict, "name_taken", "There is already a team %s.", problem.Quote(name)).At("name")
	}
	return team.document(), problem.Wrap(err, "create team %s", name)
}

// FindTeam returns the named team and whether it exists. One that does not has the id that EnsureTeam will give it.
func (d *Directory) FindTeam(ctx context.Context, name string) (ref named.Ref, exists bool, err error) {
	if name == Anonymous.Name {
		return Anonymous, true, nil
	}
	team, join, err := d.joinTeam(ctx, name)
	return team.ref(), join.Expect != table.Absent, err
}

// EnsureTeam creates a team that FindTeam did not find. If another has been created under the name meanwhile, it returns that one.
func (d *Directory) EnsureTeam(ctx context.Context, by Caller, wanted named.Ref) (named.Ref, error) {
	founded := teamRecord{ID: wanted.ID, Name: wanted.Name}
	err := d.table.Write(ctx, d.withFounding(by, founded, founded.put(table.Absent))...)
	if !errors.Is(err, table.ErrConflict) {
		return wanted, problem.Wrap(err, "create team %s", wanted.Name)
	}
	team, _, err := d.team(ctx, wanted.Name)
	return team.ref(), err
}

// Teams lists every team.
func (d *Directory) Teams(ctx context.Context, caller Caller) (contract.Teams, error) {
	if err := caller.Authorize(ListAccounts, Own); err != nil {
		return contract.Teams{}, err
	}
	teams, err := teamKind.LoadAll(ctx, d.table, TeamsPartition)
	return contract.Teams{Teams: lists.Convert(teams, teamRecord.document)}, err
}

// loadTeams returns those of some teams that have not been deleted, by their ids.
func (d *Directory) loadTeams(ctx context.Context, teams []named.Ref) (map[string]teamRecord, error) {
	items, err := d.table.BatchGet(ctx, lists.Convert(teams, func(team named.Ref) table.Key { return teamKey(team.Name) })...)
	if err != nil {
		return nil, fmt.Errorf("read %d teams: %w", len(teams), err)
	}
	found := make(map[string]teamRecord, len(items))
	for _, item := range items {
		stored, err := teamKind.Decode(item)
		if table.Skip(ctx, err) { // It grants nothing.
			continue
		}
		if err != nil {
			return nil, err
		}
		found[stored.ID] = stored
	}
	return found, nil
}

// ExistingTeams returns the names of those of some teams that have not been deleted. Nil gives nil.
func (d *Directory) ExistingTeams(ctx context.Context, teams []named.Ref) ([]string, error) {
	if teams == nil {
		return nil, nil
	}
	found, err := d.loadTeams(ctx, teams)
	names := []string{}
	for _, team := range teams {
		if _, exists := found[team.ID]; exists || team == Anonymous {
			names = append(names, team.Name)
		}
	}
	return names, err
}

// EditTeam changes a team. Suspending it stops its links, and the keys of all its members but admins.
func (d *Directory) EditTeam(ctx context.Context, caller Caller, name string, patch contract.TeamPatch) (contract.Team, error) {
	if err := caller.Authorize(ChangeAccounts, Own); err != nil {
		return contract.Team{}, err
	}
	var team teamRecord
	err := table.Retry(func() (err error) {
		var version string
		if team, version, err = d.team(ctx, name); err != nil {
			return err
		}
		before := team
		if patch.Suspended.Value && !team.Suspended {
			if err := d.refuseMoreSuspensions(ctx); err != nil {
				return err
			}
		}
		parseDefault := func(typed string) (string, error) { return d.parseDefaultDomain(ctx, team, typed) }
		if err := contract.Parse(&team.DefaultDomain, patch.DefaultDomain, parseDefault); err != nil {
			return err
		}
		patch.Suspended.Assign(&team.Suspended)
		writes := ban.Remove(ban.Entry{Team: team.ID}.ID())
		if team.Suspended {
			writes = ban.Add(ban.Entry{Team: team.ID})
		}
		changed := audit.Changed(map[string]bool{
			"suspended":     team.Suspended && !before.Suspended,
			"resumed":       !team.Suspended && before.Suspended,
			"defaultDomain": team.DefaultDomain != before.DefaultDomain,
		})
		if changed != "" {
			event := audit.Event{Action: audit.TeamEdited, Subject: team.Name, Team: team.ref(), Detail: changed}
			writes = append(writes, d.Record(caller, event))
		}
		return d.writeWithBan(ctx, append(writes, team.put(version))...)
	})
	return team.document(), problem.Wrap(err, "edit team %s", problem.Quote(name))
}

func (d *Directory) parseDefaultDomain(ctx context.Context, team teamRecord, typed string) (key string, err error) {
	domain, err := d.sites.Parse("defaultDomain", typed)
	if err != nil || typed == "" {
		return "", err
	}
	return domain.Key(), d.sites.Admit(ctx, "defaultDomain", domain, team.ref())
}

func (d *Directory) refuseMoreSuspensions(ctx context.Context) error {
	suspended, err := ban.CountTeams(ctx, d.table)
	if err == nil && suspended >= maxSuspendedTeams {
		return problem.New(http.StatusConflict, "too_many_suspended",
			"%d teams can be suspended at a time. Delete those that will not come back.", maxSuspendedTeams)
	}
	return err
}

// DeleteTeam stops a team's links at once, and leaves it to the sweep to retire them.
func (d *Directory) DeleteTeam(ctx context.Context, caller Caller, name, confirmation string) error {
	if err := caller.Authorize(ChangeAccounts, Own); err != nil {
		return err
	}
	return table.Retry(func() error {
		team, version, err := d.team(ctx, name)
		if err != nil {
			return err
		}
		if named.Fold(confirmation) != named.Fold(team.Name) {
			return problem.Invalid("confirm", "confirmation_required",
				"Deleting a team ends all its links for good. Repeat its name, %s, in \"confirm\".", problem.Quote(team.Name))
		}
		if err := d.refuseTeamWithUsers(ctx, team); err != nil {
			return err
		}
		retireLinks := due.Chores.Add(due.Chore{RetireTeam: team.ID, Since: d.now()}, d.now())
		deleted := d.Record(caller, audit.Event{Action: audit.TeamDeleted, Subject: team.Name, Team: team.ref()})
		writes := append(ban.Add(ban.Entry{Team: team.ID}), retireLinks, deleted, table.Take(teamKey(name), version))
		if err := d.writeWithBan(ctx, writes...); err != nil {
			return problem.Wrap(err, "delete team %s", team.Name)
		}
		return problem.Wrap(d.deleteWithKeys(ctx, team.ID, nil), "delete the keys of team %s", team.Name)
	})
}

func (d *Directory) refuseTeamWithUsers(ctx context.Context, team teamRecord) error {
	members, err := d.membersOf(ctx, team.ref())
	if len(members) > 0 {
		return problem.New(http.StatusConflict, "team_has_users",
			"%s is still in the team. Move, remove or delete its users first.", problem.Quote(members[0].User))
	}
	return err
}

// writeWithBan changes a team together with its ban, which this instance then sees at once.
func (d *Directory) writeWithBan(ctx context.Context, writes ...table.Write) error {
	defer d.callers.InvalidateAll()
	return d.bans.Change(ctx, writes...)
}
