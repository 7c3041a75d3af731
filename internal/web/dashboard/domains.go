package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	visitorpage "hoplink/internal/web/page"
)

const domainsPath = "/app/domains"

func domainPath(name string) string { return domainsPath + "/" + url.PathEscape(name) }

// severalDomains returns the names of the domains, or nothing if there is only one.
func (r *request) severalDomains() []string {
	if !r.hosts.HasSeveral() {
		return nil
	}
	return lists.Convert(r.hosts.All(), func(domain link.Domain) string { return domain.Name })
}

type domainsView struct {
	frame
	contract.Domains
	Teams []contract.Team
}

// TeamOptions and DomainOptions are for the form that sets a team's default.
func (v domainsView) TeamOptions() []option { return lists.Convert(v.Teams, teamOption) }

func (v domainsView) DomainOptions() []option {
	return lists.Convert(v.Domains.Domains, func(domain contract.Domain) option { return option{domain.Name, domain.Name} })
}

// TeamsThatPrefer returns the teams that have been given a domain as their default.
func (v domainsView) TeamsThatPrefer(domain contract.Domain) (names []string) {
	for _, team := range v.Teams {
		if team.DefaultDomain == domain.Name {
			names = append(names, team.Name)
		}
	}
	return names
}

// IsForAll reports whether every team may use a domain.
func (domainsView) IsForAll(domain contract.Domain) bool { return domain.Teams == nil }

func (r *request) showDomains(refusal error) error {
	if err := r.caller.Authorize(account.ReadDomains, account.Own); err != nil {
		return err
	}
	domains, err := r.Domains.List(r.Context(), r.caller)
	if err != nil {
		return err
	}
	teams, err := r.Accounts.Teams.List(r.Context(), r.caller)
	if err != nil {
		return err
	}
	return render(r, "domains", domainsView{frame: r.frame("Domains", "domains", refusal), Domains: domains, Teams: teams.Teams})
}

func (r *request) setDefaultDomain() (outcome, error) {
	patch := contract.TeamPatch{DefaultDomain: contract.Some(r.PostFormValue("defaultDomain"))}
	team, err := r.Accounts.Teams.Edit(r.Context(), r.caller, r.PostFormValue("team"), patch)
	notice := fmt.Sprintf("The default domain of the team %s is %s.", team.Name, cmp.Or(team.DefaultDomain, r.hosts.Main().Name))
	return outcome{Location: domainsPath, Notice: notice}, err
}

type domainView struct {
	frame
	Domain contract.Domain
	Pages  []visitorPage
	// IsTrial means that the pages show what the form holds, which has not been saved.
	IsTrial bool
}

// visitorPage is a preview of a page that visitors see, with the fields of its texts.
type visitorPage struct {
	Title, Document string
	// Text is the name of the field of its text. That of its heading ends in "Heading".
	Text string
}

// Logo returns the form's logo for an img element. The service has checked it, or it has been put back.
func (v domainView) Logo() template.URL {
	logo := v.Form.Get(logoField)
	if !strings.HasPrefix(logo, "data:image/") {
		return ""
	}
	return template.URL(logo)
}

// MaxLogoBytes lets the browser refuse a file before it is sent.
func (domainView) MaxLogoBytes() int { return contract.MaxLogoBytes }

// Fields lists the fields that show their own problems.
func (domainView) Fields() string {
	return strings.Join(slices.Collect(maps.Keys(domainSettings)), " ")
}

func (r *request) readDomain() (contract.Domain, error) {
	if err := r.caller.Authorize(account.ReadDomains, account.Own); err != nil {
		return contract.Domain{}, err
	}
	domain, err := r.Domains.Get(r.Context(), r.caller, r.PathValue("name"))
	if problem.Code(err) == "unknown_domain" {
		return domain, problem.NotFound("domain", r.PathValue("name"))
	}
	return domain, err
}

func (r *request) domainPage() error {
	domain, err := r.readDomain()
	if err != nil {
		return err
	}
	r.Form = domainForm(domain)
	domainSettings.stamp(r.Form, r.Form)
	return r.showDomain(nil)
}

// submitDomain saves the form, or shows the pages as it would make them.
func (r *request) submitDomain() error {
	if r.PostFormValue("action") == "preview" {
		return r.showDomain(nil)
	}
	return form{act: (*request).saveDomain, show: (*request).showDomain}.submit(r)
}

// showDomain draws the form with the pages that it would give, or with the saved pages if it is refused.
func (r *request) showDomain(refusal error) error {
	domain, err := r.readDomain()
	if err != nil {
		return err
	}
	current := domainForm(domain)
	brand, trialErr := r.Domains.Try(r.Context(), r.caller, domain.Name, domainPatch(changes{posted: r.Form, current: current}))
	if trialErr != nil {
		if brand, err = r.Domains.Try(r.Context(), r.caller, domain.Name, contract.DomainPatch{}); err != nil {
			return err
		}
	}

	view := domainView{frame: r.frame(domain.Name, "domains", cmp.Or(refusal, trialErr)), Domain: domain}
	view.IsTrial = view.IsPost && trialErr == nil
	if view.ErrorAt(logoField) != "" { // Otherwise the form would send the refused file again.
		view.Form[logoField] = current[logoField]
	}
	look := visitorpage.Look(brand)
	view.Pages = previewsOf(look, link.Domain{BaseURL: domain.BaseURL})
	r.allow("style-src", look.StyleSource())
	r.allow("img-src", "data:")
	return render(r, "domain", view)
}

func previewsOf(look visitorpage.Look, domain link.Domain) []visitorPage {
	sample := &link.Link{Name: link.Name{Code: "sale"}}
	sample.URL = "https://example.org/spring-sale"
	// A preview must neither take the focus from the form nor lead anywhere.
	still := strings.NewReplacer(" required autofocus>", ">", "<main>", "<main inert>").Replace
	return []visitorPage{
		{Title: "Not found", Text: textField + "notFound", Document: still(look.NotFound().Document())},
		{Title: "Expired", Text: textField + "expired", Document: still(look.Inactive(link.Expired).Document())},
		{Title: "Preview", Text: textField + "preview", Document: still(look.Preview(domain, sample, "", time.Time{}).Document())},
		{Title: "Password", Text: textField + "password", Document: still(look.Password(nil, "").Document())},
	}
}

func (r *request) saveDomain() (outcome, error) {
	domain, err := r.readDomain()
	if err != nil {
		return outcome{}, err
	}
	form := changes{posted: r.Form, current: domainForm(domain)}
	if conflicts := domainSettings.merge(form.posted, form.current); conflicts != nil {
		return outcome{}, conflict("domain", conflicts)
	}
	_, err = r.Domains.Edit(r.Context(), r.caller, domain.Name, domainPatch(form))
	return outcome{Location: domainPath(domain.Name), Notice: "Saved. Visitors see it within " + r.delay(editDelay) + "."}, err
}
