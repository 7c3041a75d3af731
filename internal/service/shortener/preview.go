package shortener

import (
	"cmp"
	"net/http"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

var errUnseen = problem.New(http.StatusPreconditionFailed, "changed_since_preview",
	"It was created or edited after the preview, so it is left as it is. Preview again to include it.")

// checkedAt returns the time that a dry run tells its sender, and nothing for a real run.
func (r *Reader) checkedAt(isDryRun bool) time.Time {
	if !isDryRun {
		return time.Time{}
	}
	return r.now().UTC()
}

// isUnseen reports whether a link is no longer as a preview found it.
func isUnseen(l *link.Link, preview contract.Previewed) bool {
	// The links of a batch are dated up to this much after the moment of their creation, to keep their order.
	const batchSpan = contract.MaxBatchLinks * time.Microsecond
	lastChange := cmp.Or(l.UpdatedAt, l.CreatedAt)
	return !preview.UnchangedSince.IsZero() && lastChange.After(preview.UnchangedSince.Add(batchSpan))
}
