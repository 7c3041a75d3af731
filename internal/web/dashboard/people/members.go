package people

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/web/dashboard/ui"
)

var roleOptions = []ui.Option{{Value: "viewer", Label: "Viewer"}, {Value: "editor", Label: "Editor"}, {Value: "owner", Label: "Owner"}}

type membersView struct {
	ui.Frame
	contract.Members
	Team  string
	Teams []ui.Option
}

// RoleOptions returns the roles that a member can have.
func (membersView) RoleOptions() []ui.Option { return roleOptions }

func (r *request) showMembers(refusal error) (err error) {
	view := membersView{Frame: r.Frame("Team", "team", refusal), Team: r.Caller.Team.Name}
	if view.Members, err = r.Accounts.Users.Members(r.Context(), r.Caller, r.ShownTeam()); err != nil {
		return err
	}
	if view.Teams, err = r.TeamOptions(); err != nil {
		return err
	}
	if view.Form.Get("action") != "add" { // The fields of a row's form do not belong in the one that adds a member.
		view.Form = url.Values{"role": {"editor"}}
	}
	return ui.Render(r.Page, "members", view)
}

func (r *request) changeMembers() (ui.Outcome, error) {
	team := r.ShownTeam()
	members, err := r.Accounts.Users.Members(r.Context(), r.Caller, team)
	if err != nil {
		return ui.Outcome{}, err
	}
	user := strings.TrimSpace(r.PostFormValue("user"))
	var current contract.Membership
	for _, member := range members.Members {
		if named.Fold(member.User) == named.Fold(user) {
			current = member
		}
	}
	back := ui.WithParameter("/app/team", "team", team)
	switch action := r.PostFormValue("action"); {
	case action == "add" && current.Role != "":
		return ui.Outcome{}, problem.Invalid("user", "member_exists", "%s is in the team already. Change their role in the list.", current.User)
	case action == "add":
		return r.addMember(team, user, back)
	case action != "save" && action != "remove":
		return ui.Outcome{}, ui.ErrUnknownAction
	case current.Role == "":
		return ui.Outcome{}, problem.New(http.StatusConflict, "not_a_member", "%s is no longer in the team.", problem.Quote(user))
	case action == "save":
		return r.changeRole(current, back)
	}
	return r.removeMember(current, back)
}

func (r *request) addMember(team, user, back string) (ui.Outcome, error) {
	added, err := r.Accounts.Users.SetMember(r.Context(), r.Caller, team, user, r.PostFormValue("role"))
	if problem.Status(err) == http.StatusNotFound {
		return ui.Outcome{}, problem.Invalid("user", "unknown_user",
			"There is no user %s. They must have signed in once, or an admin must have added them.", problem.Quote(user))
	}
	return ui.Outcome{Location: back, Notice: fmt.Sprintf("%s has joined the team as %s.", added.User, added.Role)}, err
}

// isOwnLoss reports whether the caller is about to give up what lets them manage the team.
func (r *request) isOwnLoss(member contract.Membership) bool {
	return member.User == r.Caller.User.Name && !r.Caller.May(account.SeeOtherTeams, account.Own)
}

func groupsNote(member contract.Membership) string {
	if !member.FromGroups {
		return ""
	}
	return " Their groups at the provider give them a role here, and do so again at their next sign-in."
}

func (r *request) changeRole(member contract.Membership, back string) (ui.Outcome, error) {
	role := r.PostFormValue("role")
	if role == member.Role {
		return ui.Outcome{Location: back, Notice: "Nothing was different."}, nil
	}
	done := ui.Outcome{Location: back, Notice: fmt.Sprintf("The role of %s is %s now.", member.User, role) + groupsNote(member)}
	if r.isOwnLoss(member) {
		if r.NeedsConfirmation() {
			return ui.Outcome{}, &ui.Question{
				Heading: "Give up being an owner?",
				Section: "team",
				Detail:  "Only another owner or an admin can undo that.",
				Yes:     "Change my role",
				No:      "Cancel",
				Back:    back,
			}
		}
		done.Location = "/app"
	}
	_, err := r.Accounts.Users.SetMember(r.Context(), r.Caller, member.Team, member.User, role)
	return done, err
}

func (r *request) removeMember(member contract.Membership, back string) (ui.Outcome, error) {
	asked := &ui.Question{
		Heading: "Remove this member?",
		Section: "team",
		Items:   []string{member.User},
		Detail:  "They can no longer see the team's links. The links and team keys that they created stay." + groupsNote(member),
		Yes:     "Remove",
		No:      "Keep",
		Back:    back,
	}
	done := ui.Outcome{Location: back, Notice: member.User + " has left the team."}
	if r.isOwnLoss(member) {
		asked.Detail = "That is you, and only another owner or an admin can add you again."
		done.Location = "/app/keys"
	}
	if r.NeedsConfirmation() {
		return ui.Outcome{}, asked
	}
	return done, r.Accounts.Users.RemoveMember(r.Context(), r.Caller, member.Team, member.User)
}
