package dashboard

import (
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

type deletedView struct {
	frame
	contract.DeletedLinks
	Team   string
	Teams  []option
	Cursor string
}

// chosenLink is how a form names a link that may have lost its code to another.
func chosenLink(id string, name link.Name) string { return id + " " + name.Key() }

func parseChosen(chosen string) (id string, name link.Name) {
	id, key, _ := strings.Cut(chosen, " ")
	return id, link.NameOfKey(key)
}

func (r *request) showDeleted(refusal error) (err error) {
	view := deletedView{frame: r.frame("Deleted links", "links", refusal), Team: r.caller.Team.Name, Cursor: r.URL.Query().Get("cursor")}
	query := contract.LinkQuery{LinkFilter: contract.LinkFilter{Team: r.shownTeam(), Domain: link.AllDomains}, Cursor: view.Cursor}
	if view.DeletedLinks, err = r.Links.Remover.ListDeleted(r.Context(), r.caller, query); err != nil {
		return err
	}
	if view.Teams, err = r.teamOptions(); err != nil {
		return err
	}
	return render(r, "deleted", view)
}

func (r *request) changeDeleted() (outcome, error) {
	chosen := r.PostForm["link"]
	switch action := r.PostFormValue("action"); {
	case action == "restore" && len(chosen) > 0 && len(chosen) <= 2*linksPerPage:
		return r.restoreLinks(chosen)
	case action == "erase" && len(chosen) == 1:
		return r.eraseLink(parseChosen(chosen[0]))
	}
	return outcome{}, errUnknownAction
}

func (r *request) restoreLinks(chosen []string) (outcome, error) {
	var result bulkResult
	for _, one := range chosen {
		id, name := parseChosen(one)
		restored, err := r.Links.Remover.Restore(r.Context(), r.caller, name, id)
		switch {
		case problem.Code(err) == "not_deleted":
			result.unchanged++
		case err != nil:
			result.fail(name, err, r.zone())
		default:
			result.changed++
			if hindrance(restored, r.zone()) != "" {
				result.hindered++
			}
		}
	}
	if len(result.failures) == len(chosen) {
		return outcome{}, result.refusal()
	}
	notice := r.bulkNotice(bulkAction{done: "Restored %s.", unchanged: "had been restored already"}, result)
	return outcome{Location: r.pageIn("back"), Notice: notice, Warning: strings.Join(result.failures, " ")}, nil
}

func (r *request) eraseLink(id string, name link.Name) (outcome, error) {
	back := r.pageIn("back")
	if r.needsConfirmation() {
		return outcome{}, &question{
			Heading: "Erase this link for good?",
			Section: "links",
			Items:   []string{name.String()},
			Detail: r.PostFormValue("about") + " Its destinations, title, history and clicks are removed, and nobody can restore it. " +
				"Its code stays in the audit log, and backups keep everything until they lapse.",
			Yes:  "Erase",
			No:   "Keep",
			Back: back,
		}
	}
	if strings.HasPrefix(back, "/app/links/") {
		back = withParameter("/app", "team", r.shownTeam())
	}
	return outcome{Location: back, Notice: "Erased " + name.String() + "."}, r.Links.Remover.Erase(r.Context(), r.caller, name, id, "")
}
