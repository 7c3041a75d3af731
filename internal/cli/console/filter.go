package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hoplink/internal/cli/client"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link"
)

// FilterFlags defines the flags that pick links. domainUsage says what no --domain means.
func FilterFlags(flags *pflag.FlagSet, filter *contract.LinkFilter, domainUsage string) {
	flags.StringVarP(&filter.Text, "search", "q", "", "`words` to find in the code, a destination, the title or a tag")
	flags.StringArrayVar(&filter.Tags, "tag", nil, "only links with this `tag`; repeat it for links that have several")
	flags.StringVar(&filter.CreatedBy, "created-by", "", "only links that this `user` has created")
	flags.StringVar(&filter.State, "state", "", "only links in this `state`: active, scheduled, expired, used-up, disabled or blocked")
	flags.StringVar(&filter.Team, "team", "", "the links of this `team`; by default your default one")
	flags.StringVar(&filter.Domain, "domain", "", "only links on this `domain`; by default "+domainUsage)
}

// FilterAllDomains is FilterFlags for a command that covers every domain unless it is told one, and that acts on what it finds.
// It refuses an empty value, which probably comes from a shell variable that is not set, and would select every link.
func FilterAllDomains(command *cobra.Command, filter *contract.LinkFilter) {
	FilterFlags(command.Flags(), filter, "those of all domains")
	command.PreRunE = func(*cobra.Command, []string) error {
		for _, name := range []string{"search", "created-by", "state", "team", "domain"} {
			if flag := command.Flag(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
				return fmt.Errorf("--%s is empty: give a value, or leave the flag out", name)
			}
		}
		if slices.ContainsFunc(filter.Tags, func(tag string) bool { return strings.TrimSpace(tag) == "" }) {
			return errors.New("--tag is empty: give a value, or leave the flag out")
		}
		filter.Domain = cmp.Or(filter.Domain, link.AllDomains)
		return nil
	}
}

// TagFlags defines the flags that change some tags and leave the others.
func TagFlags(flags *pflag.FlagSet, edits *contract.TagEdits) {
	define := func(name, usage string, target *[]string) {
		flags.Func(name, usage, func(text string) error {
			tags := fieldtext.ParseList(text)
			if len(tags) == 0 {
				return errors.New("it names no tag")
			}
			*target = append(*target, tags...)
			return nil
		})
	}
	define("add-tag", "a `tag` to add; repeat it, or put commas between tags", &edits.AddTags)
	define("remove-tag", "a `tag` to remove, in the same way", &edits.RemoveTags)
}

// EachLink shows every link that a filter finds to visit.
func EachLink(ctx context.Context, hop *client.Client, filter contract.LinkFilter, visit func(contract.Link)) error {
	return hop.Pages(ctx, contract.LinkQuery{LinkFilter: filter, Limit: contract.MaxPageLinks}, func(links []contract.Link) (bool, error) {
		for _, l := range links {
			visit(l)
		}
		return true, nil
	})
}
