package dashboard

import (
	"net/url"
	"strings"

	"hoplink/internal/contract"
	"hoplink/internal/problem"
)

type blocklistView struct {
	frame
	contract.Blocklist
}

func (r *request) blocklistPage() error { return r.showBlocklist(nil) }

func (r *request) showBlocklist(refusal error) error {
	list, err := r.Moderation.Blocklist(r.Context(), r.caller)
	if err != nil {
		return err
	}
	return render(r, "blocklist", blocklistView{r.frame("Blocklist", "blocklist", refusal), list})
}

func (r *request) changeBlocklist() (err error) {
	done := "unblock"
	if id := r.PostFormValue("remove"); id != "" {
		err = r.Moderation.Unban(r.Context(), r.caller, id)
	} else {
		// One field takes both: what has a path is a prefix.
		typed := strings.TrimSpace(r.PostFormValue("domain"))
		wanted := contract.NewBan{Domain: bare(typed), Reason: r.PostFormValue("reason")}
		if strings.Contains(wanted.Domain, "/") {
			wanted.Domain, wanted.Prefix = "", typed
		}
		if _, err = r.Moderation.Ban(r.Context(), r.caller, wanted); err != nil && problem.From(err).Field == "prefix" {
			err = problem.From(err).At("domain")
		}
		done = "block"
	}
	if err != nil {
		return r.showBlocklist(err)
	}
	return r.goTo("/app/blocklist", url.Values{"done": {done}})
}

type reportsView struct {
	frame
	contract.Reports
}

func (r *request) reportsPage() error {
	reports, err := r.Moderation.Reports(r.Context(), r.caller, r.FormValue("cursor"))
	if err != nil {
		return err
	}
	return render(r, "reports", reportsView{r.frame("Reports", "reports", nil), reports})
}

func (r *request) actOnReport() error {
	if err := r.Moderation.Dismiss(r.Context(), r.caller, r.PostFormValue("dismiss")); err != nil {
		return err
	}
	return r.goTo("/app/reports", url.Values{"done": {"dismissed"}})
}
