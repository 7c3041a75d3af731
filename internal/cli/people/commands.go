// Package people has the commands about users, teams, keys and abuse.
package people

import (
	"github.com/spf13/cobra"

	"hoplink/internal/cli/console"
)

type commands struct{ *console.Console }

// Commands returns them in the order of the help.
func Commands(on *console.Console) []*cobra.Command {
	c := &commands{on}
	return []*cobra.Command{c.login(), c.whoami(), c.keys(), c.users(), c.teams(), c.members(), c.audit(), c.block(), c.reports()}
}
