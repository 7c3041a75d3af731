package storetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// ModuleDir returns the root of the repository.
func ModuleDir(t testing.TB) string {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		t.Fatalf("find the module's directory: %v", err)
	}
	return strings.TrimSpace(string(dir))
}

// WithNodeModules returns the root of the repository. Unless npm ci has been run there, the test is skipped, but fails in CI.
func WithNodeModules(t testing.TB) string {
	t.Helper()
	root := ModuleDir(t)
	if _, err := os.Stat(filepath.Join(root, "node_modules")); err != nil && os.Getenv("CI") != "" {
		t.Fatalf("npm ci has not been run, and CI skips nothing: %v", err)
	} else if err != nil {
		t.Skip("npm ci has not been run")
	}
	return root
}
