// Package conversions serves the page that shows whether a team's conversions arrive.
package conversions

import (
	"slices"
	"strings"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/service/tracking"
	"hoplink/internal/web/dashboard/ui"
)

// request is one request to this page.
type request struct {
	*ui.Page
	Tracking *tracking.Service
}

// Add adds the page to the dashboard.
func Add(site *ui.Site, tracker *tracking.Service) {
	pages := ui.NewArea(site, func(page *ui.Page) *request { return &request{Page: page, Tracking: tracker} })
	pages.PageWithForm("/app/conversions", (*request).show, (*request).eraseCustomer)
}

type view struct {
	ui.Frame
	contract.LatestConversions
	Team string

	hosts link.Domains
}

// LinkOf returns the name that a conversion's link had.
func (v view) LinkOf(c contract.Conversion) link.Name {
	return v.hosts.Resolve(link.Name{Domain: c.Domain, Code: c.Code})
}

// HasFaults passes over the customers who have come by no tracked link, whom every shop has.
func (v view) HasFaults() bool {
	return slices.ContainsFunc(v.Refused, func(refused contract.RefusedConversion) bool { return refused.Code != contract.UnknownCustomer })
}

func (r *request) show(refusal error) error {
	latest, err := r.Tracking.Latest(r.Context(), r.Caller, r.FormValue("team"))
	if err != nil {
		return err
	}
	r.EnterTeam(r.FormValue("team"))
	frame := r.Frame("Conversions", "analytics", refusal)
	return ui.Render(r.Page, "conversions", view{Frame: frame, LatestConversions: latest, Team: r.Caller.Team.Name, hosts: r.Hosts})
}

func (r *request) eraseCustomer() (ui.Outcome, error) {
	back := ui.WithParameter("/app/conversions", "team", r.FormValue("team"))
	customerID := strings.TrimSpace(r.PostFormValue("customerId"))
	if customerID == "" {
		return ui.Outcome{}, problem.Invalid("customerId", "missing_field", "Give the id that your site has sent for the customer.")
	}
	if r.NeedsConfirmation() {
		return ui.Outcome{}, &ui.Question{
			Heading: "Erase this customer?",
			Section: "analytics",
			Items:   []string{customerID},
			Detail:  "Their id leaves all conversions, and no longer leads to their click. The sums stay. This cannot be undone.",
			Yes:     "Erase",
			No:      "Keep",
			Back:    back,
		}
	}
	err := r.Tracking.EraseCustomer(r.Context(), r.Caller, r.FormValue("team"), customerID)
	return ui.Outcome{Location: back, Notice: "The customer is erased."}, err
}
