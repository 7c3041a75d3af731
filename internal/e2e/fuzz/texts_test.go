package fuzz

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/app/deployment"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link/destination"
	"hoplink/internal/testkit/hoptest"
)

func FuzzDestinations(f *testing.F) {
	for _, typed := range []string{"example.org/a b?c=%zz#d", "HTTP://Bücher.example:80/../x", "mailto:a@example.org", "https://[::1]/"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		address, err := destination.Normalize("url", typed)
		if err != nil {
			return
		}
		again, err := destination.Normalize("url", address)
		if err != nil || again != address || strings.ContainsFunc(address, unicode.IsControl) {
			t.Errorf("%q became %q, and then %q (%v)", typed, address, again, err)
		}
	})
}

func FuzzUserAgents(f *testing.F) {
	for _, header := range []string{hoptest.Desktop, hoptest.IPhone, hoptest.Android, "Twitterbot/1.0", "curl/8"} {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		parsed := agent.Parse(header)
		for _, name := range []string{parsed.Device, parsed.Browser, parsed.System} {
			if !utf8.ValidString(name) || len(name) > 40 || name == "" && !parsed.Bot {
				t.Errorf("%q gave %+v", header, parsed)
			}
		}
	})
}

func FuzzFlagValues(f *testing.F) {
	seeds := []string{"30d", "9000y", "2031-05-10 12:30", "never", "1,000", "yes", `a,"b, c"`, "device=ios,country=DE:a.org", "30:a.org"}
	for _, text := range seeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		fieldtext.DefineFlags(flags, &contract.LinkFields{})
		flags.VisitAll(func(next *flag.Flag) { _ = next.Value.Set(text) }) // Most refuse it.

		list := fieldtext.ParseList(text)
		if again := fieldtext.ParseList(fieldtext.FormatList(list)); utf8.ValidString(text) && !slices.Equal(list, again) {
			t.Errorf("the list %q came back as %q", list, again)
		}
		when, err := fieldtext.ParseWhen(text, time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC), fieldtext.EndOfDay)
		if _, timeErr := time.Parse(time.RFC3339, when); err == nil && when != "" && timeErr != nil {
			t.Errorf("%q is the time %q", text, when)
		}
	})
}

func FuzzSettings(f *testing.F) {
	names := deployment.Names()
	for name, value := range map[string]string{
		"domains":         `["go",{"name":"tea.example","hostedZoneId":"Z1"}]`,
		"oidcGroups":      "pr=marketing:editor,it=admin",
		"corsOrigins":     "https://cms.example.org",
		"webhookNetworks": "10.0.0.0/8",
		"fallbackUrl":     "https://old.example/{code}",
		"shards":          "4",
	} {
		f.Add(uint8(slices.Index(names, name)), value)
	}
	f.Fuzz(func(t *testing.T, choice uint8, value string) {
		name := names[int(choice)%len(names)]
		_, err := deployment.Configure(map[string]string{name: value})
		if err != nil && !strings.Contains(err.Error(), name) {
			t.Errorf("the refusal of %s=%q does not name it: %v", name, value, err)
		}
	})
}

func FuzzTypedLists(f *testing.F) {
	for _, seed := range []string{`"Smith, J.", new`, `a "b", c|d`, `["a"]`, `""""`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		names := slices.DeleteFunc(fieldtext.ParseTyped(typed), func(name string) bool { return name == "" || name != strings.TrimSpace(name) })
		if again := fieldtext.ParseTyped(fieldtext.FormatTyped(names)); !slices.Equal(again, names) {
			t.Errorf("%q comes back as %q", names, again)
		}
	})
}
