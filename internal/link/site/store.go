package site

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"hoplink/internal/base/named"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
	"hoplink/internal/store/watch"
)

// Partition starts the key of a domain's settings.
const Partition = "domain#"

const (
	// visitorsFreshFor bounds how long a change takes to show on visitors' pages.
	visitorsFreshFor = 5 * time.Second
	// usersFreshFor is short, so that a team is refused at once.
	usersFreshFor = time.Second
)

var siteKind = table.RecordKind[Site]{Name: "domain", Newest: 1}

// Inspectors are for hop admin check.
func Inspectors() []table.Inspector {
	return []table.Inspector{siteKind.Under(Partition), historyKind.Under(historyKey.Partition)}
}

func headKey(domain link.Domain) table.Key {
	return table.Key{Partition: Partition + domain.Key(), Sort: "head"}
}

func siteKey(domain link.Domain) table.Key {
	return table.Key{Partition: Partition + domain.Key(), Sort: "settings"}
}

// Store has the domains of a deployment with their settings. It reads those of a domain when they are first needed.
type Store struct {
	link.Domains
	table table.Table
	now   func() time.Time

	mu     sync.Mutex
	caches map[string]*watch.Cache[Site]
}

// NewStore returns a store that has read nothing yet.
func NewStore(t table.Table, domains link.Domains, now func() time.Time) *Store {
	return &Store{Domains: domains, table: t, now: now, caches: map[string]*watch.Cache[Site]{}}
}

func (s *Store) cacheOf(domain link.Domain) *watch.Cache[Site] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.caches[domain.Key()] == nil {
		read := func(ctx context.Context) (*Site, string, error) { return s.read(ctx, domain) }
		source := watch.Source[Site]{Name: "the settings of " + domain.Name, Head: headKey(domain), Read: read}
		s.caches[domain.Key()] = watch.New(s.table, source, s.now)
	}
	return s.caches[domain.Key()]
}

func (s *Store) read(ctx context.Context, domain link.Domain) (*Site, string, error) {
	_, version, err := siteKind.Load(ctx, s.table, headKey(domain))
	if err != nil && table.DamageIn(err) == nil || version == table.Absent { // The head has nothing to lose but its version.
		return &Site{}, version, err
	}
	stored, _, err := siteKind.Load(ctx, s.table, siteKey(domain))
	if damage, isDamaged := errors.AsType[*table.Damage](err); isDamaged {
		return &Site{NoPreviews: true, damage: damage}, version, nil
	}
	return &stored, version, err
}

// Current returns a domain's settings as they are stored now. The caller must not change them.
func (s *Store) Current(ctx context.Context, domain link.Domain) (*Site, error) {
	found, err := s.cacheOf(domain).Get(ctx, 0)
	if err == nil && found.damage != nil {
		table.Skip(ctx, found.damage)
	}
	return found, err
}

// ForVisitor returns a domain's recent settings. While the table fails, the last that were read will do.
func (s *Store) ForVisitor(ctx context.Context, domain link.Domain) (*Site, error) {
	found, err := s.cacheOf(domain).Get(ctx, visitorsFreshFor)
	if found == nil {
		return nil, err
	}
	if err != nil {
		slog.Warn("read a domain's settings; serving them from the cache", "err", err)
	}
	return found, nil
}

// ForPage is ForVisitor for an answer that can do without the settings. It gives the zero Site if they have never been read.
func (s *Store) ForPage(ctx context.Context, domain link.Domain) *Site {
	found, err := s.ForVisitor(ctx, domain)
	if err != nil {
		slog.Warn("read a domain's settings; answering without them", "err", err)
		return &Site{}
	}
	return found
}

// Edit changes a domain's settings, together with the writes that change returns. It calls that again if another edit gets in between.
func (s *Store) Edit(ctx context.Context, domain link.Domain, change func(*Site) ([]table.Write, error)) error {
	return table.Retry(func() error {
		edited, version, err := s.read(ctx, domain)
		if err != nil {
			return err
		}
		with, err := change(edited)
		if err != nil {
			return err
		}
		head := table.Put(siteKind.Encode(headKey(domain), Site{}), version)
		return s.cacheOf(domain).Change(ctx, append(with, head, table.Put(siteKind.Encode(siteKey(domain), *edited), table.AnyVersion))...)
	})
}

// Admit returns nil if a team may create links on a domain, and otherwise a problem about a field.
func (s *Store) Admit(ctx context.Context, field string, domain link.Domain, team named.Ref) error {
	found, err := s.cacheOf(domain).Get(ctx, usersFreshFor)
	// Nobody knows any more which teams had the domain. But every team needs the main one.
	if err == nil && found.damage != nil && !domain.IsMain {
		return found.damage
	}
	if err != nil || found.Admits(team) {
		return err
	}
	return problem.Invalid(field, "domain_not_allowed",
		"The team %s may not use the domain %s. Choose another, or ask an admin.", problem.Quote(team.Name), domain.Name)
}

// DefaultFor returns the domain that a team prefers, given by its key, or else the first that the team may use.
// Where it may use none, that is the main one.
func (s *Store) DefaultFor(ctx context.Context, team named.Ref, preferred string) (link.Domain, error) {
	if !s.HasSeveral() {
		return s.Main(), nil
	}
	for _, domain := range slices.Concat([]link.Domain{s.Of(preferred)}, s.All()) {
		if domain.IsRemoved {
			continue
		}
		if err := s.Admit(ctx, "domain", domain, team); problem.Status(err) == 0 {
			return domain, err
		}
	}
	return s.Main(), nil
}
