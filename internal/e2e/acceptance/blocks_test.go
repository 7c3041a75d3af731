package acceptance

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"hoplink/internal/link/ban"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
)

func TestABarHoldsWhileAnyBlockDoes(t *testing.T) {
	t.Parallel()
	onEach(t, func(_ *testing.T, h *hoptest.Hop) {
		ana := h.NewUser(`{"name":"ana"}`)
		ana.Create(aliased("one"))
		ana.Create(aliased("two"))
		h.Do("POST /links/one/block", "").Want(204)
		h.Do("POST /links/two/block", `{"reason":"Spam"}`).Want(204)
		h.Do("POST /links/two/block", "").Want(204)
		h.Do("GET /api/blocks", "").Want(200).WantText(`"code":"one"`,
			`{"code":"two","domain":"hop.example","team":"ana","reason":"Spam","deleted":false}`)
		h.Do("DELETE /links/two/block", "").Want(204)
		ana.Do("POST /links", plain).WantProblem(422, "blocked_destination", "url")
		h.Do("DELETE /links/one/block", "").Want(204)
		ana.Create(plain)
		h.Do("GET /api/blocks", "").WantText(`{"links":[]}`)
	})
}

func TestEveryWayToABlockGivesABar(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	ana.Create(aliased("gone"))
	ana.Do("DELETE /links/gone", "").Want(204)
	ana.Create(plain)
	h.Do("POST /links/gone/block", "").Want(204)
	ana.Do("POST /links", plain).WantProblem(422, "blocked_destination", "url")

	equal(t, "import", importOne(h, `{"url":"example.org/bad","code":"bad","team":"ana","blocked":"Spam"}`).Status, 201)
	ana.Do("POST /links", `{"url":"example.org/bad"}`).WantProblem(422, "blocked_destination", "url")
}

func TestALinkWithEveryDestinationCanBeBlockedAndLifted(t *testing.T) {
	t.Parallel()
	onEach(t, func(_ *testing.T, h *hoptest.Hop) {
		h.Create(`{"url":"example.org","alias":"many",` + destinations("a") + `}`)
		h.Do("POST /links/many/block", "").Want(204)
		h.Do("DELETE /links/many", "").Want(204)
		h.Do("DELETE /links/many/block", "").Want(204)
	})
}

// destinations returns the fields of as many rules and sides as a link can have.
func destinations(name string) string {
	var rules, arms []string
	for i := range 20 {
		rules = append(rules, fmt.Sprintf(`{"device":"ios","url":"example.org/%s/rule%d"}`, name, i))
		arms = append(arms, fmt.Sprintf(`{"weight":1,"url":"example.org/%s/side%d"}`, name, i))
	}
	return `"rules":[` + strings.Join(rules, ",") + `],"split":[` + strings.Join(arms, ",") + `]`
}

// storedBar finds a link's one bar. For an address with no query, its first part is all that earlier releases stored.
var storedBar = regexp.MustCompile(`"bars":\["([^:"]+):[^"]*"\]`)

func TestTheBlocksOfTheFirstReleaseAreListedAndEachHoldsItsBar(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	ana.Create(aliased("one"))
	ana.Create(aliased("two"))
	h.Do("POST /links/one/block", "").Want(204)
	h.Do("POST /links/two/block", "").Want(204)
	ana.Do("DELETE /links/one", "").Want(204)
	// Store the blocks as the first release did: with no list of them, and with one item for the bar.
	for _, item := range everything(t, h.Backend.Links) {
		if found := storedBar.FindSubmatch(item.Data); found != nil && strings.HasPrefix(item.Partition, "link#") {
			bar := table.NewItem(table.Alone(linkstore.BarPartition+string(found[1])), []byte(`{"code":"one"}`))
			item.Data = storedBar.ReplaceAll(item.Data, []byte(`"bars":["$1"]`))
			must(t, h.Backend.Links.Write(t.Context(), table.Put(bar, table.AnyVersion), table.Put(item, table.AnyVersion)))
		}
		if strings.HasPrefix(item.Partition, linkstore.BarPartition) || item.Partition == linkstore.BlocksPartition {
			must(t, h.Backend.Links.Write(t.Context(), table.Delete(item.Key, table.AnyVersion)))
		}
	}
	ana.Do("POST /links", plain).Want(422)
	h.Sweep()
	h.Do("GET /api/blocks", "").WantText(`"code":"one"`, `"deleted":true`, `"code":"two"`)
	h.Do("DELETE /links/two/block", "").Want(204)
	ana.Do("POST /links", plain).Want(422)
	h.Do("DELETE /links/one/block", "").Want(204)
	ana.Create(plain)
}

