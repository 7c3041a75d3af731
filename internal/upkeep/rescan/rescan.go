// Package rescan checks the reputation of links that exist, and blocks those that have turned bad.
//
// When the reputation service fails, a run stops at that link and the next one starts there.
package rescan

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/base/metric"
	"hoplink/internal/base/settings"
	"hoplink/internal/journal"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/link/reputation"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

// recheckWithin is how soon a link that was made unchecked should have been checked.
const recheckWithin = 15 * time.Minute

var errBudget = errors.New("this month's look-ups are used up")

// Scanner works on the links table.
type Scanner struct {
	table    table.Table
	links    *linkstore.Store
	journal  *journal.Journal
	checker  *reputation.Checker
	settings settings.Settings
	now      func() time.Time
}

// New returns a scanner. With a nil checker it does nothing.
func New(links table.Table, checker *reputation.Checker, s settings.Settings, now func() time.Time) *Scanner {
	return &Scanner{
		table:    links,
		links:    linkstore.New(links),
		journal:  journal.New(links, audit.New(links, s.AuditDays, now), now),
		checker:  checker,
		settings: s,
		now:      now,
	}
}

// Run checks the links that were made unchecked, and then old links within the budget, until the context's deadline.
func (s *Scanner) Run(ctx context.Context) error {
	if s.checker == nil {
		return nil
	}
	walk, err := s.links.OpenWalk(ctx, "rescan")
	if err != nil {
		return err
	}
	every := time.Duration(s.settings.RescanDays) * settings.Day
	// Whether it is behind goes by how long work has waited, and not by whether this run finished it.
	_, recheckErr := due.WithShareOfTime(ctx, 2, s.recheck)
	_, walkErr := due.WithShareOfTime(ctx, 1, func(ctx context.Context) error { return s.walkOn(ctx, walk, every) })
	behind := 0
	if walk.Running && s.now().Sub(walk.Began) > every || s.hasLateRecheck(ctx) {
		behind = 1
	}
	slog.Debug("rescan done", "lookups", walk.Spent, metric.Count(metric.RescanBehind, behind))
	slog.Debug("rescan ran", metric.Count(metric.Rescans, 1))
	return errors.Join(recheckErr, walkErr)
}

func (s *Scanner) hasLateRecheck(ctx context.Context) bool {
	for _, err := range due.Rechecks.Until(ctx, s.table, s.now().Add(-recheckWithin)) {
		return !errors.Is(err, context.Canceled) // A queue that cannot be read is behind too.
	}
	return false
}

// recheck is outside the budget: these look-ups stand in for those that creating the links would have made.
func (s *Scanner) recheck(ctx context.Context) error {
	for key, err := range due.Rechecks.Until(ctx, s.table, s.now()) {
		if err != nil {
			return err
		}
		chore, version, err := due.ChoreKind.Load(ctx, s.table, key)
		if table.Skip(ctx, err) {
			continue
		}
		if err != nil {
			return err
		}
		if version == table.Absent {
			continue
		}
		found, err := s.links.Get(ctx, link.NameOfKey(chore.Recheck))
		if err != nil {
			return fmt.Errorf("read link %s to check it: %w", chore.Recheck, err)
		}
		if err := s.check(ctx, found); err != nil {
			return err
		}
		if err := s.table.Write(ctx, table.Delete(key, version)); err != nil {
			return fmt.Errorf("note that link %s is checked: %w", found.Name, err)
		}
	}
	return nil
}

func (s *Scanner) walkOn(ctx context.Context, walk *linkstore.Walk, every time.Duration) error {
	if month := s.now().UTC().Format("2006-01"); walk.Month != month {
		walk.Month = month
		walk.Spent = 0
	}
	err := walk.Continue(ctx, s.now(), every, func(l link.Link) error {
		if state := l.OwnState(s.now()); state == link.Blocked || state == link.Deleted || state == link.Expired && l.ExpiredURL == "" {
			return nil
		}
		lookups := len(slices.DeleteFunc(l.Destinations(), func(address string) bool { return !s.checker.Covers(address) }))
		if walk.Spent+lookups > s.settings.RescanMonthlyLookups {
			return errBudget
		}
		err := s.check(ctx, l)
		if err == nil { // An outage must not eat the budget.
			walk.Spent += lookups
		}
		return err
	})
	if errors.Is(err, errBudget) {
		return nil
	}
	return err
}

func (s *Scanner) check(ctx context.Context, l link.Link) error {
	for _, address := range l.Destinations() {
		threat, err := s.checker.Check(ctx, address)
		if errors.Is(err, reputation.ErrUnreadable) {
			slog.Warn("the reputation service cannot read a destination", "code", l.String())
		} else if err != nil {
			return fmt.Errorf("check the reputation of link %s: %w", l.Name, err)
		}
		if threat != "" {
			return s.block(ctx, l, address, threat)
		}
	}
	return nil
}

// block reads the link again, because it may have been edited while it was looked up.
func (s *Scanner) block(ctx context.Context, scanned link.Link, address, threat string) error {
	return table.Retry(func() error {
		current, err := s.links.Get(ctx, scanned.Name)
		if err != nil || current.Blocked != "" || !slices.Contains(current.Destinations(), address) {
			return err
		}
		slog.Warn("link blocked", "code", current.String(), "threat", threat)
		blocked := linkstore.WithBlock(current, "Google lists its destination for "+threat+".")
		_, err = s.journal.Update(ctx, account.Named("rescan"), current, blocked)
		return err
	})
}
