package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

var must = storetest.Must

func TestThePrintedCurlLineWorksFromAnyFolder(t *testing.T) {
	serve := exec.Command(processtest.Build(t, "cmd/hop"), "serve", "--addr", "127.0.0.1:0")
	serve.Dir = t.TempDir()
	serve.Env = []string{}
	output, err := serve.StdoutPipe()
	must(t, err)
	must(t, serve.Start())
	defer func() {
		must(t, serve.Process.Signal(os.Interrupt))
		must(t, serve.Wait())
	}()

	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if strings.Contains(lines.Text(), "curl") {
			answer, err := exec.Command("sh", "-c", lines.Text()).Output()
			must(t, err)
			hoptest.Text(t, string(answer)).WantText(`"shortUrl":"http://127.0.0.1:`)
			return
		}
	}
	t.Error("no curl line was printed")
}

func TestCtrlCLosesNoClick(t *testing.T) {
	hop := processtest.Build(t, "cmd/hop")
	dir := t.TempDir()
	server := processtest.Serve(t, hop, dir)
	code := server.Create(`{"url":"example.org"}`).Code
	server.Visit("/" + code).Want(302)
	hoptest.Eventually(t, time.Minute, "the first click", func() bool { return server.Link(code).Clicks == 1 })

	for range 500 {
		server.Visit("/" + code).Want(302)
	}
	status := server.Stop(os.Interrupt)
	clicks := processtest.Serve(t, hop, dir).Link(code).Clicks
	if status != 0 || clicks != 501 {
		t.Errorf("exit status %d, %d clicks", status, clicks)
	}
}

func TestWhatCannotBeServedGetsOneLineAndIsLeftAlone(t *testing.T) {
	hop := processtest.Build(t, "cmd/hop")
	inUse := t.TempDir()
	running := processtest.Serve(t, hop, inUse)
	altered := func(dir, statements string) string {
		db, err := sql.Open("sqlite", filepath.Join(dir, "hop.db"))
		must(t, err)
		_, err = db.Exec(statements)
		must(t, err)
		must(t, db.Close())
		return dir
	}
	database := func(statements string) string { return altered(t.TempDir(), statements) }
	served := func(statements string) string {
		dir := t.TempDir()
		processtest.Serve(t, hop, dir).Stop(os.Interrupt)
		return altered(dir, statements)
	}
	damaged := t.TempDir()
	must(t, os.WriteFile(filepath.Join(damaged, "hop.db"), []byte(strings.Repeat("not a database ", 100)), 0o600))

	for want, c := range map[string]struct{ dir, flag string }{
		"in use by another hop":     {inUse, "--addr=127.0.0.1:0"},
		"in use by another program": {t.TempDir(), "--addr=" + strings.TrimPrefix(running.Base, "http://")},
		"not a database":            {damaged, "--addr=127.0.0.1:0"},
		"not a Hop database":        {database("CREATE TABLE recipes (name)"), "--addr=127.0.0.1:0"},
		"a newer Hop wrote it":      {database("PRAGMA application_id = 0x486f7021; PRAGMA user_version = 3"), "--addr=127.0.0.1:0"},
		"no such table: clicks":     {served("DROP TABLE clicks"), "--addr=127.0.0.1:0"},
		"no such column: data":      {served("ALTER TABLE statistics DROP COLUMN data"), "--addr=127.0.0.1:0"},
		"--grace-days":              {t.TempDir(), "--grace-days=soon"},
	} {
		before, _ := os.ReadFile(filepath.Join(c.dir, "hop.db"))
		output, err := exec.Command(hop, "serve", "--data", c.dir, c.flag).CombinedOutput()
		after, _ := os.ReadFile(filepath.Join(c.dir, "hop.db"))
		if err == nil || !bytes.Contains(output, []byte(want)) || bytes.Count(output, []byte("\n")) != 1 || !bytes.Equal(before, after) {
			t.Errorf("want one line with %q, and the file as it was; got %v: %s", want, err, output)
		}
	}
}

func TestTheProxyFlagsTellVisitorsApart(t *testing.T) {
	hop := processtest.Build(t, "cmd/hop")
	for flag, c := range map[string]struct{ header, format string }{
		"--proxy-hops=2":           {"X-Forwarded-For", "198.51.100.%d:5001, 10.0.0.2"},
		"--address-header=Real-Ip": {"Real-Ip", "198.51.100.%d"},
	} {
		server := processtest.Serve(t, hop, t.TempDir(), flag)
		code := server.Create(`{"url":"example.org"}`).Code
		for _, visitor := range []int{1, 2, 3, 3} {
			server.Visit("/"+code, c.header, fmt.Sprintf(c.format, visitor)).Want(302)
		}
		hoptest.Eventually(t, time.Minute, "the clicks", func() bool { return server.Stats(code, "").Clicks == 4 })
		if visitors := server.Stats(code, "").Visitors; visitors != 3 {
			t.Errorf("%s: %d visitors", flag, visitors)
		}
	}
}
