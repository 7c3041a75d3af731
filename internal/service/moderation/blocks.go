package moderation

import (
	"cmp"
	"context"
	"errors"

	"hoplink/internal/account"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

const blocksPerPage = 100

// Block stops a link, or the tombstone of one, in a way that its team cannot undo.
// Without a reason, a link that is blocked already keeps the one it has.
func (s *Service) Block(ctx context.Context, caller account.Caller, name link.Name, request contract.Block) error {
	if err := caller.Authorize(account.Moderate, account.Own); err != nil {
		return err
	}
	reason, err := link.ParseText("reason", request.Reason, link.MaxReason)
	if err != nil {
		return err
	}
	return table.Retry(func() error {
		found, err := s.find(ctx, name)
		if err != nil {
			return err
		}
		if request.Report != "" {
			if err := s.refuseUnreported(ctx, request.Report, found); err != nil {
				return err
			}
		}
		_, err = s.journal.Update(ctx, caller, found, linkstore.WithBlock(found, cmp.Or(reason, found.Blocked, linkstore.UsualReason)))
		return err
	})
}

// Unblock undoes Block.
func (s *Service) Unblock(ctx context.Context, caller account.Caller, name link.Name) error {
	if err := caller.Authorize(account.Moderate, account.Own); err != nil {
		return err
	}
	name = s.domains.Resolve(name)
	return table.Retry(func() error {
		found, err := s.find(ctx, name)
		if err != nil {
			return err
		}
		// An alias in another letter case can stand before the tombstone that has the block.
		if found.Name != name && found.Blocked == "" {
			if exact, err := s.links.Get(ctx, name); err == nil {
				found = exact
			}
		}
		_, err = s.journal.Update(ctx, caller, found, linkstore.WithBlock(found, ""))
		return err
	})
}

func (s *Service) find(ctx context.Context, name link.Name) (link.Link, error) {
	found, err := s.links.FindTyped(ctx, s.domains.Resolve(name))
	if errors.Is(err, table.ErrNotFound) {
		return link.Link{}, s.domains.NotFound(name)
	}
	return found, err
}

// Blocks returns a page of a domain's blocked links, deleted ones included.
func (s *Service) Blocks(ctx context.Context, caller account.Caller, domain, cursor string) (contract.BlockedLinks, error) {
	scope, err := s.scopeFor(caller, domain)
	if err != nil {
		return contract.BlockedLinks{}, err
	}
	blocks, next, err := s.links.Blocks(ctx, cursor, blocksPerPage)
	page := contract.BlockedLinks{Links: []contract.BlockedLink{}, Next: next}
	for _, block := range blocks {
		if name := link.NameOfKey(block.LinkKey); scope.Has(name) {
			page.Links = append(page.Links, contract.BlockedLink{
				Code:       name.Code,
				LinkDomain: contract.DomainOf(s.domains, name),
				Team:       block.Team,
				Reason:     block.Reason,
				Deleted:    block.Deleted,
			})
		}
	}
	return page, err
}

// scopeFor checks a request for one of the lists that name links.
func (s *Service) scopeFor(caller account.Caller, domain string) (link.Scope, error) {
	if err := caller.Authorize(account.ReadModeration, account.Own); err != nil {
		return link.Scope{}, err
	}
	return s.domains.ParseScope(domain)
}
