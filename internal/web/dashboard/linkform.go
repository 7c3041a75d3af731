package dashboard

import (
	"net/url"
	"strconv"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
)

const localTime = "2006-01-02T15:04"

// linkLabels are the dashboard's words for a link's fields, in the history and in messages.
var linkLabels = map[string]string{
	"url":              "Destination",
	"alias":            "Alias",
	"title":            "Title",
	"tags":             "Tags",
	"team":             "Team",
	"expiresAt":        "Expires",
	"never":            "Expires",
	"activeFrom":       "Works from",
	"password":         "Password",
	"maxClicks":        "Click limit",
	"viewers":          "Viewers",
	"private":          "Viewers",
	"utm":              "Campaign",
	"utm.source":       "Source",
	"utm.medium":       "Medium",
	"utm.campaign":     "Campaign",
	"utm.term":         "Term",
	"utm.content":      "Content",
	"rules":            "Rules",
	"split":            "A/B split",
	"redirectStatus":   "Redirect type",
	"forwardQuery":     "Pass the visitor's query on",
	"forwardPath":      "Pass the rest of the path on",
	"pathUrl":          "Longer paths lead to",
	"needs":            "Lost in an import",
	"expiredUrl":       "Once expired, lead to",
	"card":             "Card",
	"card.title":       "Card title",
	"card.description": "Card text",
	"card.image":       "Card picture",
	"disabled":         "State",
	"blocked":          "Block",
}

var linkSettings = editable{
	"url":              {"url"},
	"title":            {"title"},
	"tags":             {"tags"},
	"team":             {"team"},
	"password":         {passwordStamp},
	"activeFrom":       {"activeFrom"},
	"expiresAt":        {"expiresAt"},
	"never":            {"never"},
	"maxClicks":        {"maxClicks"},
	"viewers":          {"viewers"},
	"private":          {"private"},
	"utm.source":       {"utm.source"},
	"utm.medium":       {"utm.medium"},
	"utm.campaign":     {"utm.campaign"},
	"utm.term":         {"utm.term"},
	"utm.content":      {"utm.content"},
	"rules":            ruleFields,
	"split":            splitFields,
	"redirectStatus":   {"redirectStatus"},
	"forwardQuery":     {"forwardQuery"},
	"forwardPath":      {"forwardPath"},
	"pathUrl":          {"pathUrl"},
	"expiredUrl":       {"expiredUrl"},
	"card.title":       {"card.title"},
	"card.description": {"card.description"},
	"card.image":       {"card.image"},
}

// passwordStamp is a hidden field that stands in for the password, which a form cannot show.
const passwordStamp = "passwordStamp"

// notePasswordChange changes the stamp of a form that sets or removes the password, so that merge sees the setting as changed.
func notePasswordChange(form url.Values) {
	if form.Get("password") != "" || form.Get("noPassword") != "" {
		form.Set(passwordStamp, "changed")
	}
}

// formOf returns what the form of a link holds before anyone has touched it.
func formOf(l contract.Link, zone *time.Location) url.Values {
	form := url.Values{
		"url":              {l.URL},
		"title":            {l.Title},
		"tags":             {fieldtext.FormatTyped(l.Tags)},
		"team":             {l.Team},
		passwordStamp:      {l.PasswordStamp},
		"viewers":          {fieldtext.FormatTyped(l.Viewers)},
		"redirectStatus":   {strconv.Itoa(l.RedirectStatus)},
		"utm.source":       {l.UTM.Source},
		"utm.medium":       {l.UTM.Medium},
		"utm.campaign":     {l.UTM.Campaign},
		"utm.term":         {l.UTM.Term},
		"utm.content":      {l.UTM.Content},
		"pathUrl":          {l.PathURL},
		"expiredUrl":       {l.ExpiredURL},
		"card.title":       {l.Card.Title},
		"card.description": {l.Card.Description},
		"card.image":       {l.Card.Image},
	}
	setTick(form, "forwardQuery", l.ForwardQuery)
	setTick(form, "forwardPath", l.ForwardPath)
	setTick(form, "private", l.Viewers != nil)
	setTick(form, "never", l.ExpiresAt == nil && l.Code != "")
	setNumber(form, "maxClicks", l.MaxClicks)
	if l.ExpiresAt != nil {
		form.Set("expiresAt", l.ExpiresAt.In(zone).Format(localTime))
	}
	if l.ActiveFrom != nil {
		form.Set("activeFrom", l.ActiveFrom.In(zone).Format(localTime))
	}
	for _, rule := range l.Rules {
		addRow(form, ruleFields, rule.Device, rule.Country, rule.Language, rule.URL)
	}
	for _, arm := range l.Split {
		addRow(form, splitFields, strconv.Itoa(arm.Weight), arm.URL)
	}
	return form
}

