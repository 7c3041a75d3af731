package people

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"hoplink/internal/base/named"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
)

// memberCommands are the subcommands of hop members.
type memberCommands struct {
	*commands
	team   string
	isSure bool
}

// confirmOwnLoss asks an owner who is about to give up their own rights in the team.
func (m *memberCommands) confirmOwnLoss(ctx context.Context, user string) error {
	if m.isSure || !m.CanAsk() {
		return nil
	}
	me, err := m.Hop().GetMe(ctx)
	if err != nil || me.Admin || named.Fold(me.Name) != named.Fold(user) {
		return err
	}
	return m.Confirm(ctx, "That is you, and only another owner or an admin can undo it. Go on?")
}

func (c *commands) members() *cobra.Command {
	m := &memberCommands{commands: c}
	members := console.WithList("members", "List, add and remove a team's members (owners)", m.listAll,
		console.Command("set USER ROLE", "Add a user to the team, or change their role: viewer, editor or owner", m.setOne),
		console.Command("remove USER", "Take a user out of the team; their links stay", m.removeOne),
	)
	members.PersistentFlags().StringVar(&m.team, "team", "", "the `team`; by default your default one")
	members.PersistentFlags().BoolVarP(&m.isSure, "yes", "y", false, "do not ask before you give up being an owner")
	return members
}

// findTeam takes the caller's default team, unless one was named.
func (m *memberCommands) findTeam(ctx context.Context) error {
	if m.team != "" {
		return nil
	}
	me, err := m.Hop().GetMe(ctx)
	if err == nil && me.Team == "" {
		return errors.New("you are in no team: ask an admin or a team's owner to add you, or as an admin give --team")
	}
	m.team = me.Team
	return err
}

const memberHeading = "USER TEAM ROLE"

func memberRow(member contract.Membership) []string {
	return []string{member.User, member.Team, member.Role + console.When(member.FromGroups, ", from a group")}
}

func (m *memberCommands) listAll(ctx context.Context, _ []string) error {
	if err := m.findTeam(ctx); err != nil {
		return err
	}
	found, err := m.Hop().ListMembers(ctx, m.team)
	if err != nil {
		return err
	}
	return console.Listing(m.Console, found, found.Members, "No members. Add one with: hop members set USER ROLE", memberHeading, memberRow)
}

func (m *memberCommands) setOne(ctx context.Context, args []string) error {
	err := m.findTeam(ctx)
	if err == nil && args[1] != "owner" {
		err = m.confirmOwnLoss(ctx, args[0])
	}
	if err != nil {
		return err
	}
	member, err := m.Hop().SetMember(ctx, m.team, args[0], contract.NewRole{Role: args[1]})
	if err != nil {
		return err
	}
	return console.Listing(m.Console, member, []contract.Membership{member}, "", memberHeading, memberRow)
}

func (m *memberCommands) removeOne(ctx context.Context, args []string) error {
	err := m.findTeam(ctx)
	if err == nil {
		err = m.confirmOwnLoss(ctx, args[0])
	}
	if err != nil {
		return err
	}
	return m.SayDone(m.Hop().RemoveMember(ctx, m.team, args[0]), "Removed "+args[0]+" from "+m.team+".")
}
