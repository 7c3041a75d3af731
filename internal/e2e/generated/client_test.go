package generated

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"hoplink/internal/testkit/processtest"
	"hoplink/internal/testkit/storetest"
)

func TestASendersJobRunsWithAGeneratedClient(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds hop, and needs Node")
	}
	modules := filepath.Join(storetest.WithNodeModules(t), "node_modules")
	server := processtest.Serve(t, processtest.Build(t, "cmd/hop"), t.TempDir(), "--links-per-minute=0")
	owner := server.NewUser(`{"name":"ana","role":"owner"}`)

	dir := t.TempDir()
	job, err := os.ReadFile("sender.ts")
	storetest.Must(t, err)
	storetest.Must(t, os.WriteFile(filepath.Join(dir, "sender.ts"), job, 0o600))
	storetest.Must(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type":"module"}`), 0o600))
	storetest.Must(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	run := func(program string, args ...string) string {
		command := exec.CommandContext(ctx, program, args...)
		command.Dir = dir
		command.Env = append(os.Environ(), "HOP_URL="+server.Base, "HOP_KEY="+owner.Key)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
		return string(output)
	}
	run(filepath.Join(modules, ".bin/openapi-typescript"), server.Base+"/api/openapi.json", "-o", "hop.d.ts")
	run(filepath.Join(modules, ".bin/tsc"), "--strict", "--target", "es2022", "--module", "nodenext", "sender.ts")
	const want = "opened: customer-249 customer-7\nerased: 1\nopened: customer-249\nlinks left: 0\n"
	if got := run("node", "sender.js"); got != want {
		t.Errorf("the job printed\n%s\nwant\n%s", got, want)
	}
}