func TestABlockReachesASecondInstanceInTheStatedTime(t *testing.T) {
	t.Parallel()
	onEach(t, func(_ *testing.T, h *hoptest.Hop) {
		other := h.Another()
		h.Create(aliased("prize"))
		other.Visit("/prize").Want(302)
		h.Do("POST /links/prize/block", "").Want(204)
		// The other instance still redirects, which shows that it had cached the link.
		other.Visit("/prize").Want(302)
		h.Clock.Advance(5 * time.Second)
		other.Visit("/prize").Want(410).WantText("blocked")
	})
}

func TestAClockThatIsSetBackKeepsNothingFresh(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	other := h.Another()
	ana := h.NewUser(`{"name":"ana"}`)
	h.Create(aliased("edited"))
	h.Create(`{"url":"bad.example","alias":"banned"}`)
	other.Visit("/edited").Want(302)
	other.As(ana.Key).Do("GET /api/me", "").Want(200)
	h.Edit("edited", `{"disabled":true}`)
	h.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	h.Do("DELETE /api/users/ana", "").Want(204)
	h.Clock.Advance(-time.Hour)
	other.Visit("/edited").Want(410)
	other.Visit("/banned").Want(410)
	other.As(ana.Key).Do("GET /api/me", "").Want(401)
}

func TestPrefixesMatchHoweverManyShareAHost(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for _, prefix := range []string{"a/b", "a", "ab/c", "c/d", "c/f", "k"} {
		h.Do("POST /api/blocklist", `{"prefix":"example.net/`+prefix+`"}`).Want(201)
	}
	cases := map[string]int{
		"":          201,
		"a/c":       422,
		"az":        422,
		"b":         201,
		"c/d":       422,
		"c/e":       201,
		"c/fx":      422,
		"%E2%84%AA": 422,
		"z":         201,
	}
	for path, status := range cases {
		h.Do("POST /links", `{"url":"example.net/`+path+`"}`).Want(status)
	}
}

func TestSuspendedTeamsTakeNoRoomOnTheBlocklist(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	add := func(entry func(i int) ban.Entry) {
		for chunk := range 20 {
			var writes []table.Write
			for i := range 100 {
				writes = append(writes, ban.Add(entry(100*chunk + i))[0])
			}
			must(t, h.Backend.Links.Write(t.Context(), writes...))
		}
	}
	add(func(i int) ban.Entry { return ban.Entry{Team: fmt.Sprint(i)} })
	h.Do("POST /api/blocklist", `{"domain":"bad.example"}`).Want(201)
	add(func(i int) ban.Entry { return ban.Entry{Domain: fmt.Sprint(i, ".example")} })
	h.Do("PATCH /api/teams/admin", `{"suspended":true}`).Want(200)
	h.Do("POST /api/blocklist", `{"domain":"worse.example"}`).WantProblem(409, "blocklist_full", "")
}

func TestALinkThatTheFirstReleaseImportedAsBlockedGetsItsBar(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	ana := h.NewUser(`{"name":"ana"}`)
	ana.Create(aliased("one"))
	for _, item := range everything(t, h.Backend.Links) {
		if item.Partition == "link#one" {
			item.Data = bytes.Replace(item.Data, []byte("{"), []byte(`{"blocked":"Phishing",`), 1)
			must(t, h.Backend.Links.Write(t.Context(), table.Put(item, table.AnyVersion)))
		}
	}
	h.Sweep()
	ana.Do("POST /links", plain).Want(422)
}

func TestTheBlocklistTakesOneAddressAndFindsItAsItWasTyped(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	for _, two := range []string{"a.example/x, b.example/y", "a.example/x, b.example", "a.example/x https://b.example"} {
		h.Do("POST /api/blocklist", `{"prefix":"`+two+`"}`).Want(422).WantText("holds two")
	}
	h.Do("POST /api/blocklist", `{"prefix":"https://com"}`).WantProblem(422, "invalid_ban", "prefix")
	h.Do("POST /api/blocklist", `{"prefix":"`+hoptest.BaseURL+`"}`).WantProblem(422, "own_short_link", "prefix")
	h.Do("POST /api/blocklist", `{"prefix":"a.example/my file.pdf"}`).Want(201)
	h.Do("POST /api/blocklist", `{"domain":"münchen.example"}`).Want(201)
	h.Do("DELETE /api/blocklist/münchen.example", "").Want(204)
}

func TestAnEditRightAfterASuspensionSaysThatTheLinkIsStopped(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.NewUser(`{"name":"ana","team":"Events"}`).Create(aliased("fair"))
	h.Do("PATCH /api/teams/Events", `{"suspended":true}`).Want(200)
	equal(t, "the state", h.Edit("fair", `{"title":"Fair"}`).State, "blocked")
	h.Do("PATCH /api/teams/Events", `{"suspended":false}`).Want(200)
	equal(t, "the state", h.Edit("fair", `{"title":"Fête"}`).State, "active")
}
