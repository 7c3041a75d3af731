package shortener

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/account/erased"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/journal"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/link/site"
	"hoplink/internal/store/once"
	"hoplink/internal/store/table"
)

// Remover deletes, restores and erases links.
type Remover struct {
	links    *linkstore.Store
	table    table.Table
	journal  *journal.Journal
	reader   *Reader
	checker  *checker
	accounts *account.Directory
	sites    *site.Store
	settings settings.Settings
	now      func() time.Time
}

// Delete replaces a link with its tombstone, and keeps it for a while so that it can be restored.
func (s *Remover) Delete(ctx context.Context, caller account.Caller, name link.Name, ifMatch string) error {
	return table.Retry(func() error {
		found, err := s.reader.findToChange(ctx, caller, name, ifMatch)
		if damage := table.DamageIn(err); damage != nil && linkstore.IsLink(damage.Item.Key) {
			return s.deleteDamaged(ctx, caller, damage.Item)
		}
		if err != nil {
			return err
		}
		return s.delete(ctx, caller, found, contract.Previewed{})
	})
}

// delete is table.ErrConflict if the link has changed since it was read.
func (s *Remover) delete(ctx context.Context, caller account.Caller, l link.Link, previewed contract.Previewed) error {
	records, err := s.journal.Deleted(ctx, caller, l)
	if err != nil {
		return err
	}
	return s.links.Delete(ctx, l, linkstore.Deletion{
		By:         caller.User.Name,
		At:         s.now().UTC(),
		Previewed:  previewed.UnchangedSince.UTC(),
		UndoFor:    time.Duration(s.settings.UndoDays) * settings.Day,
		PurgeDelay: s.settings.PurgeDelay(),
	}, records...)
}

// deleteDamaged cannot be undone, since nothing is left to restore.
func (s *Remover) deleteDamaged(ctx context.Context, caller account.Caller, damaged table.Item) error {
	remains, err := s.links.Remains(ctx, damaged)
	if err != nil {
		return err
	}

	if err := caller.Authorize(account.ChangeLinks, account.OnLink(&remains)); err != nil {
		return err
	}
	event := s.accounts.Record(caller,
		audit.Event{Action: audit.LinkDeleted, Subject: remains.String(), Team: remains.Team, Detail: "damaged"})
	return s.links.Retire(ctx, remains, s.now().UTC(), s.settings.PurgeDelay(), event)
}

// ListDeleted returns a page of a team's links that can be restored.
func (s *Remover) ListDeleted(ctx context.Context, caller account.Caller, query contract.DeletedQuery) (contract.DeletedLinks, error) {
	const pageSize = 50
	page := contract.DeletedLinks{Links: []contract.DeletedLink{}}
	filter, err := s.reader.filterFor(ctx, caller, account.ReadLinks, query.LinkFilter)
	if err != nil {
		return page, err
	}
	err = s.reader.listing(ctx, caller, func() error {
		asked := contract.LinkQuery{LinkFilter: query.LinkFilter, Cursor: query.Cursor, Limit: pageSize}
		found, next, err := s.reader.deletedPage(ctx, caller, filter, asked)
		page.Links, page.Next = append(page.Links, lists.Convert(found, s.deletedDocument)...), next
		return cmp.Or(err, erased.HideIn(ctx, s.accounts.Erased, page.Links, func(l *contract.DeletedLink) erased.Mention {
			return erased.Mention{Name: &l.DeletedBy, Recorded: l.DeletedAt}
		}))
	})
	return page, err
}

func (s *Remover) deletedDocument(deleted linkstore.Deleted) contract.DeletedLink {
	return contract.DeletedLink{
		ID:              deleted.ID,
		Code:            deleted.Code,
		LinkDomain:      contract.DomainOf(s.sites.Domains, deleted.Name),
		ShortURL:        s.sites.ShortURL(deleted.Name),
		URL:             cmp.Or(deleted.URL, deleted.ExpiredURL),
		Title:           deleted.Title,
		ExternalID:      deleted.ExternalID,
		Team:            deleted.Team.Name,
		DeletedBy:       deleted.By,
		DeletedAt:       deleted.At.Truncate(time.Millisecond),
		RestorableUntil: deleted.Until.Truncate(time.Second),
	}
}

