package people

import (
	"cmp"
	"context"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/store/once"
	"hoplink/internal/web/dashboard/ui"
)

// acceptanceLife is how long a second click on an invitation's button gets the key of the first.
const acceptanceLife = 2 * time.Minute

type invitationView struct {
	ui.Frame
	User string
	// KeyExpires is zero if the key that it gives never does.
	KeyExpires time.Time
	// Key is set once the invitation has been accepted.
	Key     contract.Key
	BaseURL string
}

func (r *request) showInvitation(view invitationView, refusal error) error {
	problem.Log(refusal)
	view.Frame = r.Frame("Invitation", "", refusal)
	view.BaseURL = r.Settings.BaseURL
	return ui.Render(r.Page, "invitation", view)
}

// invitationPage uses nothing up, since mail scanners open the addresses in a message.
func (r *request) invitationPage() error {
	user, keyExpires, err := r.Accounts.Keys.Invited(r.Context(), r.PathValue("secret"))
	return r.showInvitation(invitationView{User: user, KeyExpires: keyExpires}, err)
}

func (r *request) acceptInvitation() error {
	secret := r.PathValue("secret")
	ledger := once.Outcomes[contract.Key]{Table: r.Table, Now: r.Now, Life: acceptanceLife}
	sent := once.FormOf(r.Request, secret+r.PostForm.Get(once.Field))
	// Only an invitation that works, or the repeat of its acceptance, may have an outcome stored.
	if _, _, refusal := r.Accounts.Keys.Invited(r.Context(), secret); refusal != nil {
		if isRepeat, err := ledger.HasSeen(r.Context(), sent); !isRepeat {
			return r.showInvitation(invitationView{}, cmp.Or(err, refusal))
		}
	}
	key, err := ledger.Do(r.Context(), sent, func(ctx context.Context) (contract.Key, error) {
		return r.Accounts.Keys.AcceptInvitation(ctx, secret)
	})
	if err != nil {
		return r.showInvitation(invitationView{}, err)
	}
	// The key is shown even if signing in fails, since there is no second chance to see it.
	caller, err := r.Auth.SignIn(r.Response, r.Request, key.Key)
	return r.showInvitation(invitationView{User: caller.User.Name, Key: key}, err)
}
