// Package cli is the hop command.
package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hoplink/internal/base/version"
	"hoplink/internal/cli/console"
	"hoplink/internal/cli/figures"
	"hoplink/internal/cli/links"
	"hoplink/internal/cli/many"
	"hoplink/internal/cli/operate"
	"hoplink/internal/cli/people"
)

// Run runs the command, and returns its exit status.
func Run(ctx context.Context, args []string, system console.System) int {
	c := console.New(system)
	root := &cobra.Command{
		Use:           "hop",
		Short:         "Hop shortens links",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
		Long: "Hop shortens links.\n\n" +
			"Run your own with \"hop serve\", or connect to one with \"hop login\" or with HOP_URL and HOP_KEY.",
	}
	root.PersistentFlags().BoolVar(&c.JSON, "json", false, "print JSON, for scripts")
	addGroup(root, "Links", links.Commands(c))
	addGroup(root, "Many links at once", many.Commands(c))
	addGroup(root, "Clicks", figures.Commands(c))
	addGroup(root, "People and abuse", people.Commands(c))
	addGroup(root, "Running Hop", operate.Commands(c))
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.SetArgs(args)
	root.SetOut(c.Out)
	root.SetErr(c.Err)
	if err := root.ExecuteContext(ctx); err != nil {
		c.Warn("hop: %s", console.Explain(err))
		return 1
	}
	return 0
}

// addGroup adds commands that the help lists under one title.
func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
