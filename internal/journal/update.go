package journal

import (
	"context"

	"hoplink/internal/account"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// Update stores an edit of a link, with its history and all that makes it known. It writes nothing if no field has changed.
func (j *Journal) Update(ctx context.Context, by account.Caller, before, after link.Link, with ...table.Write) (link.Link, error) {
	records, err := j.edited(ctx, by, before, after)
	if err != nil {
		return before, err
	}
	return j.links.Update(ctx, before, after, by.User.Name, j.now().UTC(), append(with, records...)...)
}
