package dashboard

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"hoplink/internal/base/busy"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
)

const (
	// maxDomainFormBytes leaves room for a logo that is too large, so that its refusal keeps the rest of the form.
	maxDomainFormBytes = 1 << 20
	// logoField is hidden, and holds the logo as the API takes it. An upload replaces it.
	logoField = "brand.logo"
	// textField starts the names of the fields of a brand's texts.
	textField = "brand.texts."
	// noTeams stands for an empty list of teams, since an empty field means all.
	noTeams = "(none)"
)

// domainLabels are the dashboard's words for a domain's settings. Its expiredUrl has the label of a link's.
var domainLabels = map[string]string{
	"teams":                   "Teams",
	"rootUrl":                 "The root leads to",
	"fallbackUrl":             "Unknown links lead to",
	"previews":                "Previews",
	"brand.name":              "Name",
	"brand.color":             "Colour",
	logoField:                 "Logo",
	"appleAppSiteAssociation": "apple-app-site-association",
	"assetLinks":              "assetlinks.json",

	textField + "notFoundHeading": "Not found, heading",
	textField + "notFound":        "Not found, text",
	textField + "expiredHeading":  "Expired, heading",
	textField + "expired":         "Expired, text",
	textField + "previewHeading":  "Preview, heading",
	textField + "preview":         "Preview, text",
	textField + "passwordHeading": "Password, heading",
	textField + "password":        "Password, text",
}

// domainSettings each have one field, of their own name.
var domainSettings = func() editable {
	all := editable{"expiredUrl": {"expiredUrl"}}
	for name := range domainLabels {
		all[name] = []string{name}
	}
	return all
}()

// readDomainForm reads a form that can hold a file, and puts that file among its fields.
func (r *request) readDomainForm() error {
	if err := busy.ReadForm(r.Request, maxDomainFormBytes); err != nil {
		return err
	}
	set := func(name, value string) {
		r.Form.Set(name, value)
		r.PostForm.Set(name, value)
	}
	for name := range r.PostForm {
		set(name, withLineFeeds(r.PostForm.Get(name)))
	}
	if r.PostForm.Has("noLogo") {
		set(logoField, "")
		r.Form.Del("noLogo")
	}

	file, _, err := r.FormFile("logo")
	if errors.Is(err, http.ErrMissingFile) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	image, err := io.ReadAll(file)
	set(logoField, contract.LogoOf(image))
	return err
}

// withLineFeeds undoes what a browser does to the lines of a textarea.
func withLineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// domainForm returns what the form of a domain holds before anyone has touched it.
func domainForm(domain contract.Domain) url.Values {
	form := url.Values{
		"teams":                   {fieldtext.FormatTyped(domain.Teams)},
		"rootUrl":                 {domain.RootURL},
		"fallbackUrl":             {domain.FallbackURL},
		"expiredUrl":              {domain.ExpiredURL},
		"brand.name":              {domain.Brand.Name},
		"brand.color":             {domain.Brand.Color},
		logoField:                 {domain.Brand.Logo},
		"appleAppSiteAssociation": {withLineFeeds(string(domain.AppleAppSiteAssociation))},
		"assetLinks":              {withLineFeeds(string(domain.AssetLinks))},
	}
	if domain.Teams != nil && len(domain.Teams) == 0 {
		form.Set("teams", noTeams)
	}
	setTick(form, "previews", *domain.Previews)
	for _, each := range contract.BrandTextsOf(&domain.Brand.Texts, &contract.BrandTextFields{}) {
		form.Set(textField+each.Name, *each.Value)
	}
	return form
}

// domainPatch holds only what the form changes.
func domainPatch(form changes) contract.DomainPatch {
	var texts contract.BrandTextFields
	for _, each := range contract.BrandTextsOf(&contract.BrandTexts{}, &texts) {
		*each.Field = form.text(textField + each.Name)
	}
	return contract.DomainPatch{
		Teams:       teamsIn(form),
		RootURL:     form.text("rootUrl"),
		FallbackURL: form.text("fallbackUrl"),
		ExpiredURL:  form.text("expiredUrl"),
		Previews:    form.tick("previews"),
		Brand: contract.Some(contract.BrandFields{
			Name:  form.text("brand.name"),
			Color: form.text("brand.color"),
			Logo:  form.text(logoField),
			Texts: contract.Some(texts),
		}),
		AppleAppSiteAssociation: jsonIn(form, "appleAppSiteAssociation"),
		AssetLinks:              jsonIn(form, "assetLinks"),
	}
}

func teamsIn(form changes) contract.Optional[[]string] {
	names := fieldtext.ParseTyped(form.get("teams"))
	switch {
	case !form.hasChanged("teams"):
		return contract.Optional[[]string]{}
	case form.get("teams") == noTeams:
		return contract.Some([]string{})
	case len(names) == 0:
		return contract.Null[[]string]()
	}
	return contract.Some(names)
}

func jsonIn(form changes, name string) contract.Optional[json.RawMessage] {
	switch {
	case !form.hasChanged(name):
		return contract.Optional[json.RawMessage]{}
	case form.get(name) == "":
		return contract.Null[json.RawMessage]()
	}
	return contract.Some(json.RawMessage(form.get(name)))
}