// deletedFor returns the deleted links under a name that the caller can see, the last deleted first. An id leaves only that link.
func (s *Remover) deletedFor(ctx context.Context, caller account.Caller, typed link.Name, id string) ([]linkstore.Deleted, error) {
	name, isPossible := s.sites.Resolve(typed).Normalized()
	if !isPossible {
		return nil, nil
	}
	found, err := s.links.DeletedAs(ctx, name)
	return slices.DeleteFunc(found, func(deleted linkstore.Deleted) bool {
		return id != "" && deleted.ID != id || !caller.May(account.ReadLinks, account.OnLink(&deleted.Link))
	}), err
}

// Restore brings back the link that was last deleted under a name, or the one with an id.
func (s *Remover) Restore(ctx context.Context, caller account.Caller, name link.Name, id string) (contract.Link, error) {
	if err := caller.Authorize(account.ChangeLinks, account.AnyTeam); err != nil {
		return contract.Link{}, err
	}
	var restored link.Link
	key, err := once.Make(ctx, "restore "+name.Key()+" "+id, func(storing once.Storing[string]) error {
		candidates, err := s.deletedFor(ctx, caller, name, id)
		if err != nil {
			return err
		}
		if len(candidates) == 0 || !s.now().Before(candidates[0].Until) {
			return s.explainNoRestore(ctx, caller, name, id)
		}
		restored, err = s.restore(storing(candidates[0].Key()), caller, candidates[0], false)
		return err
	})
	if err != nil {
		return contract.Link{}, err
	}
	if restored.ID == "" { // An earlier sending of the request has restored it.
		return s.reader.Get(ctx, caller, link.NameOfKey(key))
	}
	return s.reader.describe(ctx, restored)
}

func (r *Reader) notFound(name link.Name, id string) error {
	if id == "" {
		return r.sites.NotFound(name)
	}
	return problem.NotFound("link "+problem.Quote(name.String())+" with the id", id)
}

// explainAbsence tells someone who may know of a tombstone that its link may come back.
func (r *Reader) explainAbsence(name link.Name, tombstone *link.Link) error {
	if tombstone.Erased || tombstone.Lapsed || !r.now().Before(tombstone.RetiredAt.AddDate(0, 0, r.settings.UndoDays)) {
		return r.sites.NotFound(name)
	}
	return problem.New(http.StatusNotFound, "not_found",
		"There is no link %s: it has been deleted. To undo that, see the deleted links, or hop restore.", problem.Quote(tombstone.String()))
}

func (s *Remover) explainNoRestore(ctx context.Context, caller account.Caller, name link.Name, id string) error {
	found, err := s.reader.findHolder(ctx, caller, s.sites.Resolve(name))
	switch {
	case err != nil && !errors.Is(err, table.ErrNotFound):
		return err
	case err != nil || id != "" && found.ID != id || !caller.May(account.ReadLinks, account.OnLink(&found)):
		return s.reader.notFound(name, id)
	case found.IsListed():
		return problem.New(http.StatusConflict, "not_deleted", "%s is not deleted.", problem.Quote(found.String()))
	}
	return problem.New(http.StatusGone, "not_restorable",
		"%s cannot be restored. Hop keeps a deleted link for %s, and none that was erased or swept.",
		problem.Quote(found.String()), text.Counted(s.settings.UndoDays, "day"))
}

