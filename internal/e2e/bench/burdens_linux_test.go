package bench

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/sys/unix"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/workbooktest"
)

const (
	blockedHost = "https://forms.example.net/"
	// visitedLinks are on blockedHost: the first with 300 percent-encoded letters, and the second near the longest URL.
	visitedLinks = 2
)

func createVisitedLinks(server processtest.Server) {
	for i, letters := range [visitedLinks]int{300, 2600} {
		server.Create(fmt.Sprintf(`{"alias":%q,"url":%q}`, codeOf(i), blockedHost+strings.Repeat("%61", letters)))
	}
}

func fillBlocklist(server processtest.Server) {
	for i := range 2000 {
		server.Do("POST /api/blocklist", fmt.Sprintf(`{"prefix":"%sform-%d/"}`, blockedHost, i)).Want(201)
	}
}

func BenchmarkServeWithAFullBlocklist(b *testing.B) {
	program := processtest.Build(b, "cmd/hop")
	full := processtest.Serve(b, program, b.TempDir())
	empty := processtest.Serve(b, program, b.TempDir())
	createVisitedLinks(full)
	createVisitedLinks(empty)
	fillBlocklist(full)
	costOf := func(server processtest.Server) func() time.Duration {
		return func() time.Duration {
			before := server.CPU()
			visits := hammer(b, server.Base, 3*time.Second, evenly(visitedLinks))
			return (server.CPU() - before) / time.Duration(visits)
		}
	}
	fullCost, emptyCost := inTurns(5, costOf(full), costOf(empty))
	report(b, map[string]float64{"x-empty-list": float64(fullCost) / float64(emptyCost), "µs": float64(fullCost) / 1000})
}

// A burden is a request that is costly unless Hop bounds it, and how many are sent at once.
type burden struct {
	name   string
	atOnce int
	send   func(i int) hoptest.Response
}

// impatient hangs up on an answer that takes longer.
type impatient time.Duration

func (patience impatient) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, hangUp := context.WithCancel(r.Context())
	time.AfterFunc(time.Duration(patience), hangUp)
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r.WithContext(ctx))
}

func list(name string, count int, element func(i int) string) string {
	elements := make([]string, count)
	for i := range elements {
		elements[i] = element(i)
	}
	return `"` + name + `":[` + strings.Join(elements, ",") + "]"
}

func batchOf(count int, element string) string {
	return "{" + list("links", count, func(int) string { return element }) + "}"
}

// packed returns a file as the dashboard's script uploads it.
func packed(b *testing.B, file string) string {
	var upload bytes.Buffer
	packer := gzip.NewWriter(&upload)
	_, err := io.WriteString(packer, file)
	must(b, errors.Join(err, packer.Close()))
	return upload.String()
}

func newBurdens(b *testing.B, admin hoptest.Client) []burden {
	reader := admin.As(admin.NewKey("admin", "read").Key)
	anonymous := admin.As("")
	leaver := admin
	leaver.Transport = impatient(500 * time.Millisecond)
	limited := admin.NewUser(`{"name":"limited","linksPerMinute":1}`)
	limited.Create(`{"url":"example.org","alias":"edited"}`)
	admin.NewUser(`{"name":"keeper"}`)
	admin.Create(`{"url":"example.org","alias":"secret","password":"open sesame"}`)
	for range 2 {
		admin.Do("POST /api/batch", batchOf(100, `{"url":"example.org","tags":["t"]}`)).Want(200)
	}
	session := admin.Submit("/app/login", url.Values{"key": {admin.Key}}).Cookie()
	commas := packed(b, "url\n"+strings.Repeat(",", 30_000_000))
	zeros := batchOf(500_000, "0")
	padding := strings.Repeat("x", 30_000)
	fiveYears := "/api/stats?tag=t&from=" + time.Now().AddDate(-5, 0, 7).Format(time.DateOnly)
	from := func(i int) string { return fmt.Sprintf("198.51.%d.%d", i/250, i%250) }

	plain, err := excelize.NewFile().WriteToBuffer()
	must(b, err)
	var workbooks []string
	for _, workbook := range workbooktest.Bombs(b, plain.Bytes()) {
		workbooks = append(workbooks, packed(b, string(workbook)))
	}

	return []burden{
		{"workbooks", 2 * len(workbooks), func(i int) hoptest.Response {
			return anonymous.Do("POST /app/import?done=0", workbooks[i%len(workbooks)], "Cookie", session)
		}},
		{"zeros with a read-only key", 16, func(int) hoptest.Response { return reader.Do("POST /api/batch", zeros) }},
		{"zeros", 16, func(int) hoptest.Response { return admin.Do("POST /api/batch", zeros) }},
		{"QR codes", 120, func(int) hoptest.Response { return admin.Do("GET /links/secret/qr?size=4096", "") }},
		{"commas", 4, func(int) hoptest.Response {
			return anonymous.Do("POST /app/import?done=0", commas, "Cookie", session)
		}},
		{"abandoned passwords", 300, func(i int) hoptest.Response {
			return leaver.Submit("/open/secret", url.Values{"password": {"wrong"}}, "X-Forwarded-For", from(i))
		}},
		{"abandoned statistics", 40, func(int) hoptest.Response { return leaver.Do("GET "+fiveYears, "") }},
		{"statistics", 8, func(int) hoptest.Response { return admin.Do("GET "+fiveYears, "") }},
		{"db-stats", 8, func(int) hoptest.Response { return admin.Do("GET /yourls-api.php?action=db-stats", "") }},
		{"long referrers", 8, func(int) (last hoptest.Response) {
			for i := range 1250 {
				last = anonymous.Visit("/"+codeOf(0), "Referer", fmt.Sprint("https://t.co/", padding, i))
				if last.Status != http.StatusFound {
					b.Errorf("a visit with a long referrer got %d: %.200s", last.Status, last.Body)
					break
				}
			}
			return last
		}},
		{"long hosts", 16, func(int) hoptest.Response {
			return admin.Do("POST /links", `{"url":"https://`+strings.Repeat("漢字", 2500)+`.jp"}`)
		}},
		{"anonymous reuse", 10, func(i int) hoptest.Response {
			return anonymous.Do("POST /api/batch", batchOf(100, `{"url":"example.org","reuse":true}`), "Idempotency-Key", fmt.Sprint(i))
		}},
		{"edits to look up", 5, func(i int) hoptest.Response {
			rules := list("rules", 20, func(j int) string { return fmt.Sprintf(`{"device":"ios","url":"example.com/rule/%d/%d"}`, i, j) })
			split := list("split", 20, func(j int) string { return fmt.Sprintf(`{"weight":1,"url":"example.com/side/%d/%d"}`, i, j) })
			return limited.Do("PATCH /links/edited", "{"+rules+","+split+"}")
		}},
		{"keys", 120, func(int) hoptest.Response { return admin.Do("POST /api/users/keeper/keys", "") }},
	}
}

