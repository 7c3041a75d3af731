// Package page writes the small pages that visitors see. It does without html/template, which would keep the
// linker from dropping unused code and so double the redirect function: everything variable goes through Text.
package page

import (
	"html"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/store/once"
)

// HTML is markup that is safe to send.
type HTML string

// Text makes text safe between tags and within a quoted attribute.
func Text(text string) HTML { return HTML(html.EscapeString(text)) }

// Paragraph returns text as a paragraph.
func Paragraph(text string) HTML { return "<p>" + Text(text) + "</p>" }

// Button returns a link that looks like a button.
func Button(address string, label HTML) HTML {
	return `<a class="button" href="` + Text(address) + `">` + label + `</a>`
}

// keepFragment hands the fragment of a page's address on to its forms and buttons, and so to the destination. No server ever sees it.
// A sign-in at the provider leaves Hop, so there it becomes part of the address to come back to.
const keepFragment = `if(location.hash)for(const e of document.querySelectorAll("form,a.button")){` +
	`const n=e.href?"href":"action",v=e.getAttribute(n);` +
	`e.setAttribute(n,v+(/^[^?]*\?next=[^&]*$/.test(v)&&v.startsWith("/app/")?` +
	`encodeURIComponent(location.hash):v.includes("#")?"":location.hash))}`

var keepFragmentSource = hashSource(keepFragment)

// Form returns a form that is posted to an address, and that takes effect once however often it is sent.
func Form(action string, fields, button HTML) HTML {
	return `<form method="post" action="` + Text(action) + `">` +
		`<input type="hidden" name="` + once.Field + `" value="` + Text(once.NewToken()) + `">` +
		fields + `<button>` + button + `</button></form>`
}

// SecretForm returns a form with one field whose text is hidden.
func SecretForm(action string, name, label, button HTML) HTML {
	field := `<label for="secret">` + label + `</label><input id="secret" name="` + name + `" type="password" required autofocus>`
	return Form(action, field, button)
}

// LinkField is the hidden field in which a report names its link, whose code may be another's by the time it is sent.
const LinkField = "link"

// ShownField is the hidden field in which a report says when its sender saw the link, in milliseconds since 1970.
const ShownField = "shown"

// ReportForm returns the form that reports a link as it was at a time, with a reason filled in.
func ReportForm(l *link.Link, shown time.Time, reason string) HTML {
	return Form(l.Under("/open")+"/report", `<input type="hidden" name="`+LinkField+`" value="`+Text(l.ID)+`">`+
		`<input type="hidden" name="`+ShownField+`" value="`+Text(strconv.FormatInt(shown.UnixMilli(), 10))+`">`+
		`<label for="reason">What is wrong with it?</label>`+
		`<textarea id="reason" name="reason" rows="3" maxlength="1000" required>`+Text(reason)+`</textarea>`, "Send report")
}

// Page is one answer to a visitor.
type Page struct {
	look       Look
	status     int
	title      string
	head, body HTML
	// refusal, if it is set, adds its headers.
	refusal *problem.Problem
}

// Page returns a page in this look.
func (l Look) Page(status int, title string, body HTML) Page {
	return Page{look: l, status: status, title: title, body: body}
}

// Document returns the page's whole markup.
func (p Page) Document() string {
	tab := p.title
	if p.look.Name != "" {
		tab += " · " + p.look.Name
	}
	return string(`<!doctype html><html lang="en"><meta charset="utf-8">` +
		`<meta name="viewport" content="width=device-width, initial-scale=1"><title>` + Text(tab) + `</title>` + p.head +
		`<style>` + HTML(p.look.style()) + `</style><main>` + p.look.header() +
		`<h1 dir="auto">` + Text(p.title) + `</h1>` + p.body + "</main></html>\n")
}

// Write answers with the page.
func (p Page) Write(w http.ResponseWriter) {
	header := w.Header()
	if p.refusal != nil {
		p.refusal.SetHeaders(header)
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Cache-Control", "no-store")
	document, policy := p.Document(), p.look.policy()
	if strings.Contains(string(p.body), "<form ") || strings.Contains(string(p.body), `<a class="button"`) {
		document = strings.TrimSuffix(document, "</html>\n") + "<script>" + keepFragment + "</script></html>\n"
		policy += "; script-src " + keepFragmentSource
	}
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Robots-Tag", "noindex")
	w.WriteHeader(p.status)
	_, _ = io.WriteString(w, document)
}
