package shortener

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/destination"
)

// bulkChange is what a bulk edit does to each link.
type bulkChange struct {
	contract.BulkEdit
	// replacement is nil if destinations stay.
	replacement *destination.Replacement
}

// checkBulkEdit refuses a request that does not say clearly what to do, and to which links.
func checkBulkEdit(request contract.BulkEdit) error {
	edits := request.Replace != nil || request.Disabled != nil || request.MoveTo != "" || len(request.AddTags)+len(request.RemoveTags) > 0
	asked := slices.DeleteFunc([]bool{edits, request.Delete, request.Restore, request.Erase}, func(isAsked bool) bool { return !isAsked })
	selection := request.Select
	switch {
	case len(asked) != 1:
		return problem.Invalid("", "invalid_change",
			`Give one of "delete", "restore" and "erase", or any of "replace", "addTags", "removeTags", "disabled" and "moveTo".`)
	case !request.Undoes.IsZero() && !request.Restore:
		return problem.Invalid("undoes", "invalid_change", `"undoes" goes only with "restore".`)
	case selection.Text != "" && strings.TrimSpace(selection.Text) == "":
		return problem.Invalid("q", "empty_search", "A search of spaces alone would match every link. Give words, or leave it out.")
	case request.Erase && !selection.ExternalID.Present && !selection.Outside && len(selection.Tags) == 0 &&
		strings.TrimSpace(selection.Text+selection.CreatedBy+selection.State) == "":
		return problem.Invalid("select", "selection_required",
			"Erasing cannot be undone, so it needs an external id, a tag, a search, a creator or a state to select by.")
	}
	return nil
}

func newBulkChange(request contract.BulkEdit) (change bulkChange, err error) {
	change.BulkEdit = request
	if change.AddTags, err = parseTags(request.AddTags); err != nil {
		return change, problem.From(err).At("addTags")
	}
	if len(request.RemoveTags) > contract.MaxTags {
		return change, problem.Invalid("removeTags", "too_many_tags", "A request can name %d tags at most.", contract.MaxTags)
	}
	if request.Replace == nil {
		return change, nil
	}
	replacement, err := destination.ParseReplacement(request.Replace.Old, request.Replace.New)
	change.replacement = &replacement
	return change, err
}

// isNeededBy is also true for a link that will refuse the change, so that the refusal is reported.
func (c bulkChange) isNeededBy(l *link.Link) bool {
	patch, err := c.patchFor(l)
	return c.Delete || err != nil || !reflect.ValueOf(patch).IsZero()
}

// patchFor returns only the fields that change.
func (c bulkChange) patchFor(l *link.Link) (patch contract.LinkPatch, err error) {
	if c.replacement != nil {
		if patch.LinkFields, err = replaceIn(l, *c.replacement); err != nil {
			return patch, err
		}
	}
	if named.Fold(c.MoveTo) != named.Fold(l.Team.Name) {
		patch.Team = c.MoveTo
	}
	if l.IsSweptWithFallback() { // It has nothing but its destination.
		return patch, nil
	}
	if c.Disabled != nil && *c.Disabled != l.Disabled {
		patch.Disabled = contract.Some(*c.Disabled)
	}
	if tags := link.EditTags(l.Tags, c.AddTags, c.RemoveTags); !sameTags(tags, l.Tags) {
		patch.Tags = contract.Some(tags)
	}
	return patch, nil
}

func sameTags(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func replaceIn(l *link.Link, replacement destination.Replacement) (fields contract.LinkFields, err error) {
	// move reports whether it has changed the address.
	move := func(address *string) bool {
		moved, moveErr := replacement.Apply(*address)
		err = cmp.Or(err, moveErr)
		hasMoved := moved != *address
		*address = moved
		return hasMoved
	}
	copied := fieldsDocument(l.Fields)
	if move(&copied.URL) {
		fields.URL = contract.Some(copied.URL)
	}
	if move(&copied.ExpiredURL) {
		fields.ExpiredURL = contract.Some(copied.ExpiredURL)
	}
	if move(&copied.PathURL) {
		fields.PathURL = contract.Some(copied.PathURL)
	}
	for i := range copied.Rules {
		if move(&copied.Rules[i].URL) {
			fields.Rules = contract.Some(copied.Rules)
		}
	}
	for i := range copied.Split {
		if move(&copied.Split[i].URL) {
			fields.Split = contract.Some(copied.Split)
		}
	}
	return fields, err
}
