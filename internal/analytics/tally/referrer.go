package tally

import "strings"

// wellKnown maps the redirectors, mobile sites and Android apps of big referrers to the host that people know.
var wellKnown = func() map[string]string {
	hosts := map[string]string{}
	for host, others := range map[string]string{
		"x.com":                "t.co twitter.com mobile.twitter.com com.twitter.android",
		"facebook.com":         "l.facebook.com lm.facebook.com m.facebook.com web.facebook.com fb.me com.facebook.katana",
		"messenger.com":        "l.messenger.com com.facebook.orca",
		"instagram.com":        "l.instagram.com com.instagram.android",
		"threads.com":          "l.threads.com l.threads.net threads.net",
		"linkedin.com":         "lnkd.in com.linkedin.android",
		"reddit.com":           "out.reddit.com old.reddit.com m.reddit.com com.reddit.frontpage",
		"youtube.com":          "m.youtube.com youtu.be com.google.android.youtube",
		"google.com":           "com.google.android.googlequicksearchbox",
		"mail.google.com":      "com.google.android.gm",
		"slack.com":            "app.slack.com com.slack",
		"telegram.org":         "t.me web.telegram.org org.telegram.messenger",
		"whatsapp.com":         "web.whatsapp.com l.wl.co com.whatsapp",
		"pinterest.com":        "pin.it com.pinterest",
		"bsky.app":             "go.bsky.app",
		"tiktok.com":           "com.zhiliaoapp.musically",
		"news.ycombinator.com": "hn.algolia.com",
	} {
		for other := range strings.FieldsSeq(others) {
			hosts[other] = host
		}
	}
	return hosts
}()

// ReferrerName returns the name under which a host is counted.
func ReferrerName(host string) string {
	for strings.HasPrefix(host, "www.") { // A name is then its own name, and works as a filter.
		host = host[len("www."):]
	}
	if known, ok := wellKnown[host]; ok {
		return known
	}
	// These have a domain for each country: google.de, google.co.uk, pinterest.com.mx.
	for _, site := range []string{"google.", "pinterest."} {
		ending, isOfSite := strings.CutPrefix(host, site)
		if country := strings.TrimPrefix(strings.TrimPrefix(ending, "com."), "co."); isOfSite && len(country) == 2 {
			return site + "com"
		}
	}
	if country, isPinterest := strings.CutSuffix(host, ".pinterest.com"); isPinterest && len(country) == 2 {
		return "pinterest.com"
	}
	if host == "" {
		return "direct"
	}
	return host
}
