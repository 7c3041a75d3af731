package dashboard

import (
	"net/http"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
)

type auditView struct {
	frame
	contract.AuditPage
	Query contract.AuditQuery
	Teams []option
}

// ActionOptions offers each kind of subject, and then each action.
func (auditView) ActionOptions() []option {
	options := []option{{"", "Any"}}
	for i, action := range audit.Actions {
		if i == 0 || audit.Actions[i-1].Kind() != action.Kind() {
			options = append(options, option{action.Kind(), action.Kind() + " (all)"})
		}
		options = append(options, option{string(action), string(action)})
	}
	return options
}

// IsFiltered reports whether events may have been left out.
func (v auditView) IsFiltered() bool {
	return v.Query.User+v.Query.Action+v.Query.Subject+v.Query.From+v.Query.To != ""
}

// Address returns that of a page, or of the download, with the same filters and from a cursor on.
func (v auditView) Address(path, cursor string) string {
	query := v.Query
	query.Cursor = cursor
	query.Zone = ""
	return strings.TrimSuffix(path+"?"+contract.Spell(query).Encode(), "?")
}

func (r *request) auditQuery() contract.AuditQuery {
	query := contract.QueryIn[contract.AuditQuery](r.URL.Query())
	query.Zone = r.zone().String()
	if !r.caller.May(account.SeeOtherTeams, account.Own) {
		query.Team = r.shownTeam()
	}
	return query
}

func (r *request) auditPage() error {
	view := auditView{Query: r.auditQuery()}
	var refusal error
	view.AuditPage, refusal = r.Accounts.Audit.Read(r.Context(), r.caller, view.Query)
	if refusal != nil && problem.Status(refusal) != http.StatusUnprocessableEntity {
		return refusal
	}
	teams, err := r.teamOptions()
	if err != nil {
		return err
	}
	if len(teams) > 1 {
		view.Teams = append([]option{{"", "All"}}, teams...)
	}
	view.frame = r.frame("Audit log", "audit", refusal)
	return render(r, "audit", view)
}

func (r *request) downloadAudit() error {
	file, err := r.Accounts.Audit.CSV(r.Context(), r.caller, r.auditQuery())
	if err != nil {
		return err
	}
	return r.sendFile("attachment", "hop-audit.csv", file)
}
