package ui

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/money"
	"hoplink/internal/base/text"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

//go:embed static templates
var files embed.FS

// staticVersion is part of the address of each static file, so that browsers can keep them for good.
var staticVersion = sync.OnceValue(func() string {
	names, _ := fs.Glob(files, "static/*") // The pattern is valid, and embedded files can be read.
	contents := lists.Convert(names, func(name string) string {
		data, _ := files.ReadFile(name)
		return string(data)
	})
	return table.Hash(contents...)[:10]
})

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
}

// templates are parsed when the first page is asked for, which spares an instance that serves only the API.
var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"static":  func(name string) string { return "/app/static/" + name + "?v=" + staticVersion() },
		"page":    LinkPath,
		"number":  Number,
		"money":   money.Spell,
		"percent": text.Percent,
		"bare":    Bare,
		"list":    fieldtext.FormatTyped,

		// A line may break before each part of a short link, and then need not break inside one.
		"parts":   func(address string) []string { return strings.SplitAfter(Bare(address), "/") },
		"options": optionsOf,
		"initial": initialOf,
		"counted": Counted,
		"lastUse": LastUse,
		"chosen":  ChosenLink,
		"lag":     text.Duration,
	}
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))
})

// Number groups the thousands.
func Number(n int64) string { return message.NewPrinter(language.English).Sprint(n) }

// Counted is text.Counted with the thousands grouped.
func Counted(n int, noun string) string {
	return strings.Replace(text.Counted(n, noun), strconv.Itoa(n), Number(int64(n)), 1)
}

// optionsOf builds the options of a select from a value, its label, the next value, and so on.
func optionsOf(valuesAndLabels ...string) (options []Option) {
	for pair := range slices.Chunk(valuesAndLabels, 2) {
		options = append(options, Option{Value: pair[0], Label: pair[1]})
	}
	return options
}

// initialOf returns the first letter of an address's host as a capital, or a space if the address is empty.
func initialOf(address string) string {
	letters := []rune(strings.TrimPrefix(Bare(address), "www."))
	if len(letters) == 0 {
		return " "
	}
	return strings.ToUpper(string(letters[0]))
}

// LinkPath returns the address of a link's page.
func LinkPath(name link.Name) string { return link.Name{Code: name.Key()}.Under("/app/links") }

// Bare returns a web address as people would write it: with no scheme, no final slash, and no escapes in a short link's code.
func Bare(address string) string {
	address = strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
	host, path, _ := strings.Cut(strings.TrimSuffix(address, "/"), "/")
	code := link.Unescape(path)
	_, isCode := link.Name{Code: code}.Normalized()
	if isCode && strings.Count(code, "/") == strings.Count(path, "/") {
		return host + "/" + code
	}
	return strings.TrimSuffix(address, "/")
}

// Render sends nothing until the whole page is there, so that a failure still gets an error page.
func Render[View interface{ base() Frame }](r *Page, name string, view View) error {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name+".html", view); err != nil {
		return fmt.Errorf("render the page %s: %w", name, err)
	}
	r.Response.Header().Set("Content-Type", "text/html; charset=utf-8")
	if refusal := view.base().Problem; refusal != nil {
		refusal.SetHeaders(r.Response.Header())
		r.Response.WriteHeader(refusal.Status)
	}
	_, _ = r.Response.Write(html.Bytes()) // Only a browser that has gone makes this fail.
	return nil
}
