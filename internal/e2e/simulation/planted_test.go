package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hoplink/internal/testkit/storetest"
)

// bug is a wrong text in one file under internal, and the complaint that it must draw.
type bug struct {
	name, file   string
	right, wrong string
	complaint    string
	// test, if it is set, is the one that finds it, in place of the whole worlds.
	test string
}

var bugs = []bug{
	{
		name:      "a producer's repeats are counted",
		file:      "analytics/intake/intake.go",
		right:     "for i := repeats; i <",
		wrong:     "for i := min(repeats, 0); i <",
		complaint: `has the click of visit\d+ [2-9] times`,
	},
	{
		name:      "a part goes to its day again",
		file:      "analytics/aggregate/days.go",
		right:     "if err != nil || !part.Through.After(stored.through) {",
		wrong:     "if err != nil {",
		complaint: `has a total of \d+ and \d+ in its days`,
	},
	{
		name:      "the archive goes by its footers alone",
		file:      "analytics/archiver/archiver.go",
		right:     "hasMore, err = team.Append(ctx, ahead, hidden)",
		wrong:     "team.Through.Raise(ahead); hasMore = false",
		complaint: `the archive has the click of visit\d+ 0 times`,
		test:      "ArchiveOnce",
	},
	{
		name:      "a part is full by its rows, with no seal",
		file:      "analytics/archive/append.go",
		right:     "!last.isSealed",
		wrong:     "int(last.file.NumRows()) < t.archive.partRows",
		complaint: `the archive has the click of visit\d+ [02] times|the figures have \d+ clicks`,
		test:      "ArchiveOnce",
	},
	{
		name:      "a conversion is settled without leaving the queue at its version",
		file:      "analytics/conversion/settle.go",
		right:     "table.Take(next.item.Key, next.item.Version)",
		wrong:     "table.Delete(next.item.Key, table.AnyVersion)",
		complaint: `has the conversion order\d+ 2 times|conversions meanwhile`,
	},
	{
		name:      "an edit overwrites another",
		file:      "link/linkstore/write.go",
		right:     "table.Put(item, before.Version)",
		wrong:     "table.Put(item, table.AnyVersion)",
		complaint: `edit \d of \S+ was acknowledged`,
	},
	{
		name:      "an alias is claimed in one letter case only",
		file:      "link/linkstore/holders.go",
		right:     "noted), h.pointerVersion)",
		wrong:     "noted), table.AnyVersion)",
		complaint: `has two holders`,
	},
	{
		name:      "a tag's pointer outlasts the tag",
		file:      "link/linkstore/pointers.go",
		right:     "writes = append(writes, table.Delete(old.Key, table.AnyVersion))",
		wrong:     "writes = append(writes, table.Check(old.Key, table.AnyVersion))",
		complaint: `the tags are counted as`,
	},
	{
		name:      "a key is cached for six seconds",
		file:      "account/authenticate.go",
		right:     "age.IsUnder(callerFreshFor, known.loaded, now)",
		wrong:     "age.IsUnder(2*callerFreshFor, known.loaded, now)",
		complaint: `a key works 5\.\d+s after`,
	},
	{
		name:      "the blocklist is kept for forty seconds",
		file:      "web/redirect/redirect.go",
		right:     "bansRefreshAfter = 10 * time.Second\n\tbansTooOldAfter  = 25 * time.Second",
		wrong:     "bansRefreshAfter = 40 * time.Second\n\tbansTooOldAfter  = 40 * time.Second",
		complaint: `works \S+ after POST /api/blocklist`,
	},
}

// overlay returns a file that has the compiler read the bug in place of the right text.
func (b bug) overlay(t *testing.T) string {
	original, err := filepath.Abs("../../" + b.file)
	storetest.Must(t, err)
	source, err := os.ReadFile(original)
	storetest.Must(t, err)
	if strings.Count(string(source), b.right) != 1 {
		t.Fatalf("%s does not have %q once", b.file, b.right)
	}
	planted := filepath.Join(t.TempDir(), "planted.go")
	storetest.Must(t, os.WriteFile(planted, []byte(strings.Replace(string(source), b.right, b.wrong, 1)), 0o600))

	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: planted}})
	storetest.Must(t, err)
	storetest.Must(t, os.WriteFile(planted+".json", overlay, 0o600))
	return planted + ".json"
}

// Each bug has most of Hop compiled again, so the short form only checks that it can still be planted.
func TestEachPlantedBugIsFound(t *testing.T) {
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			overlay := b.overlay(t)
			if os.Getenv("HOP_LONG") == "" {
				return
			}
			tests := []string{"-run", "Promise", "-requests", "100000"}
			if b.test != "" {
				tests = []string{"-run", b.test, "-requests", "1000000"}
			}
			run := exec.CommandContext(t.Context(), "go", append([]string{"test", "-vet=off", "-overlay", overlay, "."}, tests...)...)
			output, err := run.CombinedOutput()
			complaint := regexp.MustCompile(`.*(` + b.complaint + `).*`).Find(output)
			if err == nil || complaint == nil {
				t.Fatalf("not found (%v): %.2000s", err, output)
			}
			t.Logf("found by %s: %s", regexp.MustCompile(`-seed \d+`).Find(output), strings.TrimSpace(string(complaint)))
		})
	}
}
