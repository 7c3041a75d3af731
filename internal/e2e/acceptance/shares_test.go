package acceptance

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"hoplink/internal/analytics/report"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestASharedReportShowsItsFiguresAndNothingElse(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, h *hoptest.Hop) {
		h.Create(`{"url":"example.org/open","alias":"open-day","tags":["fair"]}`)
		h.Create(`{"url":"hush.example/","alias":"tickets","tags":["fair"],"maxClicks":5}`)
		h.Create(`{"url":"hush.example/launch","alias":"launch","tags":["fair"],"activeFrom":"2031-06-01T00:00:00Z"}`)
		h.Create(`{"url":"private.example/","alias":"private"}`)
		h.NewUser(`{"name":"ana"}`).Create(`{"url":"private.example/","alias":"private-too","tags":["fair"]}`)
		for _, path := range []string{"/open-day", "/open-day", "/private", "/private-too"} {
			h.Visit(path)
		}
		h.Press("/open/tickets")
		h.Count()

		tag := h.Share(`{"tag":"Fair"}`).URL
		const asking = "?tag=&code=private&team=ana&destination=nothing.example"
		h.Visit(tag+asking).Want(200).WantText(`id="clicks">3<`, "open-day", "tickets").WantNo("hush", "private", "/app/links", "admin")
		h.Visit(tag+"/download"+asking+"&table=links").Want(200).WantText("https://example.org/open,2", "tickets,,,1").WantNo("hush", "private")
		equal(t, "destinations", h.Visit(tag+"/download?table=destinations").Want(200).Body, "\ufeffdestination,clicks\r\n")
		h.Visit(tag + "?from=2031-02-01&to=2031-01-01").Want(422).WantText("starts after it ends")

		page := h.Visit(h.Share(`{"code":"OPEN-DAY"}`).URL).Want(200).WantText(`id="clicks">2<`, "example.org/open").WantNo("tickets")
		equal(t, "headers", page.Header.Get("X-Robots-Tag")+" "+page.Header.Get("Referrer-Policy"), "noindex no-referrer")
		h.Visit(h.Share(`{"code":"tickets"}`).URL).Want(200).WantText(`id="clicks">1<`).WantNo("hush")

		_, secret, _ := strings.Cut(path.Base(tag), "-")
		h.Do("GET /api/shares", "").Want(200).WantText(`"tag":"Fair"`, `"code":"open-day"`).WantNo(secret)
		for _, item := range everything(t, h.Backend.Links) {
			hoptest.Text(t, item.Sort+string(item.Data)).WantNo(secret)
		}
	})
}

func TestASharedReportEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*hoptest.Hop, contract.SharedReport){
		"revoked": func(h *hoptest.Hop, s contract.SharedReport) {
			h.Do("DELETE /api/shares/"+s.ID+"?team=ana", "").Want(204)
		},
		"expired":   func(h *hoptest.Hop, _ contract.SharedReport) { h.Clock.Advance(30 * 24 * time.Hour) },
		"moved":     func(h *hoptest.Hop, _ contract.SharedReport) { h.Edit("hers", `{"team":"admin"}`) },
		"suspended": func(h *hoptest.Hop, _ contract.SharedReport) { h.Do("PATCH /api/teams/ana", `{"suspended":true}`) },
		"moved and back": func(h *hoptest.Hop, _ contract.SharedReport) {
			h.Edit("hers", `{"team":"admin"}`)
			h.Edit("hers", `{"team":"ana"}`)
		},
		"deleted, and its code taken": func(h *hoptest.Hop, _ contract.SharedReport) {
			h.Do("DELETE /links/hers", "").Want(204)
			h.As(h.NewKey("ana", "full").Key).Create(aliased("hers"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := hoptest.New(t)
			ana := h.NewUser(`{"name":"ana"}`)
			ana.Create(aliased("hers"))
			shared := ana.Share(`{"code":"hers"}`)
			h.Clock.Advance(time.Second)
			ana.Edit("hers", `{"title":"An edit ends nothing"}`)
			h.Visit(shared.URL).Want(200)
			end(h, shared)
			for _, address := range []string{shared.URL, shared.URL + "/download?table=links"} {
				h.Visit(address).Want(404).WantText("not available").WantNo("hers", "ana<")
			}
		})
	}
}

func TestBadSharesAreRefused(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("news"))
	h.Do("POST /api/shares", `{}`).WantProblem(422, "invalid_share", "code")
	h.Do("POST /api/shares", `{"code":"news","tag":"a"}`).WantProblem(422, "invalid_share", "code")
	h.Do("POST /api/shares", `{"code":"news","expiresAt":"2030-01-01T00:00:00Z"}`).WantProblem(422, "invalid_expiry", "expiresAt")
	h.Do("POST /api/shares", `{"code":"none"}`).Want(404)
	shared := h.Share(`{"code":"news"}`).URL
	for _, address := range []string{shared + "A", "/app/shared/x", "/app/shared/" + strings.Repeat("A", 3000)} {
		h.Visit(address).Want(404)
	}
	for range 60 {
		h.Visit(shared).Want(200)
	}
	h.Visit(shared).Want(429)
}

func TestReportsThatHaveEndedMakeRoomForNewOnes(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	h := hoptest.New(t)
	h.Create(aliased("news"))
	for range 500 {
		h.Share(`{"code":"news"}`)
	}
	h.Do("POST /api/shares", `{"tag":"t"}`).WantProblem(409, "too_many_shares", "")
	h.Do("DELETE /links/news", "").Want(204)
	h.Share(`{"tag":"t"}`)
}

func TestNoShareIsCreatedThatCouldOnlyBeRefused(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	h := hoptest.New(t)
	first, err := linkstore.New(h.Backend.Links).Get(t.Context(), link.Name{Code: h.Create(`{"url":"example.org","tags":["all"]}`).Code})
	must(t, err)
	h.Share(`{"tag":"all"}`)
	var pointers []table.Write
	for n := range report.MaxTagLinks {
		key := table.Key{Partition: "tag#" + first.Team.ID + "#all", Sort: fmt.Sprintf("%s%06d twin", linkstore.PlaceOf(&first), n)}
		if pointers = append(pointers, table.Put(table.NewItem(key, nil), table.AnyVersion)); len(pointers) == table.MaxWrites {
			must(t, h.Backend.Links.Write(t.Context(), pointers...))
			pointers = nil
		}
	}
	h.Do("POST /api/shares", `{"tag":"all"}`).WantProblem(422, "too_many_links", "tag")
}

func TestASharedReportHidesWhatALinkHadWhileItWasProtected(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(`{"url":"example.org/","alias":"deal","maxClicks":5,"utm":{"campaign":"hush"}}`)
	h.Create(`{"url":"example.org/","alias":"plain","utm":{"campaign":"winter"}}`)
	h.Press("/open/deal")
	h.Visit("/plain")
	h.Edit("deal", `{"maxClicks":null,"utm":{"campaign":"spring"}}`)
	h.Edit("plain", `{"utm":{"campaign":"spring"}}`)
	h.Visit("/deal")
	h.Count()
	h.Visit(h.Share(`{"code":"deal"}`).URL).Want(200).WantText(`id="clicks">2<`, "spring").WantNo("hush")
	h.Visit(h.Share(`{"code":"plain"}`).URL).Want(200).WantText("winter")
}
