package dashboard

import (
	"cmp"
	"mime"
	"net/http"
	"net/url"

	"hoplink/internal/contract"
	"hoplink/internal/problem"
	"hoplink/internal/qr"
)

// linkView is a link's page, with the contents of one of its tabs.
type linkView struct {
	frame
	Link      contract.Link
	Tab       string
	Analytics analytics
	History   contract.History
}

func (r *request) linkView(tab string) (linkView, error) {
	found, err := r.Links.Get(r.Context(), r.caller, r.PathValue("code"))
	return linkView{frame: r.frame(bare(found.ShortURL), "links", nil), Link: found, Tab: tab}, err
}

func (r *request) linkPage() error {
	view, err := r.linkView("analytics")
	if err != nil {
		return err
	}
	chosen, query := r.chosenRange()
	stats, err := r.Links.Stats(r.Context(), r.caller, view.Link.Code, query)
	if err != nil {
		return err
	}
	view.Analytics = r.analyse(chosen, stats)
	return render(r, "link", view)
}

func (r *request) historyPage() error {
	view, err := r.linkView("history")
	if err != nil {
		return err
	}
	if view.History, err = r.Links.History(r.Context(), r.caller, view.Link.Code, r.FormValue("cursor")); err != nil {
		return err
	}
	return render(r, "link", view)
}

func (r *request) settingsPage() error {
	view, err := r.linkView("settings")
	if err != nil {
		return err
	}
	view.Form = formOf(view.Link, view.Zone)
	return render(r, "link", view)
}

func (r *request) saveLink() error {
	view, err := r.linkView("settings")
	if err != nil {
		return err
	}
	form := linkForm{r.PostForm, formOf(view.Link, view.Zone), view.Zone}
	var patch contract.LinkPatch
	if patch.LinkFields, err = form.fields(); err == nil {
		form.text("team").Assign(&patch.Team)
		_, err = r.Links.Edit(r.Context(), r.caller, view.Link.Code, patch, r.PostFormValue("etag"))
	}
	if err == nil {
		return r.goTo(linkPath(view.Link.Code)+"/settings", url.Values{"done": {"saved"}})
	}
	if view.Problem, view.Notice = problem.From(err), ""; view.Problem.Status == http.StatusPreconditionFailed {
		view.Problem.Detail = "Someone changed this link while you were editing it. See the History tab, or save again to replace their change with yours."
		view.Form.Set("etag", view.Link.ETag)
	}
	return render(r, "link", view)
}

func (r *request) qrCode() error {
	found, err := r.Links.Get(r.Context(), r.caller, r.PathValue("code"))
	if err != nil {
		return err
	}
	format := cmp.Or(r.FormValue("format"), "svg")
	image, mediaType, err := qr.Draw(found.ShortURL, format, 1024)
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", mediaType)
	r.w.Header().Set("Content-Disposition", mime.FormatMediaType("inline", map[string]string{"filename": found.Code + "." + format}))
	_, _ = r.w.Write(image) // Only a browser that has gone makes this fail.
	return nil
}

type tagView struct {
	frame
	Tag, Team string
	Links     []contract.LinkTotal
	Analytics analytics
}

func (r *request) tagPage() error {
	chosen, query := r.chosenRange()
	stats, err := r.Links.TagStats(r.Context(), r.caller, r.FormValue("name"), r.FormValue("team"), query)
	if err != nil {
		return err
	}
	return render(r, "tag", tagView{r.frame(stats.Tag, "links", nil), stats.Tag, r.FormValue("team"), stats.Links, r.analyse(chosen, stats.Stats)})
}
