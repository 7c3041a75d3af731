package cli

import (
	"archive/zip"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/hoptest"
)

func TestReplacePreviewsAndAsksFirst(t *testing.T) {
	s := newEditorsShell(t, "", "--domains=a.example")
	s.ok("create old.example/a --alias one --tag t")
	s.ok("create old.example/b --alias two --domain a.example")
	s.ok("create bold.example --alias bold")
	const change = `url: "https://old.example/a" → "https://new.example/a"`
	s.ok("replace old.example new.example --dry-run").WantText(change, "would change 2 links.").WantNo("bold")
	for _, s.input = range []string{"", "n\n"} {
		stdout, stderr := s.hop(1, "replace old.example new.example")
		stdout.WantText(change)
		stderr.WantText("Change 2 links?", "nothing was changed")
	}
	s.fails("replace old.example new.example --yes --tag=").WantText("--tag is empty")
	s.fails("replace /a /b").WantText("does not start with a host")
	s.ok("list new.example --all-domains").WantNo("one")

	s.input = "y\n"
	s.ok("replace old.example new.example --tag t").WantText("Changed 1 link.")
	s.input = ""
	s.ok("replace old.example new.example --yes --json").WantText(`{"changed":1,"failed":0,"links":[{"code":"two"`)
	s.ok("replace old.example new.example").WantText("Found no link to change.")
	s.ok("show one --history").WantText(change)
}

func TestTagsInTheCommands(t *testing.T) {
	s := newShell(t)
	s.ok("create a.org --alias one --tag Spring,print")
	s.ok("create a.org --alias two --tag spring --disabled")
	s.ok("tags").WantText("Spring  2\nprint   1")
	s.ok("list --tag spring --tag print --created-by admin").WantText("one").WantNo("two")
	s.ok("edit one --add-tag a,b --remove-tag SPRING").WantText("print, a, b")
	s.ok("bulk --state disabled --enable --add-tag back -y").WantText("Changed 1 link.")
	s.ok("list --state active --tag back").WantText("two")

	path := filepath.Join(t.TempDir(), "codes.zip")
	s.ok("qr --tag print --format svg --color 1a237e -o", path)
	archive, err := zip.OpenReader(path)
	must(t, err)
	file, err := fs.ReadFile(archive, "one.svg")
	must(t, errors.Join(err, archive.Close()))
	hoptest.Text(t, string(file)).WantText("#1a237e")
	s.fails("qr --tag none -o " + path).WantText("no link has that tag")
	s.fails("qr one --color ff0").WantText("too little contrast")
	s.fails("qr").WantText("usage")

	s.ok("bulk --tag back --delete -y").WantText("Deleted 1 link.")
	s.ok("list").WantText("one").WantNo("two")
}

func TestApplyMakesLinksMatchAFile(t *testing.T) {
	s := newEditorsShell(t, "")
	s.input = "\ufeff" + `[{"alias":"jobs","url":"a.org","title":"Jobs"},{"alias":"eng/oncall","url":"b.org"}]`
	s.ok("apply -").WantText("created jobs", "2 created, 0 changed, 0 unchanged.")
	s.ok("apply -").WantText("0 created, 0 changed, 2 unchanged.")
	s.input = s.ok("list --json").Body
	s.ok("apply -").WantText("2 unchanged.")
	s.input = `{"alias":"jobs","url":"c.org"} {"alias":"new","url":"nonsense"}`
	stdout, stderr := s.hop(1, "apply -")
	stdout.WantText("changed jobs")
	stderr.WantText(`new: "nonsense" is not a URL`)
	s.ok("show jobs").WantText("c.org").WantNo("Jobs")

	for second, want := range map[string]string{
		`{"alias":"JOBS","url":"e.org"}`: "is there twice",
		`{"url":"e.org"}`:                `link 2: it needs an "alias"`,
		`{"ur":1}`:                       `no field "ur"`,
		`{`:                              "not JSON",
	} {
		s.input = `{"alias":"jobs","url":"d.org"}` + second
		s.fails("apply -").WantText(want)
	}
	s.ok("show jobs").WantText("c.org")
}

func TestAYesCoversOnlyWhatThePreviewShowed(t *testing.T) {
	for _, command := range []string{"bulk --tag old --delete", "replace a.org b.org --tag old", "import --update "} {
		s := newShell(t)
		s.ok("create a.org --alias shown --tag old")
		s.ok("create a.org --alias other --title Same")
		if strings.HasPrefix(command, "import") {
			command += s.sheet("alias,title\nshown,New\nother,Same\n")
		}
		s.input = "y\n"
		s.whileAsked = func() {
			s.Clock.Advance(time.Second)
			s.Edit("other", `{"tags":["old"],"title":"A colleague's"}`)
		}
		stdout, stderr := s.hop(1, command)
		stdout.WantText("1 ", "; 1 ").WantNo("/other")
		stderr.WantText("edited after the preview")
		s.ok("show other").WantText("A colleague's", "a.org")
	}
}

func TestASendersLinksAreFoundAndErasedByTheirExternalID(t *testing.T) {
	s := newShell(t)
	s.input = "url,External ID,tags\nexample.org/offer,+4917,sms\nexample.org/offer,007,sms\nexample.org/other,007,\n"
	s.ok("import -").WantText("Imported 3 links")
	s.ok("import -").WantText("3 already there")
	s.ok("export --external-id +4917").WantText(",'+4917,").WantNo("007")
	s.ok("list --external-id 007 --sort oldest --all-teams").WantText("TEAM", "example.org/offer", "example.org/other")
	s.fails("list --sort best").WantText("newest, oldest or clicks")
	s.fails("bulk --external-id= --erase --yes").WantText(`"externalId" is empty`)
	s.fails("bulk --erase --yes").WantText("cannot be undone")

	s.ok("bulk --tag sms --delete --yes").WantText("Deleted 2 links.")
	s.ok("bulk --external-id +4917 --restore --yes").WantText("Restored 1 link.")
	s.input = "y\n"
	stdout, stderr := s.hop(0, "bulk --external-id 007 --erase")
	stderr.WantText("Erase 2 links, with their clicks and with no way back?")
	stdout.WantText("Erased 2 links.")
	s.ok("list --json").WantText("+4917").WantNo("007")
	s.ok("teams -q DMI").WantText("admin")
	s.ok("users list -q nobody").WantNo("admin")
}
