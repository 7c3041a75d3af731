package account

import (
	"context"

	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// Members lists who is in a team.
func (u *Users) Members(ctx context.Context, caller Caller, teamName string) (contract.Members, error) {
	team, err := u.teams.For(ctx, caller, ReadTeam, teamName)
	if err != nil {
		return contract.Members{}, err
	}
	members, err := u.membersOf(ctx, team)
	return contract.Members{Members: members}, err
}

func (r *records) membersOf(ctx context.Context, team named.Ref) ([]contract.Membership, error) {
	users, err := userKind.LoadAll(ctx, r.table, UsersPartition)
	members := []contract.Membership{}
	for _, user := range users {
		if member := user.membershipIn(team); member.role() != "" {
			members = append(members, member.document(user.Name))
		}
	}
	return members, err
}

// SetMember gives a user a role in a team, which they join if they are not in it.
func (u *Users) SetMember(ctx context.Context, caller Caller, teamName, userName, roleName string) (contract.Membership, error) {
	var member contract.Membership
	err := u.changeMember(ctx, caller, teamName, userName, func(user *userRecord, team named.Ref) error {
		granted, err := parseRole(roleName)
		if err != nil {
			return err
		}
		// A team that works would give someone whose teams are all suspended their keys back, which is for an admin to decide.
		if user.membershipIn(team).role() == "" && !caller.May(ChangeAccounts, Own) {
			if err := u.refuseSuspended(ctx, *user); err != nil {
				return err
			}
		}
		err = user.grant(caller, team, granted)
		member = user.membershipIn(team).document(user.Name)
		return err
	})
	return member, err
}

// RemoveMember takes a user out of a team. Their links stay in it.
func (u *Users) RemoveMember(ctx context.Context, caller Caller, teamName, userName string) error {
	return u.changeMember(ctx, caller, teamName, userName, func(user *userRecord, team named.Ref) error {
		if user.membershipIn(team).role() == "" {
			return problem.NotFound("member", userName)
		}
		if user.Admin && user.TeamID == team.ID && !caller.May(ChangeAccounts, Own) {
			return problem.Forbidden("This is the default team of an admin, so only an admin can take them out of it.")
		}
		user.setMembership(membership{Team: team})
		return nil
	})
}

func (u *Users) changeMember(
	ctx context.Context, caller Caller, teamName, userName string, change func(*userRecord, named.Ref) error,
) error {
	return table.Retry(func() error {
		team, teamVersion, err := u.teams.teamFor(ctx, caller, ManageTeam, teamName)
		if err != nil {
			return err
		}
		// The caller may have been removed since they were cached. From here on, that would conflict by the team's version.
		if !caller.IsAnonymous() {
			now, err := u.callers.load(ctx, caller.credential)
			if err == nil {
				_, err = u.teams.For(ctx, now.caller, ManageTeam, team.Name)
			}
			if err != nil {
				return err
			}
		}
		before, version, err := u.user(ctx, userName)
		if err != nil {
			return err
		}
		after := before
		if err := change(&after, team.ref()); err != nil {
			return err
		}
		// Writing the team again makes this conflict with its deletion.
		return u.replaceUser(ctx, caller, userChange{before: before, after: after, version: version}, team.put(teamVersion))
	})
}
