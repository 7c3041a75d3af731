// Package cli is the hop command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"hoplink/internal/base/problem"
	"hoplink/internal/base/version"
	"hoplink/internal/cli/client"
)

// System holds the streams and the environment of the command's process. Tests supply their own.
type System struct {
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(string) string
}

// cli is one run of the command.
type cli struct {
	System
	json bool
	// hop returns the client of the Hop that the user has chosen.
	hop func() *client.Client
}

// Run runs the command, and returns its exit status.
func Run(ctx context.Context, args []string, system System) int {
	c := &cli{System: system}
	c.hop = sync.OnceValue(c.connect)
	root := &cobra.Command{
		Use:           "hop",
		Short:         "Hop shortens links",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
		Long: "Hop shortens links.\n\n" +
			"Run your own with \"hop serve\", or connect to one with \"hop login\" or with HOP_URL and HOP_KEY.",
	}
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print JSON, for scripts")
	addGroup(root, "Links", c.create(), c.list(), c.show(), c.edit(), c.delete(), c.restore(), c.qr(), c.tags())
	addGroup(root, "Many links at once", c.importFile(), c.export(), c.replace(), c.bulk(), c.apply(), c.check())
	addGroup(root, "Clicks", c.stats(), c.clicks(), c.shares(), c.webhooks())
	addGroup(root, "People and abuse", c.login(), c.whoami(), c.keys(), c.users(), c.teams(), c.members(), c.audit(), c.block(), c.reports())
	addGroup(root, "Running Hop", c.serve(), c.domains(), c.backup(), c.admin(), c.cost(), c.version())
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.SetArgs(args)
	root.SetOut(c.Out)
	root.SetErr(c.Err)
	if err := root.ExecuteContext(ctx); err != nil {
		c.warn("hop: %s", explain(err))
		return 1
	}
	return 0
}

// addGroup adds commands that the help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// explain puts an error on one line, in words that suit someone at a terminal.
func explain(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Field == "Authorization" {
		return "the key is missing, mistyped or revoked: run hop login, or set HOP_KEY"
	}
	return strings.Join(strings.Fields(err.Error()), " ")
}

// command makes a command whose arguments are those in its use line: NAME is required, [NAME] is not, and NAME... may repeat.
func command(use, short string, run func(ctx context.Context, args []string) error) *cobra.Command {
	wanted := strings.Fields(use)[1:]
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args: func(command *cobra.Command, args []string) error {
			required := len(wanted) - strings.Count(use, "[")
			hasTooMany := len(args) > len(wanted) && !strings.HasSuffix(use, "...")
			if len(args) < required || hasTooMany {
				return fmt.Errorf("usage: %s; see %s --help", command.UseLine(), command.CommandPath())
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return run(command.Context(), args) },
	}
}

// optionalArgument returns the argument of a command that takes one at most, or an empty string.
func optionalArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// withList makes a command that has subcommands, and that lists both by itself and as "list".
func withList(name, short string, list func(context.Context, []string) error, subcommands ...*cobra.Command) *cobra.Command {
	parent := command(name, short, list)
	parent.AddCommand(append(subcommands, command("list", "List them", list))...)
	return parent
}

func (c *cli) version() *cobra.Command {
	return command("version", "Print the version", func(context.Context, []string) error {
		document := struct {
			Version string `json:"version"`
		}{Version: version.String()}
		return output(c, document, func() { c.print("hop %s", document.Version) })
	})
}
