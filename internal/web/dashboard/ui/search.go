package ui

import (
	"cmp"
	"net/url"
	"strconv"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/service/shortener"
)

const (
	// LinksPerPage is the length of a page of the list.
	LinksPerPage = 25
	// A page is shown after its first part of a search. Each further step takes about stepTime.
	stepTime = 500 * time.Millisecond
	// maxStepBytes keeps the address of a step within what the gateway takes.
	maxStepBytes = 6000
)

// Found is one page of a list, as far as it has been searched.
type Found struct {
	contract.LinkPage
	// GoOn, if it is set, is the address of the same page with the next step of its search.
	GoOn string
}

// SearchedSoFar is for the template.
func (f Found) SearchedSoFar() int64 { return int64(f.Searched) }

// Search takes one step of filling a page with so many links. The page's address carries what earlier steps have found.
func (r *Page) Search(links *shortener.Reader, query contract.LinkQuery) (found Found, err error) {
	asked, wanted := r.URL.Query(), query.Limit
	query.Domain = cmp.Or(query.Domain, link.AllDomains)
	query.Cursor = cmp.Or(asked.Get("resume"), query.Cursor)
	found.Searched, _ = strconv.Atoi(asked.Get("searched")) // The first step has none.
	for _, key := range asked["found"][:min(len(asked["found"]), wanted-1)] {
		if l, err := links.Get(r.Context(), r.Caller, link.NameOfKey(key)); err == nil {
			found.Links = append(found.Links, l)
		} else if problem.Code(err) != "not_found" {
			return found, err
		}
	}
	for began := r.Now(); ; {
		query.Limit = wanted - len(found.Links)
		page, err := links.List(r.Context(), r.Caller, query)
		if err != nil {
			return found, err
		}
		found.Links, found.Searched = append(found.Links, page.Links...), found.Searched+page.Searched
		found.Next, found.Exact, query.Cursor = page.Next, page.Exact, page.Next
		if page.Next == "" || len(found.Links) == wanted || page.Exact {
			return found, nil
		}
		if !asked.Has("resume") || r.Now().Sub(began) > stepTime {
			found.GoOn = r.nextStep(asked, found)
			return found, nil
		}
	}
}

// nextStep returns nothing if the address would be too long. The search then goes on with the next page.
func (r *Page) nextStep(asked url.Values, found Found) string {
	asked.Del("found")
	for _, l := range found.Links {
		asked.Add("found", l.Name().Key())
	}
	asked.Set("resume", found.Next)
	asked.Set("searched", strconv.Itoa(found.Searched))
	if query := asked.Encode(); len(query) < maxStepBytes || found.Links == nil {
		return r.URL.Path + "?" + query
	}
	return ""
}
