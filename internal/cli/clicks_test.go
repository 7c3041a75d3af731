package cli

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
)

func (s *shell) clickOn(paths ...string) {
	for _, path := range paths {
		s.Visit(path).Want(302)
	}
	s.Count()
}

func TestStatsReportsOnTheTeam(t *testing.T) {
	s := newShell(t)
	s.ok("stats").WantText("Clicks 0 ")
	s.ok("create example.org --alias 007 --tag a,b")
	s.Do("POST /api/import", `{"links":[{"url":"example.org","code":"old","clicks":7,"tags":["a"]}]}`).Want(200)
	s.clickOn("/007?utm_source=sms", "/007", "/old")

	s.ok("stats").WantText("Clicks 3 ", "Links\n  2  ", "Sources", "Imported clicks (7)")
	s.ok("stats --limit 1").WantText("Links, the first 1 of 2")
	s.ok("stats --source sms --device desktop --json").WantText(`"clicks":1,"previous":0`).WantNo("old")
	s.ok("stats --tag a --tag b").WantText("Clicks 2 ")
	s.ok("stats --csv").WantText("\ufeffcode,shortUrl", `"=""007"""`, "\r\nold,")
	s.ok("stats 007 --csv --tz Asia/Tokyo").WantText("day (Asia/Tokyo),clicks")
	s.ok("stats old --table sources").WantText("source,clicks\r\nnone,1\r\n")
	s.fails("stats --device phone").WantText("desktop or mobile or tablet")
	s.fails("stats --csv --json").WantText("either")
	s.fails("stats 007 --tag a").WantText("not both")
}

func TestANightlyLoadGetsEachClickOnce(t *testing.T) {
	s := newShell(t)
	t.Chdir(t.TempDir())
	s.ok("create example.org --alias menu")
	lines := func(name string) []string {
		contents, err := os.ReadFile(name)
		must(t, err)
		return slices.Collect(strings.Lines(string(contents)))
	}

	s.clickOn("/menu?utm_campaign=one", "/menu?utm_campaign=%3Dtwo")
	s.ok("clicks --cursor-file cursor -o monday.csv")
	s.clickOn("/menu?utm_campaign=three")
	must(t, os.WriteFile("monday.csv", []byte(strings.Join(lines("monday.csv"), "")+"clk_HALF,20"), 0o600))
	s.ok("clicks --cursor-file cursor -o monday.csv") // A second run that night must not replace what the first has fetched.
	s.clickOn("/menu?utm_campaign=four")
	s.ok("clicks --cursor-file cursor -o tuesday.jsonl")
	monday := lines("monday.csv")
	if len(monday) != 4 || len(lines("tuesday.jsonl")) != 1 {
		t.Fatalf("Monday has %q, and Tuesday %q", monday, lines("tuesday.jsonl"))
	}
	hoptest.Text(t, strings.Join(monday, "")).WantText("id,at,code,domain", ",one,", ",'=two,", ",three,").WantNo("HALF")

	s.fails("clicks --after nonsense -o monday.csv").WantText("not one that Hop gave out")
	s.fails("clicks none -o monday.csv").WantText(`no link "none"`)
	if !slices.Equal(lines("monday.csv"), monday) {
		t.Error("a refused run changed the file")
	}

	all, notes := s.hop(0, "clicks menu")
	_, cursor, _ := strings.Cut(strings.TrimSpace(notes.Body), "--after ")
	if rest := s.ok("clicks --after", cursor).Body; strings.Count(all.Body, "\n") != 4 || rest != "" {
		t.Errorf("all clicks are %q, and after them come %q", all.Body, rest)
	}
}

func TestClicksFollowsTheFeedUntilItIsInterrupted(t *testing.T) {
	s := newShell(t)
	s.ok("create example.org --alias menu")
	s.clickOn("/menu?utm_campaign=before")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	output, printed := io.Pipe()
	status := make(chan int, 1)
	go func() {
		system := console.System{Out: printed, Err: io.Discard, Getenv: func(name string) string { return s.env[name] }}
		status <- Run(ctx, []string{"clicks", "--follow"}, system)
		_ = printed.Close() // Closing a pipe cannot fail.
	}()

	lines := bufio.NewScanner(output)
	lines.Scan()
	hoptest.Text(t, lines.Text()).WantText(`"campaign":"before"`)
	s.clickOn("/menu?utm_campaign=after")
	lines.Scan()
	hoptest.Text(t, lines.Text()).WantText(`"campaign":"after"`)
	interrupt()
	if lines.Scan() || <-status != 0 {
		t.Errorf("it printed %q more, or failed", lines.Text())
	}
}

