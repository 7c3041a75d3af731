package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
)

const userHeading = "NAME TEAM ROLE LINKS/MINUTE MAX-LINKS TEAMS"

func userRow(user contract.User) []string {
	role := "user"
	if user.Admin {
		role = "admin"
	}
	if user.Suspended {
		role += ", suspended"
	}
	if !user.InvitedUntil.IsZero() {
		role += ", invited"
	}
	teams := lists.Convert(user.Teams, func(member contract.Membership) string { return member.Team + " (" + member.Role + ")" })
	team := cmp.Or(user.Team, "-")
	return []string{user.Name, team, role, limitText(user.LinksPerMinute), limitText(user.MaxLinks), strings.Join(teams, ", ")}
}

func limitText(limit int) string {
	if limit == 0 {
		return "default"
	}
	return strconv.Itoa(limit)
}

func (c *cli) users() *cobra.Command {
	var fields contract.UserFields
	var isSure bool
	show := func(user contract.User, err error) error {
		if err != nil {
			return err
		}
		return listing(c, user, []contract.User{user}, "", userHeading, userRow)
	}
	create := command("create NAME", "Create a user; let them in with hop users invite NAME", func(ctx context.Context, args []string) error {
		return show(c.hop().CreateUser(ctx, contract.NewUser{Name: args[0], UserFields: fields}))
	})
	edit := command("edit NAME", "Change or suspend a user", func(ctx context.Context, args []string) error {
		if fields.Suspended.Value {
			if err := c.warnOfKeys(ctx, args[0], "Suspend", isSure); err != nil {
				return err
			}
		}
		return show(c.hop().EditUser(ctx, args[0], fields))
	})
	for _, subcommand := range []*cobra.Command{create, edit} {
		flags := subcommand.Flags()
		flags.StringVar(&fields.Team, "team", "", "their default `team`, which is created if it is new; they leave the one before")
		flags.StringVar(&fields.Role, "role", "", "their `role` in that team: viewer, editor or owner; at first editor")
		fieldtext.SwitchFlag(flags, &fields.Admin, "admin", "make them an admin")
		fieldtext.SwitchFlag(flags, &fields.Suspended, "suspended", "suspend them, which stops their keys; --suspended=false resumes them")
		fieldtext.NumberFlag(flags, &fields.LinksPerMinute, "links-per-minute", "their own `rate`; 0 for the default")
		fieldtext.NumberFlag(flags, &fields.MaxLinks, "max-links", "their own `quota`; 0 for the default")
	}
	unlink := command("unlink NAME", "Let another account at the provider sign in as a user", func(ctx context.Context, args []string) error {
		_, err := c.hop().EditUser(ctx, args[0], contract.UserFields{Linked: contract.Some(false)})
		return c.sayDone(err, "The user is linked to no account. The next one with this verified address becomes the user.")
	})
	remove := command("delete NAME", "Delete a user and their keys; the team's links stay", func(ctx context.Context, args []string) error {
		if err := c.warnOfKeys(ctx, args[0], "Delete", isSure); err != nil {
			return err
		}
		return c.sayDone(c.hop().DeleteUser(ctx, args[0]), "Deleted "+args[0]+".")
	})
	for _, subcommand := range []*cobra.Command{edit, remove} {
		subcommand.Flags().BoolVarP(&isSure, "yes", "y", false, "do not ask before keys are stopped")
	}
	invite := command("invite NAME", "Print an address that signs a user in and gives them a key, once", c.invite)
	uninvite := command("uninvite NAME", "End a user's open invitation", func(ctx context.Context, args []string) error {
		return c.sayDone(c.hop().CancelInvitation(ctx, args[0]), args[0]+" has no open invitation now.")
	})
	return withList("users", "List, create, invite, change and delete users (admins)", c.listUsers,
		create, invite, uninvite, edit, unlink, remove)
}

// warnOfKeys lists the keys that are about to stop. It asks only on a terminal, so that scripts go on as they did.
func (c *cli) warnOfKeys(ctx context.Context, user, verb string, isSure bool) error {
	found, err := c.hop().ListKeys(ctx, user)
	working := slices.DeleteFunc(found.Keys, func(key contract.Key) bool { return key.State == contract.KeyExpired })
	if err != nil || len(working) == 0 {
		return err
	}
	c.warn("These keys of %s will stop:", user)
	c.tableAside(append([][]string{strings.Fields(keyHeading)}, lists.Convert(working, keyRow)...)...)
	if isSure || !c.canAsk() {
		return nil
	}
	return c.confirm(ctx, verb+" "+user+"?")
}

func (c *cli) invite(ctx context.Context, args []string) error {
	invitation, err := c.hop().InviteUser(ctx, args[0])
	if err != nil {
		return err
	}
	return output(c, invitation, func() {
		c.print("%s", invitation.URL)
		c.warn("Send this to %s. It works once, until %s.", args[0], fieldtext.Moment(invitation.ExpiresAt))
		if !invitation.KeyExpiresAt.IsZero() {
			c.warn("Their key will expire with yours, at %s.", fieldtext.Moment(invitation.KeyExpiresAt))
		}
	})
}

func (c *cli) whoami() *cobra.Command {
	return command("whoami", "Show who you are, and your role in each team", func(ctx context.Context, _ []string) error {
		me, err := c.hop().GetMe(ctx)
		if err != nil {
			return err
		}
		return listing(c, me, []contract.User{me.User}, "", userHeading, userRow)
	})
}

func (c *cli) listUsers(ctx context.Context, _ []string) error {
	var found contract.Users
	err := eachPage(func(at contract.Paged) (string, error) {
		page, err := c.hop().ListUsers(ctx, at)
		found.Users = append(found.Users, page.Users...)
		return page.Next, err
	})
	if err != nil {
		return err
	}
	return listing(c, found, found.Users, "No users.", userHeading, userRow)
}
