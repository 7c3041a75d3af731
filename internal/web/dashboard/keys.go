package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
)

type keysView struct {
	frame
	contract.Keys
	Holder account.Holder
	// Page is the address that the page's forms are posted to.
	Page string
	// Created is the key that the user has just created, with its secret, and Invitation the address of an invitation.
	Created    contract.Key
	Invitation string
	// PauseDays is after how long without a sign-in at the provider a new key of the viewer's pauses. Zero is never.
	PauseDays int

	now time.Time
}

// IsOwn reports whether the keys are the viewer's own.
func (v keysView) IsOwn() bool {
	return !v.Holder.IsTeam && named.Fold(v.Holder.Name) == named.Fold(v.Caller.User.Name)
}

// ExpiryOptions offers only what the viewer's own key allows.
func (v keysView) ExpiryOptions() []option {
	never := option{"", "Never"}
	if !v.Caller.KeyExpires.IsZero() {
		never.Label = "On " + v.Day(v.Caller.KeyExpires) + ", with yours"
	}
	lifetimes := []option{{"7", "In 7 days"}, {"30", "In 30 days"}, {"90", "In 90 days"}, {"365", "In a year"}}
	return append([]option{never}, slices.DeleteFunc(lifetimes, func(lifetime option) bool {
		days, _ := strconv.Atoi(lifetime.Value) // They are all numbers.
		return !v.Caller.KeyExpires.IsZero() && v.now.AddDate(0, 0, days).After(v.Caller.KeyExpires)
	})...)
}

// lastUse words the day of a key's last use, which is a UTC day wherever its reader is.
func lastUse(key contract.Key) string {
	if key.LastUsedAt.IsZero() {
		return "no use recorded"
	}
	return "last used " + key.LastUsedAt.UTC().Format("2 Jan 2006") + " (UTC)"
}

// keysPage returns whose keys the request is about, and the address of their page.
func (r *request) keysPage() (holder account.Holder, page string) {
	if r.URL.Path == "/app/team/keys" {
		return account.Holder{Name: r.shownTeam(), IsTeam: true}, withParameter(r.URL.Path, "team", r.shownTeam())
	}
	user := cmp.Or(r.FormValue("user"), r.caller.User.Name)
	return account.Holder{Name: user}, withParameter("/app/keys", "user", user)
}

func (r *request) showKeys(refusal error) (err error) {
	view := keysView{frame: r.frame("Keys", "keys", refusal), Created: r.createdKey, Invitation: r.createdSecret, now: r.Now()}
	view.Holder, view.Page = r.keysPage()
	if r.Provider != nil && view.IsOwn() && r.caller.Me().Linked {
		view.PauseDays = r.Settings.SignIn.PauseDays()
	}
	if view.Holder.IsTeam {
		view.Section = "team"
	}
	if view.Keys, err = r.Accounts.Keys.List(r.Context(), r.caller, view.Holder); err != nil {
		return err
	}
	return render(r, "keys", view)
}

func (r *request) changeKeys() (outcome, error) {
	holder, page := r.keysPage()
	if id := r.PostFormValue("revoke"); id != "" {
		return r.revokeKey(holder, id, page)
	}
	if r.PostFormValue("action") == "invite" && !holder.IsTeam {
		invitation, err := r.Accounts.Keys.Invite(r.Context(), r.caller, holder.Name)
		return outcome{Secret: invitation.URL}, err
	}
	wanted := contract.NewKey{Name: r.PostFormValue("name"), Scope: r.PostFormValue("scope")}
	if chosen := r.PostFormValue("days"); chosen != "" {
		days, err := strconv.Atoi(chosen)
		if err != nil {
			return outcome{}, problem.Invalid("days", "invalid_days", "Choose when the key expires.")
		}
		wanted.ExpiresAt = r.Now().AddDate(0, 0, days).UTC().Format(time.RFC3339)
	}
	created, err := r.Accounts.Keys.Create(r.Context(), r.caller, holder, wanted)
	return outcome{Key: created}, err
}

func (r *request) revokeKey(holder account.Holder, id, back string) (outcome, error) {
	if r.needsConfirmation() {
		asked := &question{
			Heading: "Revoke this key?",
			Section: "keys",
			Items:   []string{id},
			Yes:     "Revoke",
			No:      "Keep",
			Back:    back,
			Detail:  "Whatever uses it stops working, and browsers that signed in with it are signed out.",
		}
		if id == r.caller.KeyID {
			asked.Detail = "You signed in with this key, so you will be signed out, and will need another key to come back. " + asked.Detail
		}
		return outcome{}, asked
	}
	err := r.Accounts.Keys.Revoke(r.Context(), r.caller, holder, id)
	return outcome{Location: back, Notice: "Key revoked."}, err
}

// keysThatStop describes the keys of a user that have not expired, for a question.
func (r *request) keysThatStop(user string) (lines []string, err error) {
	keys, err := r.Accounts.Keys.List(r.Context(), r.caller, account.Holder{Name: user})
	for _, key := range keys.Keys {
		if key.State != contract.KeyExpired {
			lines = append(lines, fmt.Sprintf("%s (%s, %s): %s", cmp.Or(key.Name, "Unnamed"), key.ID, key.Scope, lastUse(key)))
		}
	}
	return lines, err
}
