package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link"
)

// caveats returns sentences that say why a link does not work now, if it does not, and when it expires.
func caveats(l contract.Link) (notes []string) {
	reason := cmp.Or(l.Blocked, l.Stopped)
	switch {
	case reason != "":
		notes = append(notes, "It does not work: "+reason)
	case l.State == string(link.Scheduled):
		notes = append(notes, "It works from "+fieldtext.Moment(*l.ActiveFrom)+".")
	case l.State != string(link.Active):
		notes = append(notes, "It is "+l.State+".")
	}
	if note := l.PlaceholderNote(); note != "" {
		notes = append(notes, note)
	}
	if l.ExpiresAt == nil {
		return append(notes, "It never expires.")
	}
	return append(notes, "It expires on "+fieldtext.Moment(*l.ExpiresAt)+".")
}

func (c *cli) create() *cobra.Command {
	var wanted contract.NewLink
	create := command("create URL", "Shorten a URL, and print the short link", func(ctx context.Context, args []string) error {
		// An empty password probably comes from a shell variable that is not set, and would leave the link public.
		if wanted.Password.Null {
			return errors.New("--password is empty: give one, or leave the flag out")
		}
		wanted.URL = contract.Some(args[0])
		created, err := c.hop().CreateLink(ctx, wanted)
		if err != nil {
			return err
		}
		return output(c, created, func() {
			c.print("%s", created.ShortURL)
			c.warn("%s", strings.Join(caveats(created), " "))
		})
	})
	create.Example = "  hop create example.org/menu --alias menu --tag print --expires 30d"
	create.Flags().StringVar(&wanted.Alias, "alias", "", "the `code` to give it, such as menu or eng/oncall")
	create.Flags().BoolVar(&wanted.Reuse, "reuse", false, "give the same link again for the same URL and the same expiry")
	create.Flags().StringVar(&wanted.Domain, "domain", "", "the `domain` to create it on; by default the main one")
	create.Flags().StringVar(&wanted.Team, "team", "", "the `team` to create it in; by default your default one")
	fieldtext.DefineFlags(create.Flags(), &wanted.LinkFields)
	return create
}

func (c *cli) list() *cobra.Command {
	var query contract.LinkQuery
	var limit int
	var all, allDomains bool
	list := command("list [WORDS]...", "List or search your team's links, newest first", func(ctx context.Context, args []string) error {
		hop := c.hop()
		if limit < 1 {
			return errors.New("--limit is 1 or more; --all lists every link")
		}
		if allDomains {
			query.Domain = link.AllDomains
		}
		query.Text = strings.Join(append(args, query.Text), " ")
		query.Limit = contract.MaxPageLinks
		if !all {
			// One link more than the limit shows whether there are others.
			query.Limit = min(limit+1, contract.MaxPageLinks)
		}
		found := contract.LinkPage{Links: []contract.Link{}}
		err := hop.Pages(ctx, query, func(links []contract.Link) (bool, error) {
			found.Links = append(found.Links, links...)
			return all || len(found.Links) <= limit, nil
		})
		if err != nil {
			return err
		}
		if !all && len(found.Links) > limit {
			found.Links = found.Links[:limit]
			defer c.warn("There are more: add --all, or words to search for.")
		}
		return c.printLinks(ctx, found, query.LinkFilter)
	})
	filterFlags(list.Flags(), &query.LinkFilter, "those of the main one")
	list.Flags().BoolVar(&allDomains, "all-domains", false, "the links of every domain")
	list.MarkFlagsMutuallyExclusive("domain", "all-domains")
	list.Flags().IntVar(&limit, "limit", 50, "how many to list")
	list.Flags().BoolVar(&all, "all", false, "list every one")
	return list
}

func (c *cli) printLinks(ctx context.Context, found contract.LinkPage, filter contract.LinkFilter) error {
	if c.json {
		return output(c, found, nil)
	}
	domains, err := c.hop().Domains(ctx)
	if err != nil {
		return err
	}
	if filter.Domain == "" && domains.HasSeveral() {
		defer c.warn("This lists %s alone. For the other domains, add --all-domains or --domain.", domains.Main().Name)
	}
	hint := "No links found. Create one with: hop create URL"
	if len(filter.Tags) > 0 {
		hint = "No links found. hop tags lists the tags in use; for links that have several, repeat --tag."
	}
	return listing(c, found, found.Links, hint, "CODE CLICKS STATE CREATED URL TITLE", func(l contract.Link) []string {
		name := spellerOf(domains)(l.Domain, l.Code)
		state := cmp.Or(when(l.DomainRemoved, "domain-removed"), l.State)
		return []string{name, strconv.FormatInt(l.Clicks, 10), state, day(l.CreatedAt), text.Shorten(l.LeadsTo(), 56), text.Shorten(l.Title, 32)}
	})
}

func (c *cli) show() *cobra.Command {
	var wantsHistory bool
	show := c.onLinks("show CODE", "Show a link", func(ctx context.Context, given linkArguments) error {
		if wantsHistory {
			return c.history(ctx, given.first())
		}
		return c.showLink(c.hop().GetLink(ctx, given.first()))
	})
	show.Flags().BoolVar(&wantsHistory, "history", false, "show who changed what instead")
	return show
}

func (c *cli) showLink(l contract.Link, err error) error {
	if err != nil {
		return err
	}
	return output(c, l, func() {
		var rows [][]string
		for _, line := range fieldtext.Show(l) {
			rows = append(rows, []string{line.Label, line.Text})
		}
		c.table(rows...)
	})
}

func (c *cli) history(ctx context.Context, name link.Name) error {
	var whole contract.History
	err := eachPage(func(at contract.Paged) (string, error) {
		page, err := c.hop().GetHistory(ctx, name, at)
		whole.Events = append(whole.Events, page.Events...)
		return page.Next, err
	})
	if err != nil {
		return err
	}
	return listing(c, whole, whole.Events, "", "WHEN WHO WHAT", func(event contract.Event) []string {
		changes := lists.Convert(event.Changes, spellChange)
		return []string{fieldtext.Moment(event.At), event.By, cmp.Or(strings.Join(changes, "; "), event.Action)}
	})
}

func spellChange(change contract.Change) string {
	return fmt.Sprintf("%s: %q → %q", change.Field, change.From, change.To)
}

func (c *cli) edit() *cobra.Command {
	var patch contract.LinkPatch
	edit := c.onLinks("edit CODE", `Change a link; "" clears a field`, func(ctx context.Context, given linkArguments) error {
		if plainjson.String(patch) == "{}" {
			return errors.New("nothing to change: give a flag such as --url or --title; see hop edit --help")
		}
		return c.showLink(c.hop().EditLink(ctx, given.first(), patch))
	})
	fieldtext.TextFlag(edit.Flags(), &patch.URL, "url", "the new `destination`")
	edit.Flags().StringVar(&patch.Team, "team", "", "move it to this `team`, for admins")
	fieldtext.DefineFlags(edit.Flags(), &patch.LinkFields)
	tagFlags(edit.Flags(), &patch.TagEdits)
	return edit
}
