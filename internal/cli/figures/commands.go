// Package figures has the commands about clicks: statistics, the feed, conversions, shared reports and webhooks.
package figures

import (
	"github.com/spf13/cobra"

	"hoplink/internal/cli/console"
)

type commands struct{ *console.Console }

// Commands returns them in the order of the help.
func Commands(on *console.Console) []*cobra.Command {
	c := &commands{on}
	return []*cobra.Command{c.stats(), c.clicks(), c.conversions(), c.shares(), c.webhooks()}
}
