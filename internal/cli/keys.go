package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
)

// keyCommands are the subcommands of hop keys, for the user or the team that their flags name.
type keyCommands struct {
	*cli
	user, team string
}

func (c *cli) keys() *cobra.Command {
	k := &keyCommands{cli: c}
	var wanted contract.NewKey
	var expires contract.Optional[string]
	create := command("create", "Create a key, and print it this once", func(ctx context.Context, _ []string) error {
		wanted.ExpiresAt = expires.Value
		return k.createOne(ctx, wanted)
	})
	create.Flags().StringVar(&wanted.Name, "name", "", "what the key is for")
	create.Flags().StringVar(&wanted.Scope, "scope", "full", "full, read or create")
	fieldtext.TimeFlag(create.Flags(), &expires, fieldtext.EndOfDay, "expires", "`when` it stops working, such as 90d or 2031-05-10")

	keys := withList("keys", "List, create and revoke keys", k.listAll, create, command("revoke ID", "Revoke a key", k.revokeOne))
	keys.PersistentFlags().StringVar(&k.user, "user", "", "another `user`'s keys, for admins")
	keys.PersistentFlags().StringVar(&k.team, "team", "", "the keys that belong to this `team`, for its owners")
	keys.MarkFlagsMutuallyExclusive("user", "team")
	return keys
}

// holder returns the team or the user whose keys are meant.
func (k *keyCommands) holder(ctx context.Context) (string, error) {
	if name := cmp.Or(k.team, k.user); name != "" {
		return name, nil
	}
	me, err := k.hop().GetMe(ctx)
	return me.Name, err
}

func (k *keyCommands) createOne(ctx context.Context, wanted contract.NewKey) error {
	holder, err := k.holder(ctx)
	if err != nil {
		return err
	}
	create := k.hop().CreateKey
	if k.team != "" {
		create = k.hop().CreateTeamKey
	}
	key, err := create(ctx, holder, wanted)
	if err != nil {
		return err
	}
	return output(k.cli, key, func() {
		k.print("%s", key.Key)
		if !key.ExpiresAt.IsZero() {
			k.warn("It expires on %s.", fieldtext.Moment(key.ExpiresAt))
		}
		if key.State == contract.KeyPaused {
			k.warn("It is paused until its user next signs in at the provider.")
		}
	})
}

func (k *keyCommands) revokeOne(ctx context.Context, args []string) error {
	holder, err := k.holder(ctx)
	if err != nil {
		return err
	}
	revoke := k.hop().RevokeKey
	if k.team != "" {
		revoke = k.hop().RevokeTeamKey
	}
	err = k.sayDone(revoke(ctx, holder, args[0]), "Revoked.")
	if problem.Status(err) == http.StatusNotFound && k.user+k.team == "" {
		return fmt.Errorf("%w For a key that is not your own, add --user or --team", err)
	}
	return err
}

const keyHeading = "ID SCOPE CREATED NAME STATE EXPIRES LAST-USED"

func keyRow(key contract.Key) []string {
	expires := "never"
	if !key.ExpiresAt.IsZero() {
		expires = day(key.ExpiresAt)
	}
	lastUsed := "-"
	if !key.LastUsedAt.IsZero() {
		lastUsed = key.LastUsedAt.UTC().Format(time.DateOnly) // It is a UTC day wherever its reader is.
	}
	return []string{key.ID, key.Scope, day(key.CreatedAt), cmp.Or(key.Name, "-"), key.State, expires, lastUsed}
}

func (k *keyCommands) listAll(ctx context.Context, _ []string) error {
	holder, err := k.holder(ctx)
	if err != nil {
		return err
	}
	list := k.hop().ListKeys
	if k.team != "" {
		list = k.hop().ListTeamKeys
	}
	found, err := list(ctx, holder)
	if err != nil {
		return err
	}
	return listing(k.cli, found, found.Keys, "No keys. Create one with: hop keys create", keyHeading, keyRow)
}
