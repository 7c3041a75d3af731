package linkfile

import (
	"errors"
	"io"
	"net/url"
	"strconv"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/transfer/netlify"
)

// maxRedirectsBytes is for a _redirects file, which is held in memory, since a rule depends on those before and after it.
const maxRedirectsBytes = 16 << 20

func (r *Reader) readRedirects(yield func(Row) bool) error {
	var readErr error
	numbered := func(take func(int, string) bool) {
		for size := 0; size <= maxRedirectsBytes; {
			var line string
			line, readErr = r.lines.next()
			if readErr != nil || !take(r.lines.number, line) {
				return
			}
			size += len(line) + 1
		}
		readErr = problem.Invalid("file", "too_many_rules", "The file has over %d MB of rules. Split it.", maxRedirectsBytes>>20)
	}
	links, err := netlify.Links(numbered, r.options.Site)
	switch {
	case errors.Is(err, netlify.ErrNeedsSite):
		return problem.Invalid("site", "site_needed", "In %v. Name the site that it belongs to, as in --site https://www.example.org.", err)
	case err != nil:
		return err
	case !errors.Is(readErr, io.EOF):
		return readErr
	}
	for _, l := range links {
		if !yield(r.rowOfRule(l)) {
			break
		}
	}
	return nil
}

func (r *Reader) rowOfRule(l *netlify.Link) Row {
	row := Row{Line: l.Line, Cells: []string{l.From, l.To, ""}, Err: l.Err, IsMerged: l.IsFolded}
	if l.Warning != "" {
		row.warn("%s", l.Warning)
	}
	if l.Err != nil || l.IsFolded {
		return row
	}
	cells := map[column]string{
		colShortURL:       "https://" + l.Host + "/" + url.PathEscape(l.Code),
		colURL:            l.URL,
		colRedirectStatus: strconv.Itoa(l.Status),
		colForwardPath:    strconv.FormatBool(l.ForwardPath),
		colForwardQuery:   "true",
	}
	if l.PathURL != "" {
		cells[colPathURL] = l.PathURL
	}
	if l.Rules != nil {
		cells[colRules] = plainjson.String(l.Rules)
	}
	row.Err = r.convert(&row, record{translated: cells})
	return row
}
