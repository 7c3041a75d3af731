// Package agent tells people from bots, and names a person's device, browser and system.
package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mileusna/useragent"

	"hoplink/internal/link"
)

// Unknown stands for whatever a visitor did not reveal.
const Unknown = "unknown"

// Agent is what a User-Agent header says. A bot has no other details.
type Agent struct {
	Bot                     bool
	Device, Browser, System string
}

// Words for what programs do, which no browser has in its name.
var botWords = []string{
	"bot", "crawl", "spider", "scan", "preview", "fetch", "monitor", "check", "headless", "phantom", "archiv", "index",
	"scrap", "validat", "inspect", "audit", "synthetic", "uptime", "lighthouse", "proxy", "feed", "agent", "render",
	"screenshot", "selenium", "playwright", "puppeteer", "http:", "https:", "www.", ".com", "@", "google-", "-google",
}

// Parse classifies a User-Agent header.
func Parse(header string) Agent {
	parsed := useragent.Parse(header)
	if isBot(header, parsed) {
		return Agent{Bot: true}
	}
	agent := Agent{Device: "desktop", Browser: cmp.Or(link.Cut(parsed.Name, 40), Unknown), System: cmp.Or(parsed.OS, Unknown)}
	switch {
	// Android tablets differ from phones only by leaving out the word Mobile.
	case parsed.Tablet || parsed.OS == useragent.Android && !strings.Contains(header, "Mobi") && !strings.Contains(header, "Opera Mini"):
		agent.Device = "tablet"
	case parsed.Mobile || strings.Contains(header, "Mobi"):
		agent.Device = "mobile"
	}
	return agent
}

// isBot adds a general rule to the library's list: a browser introduces itself as Mozilla or Opera, names a platform
// in brackets and an engine, and neither describes a job nor says whom to contact.
func isBot(header string, parsed useragent.UserAgent) bool {
	lower := strings.ToLower(header)
	cleaned := strings.ReplaceAll(lower, "cubot", "") // A maker of phones.
	has := func(word string) bool { return strings.Contains(cleaned, word) }
	switch {
	case parsed.Bot && cleaned == lower, slices.ContainsFunc(botWords, has):
		return true
	case has("compatible") && !has("msie") && !has("konqueror"):
		return true
	}
	return !has("(") || !has("mozilla/") && !has("opera") && !has("ucweb") ||
		!slices.ContainsFunc([]string{"webkit", "gecko", "firefox", "msie", "trident", "presto", "opera", "ucbrowser", "khtml"}, has)
}
