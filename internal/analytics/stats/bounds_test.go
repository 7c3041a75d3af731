package stats

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/rollup"
	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/named"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/storetest"
)

var (
	must      = storetest.Must
	inGermany = map[string]string{"country": "DE"}
)

// busy has teams whose clicks are only in the log. It is the 11th of January.
type busy struct {
	*Store
	t       *testing.T
	records int
}

var eleventh = time.Date(2031, 1, 11, 0, 0, 0, 0, time.UTC)

func newBusy(t *testing.T) *busy {
	store := New(archive.Storage{
		Statistics: storetest.NewMemory(), Objects: storetest.NewObjects(), Settings: settings.Settings{ClickLogDays: 90},
		Now: func() time.Time { return eleventh },
	})
	_, err := store.Log.Begin(t.Context(), 0)
	must(t, err)
	return &busy{Store: store, t: t}
}

// click logs clicks from noon on, a millisecond apart, and on so many links in turn.
func (b *busy) click(teamID string, daysAgo, clicks, links int) {

	entries := make([]clicklog.Entry, clicks)
	for i := range entries {
		seen := &tally.Click{LinkID: strconv.Itoa(i % links), LinkKey: "a", Visitor: uint64(i) * 0x9E3779B97F4A7C15}
		seen.At = eleventh.AddDate(0, 0, -daysAgo).Add(12*time.Hour + time.Duration(i)*time.Millisecond)
		seen.Names[contract.Countries], seen.Names[contract.Cities] = "DE", "Kiel"
		b.records++
		entries[i] = clicklog.Entry{Click: seen, Position: stream.Position{Sequence: stream.Sequence(strconv.Itoa(b.records))}}
	}
	must(b.t, clicklog.NewWriter(b.Log).Append(b.t.Context(), teamID, "s", entries))
}

func (b *busy) archive(teamID string) {
	team, err := b.Archive.Open(b.t.Context(), teamID)
	must(b.t, err)
	for hasMore, isBehind := true, true; hasMore || isBehind; {
		var summed clicklog.Positions
		summed, hasMore, err = b.Summaries.Fold(b.t.Context(), teamID)
		must(b.t, err)
		isBehind, err = team.Append(b.t.Context(), summed, nil)
		must(b.t, err)
	}
}

func (b *busy) ask(query contract.StatsQuery, subjects ...Subject) (Answer, error) {
	q, err := ParseQuestion(query, eleventh)
	must(b.t, err)
	q.Erased = func(context.Context, string) (map[string]bool, error) { return nil, nil }
	q.Moves = func(context.Context, linkstore.Member) ([]linkstore.Move, error) { return nil, nil }
	return b.Answer(b.t.Context(), q, subjects...)
}

func team(id string) Subject { return Subject{Team: named.Ref{ID: id, Name: id}} }

func TestFiguresNeverDropWhileTheTailIsTooLong(t *testing.T) {
	storetest.SkipIfShort(t)
	b := newBusy(t)
	b.click("RED", 2, 1000, 1)
	b.archive("RED")
	b.click("RED", 1, 1_500_000, 1)
	for _, filters := range []map[string]string{nil, inGermany} {
		cut, err := b.ask(contract.StatsQuery{Filters: filters}, team("RED"))
		through := eleventh.Add(-12*time.Hour + rollup.MaxTail*time.Millisecond)
		if err != nil || cut.Clicks != 1000+rollup.MaxTail || !cut.Through.Equal(through) || cut.Countries[0].Clicks != cut.Clicks {
			t.Errorf("with %v: %d clicks through %v, %v", filters, cut.Clicks, cut.Through, err)
		}
	}
	b.archive("RED")
	for _, filters := range []map[string]string{nil, inGermany} {
		whole, err := b.ask(contract.StatsQuery{Filters: filters}, team("RED"))
		if err != nil || whole.Clicks != 1_501_000 || !whole.Through.IsZero() || whole.NoteWithThrough() != "" {
			t.Errorf("with %v, once archived: %d clicks, %q, %v", filters, whole.Clicks, whole.NoteWithThrough(), err)
		}
	}
}

func TestPastTheLimitOnlyAFilterIsRefusedAndWithARangeThatWorks(t *testing.T) {
	b := newBusy(t)
	b.maxRows = 1000
	for _, teamID := range []string{"RED", "BLUE"} {
		for daysAgo := 5; daysAgo > 0; daysAgo-- {
			b.click(teamID, daysAgo, 240, 30)
		}
		b.archive(teamID)
	}
	tag := team("RED")
	for id := range 25 {
		tag.Links = append(tag.Links, linkstore.Member{ID: strconv.Itoa(id)})
	}
	for _, asked := range []struct {
		subjects []Subject
		from     string
		clicks   int64
	}{
		{[]Subject{team("RED")}, "2031-01-07", 4 * 240},
		{[]Subject{team("RED"), team("BLUE")}, "2031-01-09", 4 * 240},
		{[]Subject{tag}, "2031-01-07", 4 * 200},
	} {
		_, err := b.ask(contract.StatsQuery{Filters: inGermany}, asked.subjects...)
		refusal, _ := errors.AsType[*RangeError](err)
		if refusal == nil || refusal.Code != "too_many_clicks" || refusal.From != asked.from || !strings.Contains(refusal.Detail, "warehouse") {
			t.Fatalf("a filter on all of them: %v", err)
		}
		shorter, err := b.ask(contract.StatsQuery{From: refusal.From, To: refusal.To, Filters: inGermany}, asked.subjects...)
		if err != nil || shorter.Clicks != asked.clicks {
			t.Errorf("from %s: %d clicks, %v", refusal.From, shorter.Clicks, err)
		}
	}
	whole, err := b.ask(contract.StatsQuery{Include: []string{"cities"}}, team("RED"))
	if got := storetest.Sprint(whole.Clicks, whole.Countries, whole.Cities, err); got != "1200 [{DE 1200}] [{Kiel 960} {unknown 240}] <nil>" {
		t.Errorf("with no filter: %s", got)
	}
}

func TestATagOfTooManyLinksToReadGetsItsOldClicksFromTheTeamsCounts(t *testing.T) {
	storetest.SkipIfShort(t)
	b := newBusy(t)
	const links = MaxLinksRead + 5000
	b.click("RED", 200, 2*links, links)
	b.click("RED", 2, links, links)
	b.archive("RED")
	tag := team("RED")
	for id := range links - 1000 {
		tag.Links = append(tag.Links, linkstore.Member{ID: strconv.Itoa(id)})
	}
	answer, err := b.ask(contract.StatsQuery{From: "2030-01-12"}, tag)
	must(t, err)
	got := storetest.Sprint(answer.Clicks, answer.Countries, len(answer.Links), answer.Links["7"].Clicks, answer.UnknownLink)
	if got != "87000 [{unknown 58000} {DE 29000}] 29000 3 0" || !strings.Contains(answer.Note, "only by their UTC day") {
		t.Errorf("%s, with the note %q", got, answer.Note)
	}
}
