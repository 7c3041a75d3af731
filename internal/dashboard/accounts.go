package dashboard

import (
	"cmp"
	"net/url"
	"strings"

	"hoplink/internal/contract"
)

type keysView struct {
	frame
	contract.Keys
	User, BaseURL string
	Made          contract.Key
}

func (r *request) keysUser() string { return cmp.Or(r.FormValue("user"), r.caller.User.Name) }

func (r *request) keysPage() error { return r.showKeys(contract.Key{}, nil) }

func (r *request) showKeys(made contract.Key, refusal error) error {
	keys, err := r.Accounts.Keys(r.Context(), r.caller, r.keysUser())
	if err != nil {
		return err
	}
	return render(r, "keys", keysView{r.frame("Keys", "keys", refusal), keys, r.keysUser(), r.Settings.BaseURL, made})
}

// changeKeys answers a new key with a page and not a redirect, since its secret may go into no address.
func (r *request) changeKeys() error {
	if id := r.PostFormValue("revoke"); id != "" {
		if err := r.Accounts.RevokeKey(r.Context(), r.caller, r.keysUser(), id); err != nil {
			return r.showKeys(contract.Key{}, err)
		}
		return r.goTo("/app/keys", url.Values{"user": {r.keysUser()}, "done": {"revoked"}})
	}
	made, err := r.Accounts.CreateKey(r.Context(), r.caller, r.keysUser(), contract.NewKey{Name: r.PostFormValue("name"), Scope: r.PostFormValue("scope")})
	if err != nil {
		return r.showKeys(contract.Key{}, err)
	}
	r.Form.Del("name")
	return r.showKeys(made, nil)
}

type usersView struct {
	frame
	contract.Users
	contract.Teams
	// Editing is the user whose form is shown. Without one it is the form for a new user.
	Editing string
}

func (r *request) usersPage() error {
	if name := r.FormValue("edit"); name != "" {
		user, err := r.Accounts.User(r.Context(), r.caller, name)
		if err != nil {
			return err
		}
		r.Form.Set("team", user.Team)
		for field, value := range map[string]string{
			"admin": contract.JSON(user.Admin), "suspended": contract.JSON(user.Suspended),
			"linksPerMinute": contract.JSON(user.LinksPerMinute), "maxLinks": contract.JSON(user.MaxLinks),
		} {
			if value != "false" && value != "0" {
				r.Form.Set(field, value)
			}
		}
	}
	return r.showUsers(nil)
}

func (r *request) showUsers(refusal error) error {
	users, err := r.Accounts.Users(r.Context(), r.caller)
	if err != nil {
		return err
	}
	teams, err := r.Accounts.Teams(r.Context(), r.caller)
	if err != nil {
		return err
	}
	return render(r, "users", usersView{r.frame("Users", "users", refusal), users, teams, r.FormValue("edit")})
}

func (r *request) changeUsers() error {
	ctx, editing, team, done := r.Context(), r.FormValue("edit"), r.PostFormValue("teamName"), "team"
	perMinute, rateErr := wholeNumber[int](r.PostForm, "linksPerMinute")
	most, quotaErr := wholeNumber[int](r.PostForm, "maxLinks")
	fields := contract.UserFields{
		Team: strings.TrimSpace(r.PostFormValue("team")), LinksPerMinute: perMinute, MaxLinks: most,
		Admin: contract.Some(r.PostFormValue("admin") != ""), Suspended: contract.Some(r.PostFormValue("suspended") != ""),
	}
	err := cmp.Or(rateErr, quotaErr)
	switch action := r.PostFormValue("action"); {
	case err != nil:
	case action == "create":
		var user contract.User
		if user, err = r.Accounts.CreateUser(ctx, r.caller, contract.NewUser{Name: strings.TrimSpace(r.PostFormValue("name")), UserFields: fields}); err == nil {
			return r.goTo("/app/keys", url.Values{"user": {user.Name}, "done": {"user"}}) // They need a key next.
		}
	case action == "save":
		_, err = r.Accounts.EditUser(ctx, r.caller, editing, fields)
		done = "user"
	case action == "delete":
		err, done = r.Accounts.DeleteUser(ctx, r.caller, editing), "user-deleted"
	case action == "suspend-team" || action == "resume-team":
		_, err = r.Accounts.EditTeam(ctx, r.caller, team, contract.TeamPatch{Suspended: contract.Some(action == "suspend-team")})
	case action == "delete-team":
		err, done = r.Accounts.DeleteTeam(ctx, r.caller, team, r.PostFormValue("confirm")), "delete"
	default:
		err = errUnknownAction
	}
	if err != nil {
		return r.showUsers(err)
	}
	return r.goTo("/app/users", url.Values{"done": {done}})
}
