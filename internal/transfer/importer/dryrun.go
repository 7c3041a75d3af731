package importer

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/destination"
)

// claims holds the names that the file's earlier rows would have taken, since a dry run stores none.
type claims map[linkName]claim

type claim struct {
	line            int
	code, url, team string
}

// judge returns the result that a link would get after the rows before it, given that Hop would accept it alone.
// If its name is free, the link claims it.
func (c claims) judge(l contract.ImportedLink, unit string, line int) contract.Result {
	wanted := claim{line: line, code: cmp.Or(l.Code, l.Alias), url: l.URL.Value, team: l.Team}
	if wanted.code == "" {
		return contract.Result{Status: http.StatusCreated}
	}
	earlier, isTaken := c[asCode(l.Domain, wanted.code)]
	if !isTaken {
		earlier, isTaken = c[asAlias(l.Domain, wanted.code)]
	}
	switch {
	case !isTaken:
		c[nameOf(l)] = wanted
		return contract.Result{Status: http.StatusCreated}
	case earlier.code == wanted.code && named.Fold(earlier.team) == named.Fold(wanted.team) && isSameURL(earlier.url, wanted.url):
		return contract.Result{Status: http.StatusOK}
	}
	taken := problem.New(http.StatusConflict, "code_taken",
		"%s %d gives %s to another link.", text.Capitalize(unit), earlier.line, problem.Quote(wanted.code))
	return contract.Refused(taken)
}

func isSameURL(a, b string) bool {
	a, _ = destination.Normalize("url", a) // The reader has checked both.
	b, _ = destination.Normalize("url", b)
	return link.WithPlaceholders(a) == link.WithPlaceholders(b)
}

// Offline is the Send of a dry run with no Hop to ask. It refuses what an empty Hop with the default settings would refuse
// for its destination or its date.
func Offline(_ context.Context, batch contract.Batch[contract.ImportedLink]) ([]contract.Result, error) {
	defaults, _ := settings.Define()
	parser := destination.Parser{Schemes: defaults.Schemes, WasStored: destination.HasNoSpace}
	return lists.Convert(batch.Links, func(l contract.ImportedLink) contract.Result {
		if _, err := parser.Parse("url", l.URL.Value); err != nil {
			return contract.Refused(err)
		}
		created, _ := time.Parse(time.RFC3339, l.CreatedAt) // None is the zero time.
		if err := link.CheckCreation(created, time.Now()); err != nil {
			return contract.Refused(err)
		}
		return contract.Result{Status: http.StatusCreated}
	}), nil
}
