package agent

import (
	"regexp"
	"strings"
)

// These patterns are matched against the header in lower case.
var (
	// deviceNames matches what names a phone's model or its build, which can hold any word:
	// the parts of an Android's platform, and the details that Meta's apps add.
	deviceNames = regexp.MustCompile(`\bandroid [\d.]+(; [a-z]{2}[-_][a-z]{2})?; [^;)]*|build/[^;)]*|\[fb[^\]]*|` +
		`instagram [\d.]+ [^)]*|cubot|google-(play|pixel)`)

	// program matches what no browser and no app says of itself: that it crawls, or whom to contact about it.
	program = regexp.MustCompile(strings.Join([]string{
		`bots?([^a-z]|$)|crawl|spider|scrap(e|y|ing)|headless|phantomjs|selenium|playwright|puppeteer|lighthouse`,
		`synthetic|uptime|pingdom|-agent|https?:|www\.|\.com/[a-z]|@[a-z0-9-]+\.[a-z]{2}`,
		`google-|-google|google \w+ preview|preview/|ms-office|msoffice|microsoft (office|outlook)`,
	}, "|"))

	// job matches words for what programs do, and a site's name. A phone's app may have such a name, so it is not held against one.
	job = regexp.MustCompile(strings.Join([]string{
		`(scan|check|fetch|index|render)(s|n?er|n?ing)?([^a-z]|$)|(feed|agent|proxy)s?([^a-z]|$)`,
		`preview|monitor|archiv|validat|inspect|audit|screenshot|\.com([^a-z]|$)`,
	}, "|"))

	// addition matches a product that is joined to a browser's header as to a list, or a second header. No browser or app has that form.
	addition = regexp.MustCompile(`safari/[\d.]+; [a-z][\w.-]*/\d|\) .*mozilla/5\.0|-user/\d`)

	// appView matches the view that an app on a phone shows pages in, or a phone's browser.
	appView = regexp.MustCompile(`^mozilla/5\.0 \((linux; (u; )?android|android|iphone|ipad|ipod)`)
	engine  = regexp.MustCompile(`webkit|gecko|firefox|msie|trident|presto|opera|ucbrowser|khtml`)
	// bareApp matches Facebook's apps, which can send a person's visit with no browser named.
	bareApp = regexp.MustCompile(`^(dalvik/.*)?\[fban/(fb4a|fbios|orca-android|messenger)`)
)

// isBot goes by a general rule: a browser introduces itself as Mozilla or Opera, names a platform in brackets
// and an engine, and neither describes a job nor says whom to contact.
func isBot(header string) bool {
	whole := strings.ToLower(header)
	said := deviceNames.ReplaceAllString(whole, " ")
	has := func(word string) bool { return strings.Contains(whole, word) }
	switch {
	case bareApp.MatchString(whole):
		return false
	case program.MatchString(said), (job.MatchString(said) || addition.MatchString(said)) && !appView.MatchString(whole):
		return true
	case has("compatible") && !has("msie") && !has("konqueror"):
		return true
	}
	isBrowser := has("mozilla/") || has("opera") || has("ucweb")
	return !isBrowser || !has("(") || !engine.MatchString(whole)
}
