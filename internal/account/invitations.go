package account

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"hoplink/internal/account/audit"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/store/once"
	"hoplink/internal/store/table"
)

const (
	invitationLife = 7 * settings.Day
	// InvitationPath starts the address of an invitation. Its secret follows.
	InvitationPath = "/app/invitation/"
)

// invitation works only while its user's record names it, so a newer one ends it.
type invitation struct {
	User    named.Ref `json:"user"`
	Expires time.Time `json:"expires"`
	// KeyExpires is that of the key that has invited, which the new key must not outlast.
	KeyExpires time.Time `json:"keyExpires,omitzero"`
}

var invitationKind = table.RecordKind[invitation]{Name: "invitation", Newest: 1, IsDisposable: true}

var errInvitationOver = problem.New(http.StatusGone, "invitation_over",
	"This invitation has been used, has expired, or has been cancelled or replaced by a newer one. Ask an admin for another.")

func invitationKey(hash string) table.Key { return table.Alone("invitation#" + hash) }

// Invite returns an address that gives a user a key, once. It ends any earlier invitation of theirs.
func (k *Keys) Invite(ctx context.Context, caller Caller, name string) (contract.Invitation, error) {
	if err := caller.Authorize(ChangeAccounts, Own); err != nil {
		return contract.Invitation{}, err
	}
	secret := rand.Text()
	issued := invitation{Expires: k.now().UTC().Truncate(time.Second).Add(invitationLife), KeyExpires: caller.KeyExpires}
	if !issued.KeyExpires.IsZero() && issued.KeyExpires.Before(issued.Expires) {
		issued.Expires = issued.KeyExpires
	}
	address := k.settings.BaseURL + InvitationPath + secret
	answer := contract.Invitation{URL: address, ExpiresAt: issued.Expires, KeyExpiresAt: issued.KeyExpires}
	return once.Make(ctx, "invitation of "+name, func(storing once.Storing[contract.Invitation]) error {
		user, version, err := k.user(ctx, name)
		if err != nil {
			return err
		}
		if user.Suspended {
			return problem.New(http.StatusConflict, "suspended", "%s is suspended. Resume the user first.", problem.Quote(user.Name))
		}
		if k.endOf(user, keyRecord{CreatedAt: k.now()}).stateAt(k.now()) == contract.KeyPaused {
			return problem.New(http.StatusConflict, "key_paused",
				"The keys of %s are paused, and so would a new one be. They must sign in at the provider.", problem.Quote(user.Name))
		}
		issued.User = user.ref()
		user.Invitation = table.Hash(secret)
		item := invitationKind.Encode(invitationKey(user.Invitation), issued)
		item.Expires = issued.Expires
		invited := k.Record(caller, audit.Event{Action: audit.UserInvited, Subject: user.Name})
		return problem.Wrap(k.write(storing(answer), table.Put(item, table.Absent), user.put(version), invited), "invite user %s", user.Name)
	})
}

// CancelInvitation ends a user's open invitation.
func (k *Keys) CancelInvitation(ctx context.Context, caller Caller, name string) error {
	if err := caller.Authorize(ChangeAccounts, Own); err != nil {
		return err
	}
	return table.Retry(func() error {
		user, version, err := k.user(ctx, name)
		if err != nil || user.Invitation == "" {
			return err
		}
		ended := table.Delete(invitationKey(user.Invitation), table.AnyVersion)
		user.Invitation = ""
		event := k.Record(caller, audit.Event{Action: audit.UserEdited, Subject: user.Name, Detail: "invitation cancelled"})
		return problem.Wrap(k.write(ctx, ended, user.put(version), event), "cancel the invitation of %s", user.Name)
	})
}

// withInvitations describes some users, each with their open invitation.
func (r *records) withInvitations(ctx context.Context, users ...userRecord) ([]contract.User, error) {
	documents := make([]contract.User, len(users))
	var keys []table.Key
	for i, user := range users {
		documents[i] = user.document()
		if user.Invitation != "" && !user.Suspended {
			keys = append(keys, invitationKey(user.Invitation))
		}
	}
	items, err := r.table.BatchGet(ctx, keys...)
	for i, user := range users {
		if item, isInvited := items[invitationKey(user.Invitation)]; isInvited {
			issued, _ := invitationKind.Decode(item) // One that cannot be read opens nothing.
			if r.now().Before(issued.Expires) {
				documents[i].InvitedUntil = issued.Expires
			}
		}
	}
	return documents, problem.Wrap(err, "read the open invitations")
}

// Invited returns the name of the user whom an invitation is for, and when their key will expire if it will. It does not use it up.
func (k *Keys) Invited(ctx context.Context, secret string) (name string, keyExpires time.Time, err error) {
	issued, user, _, err := k.openInvitation(ctx, secret)
	return user.Name, issued.KeyExpires, err
}

func (k *Keys) openInvitation(ctx context.Context, secret string) (issued invitation, user userRecord, version string, err error) {
	hash := table.Hash(secret)
	if issued, _, err = invitationKind.Load(ctx, k.table, invitationKey(hash)); err != nil {
		return issued, user, "", err
	}
	if !k.now().Before(issued.Expires) {
		return issued, user, "", errInvitationOver
	}
	user, version, err = userKind.Load(ctx, k.table, userKey(issued.User.Name))
	if err == nil && user.Invitation != hash {
		err = errInvitationOver
	}
	return issued, user, version, err
}

// AcceptInvitation uses an invitation up, and returns the user's new key. It leaves the invitation alone if that key would not work.
func (k *Keys) AcceptInvitation(ctx context.Context, secret string) (contract.Key, error) {
	return once.Make(ctx, "invited key", func(storing once.Storing[contract.Key]) error {
		issued, user, version, err := k.openInvitation(ctx, secret)
		if err != nil {
			return err
		}
		caller, err := k.callers.callerOf(ctx, user, fullScope)
		if err != nil {
			return err
		}
		ring := heldKeys{user: user}
		if ring.keys, err = k.keysOf(ctx, user.ID); err != nil {
			return err
		}
		if err := ring.refuseMore(); err != nil {
			return err
		}
		key, writes := k.issue(caller, ring, wantedKey{name: "invitation", scope: fullScope, expires: issued.KeyExpires})
		if key.State == contract.KeyPaused {
			return k.errPaused(user)
		}
		writes = append(writes, table.Delete(invitationKey(user.Invitation), table.AnyVersion))
		user.Invitation = ""
		return problem.Wrap(k.write(storing(key), append(writes, user.put(version))...), "accept the invitation of %s", user.Name)
	})
}
