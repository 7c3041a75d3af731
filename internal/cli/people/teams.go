package people

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
)

func (c *commands) teams() *cobra.Command {
	suspend := console.Command("suspend NAME", "Stop a team's links and keys", func(ctx context.Context, args []string) error {
		return c.setTeamSuspended(ctx, args[0], true)
	})
	resume := console.Command("resume NAME", "Resume a suspended team", func(ctx context.Context, args []string) error {
		return c.setTeamSuspended(ctx, args[0], false)
	})
	var confirmation contract.Confirmation
	const removeHelp = "Delete a team that has no users, and end all its links"
	remove := console.Command("delete NAME", removeHelp, func(ctx context.Context, args []string) error {
		return c.SayDone(c.Hop().DeleteTeam(ctx, args[0], confirmation), "Deleted "+args[0]+".")
	})
	remove.Flags().StringVar(&confirmation.Confirm, "confirm", "", "the team's `name` again")
	create := console.Command("create NAME", "Create a team; add to it with hop members", func(ctx context.Context, args []string) error {
		_, err := c.Hop().CreateTeam(ctx, contract.NewTeam{Name: args[0]})
		return c.SayDone(err, "Created "+args[0]+".")
	})
	const about = "List, create, change, suspend and delete teams (admins)"
	return console.WithSearch("teams", about, c.listTeams, create, c.editTeam(), suspend, resume, remove)
}

func (c *commands) editTeam() *cobra.Command {
	var patch contract.TeamPatch
	edit := console.Command("edit NAME", "Change a team", func(ctx context.Context, args []string) error {
		if !patch.DefaultDomain.Present {
			return errors.New("nothing to change: give --default-domain")
		}
		team, err := c.Hop().EditTeam(ctx, args[0], patch)
		if err != nil {
			return err
		}
		return printTeams(c, team, []contract.Team{team})
	})
	fieldtext.TextFlag(edit.Flags(), &patch.DefaultDomain, "default-domain",
		"the `domain` that the dashboard and YOURLS clients use for the team; \"\" for the main one")
	return edit
}

func (c *commands) setTeamSuspended(ctx context.Context, team string, suspended bool) error {
	_, err := c.Hop().EditTeam(ctx, team, contract.TeamPatch{Suspended: contract.Some(suspended)})
	return c.SayDone(err, "Done. Visitors see it within 30 seconds.")
}

func (c *commands) listTeams(ctx context.Context, search string) error {
	found, err := c.Hop().AllTeams(ctx, search)
	if err != nil {
		return err
	}
	return printTeams(c, found, found.Teams)
}

func printTeams[Document any](c *commands, document Document, teams []contract.Team) error {
	hasDefaults := slices.ContainsFunc(teams, func(team contract.Team) bool { return team.DefaultDomain != "" })
	heading := "NAME STATE" + console.When(hasDefaults, " DEFAULT-DOMAIN")
	return console.Listing(c.Console, document, teams, "No teams.", heading, func(team contract.Team) []string {
		if team.Suspended {
			return []string{team.Name, "suspended", team.DefaultDomain}
		}
		return []string{team.Name, "active", team.DefaultDomain}
	})
}
