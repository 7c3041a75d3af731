// Package duckdbtest runs DuckDB, which reads the archive's files without any of Hop's code.
package duckdbtest

import (
	_ "embed"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/storetest"
)

//go:embed query.mjs
var script string

type result struct {
	Rows         [][]string
	Microseconds int64
}

func run(t testing.TB, dir, sql string) (found result) {
	t.Helper()
	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", script, dir)
	node.Dir = storetest.WithNodeModules(t)
	var complaints strings.Builder
	node.Stdin, node.Stderr = strings.NewReader(sql), &complaints
	output, err := node.Output()
	if err != nil {
		t.Fatalf("DuckDB: %v\n%s\n%s", err, sql, &complaints)
	}
	storetest.Must(t, json.Unmarshal(output, &found))
	return found
}

// Query runs statements in a directory, and returns the rows of the last as texts.
func Query(t testing.TB, dir, sql string) [][]string {
	t.Helper()
	return run(t, dir, sql).Rows
}

// CPU returns the least processor time that some statements take in three turns, on one thread.
func CPU(t testing.TB, dir, sql string) time.Duration {
	return time.Duration(min(run(t, dir, sql).Microseconds, run(t, dir, sql).Microseconds, run(t, dir, sql).Microseconds)) * time.Microsecond
}
