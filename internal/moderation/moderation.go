// Package moderation is how abuse is reported and taken down: the blocklist, blocks of single links, and reports.
package moderation

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/ban"
	"hoplink/internal/contract"
	"hoplink/internal/destination"
	"hoplink/internal/link"
	"hoplink/internal/linkstore"
	"hoplink/internal/problem"
	"hoplink/internal/ratelimit"
	"hoplink/internal/table"
)

// maxBans lets all the redirect instances of the design load read the list again within one partition's capacity.
const maxBans = 2000

// Service moderates the links in a table.
type Service struct {
	table   table.Table
	links   *linkstore.Store
	bans    *ban.Cache
	limiter *ratelimit.Limiter
	now     func() time.Time
}

// New returns the service. It tells the cache of the changes that it makes.
func New(t table.Table, bans *ban.Cache, limiter *ratelimit.Limiter, now func() time.Time) *Service {
	return &Service{t, linkstore.New(t), bans, limiter, now}
}

func banDocument(entry ban.Entry) contract.Ban {
	return contract.Ban{
		ID: entry.ID(), NewBan: contract.NewBan{Domain: entry.Domain, Prefix: entry.Prefix, Reason: entry.Reason},
		CreatedBy: entry.By, CreatedAt: entry.At,
	}
}

// Blocklist returns the banned domains and prefixes.
func (s *Service) Blocklist(ctx context.Context, caller account.Caller) (contract.Blocklist, error) {
	list := contract.Blocklist{Entries: []contract.Ban{}}
	if err := caller.RequireAdmin(account.Read); err != nil {
		return list, err
	}
	entries, _, err := ban.Entries(ctx, s.table)
	for _, entry := range entries {
		if entry.Team == "" {
			list.Entries = append(list.Entries, banDocument(entry))
		}
	}
	slices.SortStableFunc(list.Entries, func(a, b contract.Ban) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return list, err
}

// Ban adds to the blocklist.
func (s *Service) Ban(ctx context.Context, caller account.Caller, request contract.NewBan) (contract.Ban, error) {
	if err := caller.RequireAdmin(account.Full); err != nil {
		return contract.Ban{}, err
	}
	entry, err := parseBan(request)
	if err != nil {
		return contract.Ban{}, err
	}
	list, err := s.bans.Get(ctx, 0)
	if err != nil {
		return contract.Ban{}, err
	}
	if list.Len() >= maxBans {
		return contract.Ban{}, problem.New(http.StatusConflict, "blocklist_full", "The blocklist holds %d entries at most. Remove some, or use a reputation service.", maxBans)
	}
	entry.By, entry.At = caller.User.Name, s.now().UTC().Truncate(time.Second)
	return banDocument(entry), s.changeBans(ctx, ban.Add(entry))
}

func (s *Service) changeBans(ctx context.Context, writes []table.Write) error {
	if err := s.table.Write(ctx, writes...); err != nil {
		return err
	}
	_, err := s.bans.Get(ctx, 0)
	return err
}

func parseBan(request contract.NewBan) (entry ban.Entry, err error) {
	if entry.Reason, err = link.ParseText("reason", request.Reason, link.MaxReason); err != nil {
		return entry, err
	}
	if (request.Domain == "") == (request.Prefix == "") {
		return entry, problem.Invalid("domain", "invalid_ban", `Give either a "domain", such as example.net, or a "prefix", such as https://example.net/forms/.`)
	}
	if request.Prefix != "" {
		if entry.Prefix, err = destination.Normalize("prefix", request.Prefix); err == nil && (link.Host(entry.Prefix) == "" || len(entry.Prefix) > 500) {
			err = problem.Invalid("prefix", "invalid_ban", "A prefix starts with a scheme and a host, and has 500 bytes at most.")
		}
		return entry, err
	}
	address, err := destination.Normalize("domain", "https://"+strings.TrimLeft(strings.TrimSpace(request.Domain), "*."))
	host, rest := link.SplitHost(address)
	if entry.Domain = host; err != nil || rest != "/" || host == "" || len(host) > 253 || strings.Contains(address, "@") {
		return entry, problem.Invalid("domain", "invalid_ban", `%s is not a domain such as example.net. To block only some pages, give a "prefix".`, problem.Quote(request.Domain))
	}
	return entry, nil
}

// Unban removes the blocklist's entry with this id, or for this domain.
func (s *Service) Unban(ctx context.Context, caller account.Caller, id string) error {
	if err := caller.RequireAdmin(account.Full); err != nil {
		return err
	}
	list, err := s.Blocklist(ctx, caller)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list.Entries, func(entry contract.Ban) bool { return entry.ID == id || strings.EqualFold(entry.Domain, id) })
	if i < 0 || id == "" {
		return problem.NotFound("blocklist entry", id)
	}
	return s.changeBans(ctx, ban.Remove(list.Entries[i].ID))
}

// Block stops a link, or the tombstone of one, in a way that its team cannot undo.
func (s *Service) Block(ctx context.Context, caller account.Caller, code string, request contract.Block) error {
	reason, err := link.ParseText("reason", request.Reason, link.MaxReason)
	if err != nil {
		return err
	}
	return s.setBlocked(ctx, caller, code, cmp.Or(reason, "Blocked by an admin."))
}

// Unblock undoes Block.
func (s *Service) Unblock(ctx context.Context, caller account.Caller, code string) error {
	return s.setBlocked(ctx, caller, code, "")
}

func (s *Service) setBlocked(ctx context.Context, caller account.Caller, code, reason string) error {
	if err := caller.RequireAdmin(account.Full); err != nil {
		return err
	}
	return table.Retry(func() error {
		found, err := s.links.Named(ctx, code)
		if errors.Is(err, table.ErrNotFound) {
			return problem.NotFound("link", code)
		}
		if err != nil {
			return err
		}
		return s.links.SetBlocked(ctx, found, reason, caller.User.Name, s.now().UTC())
	})
}
