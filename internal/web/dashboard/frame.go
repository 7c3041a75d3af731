package dashboard

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/store/table"
)

// frame holds what the layout and the forms of every page need. Each page's view embeds it.
type frame struct {
	Title, Section  string
	Notice, Warning string
	Caller          account.Caller
	Zone            *time.Location
	// Here is the page's own address, and IsPost says that reloading it would send a form again.
	Here   string
	IsPost bool
	// Form fills the fields, and Problem is why they were refused.
	Form    url.Values
	Problem *problem.Problem

	// Undo holds the links that the notice offers to restore, as the form of the deleted links takes them.
	Undo []string
	// UndoDays is for how long a deleted link can be restored.
	UndoDays int
	// home is as in request.
	home string
	// damageNote is called last, when all that the page shows has been read.
	damageNote func() string
	// posted holds the fields of the request's body, for a page that sends them again.
	posted url.Values
}

func (f frame) base() frame { return f }

func (r *request) frame(title, section string, refusal error) frame {
	done := r.lastOutcome()
	f := frame{
		Title:      title,
		Section:    section,
		Notice:     done.Notice,
		Warning:    done.Warning,
		Caller:     r.caller,
		Zone:       r.zone(),
		Here:       r.URL.RequestURI(),
		IsPost:     r.Method == http.MethodPost,
		Form:       r.Form,
		Undo:       done.Undo,
		UndoDays:   r.Settings.UndoDays,
		home:       r.home,
		posted:     r.PostForm,
		damageNote: func() string { return table.DamageNote(r.Context()) },
	}
	if refusal != nil {
		f.Problem = reword(problem.From(refusal), f.Zone)
	}
	return f
}

// readZone returns the time zone that a posted form was shown in, or else the browser's, which the script keeps in a cookie.
func (r *request) readZone() *time.Location {
	name := r.PostForm.Get("zone")
	if cookie, err := r.Cookie("hop_zone"); err == nil {
		name = cmp.Or(name, cookie.Value)
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return time.UTC
	}
	return zone
}

// May lets a page offer only what its viewer may do. The action is the value of one of account's constants.
func (f frame) May(action account.Action) bool { return f.Caller.May(action, account.Own) }

// DamageNote says what the page leaves out, if anything.
func (f frame) DamageNote() string { return f.damageNote() }

// CanWrite is false for a session that began with a read-only key.
func (f frame) CanWrite() bool { return f.May(account.SendForms) }

// CanEdit is also false for a viewer of the page's team.
func (f frame) CanEdit() bool { return f.May(account.ChangeLinks) }

// CanImport is true for an admin, and for an editor of the page's team.
func (f frame) CanImport() bool { return f.May(account.ImportLinks) || f.CanEdit() }

// Day formats a date in the browser's zone.
func (f frame) Day(t time.Time) string { return t.In(f.Zone).Format("2 Jan 2006") }

// Moment formats a time in the browser's zone.
func (f frame) Moment(t time.Time) string { return t.In(f.Zone).Format(momentLayout) }

// ErrorAt returns the problem's text if it is about a field, or about a part of it such as rules[0].url.
func (f frame) ErrorAt(name string) string {
	if f.Problem == nil {
		return ""
	}
	if f.Problem.Field != name && !strings.HasPrefix(f.Problem.Field, name+"[") {
		return ""
	}
	return f.Problem.Detail
}

// Banner returns the text of a problem that none of the named fields shows.
func (f frame) Banner(fields string) string {
	for name := range strings.FieldsSeq(fields) {
		if f.ErrorAt(name) != "" {
			return ""
		}
	}
	if f.Problem == nil {
		return ""
	}
	return f.Problem.Detail
}

// field is what the templates "field", "checkbox" and "select" draw. Every control of a form is drawn from one,
// so that a refused form comes back with the values that were sent.
type field struct {
	Name, Label, Type, Hint, Value, Error string
	Options                               []option
}

type option struct{ Value, Label string }

// plainOptions returns options that are labelled with their values.
func plainOptions(values []string) []option {
	return lists.Convert(values, func(value string) option { return option{value, value} })
}

// Field returns a field with what was typed into it.
func (f frame) Field(name, label, inputType, hint string) field {
	return field{Name: name, Label: label, Type: inputType, Hint: hint, Value: f.Form.Get(name), Error: f.ErrorAt(name)}
}

// Choice returns a field with options. What was chosen is among them even if it is no longer on offer.
func (f frame) Choice(name, label, hint string, options []option) field {
	choice := f.Field(name, label, "", hint)
	choice.Options = options
	if choice.Value != "" && !slices.ContainsFunc(options, func(o option) bool { return o.Value == choice.Value }) {
		choice.Options = append(slices.Clip(options), option{choice.Value, choice.Value})
	}
	return choice
}
