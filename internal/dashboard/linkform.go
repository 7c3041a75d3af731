package dashboard

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/linkfile"
	"hoplink/internal/problem"
)

const localTime = "2006-01-02T15:04"

// formOf returns what the form of a link holds before anyone has touched it.
func formOf(l contract.Link, zone *time.Location) url.Values {
	form := url.Values{
		"url": {l.URL}, "title": {l.Title}, "tags": {linkfile.FormatList(l.Tags)}, "redirectStatus": {strconv.Itoa(l.RedirectStatus)},
		"viewers": {linkfile.FormatList(l.Viewers)}, "team": {l.Team}, "etag": {l.ETag},
		"utm.source": {l.UTM.Source}, "utm.medium": {l.UTM.Medium}, "utm.campaign": {l.UTM.Campaign}, "utm.term": {l.UTM.Term}, "utm.content": {l.UTM.Content},
	}
	for name, isOn := range map[string]bool{"forwardQuery": l.ForwardQuery, "private": l.Viewers != nil, "never": l.ExpiresAt == nil && l.Code != ""} {
		if isOn {
			form.Set(name, "on")
		}
	}
	for name, at := range map[string]*time.Time{"expiresAt": l.ExpiresAt, "activeFrom": l.ActiveFrom} {
		if at != nil {
			form.Set(name, at.In(zone).Format(localTime))
		}
	}
	if l.MaxClicks > 0 {
		form.Set("maxClicks", strconv.FormatInt(l.MaxClicks, 10))
	}
	for _, rule := range l.Rules {
		for name, value := range map[string]string{"device": rule.Device, "country": rule.Country, "language": rule.Language, "url": rule.URL} {
			form.Add("rule."+name, value)
		}
	}
	for _, arm := range l.Split {
		form.Add("split.url", arm.URL)
		form.Add("split.weight", strconv.Itoa(arm.Weight))
	}
	return form
}

// linkForm is a posted form, and the form as it was shown.
type linkForm struct {
	posted, shown url.Values
	zone          *time.Location
}

func (f linkForm) get(name string) string { return strings.TrimSpace(f.posted.Get(name)) }

func (f linkForm) changed(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.get(name) != f.shown.Get(name) })
}

func (f linkForm) text(name string) contract.Optional[string] {
	return contract.Optional[string]{Value: f.get(name), Present: f.changed(name)}
}

// fields holds only what was changed. A form cannot show everything exactly (seconds, or a viewer who has since
// been deleted), so sending it all would alter what nobody touched.
func (f linkForm) fields() (fields contract.LinkFields, err error) {
	fields.URL, fields.Title = f.text("url"), f.text("title")
	fields.UTM = contract.Some(contract.UTMFields{
		Source: f.text("utm.source"), Medium: f.text("utm.medium"), Campaign: f.text("utm.campaign"), Term: f.text("utm.term"), Content: f.text("utm.content"),
	})
	fields.Tags = contract.Optional[[]string]{Value: linkfile.ParseList(f.get("tags")), Present: f.changed("tags")}
	fields.ForwardQuery = contract.Optional[bool]{Value: f.get("forwardQuery") != "", Present: f.changed("forwardQuery")}
	fields.Rules, fields.Split = contract.Some(rulesIn(f.posted)), contract.Some(splitIn(f.posted))
	if f.changed("private", "viewers") {
		fields.Viewers = contract.Some(append([]string{}, linkfile.ParseList(f.get("viewers"))...))
		// Naming viewers makes a link private, and only taking the tick away makes it public.
		if f.get("private") == "" && (f.changed("private") || f.get("viewers") == "") {
			fields.Viewers = contract.Null[[]string]()
		}
	}
	if password := f.posted.Get("password"); password != "" || f.get("noPassword") != "" {
		fields.Password = contract.NullIfZero(password)
	}
	if fields.ActiveFrom, err = f.moment("activeFrom"); err != nil {
		return fields, err
	}
	if fields.ExpiresAt, err = f.moment("expiresAt"); err != nil {
		return fields, err
	}
	if f.get("never") != "" && f.changed("never") {
		fields.ExpiresAt = contract.Null[string]()
	}
	if fields.RedirectStatus, err = wholeNumber[int](f.posted, "redirectStatus"); err != nil {
		return fields, err
	}
	fields.MaxClicks, err = wholeNumber[int64](f.posted, "maxClicks")
	return fields, err
}

func (f linkForm) moment(name string) (contract.Optional[string], error) {
	if !f.changed(name) {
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

// wholeNumber returns null for an empty field.
func wholeNumber[Number int | int64](form url.Values, name string) (contract.Optional[Number], error) {
	text := strings.TrimSpace(form.Get(name))
	if text == "" {
		return contract.Null[Number](), nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return contract.Optional[Number]{}, problem.Invalid(name, "wrong_type", "%s is not a whole number.", problem.Quote(text))
	}
	return contract.Some(Number(n)), nil
}

func nth(form url.Values, name string, i int) string {
	if i < len(form[name]) {
		return strings.TrimSpace(form[name][i])
	}
	return ""
}

func rulesIn(form url.Values) (rules []contract.Rule) {
	for i := range form["rule.url"] {
		rule := contract.Rule{Device: nth(form, "rule.device", i), Country: nth(form, "rule.country", i), Language: nth(form, "rule.language", i), URL: nth(form, "rule.url", i)}
		if rule != (contract.Rule{}) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func splitIn(form url.Values) (arms []contract.Arm) {
	for i := range form["split.url"] {
		weight, _ := strconv.Atoi(nth(form, "split.weight", i)) // The service refuses 0, and says what it wants.
		if address := nth(form, "split.url", i); address != "" {
			arms = append(arms, contract.Arm{URL: address, Weight: weight})
		}
	}
	return arms
}

// RuleRows returns the form's rules, and an empty row for one more.
func (f frame) RuleRows() []contract.Rule { return append(rulesIn(f.Form), contract.Rule{}) }

// SplitRows returns the form's split, and empty rows enough to make or extend one.
func (f frame) SplitRows() []contract.Arm {
	arms := append(splitIn(f.Form), contract.Arm{Weight: 50})
	if len(arms) == 1 {
		return append(arms, arms[0])
	}
	return arms
}
