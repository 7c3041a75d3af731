package acceptance

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
)

// handover is a browser that has been sent from a.example to the main domain, to open a private link.
type handover struct {
	h *hoptest.Hop
	a hoptest.Client
	// nonce is its cookie at a.example, and session that at the main domain.
	nonce, session string
	signIn         string
}

func beginHandover(h *hoptest.Hop, key string) handover {
	b := handover{h: h, a: h.At("a.example")}
	b.session = h.Submit("/app/login", url.Values{"key": {key}}).Want(303).Cookie()
	sent := b.a.Visit("/open/wiki?hop-path=a%2Fb&x=1").Want(303)
	b.nonce = sent.Cookie()
	b.signIn = strings.TrimPrefix(sent.Header.Get("Location"), hoptest.BaseURL)
	return b
}

func (b handover) ticket() string {
	b.h.T.Helper()
	return strings.TrimPrefix(b.h.Visit(b.signIn, "Cookie", b.session).Want(303).Header.Get("Location"), "https://a.example")
}

func withPrivateWiki(t *testing.T, viewers string) (h *hoptest.Hop, ana hoptest.Client) {
	h = hoptest.New(t, twoBrands)
	ana = h.NewUser(`{"name":"ana"}`)
	for _, domain := range []string{"", "a.example", "b.example"} {
		h.Create(onDomain(domain, "wiki", menu, `,"forwardPath":true,"forwardQuery":true,"viewers":`+viewers))
	}
	return h, ana
}

func TestATicketOpensAPrivateLinkOnItsDomainAlone(t *testing.T) {
	t.Parallel()
	h, ana := withPrivateWiki(t, `["*"]`)
	b := beginHandover(h, ana.Key)
	arrived := b.a.Visit(b.ticket(), "Cookie", b.nonce).WantRedirect(303, "/open/wiki?hop-path=a%2Fb&x=1")
	gateSession := arrived.Cookie()
	b.a.Visit("/open/wiki?hop-path=a%2Fb&x=1", "Cookie", gateSession).WantRedirect(303, menu+"/a/b?x=1")

	h.At("b.example").Visit("/open/wiki", "Cookie", gateSession).WantNo(menu)
	_, token, _ := strings.Cut(gateSession, "=")
	mainCookie, _, _ := strings.Cut(b.session, "=")
	h.Visit("/app", "Cookie", mainCookie+"="+token).WantRedirect(303, "/app/login")
	h.Visit("/open/wiki", "Cookie", mainCookie+"="+token).Want(401)

	h.Submit("/app/logout", nil, "Cookie", b.session).Want(303)
	h.Clock.Advance(5 * time.Second)
	b.a.Visit("/open/wiki", "Cookie", gateSession).WantNo(menu)
}

func TestATicketIsRefusedUnlessItIsFreshAndThisBrowsers(t *testing.T) {
	t.Parallel()
	for name, present := range map[string]func(b handover, ticket string) hoptest.Response{
		"used twice": func(b handover, ticket string) hoptest.Response {
			b.a.Visit(ticket, "Cookie", b.nonce).Want(303)
			return b.a.Visit(ticket, "Cookie", b.nonce)
		},
		"after a minute": func(b handover, ticket string) hoptest.Response {
			b.h.Clock.Advance(61 * time.Second)
			return b.a.Visit(ticket, "Cookie", b.nonce)
		},
		"with no cookie": func(b handover, ticket string) hoptest.Response { return b.a.Visit(ticket) },
		"in another browser": func(b handover, ticket string) hoptest.Response {
			return b.a.Visit(ticket, "Cookie", b.a.Visit("/open/wiki").Cookie())
		},
		"on another domain": func(b handover, ticket string) hoptest.Response {
			return b.h.At("b.example").Visit(ticket, "Cookie", b.nonce)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, ana := withPrivateWiki(t, `["ana"]`)
			b := beginHandover(h, ana.Key)
			present(b, b.ticket()).WantText("Try again").WantNo(menu, "Set-Cookie")
		})
	}
}

func TestOnlyAViewerGetsATicket(t *testing.T) {
	t.Parallel()
	h, ana := withPrivateWiki(t, `[]`)
	b := beginHandover(h, ana.Key)
	h.Visit(b.signIn, "Cookie", b.session).Want(403).WantNo("/ticket/", menu)
	h.Visit(b.signIn).Want(401).WantNo("/ticket/", menu)
	h.Visit(strings.Replace(b.signIn, "a.example", "elsewhere.example", 1), "Cookie", b.session).Want(404)
	b.a.Submit("/open/wiki", url.Values{"key": {h.Key}}).WantNo(menu)
}

func TestAStarLetsInAnyoneWhoIsSignedIn(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--anonymous-links-per-minute=5")
	h.Create(onDomain("", "hr", menu, `,"viewers":["*"]`))
	h.Visit("/open/hr").Want(401).WantNo(menu)
	ana := h.NewUser(`{"name":"ana"}`)
	ana.Do("GET /open/hr", "").WantRedirect(303, menu)
	ana.Do("GET /links/hr", "").Want(404)
	h.Do("GET /links/hr", "").WantText(`"viewers":["*"]`).WantNo("formerViewers")
}
