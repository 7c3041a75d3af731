package admin

import (
	"errors"
	"fmt"
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/web/dashboard/ui"
)

const blocklistPath = "/app/blocklist"

type blocklistView struct {
	ui.Frame
	contract.Blocklist
	Blocked contract.BlockedLinks
	Delay   string
}

func (r *request) showBlocklist(refusal error) (err error) {
	view := blocklistView{Frame: r.Frame("Blocklist", "blocklist", refusal), Delay: r.Delay(ui.BanDelay)}
	if view.Blocklist, err = r.Moderation.Blocklist(r.Context(), r.Caller); err != nil {
		return err
	}
	if view.Blocked, err = r.Moderation.Blocks(r.Context(), r.Caller, link.AllDomains, r.FormValue("cursor")); err != nil {
		return err
	}
	return ui.Render(r.Page, "blocklist", view)
}

func (r *request) changeBlocklist() (ui.Outcome, error) {
	if id := r.PostFormValue("remove"); id != "" {
		err := r.Moderation.Unban(r.Context(), r.Caller, id)
		return ui.Outcome{Location: blocklistPath, Notice: "The block is lifted."}, err
	}
	wanted := banOf(r.PostFormValue("domain"))
	wanted.Reason = r.PostFormValue("reason")
	wanted.Confirm = r.PostFormValue("confirmed") == "yes"
	ban, err := r.Moderation.Ban(r.Context(), r.Caller, wanted)
	refusal, isRefused := errors.AsType[*problem.Problem](err)
	switch {
	case isRefused && refusal.Field == "confirm":
		return ui.Outcome{}, &ui.Question{
			Heading: "Block all these sites?",
			Section: "blocklist",
			Detail:  refusal.Detail,
			Yes:     "Block",
			No:      "Cancel",
			Back:    blocklistPath,
		}
	case isRefused && refusal.Field == "prefix":
		return ui.Outcome{}, refusal.At("domain")
	}
	notice := fmt.Sprintf("Blocked %s. Links that lead there stop within %s.", ban.Domain+ban.Prefix, r.Delay(ui.BanDelay))
	return ui.Outcome{Location: blocklistPath, Notice: notice + ui.KeptByBrowsers}, err
}

// banOf reads the form's one field for a domain or a URL prefix. Text that has a path or a query is a prefix.
func banOf(typed string) contract.NewBan {
	typed = strings.TrimSpace(typed)
	name := typed
	scheme, rest, _ := strings.Cut(typed, "://")
	if strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https") {
		name = rest
	}
	name = strings.TrimSuffix(name, "/")
	if strings.ContainsAny(name, "/?") {
		return contract.NewBan{Prefix: typed}
	}
	return contract.NewBan{Domain: name}
}

type reportsView struct {
	ui.Frame
	contract.Reports
}

func (r *request) showReports(refusal error) error {
	reports, err := r.Moderation.Reports(r.Context(), r.Caller, link.AllDomains, r.FormValue("cursor"))
	if err != nil {
		return err
	}
	return ui.Render(r.Page, "reports", reportsView{Frame: r.Frame("Reports", "reports", refusal), Reports: reports})
}

func (r *request) dismissReport() (ui.Outcome, error) {
	err := r.Moderation.Dismiss(r.Context(), r.Caller, r.PostFormValue("dismiss"))
	return ui.Outcome{Location: "/app/reports", Notice: "Report dismissed."}, err
}
