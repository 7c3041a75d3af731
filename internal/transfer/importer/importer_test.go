package importer

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/transfer/linkfile"
)

// receiver stands in for Hop. It takes every link, but has the code "there" already and refuses "taken".
type receiver struct {
	batches [][]string
	urls    map[string]string
	notes   []string
}

func (r *receiver) send(_ context.Context, batch contract.Batch[contract.ImportedLink]) (results []contract.Result, err error) {
	var names []string
	for _, l := range batch.Links {
		name := l.Code + l.Alias
		names = append(names, name)
		r.urls[name] = l.URL.Value
		result := contract.Result{Status: http.StatusCreated, Link: &contract.Link{Code: name, State: "active"}}
		switch name {
		case "there":
			result.Status = http.StatusOK
		case "taken":
			result = contract.Refused(problem.New(http.StatusConflict, "code_taken", "It is taken."))
		}
		results = append(results, result)
	}
	r.batches = append(r.batches, names)
	return results, nil
}

func importText(t *testing.T, file string, batchSize, skip int) (*receiver, Summary) {
	open := func() (io.Reader, error) { return strings.NewReader(file), nil }
	plan, err := NewPlan(t.Context(), File{Open: open, Options: linkfile.Options{Domains: link.NewDomains("https://hop.example")}})
	if err != nil {
		t.Fatal(err)
	}
	r := &receiver{urls: map[string]string{}}
	im := Importer{Send: r.send, BatchSize: batchSize}
	im.Report = func(note Note) { r.notes = append(r.notes, fmt.Sprint(note.Line, " ", note.Text)) }
	if _, err := im.Run(t.Context(), plan, skip, func(int) bool { return true }); err != nil {
		t.Fatal(err)
	}
	return r, im.Summary
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEachRowIsCountedByWhatBecameOfIt(t *testing.T) {
	r, summary := importText(t, "code,url\nnew,a.org\nthere,b.org\ntaken,c.org\n", 0, 0)
	equal(t, "summary", summary, Summary{Imported: 1, Present: 1, Failed: 1})
	equal(t, "notes", r.notes, []string{"4 It is taken."})
}

func TestCodesGoInBeforeAliasesAndInBatches(t *testing.T) {
	r, _ := importText(t, "code,alias,url\n,menu,a.org\nA,,b.org\nB,,c.org\nC,,d.org\n", 2, 0)
	equal(t, "batches", r.batches, [][]string{{"A", "B"}, {"C"}, {"menu"}})
}

func TestARunGoesOnBehindTheRowsThatAreDone(t *testing.T) {
	r, _ := importText(t, "code,alias,url\n,menu,a.org\nA,,b.org\nB,,c.org\n", 0, 1)
	equal(t, "batches", r.batches, [][]string{{"B"}, {"menu"}})
}

func TestARowThatLeadsToAnotherGetsItsDestinationUnlessTheyLoop(t *testing.T) {
	r, summary := importText(t, "code,url\nd,https://hop.example/desk\ndesk,https://example.org/desk\n"+
		"x,https://hop.example/y\ny,https://hop.example/x\n", 0, 0)
	equal(t, "destinations", r.urls, map[string]string{"d": "https://example.org/desk", "desk": "https://example.org/desk"})
	equal(t, "summary", summary, Summary{Imported: 2, Failed: 2})
}
