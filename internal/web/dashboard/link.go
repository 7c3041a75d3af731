package dashboard

import (
	"cmp"
	"net/http"
	"strings"

	"hoplink/internal/account"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/store/table"
)

// linkView is a link's page, with the contents of one of its tabs.
type linkView struct {
	frame
	Link      contract.Link
	Tab       string
	Analytics analytics
	History   contract.History
	Print     printForm
	Teams     []option
	// Twins are shown to an admin, for a blocked link.
	Twins contract.Twins
}

// ExpiryHint is for the fields that a link's settings share with the form for a new link.
func (linkView) ExpiryHint() string { return "Left empty, it never expires." }

// Host is the domain in the preview of the link's card.
func (v linkView) Host() string { return v.Link.Domain }

func (r *request) linkView(tab string, refusal error) (linkView, error) {
	found, err := r.Links.Reader.Get(r.Context(), r.caller, r.linkName())
	r.enterTeam(found.Team) // The page offers what the caller may do in the link's team.
	view := linkView{frame: r.frame(bare(found.ShortURL), "links", refusal), Link: found, Tab: tab}
	if found.Blocked != "" && r.caller.May(account.ReadModeration, account.Own) {
		view.Twins, err = r.Moderation.Twins(r.Context(), r.caller, found.Name(), "")
	}
	return view, err
}

func (r *request) linkPage() error {
	view, err := r.linkView("analytics", nil)
	if err != nil {
		return err
	}
	view.Analytics = r.analyse(subject{code: view.Link.Name().Key()}, &view.frame)
	return render(r, "link", view)
}

func (r *request) historyPage() error {
	view, err := r.linkView("history", nil)
	if err != nil {
		return err
	}
	if view.History, err = r.Links.Reader.History(r.Context(), r.caller, view.Link.Name(), r.FormValue("cursor")); err != nil {
		return err
	}
	return render(r, "link", view)
}

func (r *request) settingsPage() error {
	_, err := r.Links.Reader.Find(r.Context(), r.caller, account.ChangeLinks, r.linkName())
	if problem.Status(err) == http.StatusForbidden {
		return r.goTo(linkPath(r.linkName()))
	}
	return r.showSettings(nil)
}

func (r *request) showSettings(refusal error) error {
	view, err := r.linkView("settings", refusal)
	if err != nil {
		return err
	}
	if refusal == nil {
		view.Form = formOf(view.Link, view.Zone)
		linkSettings.stamp(view.Form, view.Form)
	}
	if view.Teams, err = r.teamOptions(); err != nil {
		return err
	}
	r.allowCardPictures()
	return render(r, "link", view)
}

func (r *request) saveLink() (outcome, error) {
	dropEmptyRows(r.Form)
	before, err := r.Links.Reader.Get(r.Context(), r.caller, r.linkName())
	if err != nil {
		return outcome{}, err
	}
	if err := r.refuseReplacedLink(before); err != nil {
		return outcome{}, err
	}
	if before.Swept && !r.Form.Has("url") {
		return r.saveSweptLink(before)
	}
	notePasswordChange(r.Form)
	// A form without fingerprints of what it showed cannot be merged, so it is refused if anything in the link has changed since.
	isStale := !r.Form.Has(shownField) && cmp.Or(r.Form.Get("etag"), before.ETag) != before.ETag
	form := linkForm{changes: changes{posted: r.Form, current: formOf(before, r.zone())}, zone: r.zone()}
	conflicts := linkSettings.merge(form.posted, form.current)
	switch {
	case conflicts != nil:
		return outcome{}, conflict("link", conflicts)
	case isStale:
		return outcome{}, problem.New(http.StatusPreconditionFailed, "edit_conflict",
			"Someone changed this link while you were editing it. See the History tab, or save again to replace their change with yours.")
	}
	var patch contract.LinkPatch
	if patch.LinkFields, err = form.fields(); err != nil {
		return outcome{}, err
	}
	form.text("team").Assign(&patch.Team)
	after, err := r.Links.Editor.Edit(r.Context(), r.caller, before.Name(), patch, "")
	if err != nil {
		return outcome{}, err
	}
	return outcome{Location: linkPath(after.Name()) + "/settings", Notice: "Saved. " + r.effect(before, after)}, nil
}

// saveSweptLink takes the short form of a link whose grace period is over.
func (r *request) saveSweptLink(l contract.Link) (outcome, error) {
	address := strings.TrimSpace(r.Form.Get("expiredUrl"))
	if address == "" {
		return outcome{}, problem.Invalid("expiredUrl", "invalid_url", "Give an address. To have the link lead nowhere, delete it.")
	}
	_, err := r.patch(l, contract.LinkFields{ExpiredURL: contract.Some(address)})
	return outcome{Location: linkPath(l.Name()) + "/settings", Notice: "Saved. Visitors see it within " + r.delay(editDelay) + "."}, err
}

// discardLink deletes a damaged link, and leaves alone one that has taken its code since.
func (r *request) discardLink() (outcome, error) {
	_, err := r.Links.Reader.Get(r.Context(), r.caller, r.linkName())
	if table.DamageIn(err) == nil {
		return outcome{Location: "/app", Warning: "That link is no longer damaged, so nothing was deleted."}, nil
	}
	return outcome{Location: "/app", Notice: "The damaged link is deleted."}, r.Links.Remover.Delete(r.Context(), r.caller, r.linkName(), "")
}
