// Package settings defines what an operator can change about Hop's behaviour. Each setting is defined once and has
// three spellings: --grace-days for hop serve, HOP_GRACE_DAYS in the environment and graceDays in CDK context.
package settings

import (
	"flag"
	"fmt"
	"strings"
	"time"
)

// Day is the unit of the settings that are counted in days.
const Day = 24 * time.Hour

// Settings holds the values. Use Define or FromEnvironment to get the defaults.
type Settings struct {
	// FormerDomains are the further domains that the deployment has had. Nobody sets them: hop serve reads them from its data.
	FormerDomains []string

	BaseURL     string
	Domains     []string
	RootURL     string
	FallbackURL string
	CORSOrigins []string

	Alphabet     string
	Schemes      []string
	LifetimeDays int
	GraceDays    int
	IdleDays     int
	ForwardQuery bool

	LinksPerMinute          int
	CallsPerSecond          int
	AddressLinksPerMinute   int
	AnonymousLinksPerMinute int
	MaxLinks                int

	ReputationProvider   string
	ReputationURL        string
	ReputationRequired   bool
	TrustedDomains       []string
	RescanDays           int
	RescanMonthlyLookups int

	StreamRetentionHours int
	ClickLogDays         int
	// archiveDays is zero unless it has been set.
	archiveDays     int
	Warehouse       bool
	WebhookNetworks []string

	SignIn              SignIn
	UndoDays, AuditDays int
}

// Define returns the defaults, and the flags that change and check them.
func Define() (*Settings, *flag.FlagSet) {
	s := &Settings{Schemes: []string{"http", "https", "mailto", "tel", "sms"}}
	set := flag.NewFlagSet("settings", flag.ContinueOnError)
	s.defineAddresses(set)
	s.defineLinks(set)
	s.defineLimits(set)
	s.defineReputation(set)
	s.defineClicks(set)
	s.SignIn.define(set)
	return s, set
}

// The upper bounds of counts, and of numbers of days.
const (
	many    = 1_000_000_000
	century = 36525
)

func (s *Settings) defineAddresses(set *flag.FlagSet) {
	Text(set, &s.BaseURL, "base-url", "", origin, "public `address` that short links start with, such as https://go.example.org")
	List(set, &s.Domains, "domains", furtherDomain, "further `hosts` that short links can start with, such as go,brand.example")
	List(set, &s.CORSOrigins, "cors-origins", browserOrigin,
		"`sites` whose scripts may call the API with a key, such as https://cms.example.org")
	Text(set, &s.RootURL, "root-url", "", webAddress, "`address` that / leads to, instead of the dashboard")
	Text(set, &s.FallbackURL, "fallback-url", "", webAddress, "`address` that unknown codes are sent on to; {code} in it stands for the code")
}

func (s *Settings) defineLinks(set *flag.FlagSet) {
	Text(set, &s.Alphabet, "alphabet", "base58", OneOf("base58", "base62"), "`alphabet` of generated codes: base58 or base62")
	List(set, &s.Schemes, "schemes", scheme, "`schemes` that a destination may have")
	Number(set, &s.LifetimeDays, "lifetime-days", 1826, 0, century,
		"`days` that a link lives unless its request says otherwise; 0 is for ever")
	Number(set, &s.GraceDays, "grace-days", 90, 0, century, "`days` after expiry in which a link can still be extended")
	Number(set, &s.IdleDays, "idle-days", 0, 0, century, "`days` without a click after which a link expires; 0 is never")
	Number(set, &s.UndoDays, "undo-days", 30, 0, century, "`days` in which a deleted link can be restored; 0 is none")
	Number(set, &s.AuditDays, "audit-days", 400, 1, century, "`days` that the audit log keeps an event")
	Switch(set, &s.ForwardQuery, "forward-query", "new links pass the visitor's query on, unless their request says otherwise")
}

