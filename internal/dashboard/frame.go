package dashboard

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/problem"
)

// notices are what ?done= can show. They are fixed, so that a link cannot put words on a page.
var notices = map[string]string{
	"saved": "Saved. Visitors see the change within 5 seconds.", "tag": "Tag added.", "untag": "Tag removed.",
	"disable": "Disabled. Visitors are told that the link is gone.", "enable": "Enabled.", "delete": "Deleted.",
	"revoked": "Key revoked.", "user": "User saved.", "user-deleted": "User deleted. The team's links stay.", "team": "Team saved.",
	"block": "Blocked. Visitors see it within 30 seconds.", "unblock": "The block is lifted.", "dismissed": "Report dismissed.",
}

// frame is what every page has.
type frame struct {
	Title, Section, Notice string
	Caller                 account.Caller
	Zone                   *time.Location
	// Here is the page's own address, and IsPost says that reloading it would send a form again.
	Here   string
	IsPost bool
	// Form fills the fields, and Problem is why they were refused.
	Form    url.Values
	Problem *problem.Problem
}

func (f frame) base() frame { return f }

func (r *request) frame(title, section string, refusal error) frame {
	f := frame{
		Title: title, Section: section, Notice: notices[r.URL.Query().Get("done")], Caller: r.caller, Zone: r.zone(),
		Here: r.URL.RequestURI(), IsPost: r.Method == http.MethodPost, Form: r.Form,
	}
	if refusal != nil {
		f.Problem, f.Notice = problem.From(refusal), ""
	}
	return f
}

// zone returns the browser's time zone, which the script keeps in a cookie.
func (r *request) zone() *time.Location {
	if cookie, err := r.Cookie("hop_zone"); err == nil && cookie.Value != "Local" {
		if zone, err := time.LoadLocation(cookie.Value); err == nil {
			return zone
		}
	}
	return time.UTC
}

// CanWrite is false for a session that began with a read-only key.
func (f frame) CanWrite() bool { return f.Caller.Scope == account.Full }

// Day spells a date in the browser's zone.
func (f frame) Day(t time.Time) string { return t.In(f.Zone).Format("2 Jan 2006") }

// Moment spells a time in the browser's zone.
func (f frame) Moment(t time.Time) string { return t.In(f.Zone).Format("2 Jan 2006, 15:04") }

// ErrorAt returns the problem's text if it is about a field, or about a part of it such as rules[0].url.
func (f frame) ErrorAt(name string) string {
	if f.Problem == nil || f.Problem.Field != name && !strings.HasPrefix(f.Problem.Field, name+"[") {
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

// field is what the templates "field" and "checkbox" draw.
type field struct{ Name, Label, Type, Hint, Value, Error string }

// Field returns a field with what was typed into it.
func (f frame) Field(name, label, inputType, hint string) field {
	return field{name, label, inputType, hint, f.Form.Get(name), f.ErrorAt(name)}
}
