package console

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"hoplink/internal/base/lists"
	"hoplink/internal/link"
)

// LinkArguments are the links that a command has been given.
type LinkArguments struct {
	Names []link.Name
	// Domain is the value of --domain, which the names have too.
	Domain string
}

// First returns the first name, or else the domain with no code.
func (a LinkArguments) First() link.Name {
	if len(a.Names) == 0 {
		return link.Name{Domain: a.Domain}
	}
	return a.Names[0]
}

// OnLinks makes a command whose arguments are codes, or whole short links that someone has pasted.
func (c *Console) OnLinks(use, short string, run func(context.Context, LinkArguments) error) *cobra.Command {
	var domain string
	made := Command(use, short, func(ctx context.Context, args []string) error {
		given := LinkArguments{Domain: domain}
		ownDomains := sync.OnceValues(func() (link.Domains, error) { return c.Hop().Domains(ctx) })
		for _, text := range args {
			name, err := c.parseName(text, domain, ownDomains)
			if err != nil {
				return err
			}
			name.Code = cmp.Or(name.Code, " ") // No link has this code, and an empty one could mean all links.
			given.Names = append(given.Names, name)
		}
		return run(ctx, given)
	})
	usage := "the link's `domain`, if that is not the main one and you give its code alone"
	if strings.Contains(use, "[CODE]") {
		usage = "the `domain` of CODE; with no CODE, only links on this domain"
	}
	made.Flags().StringVar(&domain, "domain", "", usage)
	return made
}

// parseName refuses another site's short link, which must not be taken for the one here that has the same code.
func (c *Console) parseName(text, domain string, ownDomains func() (link.Domains, error)) (link.Name, error) {
	if !strings.Contains(text, "/") {
		return link.Name{Domain: domain, Code: link.Domains{}.ParsePasted(text).Code}, nil
	}
	hop := c.Hop()
	domains, err := ownDomains()
	if err != nil {
		return link.Name{}, err
	}

	pasted := domains.ParsePasted(text)
	_, isCalledAt := link.NewDomains(hop.BaseURL).At(pasted.Site)
	switch {
	case pasted.Site == "":
		return link.Name{Domain: domain, Code: pasted.Code}, nil
	case !pasted.IsOwn && !isCalledAt:
		starts := lists.Convert(domains.All(), func(own link.Domain) string { return own.BaseURL })
		return link.Name{}, fmt.Errorf("%s is not this Hop's link, since those start with %s; for the link here, give its code alone%s",
			text, strings.Join(starts, " or "), When(!strings.Contains(text, "://"), ", or /"+text+" if all of that is the code"))
	case domain != "" && domains.Resolve(link.Name{Domain: domain}).Domain != pasted.Domain:
		return link.Name{}, fmt.Errorf("%s is not on %s: leave out --domain, or give the code alone", text, domain)
	}
	return pasted.Name, nil
}

// Speller spells a link's name as the commands take it: the code, with the domain before it unless that is the main one.
type Speller func(domain, code string) string

// NewSpeller asks Hop which domain is the main one, unless the output is JSON and needs no spelling.
func (c *Console) NewSpeller(ctx context.Context) (Speller, error) {
	if c.JSON {
		return nil, nil
	}
	domains, err := c.Hop().Domains(ctx)
	return SpellerOf(domains), err
}

// LinkListing is listing for rows that name links.
func LinkListing[Document, Item any](
	ctx context.Context, c *Console, document Document, items []Item, hint, heading string, row func(Speller, Item) []string,
) error {
	spell, err := c.NewSpeller(ctx)
	if err != nil {
		return err
	}
	return Listing(c, document, items, hint, heading, func(item Item) []string { return row(spell, item) })
}

// SpellerOf leaves the main domain out of links' names.
func SpellerOf(domains link.Domains) Speller {
	return func(domain, code string) string {
		return domains.Resolve(link.Name{Domain: domain, Code: code}).String()
	}
}
