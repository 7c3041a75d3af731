package links

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

func (c *commands) delete() *cobra.Command {
	var erases, isSure bool
	var id string
	const about = "Delete links; their addresses then answer 410, until hop restore brings them back"
	remove := c.OnLinks("delete CODE...", about, func(ctx context.Context, given console.LinkArguments) (err error) {
		if erases {
			return c.erase(ctx, given.Names, id, isSure)
		}
		if id != "" {
			return errors.New("--id goes with --erase")
		}
		for _, name := range given.Names {
			err = errors.Join(err, c.deleteOne(ctx, name))
		}
		return err
	})
	remove.Flags().BoolVar(&erases, "erase", false, "also remove their destinations, titles, history and clicks, for good (owners)")
	remove.Flags().StringVar(&id, "id", "", "the `id` of the link to erase, if several have had the code")
	remove.Flags().BoolVarP(&isSure, "yes", "y", false, "do not ask before erasing")
	return remove
}

func (c *commands) deleteOne(ctx context.Context, name link.Name) error {
	found, err := c.Hop().GetLink(ctx, name)
	if problem.Code(err) == table.DamageCode {
		return c.SayDone(c.Hop().DeleteLink(ctx, name, contract.DeleteQuery{}),
			"Deleted "+name.String()+". It was damaged, and cannot be restored.")
	}
	if err != nil {
		return err
	}
	notice := "Deleted " + found.ShortURL + "."
	if found.IsPermanent() {
		notice += console.KeptByBrowsers
	}
	return c.SayDone(c.Hop().DeleteLink(ctx, link.Name{Domain: name.Domain, Code: found.Code}, contract.DeleteQuery{}), notice)
}

func (c *commands) erase(ctx context.Context, names []link.Name, id string, isSure bool) (err error) {
	if !isSure && c.CanAsk() {
		if err := c.Confirm(ctx, "Erase "+strings.Join(lists.Convert(names, link.Name.String), ", ")+"? This cannot be undone."); err != nil {
			return err
		}
	}
	query := contract.DeleteQuery{Erase: contract.Some("true"), WhichLink: contract.WhichLink{ID: id}}
	for _, name := range names {
		err = errors.Join(err, c.SayDone(c.Hop().DeleteLink(ctx, name, query), "Erased "+name.String()+"."))
	}
	return err
}

func (c *commands) restore() *cobra.Command {
	var id, team string
	const about = "Bring deleted links back; with no CODE, list those that can be"
	restore := c.OnLinks("restore [CODE]...", about, func(ctx context.Context, given console.LinkArguments) (err error) {
		if len(given.Names) == 0 {
			return c.listDeleted(ctx, team, given.Domain)
		}
		for _, name := range given.Names {
			err = errors.Join(err, c.restoreOne(ctx, name, id))
		}
		return err
	})
	restore.Flags().StringVar(&id, "id", "", "the `id` of the link, if several have had the code; by default the last deleted")
	restore.Flags().StringVar(&team, "team", "", "the `team` whose deleted links to list; by default your default one")
	return restore
}

func (c *commands) restoreOne(ctx context.Context, name link.Name, id string) error {
	restored, err := c.Hop().RestoreLink(ctx, name, contract.WhichLink{ID: id})
	if err != nil {
		return err
	}
	return console.Output(c.Console, restored, func() { c.Warn("Restored %s. %s", restored.ShortURL, strings.Join(caveats(restored), " ")) })
}

func (c *commands) listDeleted(ctx context.Context, team, domain string) error {
	var query contract.DeletedQuery
	query.Team, query.Domain = team, cmp.Or(domain, link.AllDomains)
	whole := contract.DeletedLinks{Links: []contract.DeletedLink{}}
	err := console.EachPage(func(at contract.Paged) (string, error) {
		query.Paged = at
		page, err := c.Hop().ListDeletedLinks(ctx, query)
		whole.Links = append(whole.Links, page.Links...)
		return page.Next, err
	})
	if err != nil {
		return err
	}
	const heading = "CODE DELETED BY KEPT-UNTIL ID URL"
	row := func(spell console.Speller, l contract.DeletedLink) []string {
		name := spell(l.Domain, l.Code)
		return []string{name, console.Day(l.DeletedAt), l.DeletedBy, console.Day(l.RestorableUntil), l.ID, text.Shorten(l.URL, 56)}
	}
	return console.LinkListing(ctx, c.Console, whole, whole.Links, "No deleted links.", heading, row)
}
