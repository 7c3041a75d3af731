package console

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// Command makes a command whose arguments are those in its use line: NAME is required, [NAME] is not, and NAME... may repeat.
func Command(use, short string, run func(ctx context.Context, args []string) error) *cobra.Command {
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

// OptionalArgument returns the argument of a command that takes one at most, or an empty string.
func OptionalArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// WithSearch is WithList for a list that can be narrowed down by a part of a name.
func WithSearch(name, short string, list func(ctx context.Context, search string) error, subcommands ...*cobra.Command) *cobra.Command {
	var search string
	parent := WithList(name, short, func(ctx context.Context, _ []string) error { return list(ctx, search) }, subcommands...)
	asList, _, _ := parent.Find([]string{"list"}) // It has just been added.
	for _, command := range []*cobra.Command{parent, asList} {
		command.Flags().StringVarP(&search, "search", "q", "", "only those with this `text` in their name")
	}
	return parent
}

// WithList makes a command that has subcommands, and that lists both by itself and as "list".
func WithList(name, short string, list func(context.Context, []string) error, subcommands ...*cobra.Command) *cobra.Command {
	parent := Command(name, short, list)
	parent.AddCommand(append(subcommands, Command("list", "List them", list))...)
	return parent
}
