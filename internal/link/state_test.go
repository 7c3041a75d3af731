package link

import (
	"testing"
	"time"

	"hoplink/internal/base/named"
)

func TestWhatAVisitorFinds(t *testing.T) {
	now := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	soon := now.Add(time.Nanosecond)
	for _, c := range []struct {
		name             string
		link             Link
		isBanned, usedUp bool
		want             State
	}{
		{name: "plain", want: Active},
		{name: "about to expire", link: Link{Fields: Fields{ExpiresAt: soon}}, want: Active},
		{name: "at its expiry", link: Link{Fields: Fields{ExpiresAt: now}}, want: Expired},
		{name: "about to start", link: Link{Fields: Fields{ActiveFrom: soon}}, want: Scheduled},
		{name: "at its start", link: Link{Fields: Fields{ActiveFrom: now}}, want: Active},
		{name: "disabled and expired", link: Link{Fields: Fields{Disabled: true, ExpiresAt: now}}, want: Disabled},
		{name: "deleted", link: Link{RetiredAt: now}, want: Deleted},
		{name: "deleted and blocked", link: Link{RetiredAt: now, Fields: Fields{Blocked: "Spam"}}, want: Blocked},
		{name: "banned", isBanned: true, want: Blocked},
		{name: "banned, and still a secret", link: Link{Fields: Fields{ActiveFrom: soon}}, isBanned: true, want: Scheduled},
		{name: "used up", usedUp: true, want: UsedUp},
		{name: "used up and banned", usedUp: true, isBanned: true, want: Blocked},
		{name: "used up and expired", link: Link{Fields: Fields{ExpiresAt: now}}, usedUp: true, want: Expired},
	} {
		if got := c.link.StateIn(Circumstances{Now: now, IsBanned: c.isBanned, IsUsedUp: c.usedUp}); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestWhichHoldersYieldTheirName(t *testing.T) {
	now := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	yearAgo := now.AddDate(-1, 0, 0)
	own := named.Ref{ID: "1", Name: "events"}
	namesake := named.Ref{ID: "2", Name: "events"}
	for _, c := range []struct {
		name            string
		retired         time.Time
		blocked         string
		asker           named.Ref
		overridesBlocks bool
		want            bool
	}{
		{name: "a live link, to its own team", asker: own, overridesBlocks: true},
		{name: "a tombstone, to its own team", retired: now, asker: own, want: true},
		{name: "a tombstone, to a team of the same name", retired: now, asker: namesake},
		{name: "a tombstone of just under a year", retired: yearAgo.Add(time.Second), asker: namesake, overridesBlocks: true},
		{name: "a tombstone of a year", retired: yearAgo, asker: namesake, want: true},
		{name: "a blocked tombstone, to its own team", retired: yearAgo, blocked: "Spam", asker: own},
		{name: "a blocked tombstone, to an admin", retired: now, blocked: "Spam", asker: own, overridesBlocks: true, want: true},
	} {
		holder := Link{RetiredAt: c.retired, Fields: Fields{Team: own, Blocked: c.blocked}}
		if got := holder.GivesUpNameTo(c.asker, c.overridesBlocks, now); got != c.want {
			t.Errorf("%s: yields is %v", c.name, got)
		}
	}
}