func TestWebhooksAndSharesAreManaged(t *testing.T) {
	s := newShell(t, hoptest.LoopbackWebhooks)
	s.ok("create example.org --alias menu")
	s.ok("webhooks create http://127.0.0.1:1/unused").WantText("whsec_")
	s.ok("webhooks delete", hoptest.Read[contract.Webhooks](s.ok("webhooks --json")).Webhooks[0].ID)
	s.fails("webhooks create http://10.0.0.1/").WantText("webhookNetworks")

	receiver := s.NewReceiver()
	s.ok("webhooks test", receiver.ID).WantText("answered 204")
	s.ok("webhooks pause", receiver.ID)
	s.clickOn("/menu")
	s.Clock.Advance(5 * time.Minute)
	s.ok("webhooks").WantText("paused  5 minutes").WantNo("whsec_", "unused")
	s.ok("webhooks resume", receiver.ID)
	receiver.Misbehave(http.NotFound)
	s.Deliver()
	s.ok("webhooks show", receiver.ID).WantText("failing", "next attempt", "answered 404", "webhook.test")
	s.fails("webhooks test " + receiver.ID).WantText("answered 404")

	address := strings.TrimSpace(s.ok("shares create menu --expires 7d").Body)
	s.Visit(strings.TrimPrefix(address, hoptest.BaseURL)).Want(200)
	s.fails("shares create --tag a --expires never").WantText("must expire")
	s.ok("shares").WantText("menu", "admin")
	s.ok("shares revoke", hoptest.Read[contract.SharedReports](s.ok("shares --json")).Shares[0].ID)
	s.Visit(strings.TrimPrefix(address, hoptest.BaseURL)).Want(404)
}

func TestAllTeamsClicksComeOnceAndAnOlderFileKeepsItsColumns(t *testing.T) {
	s := newShell(t)
	t.Chdir(t.TempDir())
	read := func(name string) hoptest.Response {
		contents, err := os.ReadFile(name)
		must(t, err)
		return hoptest.Text(t, string(contents))
	}
	s.ok("create example.org --alias menu --external-id first")
	s.clickOn("/menu")
	s.ok("clicks --all-teams --cursor-file all -o all.csv")
	s.NewUser(`{"name":"ana"}`).Create(`{"url":"example.org","alias":"hers","externalId":"second"}`)
	s.clickOn("/hers")
	s.ok("clicks --all-teams --cursor-file all -o all.csv")
	all := read("all.csv").WantText(",linkId,externalId,variant,hopId,team\r\n", ",first,,,admin\r\n", ",second,,,ana\r\n")
	if rows := strings.Count(all.Body, "\n"); rows != 3 {
		t.Errorf("the file has %d rows", rows)
	}
	s.fails("clicks --cursor-file all").WantText("another --cursor-file")

	s.ok("clicks --cursor-file one")
	must(t, os.WriteFile("old.csv", []byte("id,at,code\r\n"), 0o600))
	s.clickOn("/menu")
	s.ok("clicks --cursor-file one -o old.csv")
	read("old.csv").WantText("Z,menu\r\n")
}

func TestConversionsAreSentListedSavedAndErased(t *testing.T) {
	s := newShell(t)
	_, hint := s.hop(0, "conversions")
	hint.WantText("No conversions yet")
	s.ok("create --alias offer --track-conversions --split short:1=example.org/a --split 1=example.org/b")
	s.ok("show offer").WantText("short: 1 → https://example.org/a", "B: 1 →", "tracked").WantNo("Leads to")
	sale := "conversions send purchase --event-id o1 --customer-id ana --currency BHD --hop-id " + s.Token("/offer?utm_source=sms")
	s.Count()
	s.fails(sale + " --amount 19.99").WantText("give 1999 for 19.99")
	s.ok(sale + " --amount 19990").WantText("The purchase of 19.990 BHD counts for")
	s.ok(sale + " --amount 19990").WantText("has been counted before")
	s.fails(sale + " --amount 5").WantText("other content")
	s.ok("conversions send purchase --event-id =r1 --customer-id ana --currency BHD --amount -990")
	s.Deliver()

	s.ok("conversions").WantText("-0.990 BHD", "sms", "\n\nRefused\n", "other content")
	s.ok("conversions --csv").WantText("id,at,event,eventId,amount,currency,customerId", ",'=r1,-990,BHD,ana,")
	s.ok("conversions --all-teams").WantText(`"team":"admin"`)
	s.ok("stats offer").WantText("1 conversion · 100% · 19.000 BHD", "\n\nA/B test", "short", "too early", "\n\nEvents\n")
	s.ok("stats --event signup").WantText("No conversions")
	s.ok("stats --table events").WantText("event,conversions,rate,revenue BHD\r\npurchase,1,1,19.000")
	s.ok("conversions erase ana")
	s.fails("conversions erase ana").WantText("No conversion")
}
