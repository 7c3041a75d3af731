package dashboard

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/problem"
	"hoplink/internal/table"
)

const (
	linksPerPage = 25
	// searchPages lets one search look through 50,000 links before it offers to go on.
	searchPages = 10
)

type linksView struct {
	frame
	Query contract.LinkQuery
	contract.LinkPage
	Made  *contract.Link
	Teams []contract.Team
	// Token makes a form that is sent twice give one link.
	Token, Host string
	// Link is empty: the form's fields are shared with a link's settings.
	Link contract.Link
}

func (r *request) blankForm() url.Values {
	return formOf(contract.Link{RedirectStatus: http.StatusFound, ForwardQuery: r.Settings.ForwardQuery}, r.zone())
}

func (r *request) linksPage() error {
	r.Form = r.blankForm()
	return r.showLinks(nil)
}

func (r *request) showLinks(refusal error) (err error) {
	asked := r.URL.Query()
	view := linksView{
		frame: r.frame("Links", "links", refusal), Token: rand.Text(), Host: bare(r.Settings.BaseURL),
		Query: contract.LinkQuery{Text: asked.Get("q"), Tag: asked.Get("tag"), Team: asked.Get("team"), Cursor: asked.Get("cursor")},
	}
	if view.LinkPage, err = r.search(view.Query); err != nil {
		return err
	}
	if made, err := r.Links.Get(r.Context(), r.caller, asked.Get("made")); err == nil {
		// The listing may lag behind on AWS.
		if view.Made = &made; !slices.ContainsFunc(view.Links, func(l contract.Link) bool { return l.Code == made.Code }) {
			view.Links = append([]contract.Link{made}, view.Links...)
		}
	}
	if r.caller.Admin {
		teams, err := r.Accounts.Teams(r.Context(), r.caller)
		if err != nil {
			return err
		}
		if view.Teams = teams.Teams; r.Settings.AnonymousLinksPerMinute > 0 {
			view.Teams = append(view.Teams, contract.Team{Name: "anonymous"})
		}
	}
	return render(r, "links", view)
}

func (r *request) search(query contract.LinkQuery) (found contract.LinkPage, err error) {
	// Someone who pastes a short link means its code.
	if strings.Contains(query.Text, bare(r.Settings.BaseURL)+"/") {
		query.Text = link.CodeIn(query.Text)
	}
	for range searchPages {
		query.Limit = linksPerPage - len(found.Links)
		page, err := r.Links.List(r.Context(), r.caller, query)
		if err != nil {
			return found, err
		}
		found.Links, found.Next, query.Cursor = append(found.Links, page.Links...), page.Next, page.Next
		if page.Next == "" || len(found.Links) == linksPerPage {
			break
		}
	}
	return found, nil
}

// ShownTeam is the team whose links are listed.
func (v linksView) ShownTeam() string { return cmp.Or(v.Query.Team, v.Caller.Team.Name) }

func (r *request) createLink() error {
	fields, err := linkForm{r.PostForm, r.blankForm(), r.zone()}.fields()
	if err != nil {
		return r.showLinks(err)
	}
	wanted, key := contract.NewLink{LinkFields: fields, Alias: strings.TrimSpace(r.PostFormValue("alias"))}, ""
	if r.PostFormValue("token") != "" {
		key = table.Hash(r.PostForm.Encode())
	}
	made, _, err := r.Links.Create(r.Context(), r.caller, wanted, key)
	if err != nil {
		return r.showLinks(err)
	}
	return r.goTo("/app", url.Values{"made": {made.Code}})
}

type confirmView struct {
	frame
	Codes []string
}

// bulk does one thing to the ticked links. A link's own buttons use it too.
func (r *request) bulk() error {
	codes, action := r.PostForm["code"], r.PostFormValue("action")
	if len(codes) == 0 || len(codes) > 2*linksPerPage {
		return problem.Invalid("code", "invalid_selection", "Tick 1 to %d links first.", 2*linksPerPage)
	}
	if action == "delete" && r.PostFormValue("confirmed") == "" {
		return render(r, "confirm", confirmView{r.frame("Delete for good?", "links", nil), codes})
	}
	for i, code := range codes {
		if err := r.apply(action, code); err != nil {
			refusal := *problem.From(err)
			if len(codes) > 1 {
				refusal.Detail = fmt.Sprintf("%d of %d links are done, and %s is not. %s", i, len(codes), problem.Quote(code), refusal.Detail)
			}
			return &refusal
		}
	}
	if action == "delete" && strings.HasPrefix(r.PostFormValue("back"), "/app/links/") {
		r.Form.Del("back")
	}
	return r.goBack("back", action)
}

func (r *request) apply(action, code string) error {
	var patch contract.LinkPatch
	var etag string
	switch action {
	case "delete":
		return r.Links.Delete(r.Context(), r.caller, code, "")
	case "block":
		return r.Moderation.Block(r.Context(), r.caller, code, contract.Block{})
	case "unblock":
		return r.Moderation.Unblock(r.Context(), r.caller, code)
	case "disable", "enable":
		patch.Disabled = contract.Some(action == "disable")
	case "tag", "untag":
		found, err := r.Links.Get(r.Context(), r.caller, code)
		if err != nil {
			return err
		}
		tag := strings.TrimSpace(r.PostFormValue("tag"))
		tags := slices.DeleteFunc(found.Tags, func(other string) bool { return link.Fold(other) == link.Fold(tag) })
		if action == "tag" {
			tags = append(tags, tag)
		}
		patch.Tags, etag = contract.Some(tags), found.ETag
	default:
		return errUnknownAction
	}
	_, err := r.Links.Edit(r.Context(), r.caller, code, patch, etag)
	return err
}

var errUnknownAction = problem.Invalid("action", "unknown_action", "The form did not say what to do.")
