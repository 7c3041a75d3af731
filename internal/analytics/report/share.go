package report

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/account/erased"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/once"
	"hoplink/internal/store/table"
)

const (
	usualShareDays = 30
	maxShares      = 500
	maxShareName   = 100
	// SharedPath starts the address of a shared report. The team's id and a secret follow.
	SharedPath = "/app/shared/"
)

// share is a shared report. Its id is a hash of its secret, so the table holds nothing that opens it.
type share struct {
	ID   string    `json:"id"`
	Team named.Ref `json:"team"`
	Name string    `json:"name,omitzero"`
	// It has either a tag, or the Key of a name and the id of the link that had it.
	Tag       string    `json:"tag,omitzero"`
	LinkKey   string    `json:"code,omitzero"`
	LinkID    string    `json:"linkId,omitzero"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	// ShowsConversions is its maker's choice.
	ShowsConversions bool `json:"conversions,omitzero"`
}

var shareKind = table.RecordKind[share]{Name: "shared report", Newest: 1}

// Inspector is for hop admin check.
func Inspector() table.Inspector { return shareKind.Under(sharesPartition("")) }

// SharesPartition starts the key of every shared report.
const SharesPartition = "shares#"

func sharesPartition(teamID string) string { return SharesPartition + teamID }

func shareKey(teamID, id string) table.Key {
	return table.Key{Partition: sharesPartition(teamID), Sort: id}
}

func (s share) event(action audit.Action) audit.Event {
	about := "the tag " + s.Tag
	if s.Tag == "" {
		about = "the link " + link.NameOfKey(s.LinkKey).String()
	}
	if s.ShowsConversions {
		about += ", with conversions"
	}
	return audit.Event{Action: action, Subject: s.ID, Team: s.Team, Detail: "of " + about, Name: s.Name}
}

func shareID(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return base32.StdEncoding.EncodeToString(sum[:])[:table.IDLength]
}

func (s *Service) shareDocument(record share) contract.SharedReport {
	document := contract.SharedReport{
		ID:        record.ID,
		Name:      record.Name,
		Tag:       record.Tag,
		Team:      record.Team.Name,
		CreatedBy: record.CreatedBy,
		CreatedAt: record.CreatedAt.Truncate(time.Millisecond),
		ExpiresAt: record.ExpiresAt,

		Conversions: record.ShowsConversions,
	}
	if record.LinkKey != "" {
		name := link.NameOfKey(record.LinkKey)
		document.Code = name.Code
		document.Domain = s.domains.Of(name.Domain).Name
	}
	return document
}

// Share creates a report on a link or a tag that anyone who has its address can read.
func (s *Service) Share(ctx context.Context, caller account.Caller, request contract.NewShare) (contract.SharedReport, error) {
	record, err := s.draftShare(ctx, caller, request)
	if err != nil {
		return contract.SharedReport{}, err
	}
	if record.Tag != "" { // A report on a tag that is too large would only ever show a refusal.
		asked := statsRequest{teams: []named.Ref{record.Team}, tags: []string{record.Tag}}
		if _, _, err := s.subjects(ctx, &asked); err != nil {
			return contract.SharedReport{}, err
		}
	}

	secret := rand.Text()
	record.ID = shareID(secret)
	item := shareKind.Encode(shareKey(record.Team.ID, record.ID), record)
	item.Expires = record.ExpiresAt
	document := s.shareDocument(record)
	document.URL = s.Settings.BaseURL + SharedPath + record.Team.ID + "-" + secret
	document, err = once.Make(ctx, "shared report", func(storing once.Storing[contract.SharedReport]) error {
		guard, err := table.Guard(ctx, s.Links, sharesPartition(record.Team.ID))
		if err := cmp.Or(err, s.makeRoomForShare(ctx, record.Team.ID)); err != nil {
			return err
		}
		return s.Links.Write(storing(document), guard, table.Put(item, table.Absent), s.Accounts.Record(caller, record.event(audit.ShareCreated)))
	})
	return document, problem.Wrap(err, "store a shared report")
}

func (s *Service) draftShare(ctx context.Context, caller account.Caller, request contract.NewShare) (share, error) {
	team, chosen, err := s.findSubject(ctx, caller, account.ShareReports, request.Team, linkNamed(request.Domain, request.Code))
	if err != nil {
		return share{}, err
	}
	now := s.Now().UTC()
	record := share{Team: team, CreatedBy: caller.User.Name, CreatedAt: now, ShowsConversions: request.Conversions}
	record.ExpiresAt = now.Truncate(time.Second).AddDate(0, 0, usualShareDays)
	if request.ExpiresAt != nil {
		record.ExpiresAt = request.ExpiresAt.UTC()
	}
	if !record.ExpiresAt.After(now) || record.ExpiresAt.After(now.AddDate(5, 0, 1)) {
		return record, problem.Invalid("expiresAt", "invalid_expiry", "A shared report must expire in the future, and within 5 years.")
	}

	if record.Name, err = link.ParseText("name", request.Name, maxShareName); err != nil {
		return record, err
	}
	tag := strings.TrimSpace(request.Tag)
	if (chosen == nil) == (tag == "") {
		return record, problem.Invalid("code", "invalid_share", "A shared report is about one link or one tag. Give either a code or a tag.")
	}
	if chosen != nil && chosen.IsTombstone() {
		return record, problem.Invalid("code", "invalid_share", "This link's grace period is over, so it has no statistics to share.")
	}
	if chosen != nil {
		record.LinkKey = chosen.Key()
		record.LinkID = chosen.ID
		return record, nil
	}
	record.Tag, err = link.ParseText("tag", tag, contract.MaxTag)
	return record, err
}

// makeRoomForShare removes the reports that have ended with their links, once they are in the way.
func (s *Service) makeRoomForShare(ctx context.Context, teamID string) error {
	records, err := s.loadShares(ctx, teamID)
	if err != nil || len(records) < maxShares {
		return err
	}
	live, ended, err := s.splitEnded(ctx, records)
	if err != nil {
		return err
	}
	for _, record := range ended {
		if err := s.Links.Write(ctx, table.Delete(shareKey(teamID, record.ID), table.AnyVersion)); err != nil {
			return err
		}
	}
	if len(live) >= maxShares {
		return problem.New(http.StatusConflict, "too_many_shares", "A team can have %d shared reports at a time. Revoke some first.", maxShares)
	}
	return nil
}

// splitEnded tells the reports that can be read from those whose links have been deleted or moved.
func (s *Service) splitEnded(ctx context.Context, records []share) (live, ended []share, err error) {
	live = []share{} // A list in the API is never null.
	for _, record := range records {
		_, err := s.sharedLink(ctx, record)
		switch {
		case err == nil:
			live = append(live, record)
		case errors.Is(err, errNotShared):
			ended = append(ended, record)
		default:
			return nil, nil, err
		}
	}
	return live, ended, nil
}

// loadShares returns those of a team's shared reports that have not expired, newest first.
func (s *Service) loadShares(ctx context.Context, teamID string) ([]share, error) {
	records, err := shareKind.LoadAll(ctx, s.Links, sharesPartition(teamID))
	records = slices.DeleteFunc(records, func(record share) bool { return !record.ExpiresAt.After(s.Now()) })
	slices.SortStableFunc(records, func(a, b share) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return records, err
}

// Shares lists a team's shared reports that can be read.
func (s *Service) Shares(ctx context.Context, caller account.Caller, teamName string) (contract.SharedReports, error) {
	team, err := s.Accounts.Teams.For(ctx, caller, account.ReadLinks, teamName)
	if err != nil {
		return contract.SharedReports{}, err
	}
	records, err := s.loadShares(ctx, team.ID)
	if err != nil {
		return contract.SharedReports{}, err
	}

	live, _, err := s.splitEnded(ctx, records)
	if err != nil {
		return contract.SharedReports{}, err
	}
	list := contract.SharedReports{Shares: lists.Convert(live, s.shareDocument)}
	return list, erased.HideIn(ctx, s.Accounts.Erased, list.Shares, func(shared *contract.SharedReport) erased.Mention {
		return erased.Mention{Name: &shared.CreatedBy, Recorded: shared.CreatedAt}
	})
}

// WithoutErasedNames returns the write that removes them from an item, if it is a shared report.
func WithoutErasedNames(item table.Item, hide named.Hider) ([]table.Write, error) {
	if !strings.HasPrefix(item.Partition, SharesPartition) {
		return nil, nil
	}
	return shareKind.Rewrite(item, func(record *share) { record.CreatedBy = hide(record.CreatedBy, record.CreatedAt) })
}

// Revoke ends a shared report at once.
func (s *Service) Revoke(ctx context.Context, caller account.Caller, teamName, id string) error {
	team, err := s.Accounts.Teams.For(ctx, caller, account.ShareReports, teamName)
	if err != nil {
		return err
	}
	if !table.IsID(id) {
		return problem.NotFound("shared report", id)
	}
	record, version, err := shareKind.Load(ctx, s.Links, shareKey(team.ID, id))
	if table.DamageIn(err) != nil {
		record = share{ID: id, Team: team}
	} else if err != nil {
		return err
	}
	if version == table.Absent {
		return problem.NotFound("shared report", id)
	}
	revoked := s.Accounts.Record(caller, record.event(audit.ShareRevoked))
	return problem.Wrap(s.Links.Write(ctx, table.Delete(shareKey(team.ID, id), table.AnyVersion), revoked), "revoke shared report %s", id)
}

// PurgeShares removes the shared reports of a team that has been deleted.
func PurgeShares(ctx context.Context, links table.Table, teamID string) error {
	err := errors.Join(table.DeleteAll(ctx, links, sharesPartition(teamID)), links.Write(ctx, table.DropGuard(sharesPartition(teamID))))
	return problem.Wrap(err, "purge the shared reports of team %s", teamID)
}
