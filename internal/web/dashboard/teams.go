package dashboard

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
)

// teamCookie remembers the team that someone has switched to. A form names its own team, so a switch in another tab does not redirect it.
const teamCookie = "hop_team"

// chooseTeam has the caller act in the team that the address names, or else in the one that they have switched to.
func (r *request) chooseTeam() {
	own := r.caller.OwnTeams()
	switched := ""
	if cookie, err := r.Cookie(teamCookie); err == nil {
		switched, _ = url.QueryUnescape(cookie.Value) // What cannot be read names no team.
	}
	// The default team may be suspended, so any other will do after it.
	for _, name := range append([]string{switched, r.caller.Team.Name}, own...) {
		if slices.Contains(own, name) {
			r.enterTeam(name)
			break
		}
	}
	if own == nil && r.caller.May(account.ListAccounts, account.Own) { // An admin needs no team, and starts in the first.
		if all, err := r.Accounts.Teams.List(r.Context(), r.caller); err == nil && len(all.Teams) > 0 {
			r.enterTeam(all.Teams[0].Name)
		}
	}
	r.home = r.caller.Team.Name
	if !r.isForScript() {
		r.enterTeam(r.askedTeam())
	}
}

// enterTeam leaves the caller where they are if they cannot. A page that needs the team asks for it by name, and is refused then.
func (r *request) enterTeam(name string) {
	r.caller, _ = r.Accounts.Teams.Within(r.Context(), r.caller, name)
}

// askedTeam returns the team in the page's address, if any.
func (r *request) askedTeam() string { return r.URL.Query().Get("team") }

// shownTeam returns the team that the page is about.
func (r *request) shownTeam() string { return cmp.Or(r.askedTeam(), r.caller.Team.Name) }

func (r *request) switchTeam() error {
	team, err := r.Accounts.Teams.For(r.Context(), r.caller, account.ReadLinks, r.PostFormValue("to"))
	if err != nil {
		return err
	}
	http.SetCookie(r.w, &http.Cookie{
		Name:     teamCookie,
		Value:    url.QueryEscape(team.Name),
		Path:     "/app",
		HttpOnly: true,
		Secure:   r.hosts.Main().IsSecure(),
		SameSite: http.SameSiteLaxMode,
		MaxAge:   int(365 * settings.Day / time.Second),
	})
	if r.PostFormValue("section") == "analytics" {
		return r.goTo("/app/analytics")
	}
	return r.goTo("/app")
}

// inTeam returns the address of a page about the team that a caller acts in. It names the team unless there can be no doubt.
func inTeam(path string, caller account.Caller, home string) string {
	if len(caller.OwnTeams()) == 1 && caller.Team.Name == home || caller.Team.Name == "" {
		return path
	}
	return withParameter(path, "team", caller.Team.Name)
}

func (r *request) inTeam(path string) string { return inTeam(path, r.caller, r.home) }

// InTeam returns the address of a page about the same team as this one.
func (f frame) InTeam(path string) string { return inTeam(path, f.Caller, f.home) }

// teamOptions returns every team for an admin, and nothing for anyone else, who has the switcher.
func (r *request) teamOptions() ([]option, error) {
	if !r.caller.May(account.SeeOtherTeams, account.Own) {
		return nil, nil
	}
	teams, err := r.Accounts.Teams.List(r.Context(), r.caller)
	options := lists.Convert(teams.Teams, teamOption)
	if r.Settings.AnonymousLinksPerMinute > 0 {
		options = append(options, option{account.Anonymous.Name, account.Anonymous.Name})
	}
	return options, err
}

func teamOption(team contract.Team) option {
	if team.Suspended {
		return option{team.Name, team.Name + " (suspended)"}
	}
	return option{team.Name, team.Name}
}

// refuseDeletedTeam refuses a team that was chosen from a list and has been deleted since, which would otherwise be created again.
// It allows any team if the form names a new one, or has no field for a new one.
func (r *request) refuseDeletedTeam() error {
	if !r.Form.Has("newTeam") || strings.TrimSpace(r.Form.Get("newTeam")) != "" {
		return nil
	}
	_, err := r.Accounts.Teams.Within(r.Context(), r.caller, r.Form.Get("team"))
	return err
}
