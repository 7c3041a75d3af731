package account

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hoplink/internal/store/table"
)

const minKeyLength = 24

// ErrInitialised means that a first key was asked for where there are users already.
var ErrInitialised = errors.New("this Hop has its first key already")

// CheckFirstKey refuses a chosen secret that is too weak to be stored by a fast hash, or that no header could carry.
func CheckFirstKey(secret string) error {
	isUnprintable := func(r rune) bool { return r <= ' ' || r > '~' }
	if secret != "" && (len(secret) < minKeyLength || strings.ContainsFunc(secret, isUnprintable)) {
		return fmt.Errorf("HOP_ADMIN_KEY must have %d ASCII characters or more, and no spaces", minKeyLength)
	}
	return nil
}

// First creates the user "admin" and returns their key, which is the given secret or a new one.
func (k *Keys) First(ctx context.Context, secret string) (string, error) {
	users, err := k.table.Query(ctx, table.Query{Partition: UsersPartition, Limit: 1})
	if err != nil {
		return "", fmt.Errorf("look for users: %w", err)
	}
	if len(users) > 0 {
		return "", ErrInitialised
	}
	return k.RecoverAdmin(ctx, secret)
}

// RecoverAdmin gives the user "admin" one more key, creating or reinstating that user if need be.
// It asks for no rights, since it is for someone who has access to the table itself.
func (k *Keys) RecoverAdmin(ctx context.Context, secret string) (string, error) {
	if err := CheckFirstKey(secret); err != nil {
		return "", err
	}
	const name = "admin"
	by := Named("set-up")
	before, version, err := userKind.Load(ctx, k.table, userKey(name))
	if err != nil {
		return "", err
	}
	change := userChange{before: before, after: before, version: version}
	var joining []table.Write
	if version == table.Absent {
		change.after = k.users.newUser(name)
		if joining, err = k.users.placeInTeam(ctx, by, &change, name); err != nil {
			return "", err
		}
	}
	change.after.Admin = true
	change.after.Suspended = false
	key, issuing := k.issue(by, heldKeys{user: change.after}, wantedKey{name: "set-up", scope: fullScope, secret: secret})
	if err := k.users.replaceUser(ctx, by, change, slices.Concat(joining, issuing)...); err != nil {
		return "", err
	}
	return key.Key, nil
}