func (s *Settings) defineLimits(set *flag.FlagSet) {
	Number(set, &s.LinksPerMinute, "links-per-minute", 100, 0, many, "`links` that a user may create in a minute; 0 is no limit")
	Number(set, &s.CallsPerSecond, "calls-per-second", 50, 0, many, "API `calls` that a key may make in a second; 0 is no limit")
	Number(set, &s.AddressLinksPerMinute, "address-links-per-minute", 600, 0, many,
		"`links` that all users at one address may create in a minute; 0 is no limit")
	Number(set, &s.AnonymousLinksPerMinute, "anonymous-links-per-minute", 0, 0, many,
		"`links` that an address may create in a minute with no key; 0 requires a key")
	Number(set, &s.MaxLinks, "max-links", 0, 0, many, "`links` that a user may have; 0 is no limit")
}

func (s *Settings) defineReputation(set *flag.FlagSet) {
	Text(set, &s.ReputationProvider, "reputation-provider", "", OneOf("safe-browsing", "web-risk"),
		"`service` that checks destinations: safe-browsing or web-risk")
	Text(set, &s.ReputationURL, "reputation-url", "", origin, "`address` of a proxy for the reputation service")
	Switch(set, &s.ReputationRequired, "reputation-required", "refuse a link when the reputation service does not answer")
	List(set, &s.TrustedDomains, "trusted-domains", Domain, "`domains` that are never sent to the reputation service")
	Number(set, &s.RescanDays, "rescan-days", 7, 1, century, "`days` between two checks of a link's reputation")
	Number(set, &s.RescanMonthlyLookups, "rescan-monthly-lookups", 90_000, 0, many, "`look-ups` that rechecking old links may use in a month")
}

func (s *Settings) defineClicks(set *flag.FlagSet) {
	Number(set, &s.StreamRetentionHours, "stream-retention-hours", 24, 24, 8760, "`hours` that a click can wait in the stream")
	Number(set, &s.ClickLogDays, "click-log-days", 90, 0, century,
		"`days` that each click is kept, for the feed and webhooks; 0 turns the click log and the archive off")
	Number(set, &s.archiveDays, "archive-days", 0, 1, century,
		"`days` that each click stays in the archive, for filters and a warehouse; by default as many as in the click log")
	Switch(set, &s.Warehouse, "warehouse", "keep a daily snapshot of the links beside the archive's clicks")
	List(set, &s.WebhookNetworks, "webhook-networks", network, "private `networks` that webhooks may be sent to, such as 10.0.0.0/8")
}

// Variable returns the environment variable of a setting.
func Variable(name string) string {
	return "HOP_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// ReadEnvironment sets every flag whose variable is set.
func ReadEnvironment(set *flag.FlagSet, getenv func(string) string) (err error) {
	set.VisitAll(func(f *flag.Flag) {
		value := getenv(Variable(f.Name))
		if value == "" || err != nil {
			return
		}
		if refused := set.Set(f.Name, value); refused != nil {
			err = fmt.Errorf("%s=%s: %w", Variable(f.Name), value, refused)
		}
	})
	return err
}

// FromEnvironment returns the defaults as the environment changes them.
func FromEnvironment(getenv func(string) string) (Settings, error) {
	s, set := Define()
	err := ReadEnvironment(set, getenv)
	return *s, err
}

// ArchiveDays is how long a click stays in the archive.
func (s Settings) ArchiveDays() int {
	if s.ClickLogDays == 0 || s.archiveDays == 0 {
		return s.ClickLogDays
	}
	return s.archiveDays
}

// PurgeDelay is how long after a link's end a click on it can still be on its way: in a cache, a producer or the stream.
func (s Settings) PurgeDelay() time.Duration {
	return time.Duration(s.StreamRetentionHours+2) * time.Hour
}

// UsualExpiry returns when a link that is made at a time expires, unless its request says otherwise. Zero is never.
func (s Settings) UsualExpiry(created time.Time) time.Time {
	if s.LifetimeDays == 0 {
		return time.Time{}
	}
	return created.UTC().Truncate(time.Second).AddDate(0, 0, s.LifetimeDays)
}