// linkForm is the changes that a form makes to a link.
type linkForm struct {
	changes
	zone *time.Location
}

// fields holds only what was changed. A form cannot show everything exactly (seconds, or a viewer who has since
// been deleted), so sending it all would alter what nobody touched.
func (f linkForm) fields() (fields contract.LinkFields, err error) {
	fields.URL = f.text("url")
	fields.Title = f.text("title")
	fields.UTM = contract.Some(contract.UTMFields{
		Source:   f.text("utm.source"),
		Medium:   f.text("utm.medium"),
		Campaign: f.text("utm.campaign"),
		Term:     f.text("utm.term"),
		Content:  f.text("utm.content"),
	})
	fields.Tags = contract.Optional[[]string]{Value: fieldtext.ParseTyped(f.get("tags")), Present: f.hasChanged("tags")}
	fields.ForwardQuery = f.tick("forwardQuery")
	fields.ForwardPath = f.tick("forwardPath")
	fields.PathURL = f.text("pathUrl")
	if f.get("needs") != "" {
		fields.Needs = contract.Null[[]string]()
	}
	fields.ExpiredURL = f.text("expiredUrl")
	fields.Card = contract.Some(contract.CardFields{
		Title:       f.text("card.title"),
		Description: f.text("card.description"),
		Image:       f.text("card.image"),
	})
	fields.Rules = contract.Optional[[]contract.Rule]{Value: rulesIn(f.posted), Present: f.hasChanged(ruleFields...)}
	fields.Split = contract.Optional[[]contract.Arm]{Value: splitIn(f.posted), Present: f.hasChanged(splitFields...)}
	if fields.Viewers, err = f.viewers(); err != nil {
		return fields, err
	}
	password := f.posted.Get("password")
	if password != "" && f.get("noPassword") != "" {
		return fields, problem.Invalid("password", "password_and_none", `Give a new password or tick "Remove the password", not both.`)
	}
	if password != "" || f.get("noPassword") != "" {
		fields.Password = contract.NullIfZero(password)
	}
	if fields.ActiveFrom, err = f.moment("activeFrom"); err != nil {
		return fields, err
	}
	if fields.ExpiresAt, err = f.expiry(); err != nil {
		return fields, err
	}
	if fields.RedirectStatus, err = wholeNumber[int](f.changes, "redirectStatus"); err != nil {
		return fields, err
	}
	fields.MaxClicks, err = wholeNumber[int64](f.changes, "maxClicks")
	return fields, err
}

// viewers makes a link private when someone is named, and public only when the tick is taken away.
func (f linkForm) viewers() (contract.Optional[[]string], error) {
	private := f.tick("private")
	isUnticked := private.Present && !private.Value
	switch {
	case !private.Present && !f.hasChanged("viewers"):
		return contract.Optional[[]string]{}, nil
	case isUnticked && f.hasChanged("viewers") && f.get("viewers") != "":
		return contract.Optional[[]string]{}, problem.Invalid("viewers", "viewers_and_public",
			"You have named viewers, and taken away the tick that keeps others out. Tick it again, or remove the names to let everyone in.")
	case isUnticked, !private.Value && f.get("viewers") == "":
		return contract.Null[[]string](), nil
	}
	return contract.Some(append([]string{}, fieldtext.ParseTyped(f.get("viewers"))...)), nil
}

// expiry reads the date and the tick "Never expires". It refuses a form that has both a newly typed date and the tick.
func (f linkForm) expiry() (contract.Optional[string], error) {
	date, err := f.moment("expiresAt")
	never := f.tick("never")
	switch {
	case never.Value && date.Given():
		return date, problem.Invalid("expiresAt", "expiry_and_never", `Give a date or tick "Never expires", not both.`)
	case never.Value && never.Present:
		return contract.Null[string](), err
	}
	return date, err
}

func (f linkForm) moment(name string) (contract.Optional[string], error) {
	if !f.hasChanged(name) {
		return contract.Optional[string]{}, nil
	}
	if f.get(name) == "" {
		return contract.Null[string](), nil
	}
	at, err := time.ParseInLocation(localTime, f.get(name), f.zone)
	if err != nil {
		return contract.Optional[string]{}, problem.Invalid(name, "invalid_time", "Give a date and a time, such as 2031-05-10T18:00.")
	}
	return contract.Some(at.Format(time.RFC3339)), nil
}

// allowCardPictures lets the browser load the picture in the preview of a card, which can be on any site.
func (r *request) allowCardPictures() { r.allow("img-src", "https: http:") }