// bear sends every burden at once, and logs how each was answered. Status 0 is no answer.
func bear(b *testing.B, burdens []burden) {
	var kinds sync.WaitGroup
	for _, kind := range burdens {
		kinds.Go(func() {
			statuses := make(chan int, kind.atOnce)
			for i := range kind.atOnce {
				go func() { statuses <- kind.send(i).Status }()
			}
			counts := map[int]int{}
			for range kind.atOnce {
				counts[<-statuses]++
			}
			b.Logf("%s: %v", kind.name, counts)
		})
	}
	kinds.Wait()
}

// The burdens come twice: the second time the disk is full, which spares Hop some of them and makes its clicks pile up.
func BenchmarkServeUnderEveryBurdenAtOnce(b *testing.B) {
	const maxMB = 512
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	defer google.Close()
	command := exec.Command("sh", "-c", `ulimit -n 1024 && exec "$0" "$@"`, processtest.Build(b, "cmd/hop"), "serve", "--addr=127.0.0.1:0",
		"--data="+b.TempDir(), "--behind-proxy", "--anonymous-links-per-minute=2",
		"--reputation-provider=web-risk", "--reputation-url="+google.URL)
	command.Env = []string{"HOP_REPUTATION_KEY=dummy"}
	server := processtest.Listen(b, command)
	createVisitedLinks(server)
	fillBlocklist(server)
	burdens := newBurdens(b, server.Client)

	// Each visitor comes on a new connection, as people do.
	visitor := server.Client
	visitor.Transport = &http.Transport{DisableKeepAlives: true}
	var missed atomic.Int64
	visit := func() {
		if visitor.Visit("/"+codeOf(rand.IntN(visitedLinks))).Status != http.StatusFound {
			missed.Add(1)
		}
	}
	visitFor := func(lasting time.Duration) []time.Duration {
		return steadily(100, lasting, slices.Repeat([]func(){visit}, 32))
	}

	calm := visitFor(5 * time.Second)
	var burdened []time.Duration
	for _, fileBytes := range []uint64{unix.RLIM_INFINITY, 0} {
		must(b, unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: fileBytes, Max: unix.RLIM_INFINITY}, nil))
		for range 1100 {
			_, err := io.WriteString(dial(b, server.Base), "GET /robots.txt HTTP/1.1\r\nHost: hop\r\n\r\n")
			must(b, err)
		}
		var isOver atomic.Bool
		go func() {
			bear(b, burdens)
			isOver.Store(true)
		}()
		for !isOver.Load() {
			burdened = append(burdened, visitFor(time.Second)...)
		}
	}
	peak := server.MemoryMB("VmHWM")
	if peak >= maxMB || missed.Load() > 0 {
		b.Errorf("%.0f MB at the peak, and %d visits were not redirected", peak, missed.Load())
	}
	report(b, map[string]float64{
		"peak-MB": peak, "redirects": float64(len(burdened)), "p99-ms": milliseconds(quantile(burdened, 0.99)),
		"median-x-calm": float64(quantile(burdened, 0.5)) / float64(quantile(calm, 0.5)),
	})
}
