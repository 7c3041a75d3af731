package many

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link"
	"hoplink/internal/transfer/importer"
)

func (r *importRun) changePrinter(say func(string, ...any)) func(importer.RowChange) {
	return func(change importer.RowChange) {
		printChanges(say, fmt.Sprintf("%s (%s %d)", change.ShortURL, r.plan.Unit, change.Line), change.Changes)
	}
}

func (r *importRun) dryRun(ctx context.Context) error {
	rows := [][]string{strings.Fields("CODE CLICKS CREATED URL TAGS TITLE")}
	const expiryColumn = 6
	im := r.target
	im.DryRun = true
	im.Show = func(l contract.ImportedLink) {
		if len(rows) <= previewLinks {
			created, _, _ := strings.Cut(l.CreatedAt, "T")
			name := link.Name{Domain: l.Domain, Code: cmp.Or(l.Code, l.Alias, "(new)")}
			rows = append(rows, []string{
				name.String(), strconv.FormatInt(l.Clicks, 10), created,
				text.Shorten(l.URL.Value, 56), strings.Join(l.Tags.Value, ", "), text.Shorten(l.Title.Value, 32),
			})
			if expiry, err := time.Parse(time.RFC3339, l.ExpiresAt.Value); err == nil {
				rows[0] = append(rows[0][:expiryColumn], "EXPIRES")
				rows[len(rows)-1] = append(rows[len(rows)-1], fieldtext.Moment(expiry))
			}
		}
	}
	im.ShowChange = r.changePrinter(r.Print)
	if r.JSON {
		im.Show = func(l contract.ImportedLink) { r.Print("%s", plainjson.String(l)) }
		im.ShowChange = func(change importer.RowChange) { r.Print("%s", plainjson.String(change)) }
	}
	if err := r.pass(ctx, &im, false); err != nil {
		return err
	}
	if !r.JSON {
		for i, row := range rows { // A column is aligned only over rows that all have it.
			rows[i] = append(row, make([]string, len(rows[0])-len(row))...)
		}
		if len(rows) > 1 {
			r.Table(rows...)
		}
		r.Print("%s.", describeImport("Dry run: would import", "would change", im.Summary))
	}
	return failedRowsError(im.Summary)
}

// askToUpdate shows every change to a link that exists, and asks if there is any. The import itself reports the rows that fail.
func (r *importRun) askToUpdate(ctx context.Context) error {
	say := r.Print
	if r.JSON {
		say = r.Warn
	}
	im := r.target
	im.DryRun = true
	im.ShowChange = r.changePrinter(say)
	err := r.pass(ctx, &im, true)
	r.target.PreviewedAt = im.PreviewedAt
	if err != nil || im.Summary.Updated == 0 {
		return err
	}
	question := "Change " + text.Counted(im.Summary.Updated, "link")
	if im.Summary.Imported > 0 {
		question += ", and create " + strconv.Itoa(im.Summary.Imported)
	}
	if im.Summary.Failed > 0 {
		say("%s cannot go in, which --dry-run lists with the reasons.", text.Counted(im.Summary.Failed, "row"))
	}
	return r.ConfirmPreview(ctx, question+"?")
}
