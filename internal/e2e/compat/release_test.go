package compat

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

// releasedCommit is the last release, whose programs must go on working.
const releasedCommit = "8512fda"

// changedOnPurpose are the checks of the release's smoke suite that the changelog excuses:
// a link with a low click limit shows its button first, and a prefetch gets 425 and is no visit.
var changedOnPurpose = []struct{ file, old, today string }{
	{"access_test.go", `r.Visit("/open/"+once).WantRedirect`, `r.Submit("/open/"+once, nil).WantRedirect`},
	{"domains_test.go", `r.Visit("/open/"+ticket).WantRedirect`, `r.Submit("/open/"+ticket, nil).WantRedirect`},
	{"links_test.go", `"prefetch").WantRedirect(302, menu)`, `"prefetch").Want(425); r.Visit("/"+code)`},
	{"links_test.go", `counted.Clicks != 1 || counted.Bots != 1`, `counted.Clicks != 2 || counted.Bots != 0`},
}

// checkOutRelease returns a directory with the release's source. Without git history the test is skipped, but fails in CI.
func checkOutRelease(t *testing.T) string {
	archive := exec.Command("git", "archive", releasedCommit)
	archive.Dir = "../../.."
	source, err := archive.Output()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("git cannot give commit %s, and CI skips nothing: %v", releasedCommit, err)
	}
	if err != nil {
		t.Skipf("git cannot give commit %s: %v", releasedCommit, err)
	}
	dir := t.TempDir()
	unpack := exec.Command("tar", "-x", "-C", dir)
	unpack.Stdin = bytes.NewReader(source)
	run(t, unpack)
	return dir
}

func replaceIn(t *testing.T, path, old, replacement string) {
	source, err := os.ReadFile(path)
	storetest.Must(t, err)
	storetest.Must(t, os.WriteFile(path, bytes.ReplaceAll(source, []byte(old), []byte(replacement)), 0o600))
}

// run returns what a program prints, and stops the test if it fails.
func run(t *testing.T, program *exec.Cmd) hoptest.Response {
	t.Helper()
	var out, errs strings.Builder
	program.Stdout = &out
	program.Stderr = &errs
	if err := program.Run(); err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, &out, &errs)
	}
	return hoptest.Text(t, out.String())
}

func TestTheReleasesProgramsWorkWithTodaysServer(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds two versions of hop")
	}
	release := checkOutRelease(t)
	today := processtest.Build(t, "cmd/hop")
	// inRelease returns a command that runs in the release's directory, and talks to the server.
	inRelease := func(server processtest.Server, program string, args ...string) *exec.Cmd {
		command := exec.Command(program, args...)
		command.Dir = release
		command.Env = append(os.Environ(), "HOP_URL="+server.Base, "HOP_KEY="+server.Key, "HOP_CONFIG=login.json", "CGO_ENABLED=0")
		return command
	}

	t.Run("smoke suite", func(t *testing.T) {
		for _, excused := range changedOnPurpose {
			replaceIn(t, filepath.Join(release, "internal/e2e/smoke", excused.file), excused.old, excused.today)
		}
		server := processtest.Serve(t, today, t.TempDir(), "--domains=brand.example,go")
		output := run(t, inRelease(server, "go", "test", "-trimpath", "-vet=off", "-count=1", "-v", "./internal/e2e/smoke"))
		output.WantText("--- PASS: TestSmoke/dashboard", "--- PASS: TestSmoke/import").WantNo("--- SKIP")
	})

	t.Run("hop", func(t *testing.T) {
		emptyServer := func() served {
			server := processtest.Serve(t, today, t.TempDir())
			return served{server, func(line string) hoptest.Response {
				t.Helper()
				return run(t, inRelease(server, "./hop", strings.Fields(line)...))
			}}
		}
		first := emptyServer()
		run(t, inRelease(first.Server, "go", "build", "-trimpath", "-o", "hop", "./cmd/hop"))
		useLinkCommands(t, first.Server, first.hop, emptyServer)
		useAdminCommands(first.Server, first.hop)
	})
}

// served is today's server with the release's command.
type served struct {
	processtest.Server
	hop func(line string) hoptest.Response
}

func useLinkCommands(t *testing.T, server processtest.Server, hop func(line string) hoptest.Response, emptyServer func() served) {
	hop("create example.org/menu --alias menu --title Menu --tag a,b --expires 30d --rule device=ios,url=example.org/ios").
		WantText(server.Base + "/menu")
	server.Visit("/menu").WantRedirect(302, "https://example.org/menu")
	hoptest.Eventually(t, time.Minute, "the click is counted", func() bool { return server.Link("menu").Clicks == 1 })
	hop("stats menu").WantText("Clicks 1 ", "direct")
	hop("stats --tag a --json").WantText(`"links":[{"code":"menu"`)
	hop("edit menu --url example.org/card --expires never --utm-source mail --max-clicks 5").WantText("example.org/card", "never", "mail")
	hop("show menu").WantText("Menu", "example.org/ios")
	hop("show menu --history").WantText("maxClicks", "created")
	hop("list card --tag b").WantText("menu")
	hop("qr menu --format svg").WantText("<svg")

	for _, file := range []string{"links.csv", "links.jsonl"} {
		hop("export -o " + file)
		hop("import " + file).WantText("1 already there")
		intoEmpty := emptyServer()
		intoEmpty.hop("import " + file).WantText("Imported 1 link")
		intoEmpty.Do("GET /links/menu", "").Want(200).WantText("example.org/card", `"maxClicks":5`, `"clicks":1`)
	}
	hop("delete menu")
	server.Do("GET /links/menu", "").Want(404)
	server.Do("POST /links/menu/restore", "").Want(200)
}

func useAdminCommands(server processtest.Server, hop func(line string) hoptest.Response) {
	hop("users create ana --team events --max-links 5").WantText("events")
	hop("users edit ana --links-per-minute 7").WantText("7")
	key := hoptest.Read[contract.Key](hop("keys create --user ana --scope read --json"))
	hop("keys --user ana").WantText(key.ID)
	server.As(key.Key).Do("GET /api/me", "").Want(200).WantText(`"scope":"read"`)
	hop("keys revoke --user ana " + key.ID)
	server.As(key.Key).Do("GET /api/me", "").Want(401)
	hop("teams suspend events")
	hop("teams").WantText("suspended")
	hop("users delete ana")
	hop("teams delete events --confirm events")
	hop("teams").WantNo("events")

	server.Submit("/open/menu/report", url.Values{"reason": {"It looks odd"}}).Want(200)
	hop("reports").WantText("It looks odd")
	hop("block link menu --reason Spam")
	server.Do("GET /links/menu", "").WantText(`"blocked":"Spam"`)
	hop("block domain bad.example")
	hop("block").WantText("bad.example")
	server.Do("POST /links", `{"url":"bad.example"}`).Want(422)
}
