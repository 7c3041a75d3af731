package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
)

var (
	colours   = []string{"red", "green", "blue"}
	customers = []string{"ana", "ben"}
)

// tagsComeAndGo has several people tag, untag, move, delete, restore and erase one link at once.
func tagsComeAndGo(w *world, t *team) {
	colour := func() string { return simulator.Pick(w.World, colours...) }
	customer := func() string { return simulator.Pick(w.World, customers...) }
	made := w.newLink(t, fmt.Sprintf(`,"tags":[%q],"externalId":%q`, colour(), customer()))
	delete(w.changes, made.URL) // Its events are too many to foresee.
	path, one := "/links/"+made.Code, fmt.Sprintf(`{"select":{"q":%q},`, made.Code)
	w.Together(4, func(int) {
		for range 2 {
			w.Sleep(w.Under(50 * time.Millisecond))
			request := simulator.Pick(w.World,
				[2]string{"PATCH " + path, fmt.Sprintf(`{"addTags":[%q],"removeTags":[%q]}`, colour(), colour())},
				[2]string{"PATCH " + path, fmt.Sprintf(`{"tags":[%q],"externalId":%q}`, colour(), customer())},
				[2]string{"PATCH " + path, fmt.Sprintf(`{"team":%q}`, simulator.Pick(w.World, w.teams...).name)},
				[2]string{"POST /api/bulk?team=*", one + fmt.Sprintf(`"addTags":[%q]}`, colour())},
				[2]string{"DELETE " + path + simulator.Pick(w.World, "", "", "", "?erase=true"), ""},
				[2]string{"POST " + path + "/restore", ""})
			w.Do(hoptest.AdminKey, request[0], request[1])
		}
	})
}

func (w *world) listAll(t *team, query string) (links []contract.Link) {
	for page := (contract.LinkPage{}); ; {
		page = hoptest.Read[contract.LinkPage](w.insist(t.key, "GET /links?limit=1000&"+query+"&cursor="+page.Next, "").Want(200))
		if links = append(links, page.Links...); page.Next == "" {
			return links
		}
	}
}

// checkPointers holds what tags and external ids list, and the tags' counts, against the links themselves.
func (w *world) checkPointers() {
	for _, t := range w.teams {
		wanted, counts := map[string][]string{}, map[string]int{}
		for _, l := range w.listAll(t, "") {
			for _, tag := range l.Tags {
				wanted["tag="+tag] = append(wanted["tag="+tag], l.Code)
				counts[tag]++
			}
			wanted["externalId="+l.ExternalID] = append(wanted["externalId="+l.ExternalID], l.Code)
		}
		for _, query := range []string{"tag=red", "tag=green", "tag=blue", "tag=tag0", "externalId=ana", "externalId=ben"} {
			listed := lists.Convert(w.listAll(t, query), func(l contract.Link) string { return l.Code })
			if !slices.Equal(listed, wanted[query]) {
				w.broken("%s lists %v, and the links that have it are %v", query, listed, wanted[query])
			}
		}
		listed := map[string]int{}
		for _, tag := range hoptest.Read[contract.Vocabulary](w.insist(t.key, "GET /api/tags", "").Want(200)).Tags {
			listed[tag.Name] = tag.Links
		}
		if !maps.Equal(listed, counts) {
			w.broken("the tags are counted as %v, and the links have %v", listed, counts)
		}
	}
}