func (s *Remover) restore(ctx context.Context, caller account.Caller, deleted linkstore.Deleted, isDryRun bool) (link.Link, error) {
	l := &deleted.Link
	if err := caller.Authorize(account.ChangeLinks, account.OnLink(l)); err != nil {
		return link.Link{}, err
	}
	holders, err := s.links.Holders(ctx, l.Name)
	if err != nil {
		return link.Link{}, err
	}
	if err := s.refuseRestore(ctx, caller, l, holders); err != nil || isDryRun {
		return link.Link{}, err
	}
	var with []table.Write
	if l.IsAlias || linkstore.IsInSegment(l) {
		if with, err = s.checker.claimSegment(ctx, l, nameField(l)); err != nil {
			return link.Link{}, err
		}
	}
	if s.checker.reputation != nil { // The rescan has passed the link over while it was deleted.
		with = append(with, s.checker.recheck(l.Name))
	}
	records, err := s.journal.Restored(ctx, caller, *l)
	if err != nil {
		return link.Link{}, err
	}
	if err := s.retakeQuota(ctx, caller, l); err != nil {
		return link.Link{}, err
	}
	restored, err := s.links.Restore(ctx, deleted, holders, caller.User.Name, s.now().UTC(), append(with, records...)...)
	if err != nil && l.InQuota && !errors.Is(err, linkstore.ErrMayBeStored) {
		s.links.ReleaseQuota(ctx, l.Quota(), 1)
	}
	return restored, err
}

func (s *Remover) refuseRestore(ctx context.Context, caller account.Caller, l *link.Link, holders linkstore.Holders) error {
	if err := s.refuseTakenName(ctx, caller, l, holders); err != nil {
		return err
	}
	teams, err := s.accounts.Teams.Existing(ctx, []named.Ref{l.Team})
	if err != nil {
		return err
	}
	if len(teams) == 0 {
		return problem.New(http.StatusGone, "not_restorable", "%s cannot be restored: its team has been deleted.", problem.Quote(l.String()))
	}
	if err := s.sites.Admit(ctx, "domain", s.sites.Of(l.Domain), l.Team); err != nil {
		return err
	}
	checks := destinationChecks{skipBars: caller.May(account.OverrideBlocks, account.Own), skipReputation: true}
	_, err = s.checker.checkDestinations(ctx, caller, l, checks)
	return err
}

// refuseTakenName goes by the link's tombstone if that is still there, since a block can be set or lifted after the deletion.
func (s *Remover) refuseTakenName(ctx context.Context, caller account.Caller, l *link.Link, holders linkstore.Holders) error {
	quoted := problem.Quote(l.String())
	hasOwnTombstone := holders.Exact != nil && holders.Exact.ID == l.ID
	switch {
	case hasOwnTombstone && holders.Exact.Blocked != "":
		return problem.New(http.StatusForbidden, "link_blocked", "%s is blocked, so it cannot be restored. Only an admin can lift that.", quoted)
	case hasOwnTombstone && !l.IsAlias: // An exact code stands before an alias in another letter case.
		return nil
	case !hasOwnTombstone && l.Blocked != "":
		return problem.New(http.StatusGone, "not_restorable",
			"%s cannot be restored: it was blocked when it was deleted, and its code has been used since.", quoted)
	}
	for _, rival := range []*link.Link{holders.Exact, holders.Alias} {
		if rival != nil && rival.ID != l.ID && (rival.IsListed() || !rival.GivesUpNameTo(l.Team, false, s.now())) {
			return problem.New(http.StatusConflict, "code_reused",
				"%s has been used for another link since it was deleted. To restore the old link, delete the new one first.", quoted)
		}
	}
	if hasOwnTombstone {
		return nil
	}
	return s.refuseReported(ctx, caller, *l, "restore") // With no tombstone, an admin has had nothing to block.
}

// retakeQuota counts a link towards its creator's total again, or deleting and restoring would get round the limit.
func (s *Remover) retakeQuota(ctx context.Context, caller account.Caller, l *link.Link) error {
	if !l.InQuota {
		return nil
	}
	limit := 0
	if countsInQuota(caller) {
		own, err := s.accounts.Users.MaxLinksOf(ctx, l.CreatedBy)
		if err != nil {
			return err
		}
		limit = cmp.Or(own, s.settings.MaxLinks)
	}
	err := s.links.TakeQuota(ctx, l.Quota(), 1, limit)
	if errors.Is(err, table.ErrLimit) {
		return problem.New(http.StatusForbidden, "quota_exceeded",
			"That would pass the limit of %d links of the user who created it. Delete some, or ask an admin to restore it.", limit)
	}
	return err
}
