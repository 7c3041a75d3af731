package people

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
)

func (c *commands) login() *cobra.Command {
	var address, key string
	login := console.Command("login [URL]", "Save the address of a Hop and your key", func(ctx context.Context, args []string) error {
		input := bufio.NewReader(c.In)
		address = cmp.Or(console.OptionalArgument(args), address, c.Getenv("HOP_URL"))
		if address == "" {
			address = c.Ask(input, "Address of Hop: ", false)
		}
		key = cmp.Or(key, c.Getenv("HOP_KEY"))
		if key == "" {
			key = c.Ask(input, "Key: ", true)
		}
		if address == "" || key == "" {
			return errors.New("give the address, and the key on standard input: hop login https://go.example.org")
		}
		hop := c.NewClient(console.BaseURL(address), key)
		me, err := hop.GetMe(ctx)
		if err != nil {
			return err
		}
		path, err := c.WriteLogin(console.SavedLogin{URL: hop.BaseURL, Key: hop.Key})
		if err != nil {
			return fmt.Errorf("cannot save the key (%w): set HOP_URL and HOP_KEY instead", err)
		}
		return console.Output(c.Console, me, func() {
			c.Print("Signed in to %s as %s%s. Saved in %s.", hop.BaseURL, me.Name, console.When(me.Team != "", ", of the team "+me.Team), path)
		})
	})
	login.Flags().StringVar(&address, "url", "", "the address, if it is not the argument")
	login.Flags().StringVar(&key, "key", "", "the key; without this it is asked for, which keeps it out of the shell's history")
	return login
}

func (c *commands) whoami() *cobra.Command {
	return console.Command("whoami", "Show who you are, and your role in each team", func(ctx context.Context, _ []string) error {
		me, err := c.Hop().GetMe(ctx)
		if err != nil {
			return err
		}
		return console.Listing(c.Console, me, []contract.User{me.User}, "", userHeading, userRow)
	})
}
