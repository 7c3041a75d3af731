package dashboard

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/contract"
	"hoplink/internal/importer"
	"hoplink/internal/link"
	"hoplink/internal/linkfile"
	"hoplink/internal/problem"
	"hoplink/internal/shortener"
)

// An import keeps no state on the server. The browser sends the whole file, compressed, with every step, and says how
// many rows are done, so that one parser reads it from the top and no step can cut a row in two.
const (
	maxUploadBytes = 4 << 20 // With base64, within Lambda's 6 MB.
	maxFileBytes   = 32 << 20
	maxFileRows    = 100_000
	rowsPerStep    = 4000
	stepTime       = 12 * time.Second
	previewLinks   = 8
	maxNotes       = 500
)

var errFileTooLarge = problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
	"The file is too large to upload: the limits are 100,000 rows, 32 MB, and 4 MB compressed. The command hop import has none.")

// importResult answers a preview or a step.
type importResult struct {
	importer.Summary
	// Rows is the file's for a preview, and how many are done for a step.
	Rows      int                     `json:"rows"`
	DateOrder string                  `json:"dateOrder"`
	Warning   string                  `json:"warning"`
	Sample    []contract.ImportedLink `json:"sample"`
	Notes     []importer.Note         `json:"notes"`
}

func (r *request) transferPage() error {
	return render(r, "transfer", r.frame("Import and export", "transfer", nil))
}

func (r *request) importStep() error {
	if err := r.caller.RequireAdmin(account.Create); err != nil {
		return err
	}
	file, err := r.upload()
	if err != nil {
		return err
	}
	options := linkfile.Options{
		Team: r.FormValue("team"), Domain: r.FormValue("domain"), DateOrder: r.FormValue("date-order"), Encoding: r.FormValue("encoding"), Zone: r.FormValue("tz"),
	}
	result := importResult{Sample: []contract.ImportedLink{}, Notes: []importer.Note{}}
	if done, notStep := strconv.Atoi(r.FormValue("done")); notStep != nil {
		err = r.preview(file, options, &result)
	} else {
		err = r.importRows(file, options, done, done+rowsPerStep, r.sendImport, &result)
	}
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(r.w, contract.JSON(result)) // Only a browser that has gone makes this fail.
	return nil
}

func (r *request) upload() ([]byte, error) {
	compressed, err := io.ReadAll(io.LimitReader(r.Body, maxUploadBytes+1))
	if len(compressed) > maxUploadBytes {
		return nil, errFileTooLarge
	}
	var file []byte
	if text, gzipErr := gzip.NewReader(bytes.NewReader(compressed)); cmp.Or(err, gzipErr) == nil {
		file, err = io.ReadAll(io.LimitReader(text, maxFileBytes+1))
	} else {
		err = cmp.Or(err, gzipErr)
	}
	if err != nil {
		return nil, problem.New(http.StatusBadRequest, "incomplete_body", "The file did not arrive whole. Try again.")
	}
	if len(file) > maxFileBytes || bytes.Count(file, []byte("\n")) > 2*maxFileRows {
		return nil, errFileTooLarge
	}
	return file, nil
}

func (r *request) preview(file []byte, options linkfile.Options, result *importResult) error {
	survey, err := linkfile.Take(bytes.NewReader(file), options)
	if err != nil {
		return err
	}
	if survey.Rows > maxFileRows {
		return errFileTooLarge
	}
	err = r.importRows(file, survey.Options, 0, survey.Rows, importer.DryRun(func(l contract.ImportedLink) {
		if len(result.Sample) < previewLinks {
			result.Sample = append(result.Sample, l)
		}
	}), result)
	result.Rows, result.DateOrder, result.Warning = survey.Rows, survey.Options.DateOrder, survey.Warning()
	return err
}

// importRows takes the rows after the first skip, up to the last, for as long as a step may take.
func (r *request) importRows(file []byte, options linkfile.Options, skip, last int, send importer.Send, result *importResult) error {
	reader, err := linkfile.NewReader(options)
	if err != nil {
		return err
	}
	im := &importer.Importer{Send: send, Report: func(note importer.Note) {
		if len(result.Notes) < maxNotes {
			result.Notes = append(result.Notes, note)
		}
	}}
	var stopped error
	began := r.Now()
	err = reader.Read(bytes.NewReader(file), func(row linkfile.Row) bool {
		if result.Rows++; result.Rows <= skip {
			return true
		}
		stopped = im.Add(r.Context(), row)
		return stopped == nil && result.Rows < last && r.Now().Sub(began) < stepTime
	})
	if err = cmp.Or(stopped, err); err == nil {
		err = im.Flush(r.Context())
	}
	result.Summary = im.Summary
	return err
}

func (r *request) sendImport(ctx context.Context, links []contract.ImportedLink) ([]contract.Result, error) {
	return r.Links.Import(ctx, r.caller, link.Convert(links, func(l contract.ImportedLink) shortener.Entry { return shortener.Entry{ImportedLink: l} }), "")
}

// exportStep answers with one page of the file, and names the next in a header.
func (r *request) exportStep() error {
	query := contract.LinkQuery{Team: r.FormValue("team"), Cursor: r.FormValue("cursor"), Limit: contract.MaxPageLinks}
	page, err := r.Links.List(r.Context(), r.caller, query)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := linkfile.Export(&text, r.FormValue("format"), page.Links, query.Cursor == ""); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	r.w.Header().Set("Hop-Next", page.Next)
	r.w.Header().Set("Hop-Count", strconv.Itoa(len(page.Links)))
	_, _ = r.w.Write(text.Bytes()) // Only a browser that has gone makes this fail.
	return nil
}
