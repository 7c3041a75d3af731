// Package agent tells people from bots, and names a person's device, browser and system.
package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mileusna/useragent"

	"hoplink/internal/base/text"
)

// Unknown stands for whatever a visitor did not reveal.
const Unknown = "unknown"

// Agent is what a User-Agent header says. A bot has no other details.
type Agent struct {
	Bot                     bool
	Device, Browser, System string
}

// apps are the in-app browsers that the library does not know. Each is recognised by a word in its header.
var apps = []struct{ mark, name string }{
	{"LinkedInApp", "LinkedIn App"},
	{"FBAN/", useragent.FacebookApp},
	{"Ecosia", "Ecosia"},
	{"Snapchat", "Snapchat App"},
	{"Pinterest", "Pinterest App"},
	{"MicroMessenger", "WeChat App"},
	{"Twitter for", "X App"},
	{" Barcelona ", "Threads App"},
	{"musical_ly", useragent.TiktokApp},
	{" trill_", useragent.TiktokApp},
}

// Parse classifies a User-Agent header.
func Parse(header string) Agent {
	if isBot(header) {
		return Agent{Bot: true}
	}
	parsed := useragent.Parse(header)
	has := func(mark string) bool { return strings.Contains(header, mark) }
	agent := Agent{Device: "desktop", Browser: browserName(header, parsed), System: cmp.Or(parsed.OS, Unknown)}
	switch {
	// Facebook's apps can name themselves and no system.
	case strings.HasPrefix(header, "[") && has("/FB4A"), strings.HasPrefix(header, "Dalvik"):
		agent.Device, agent.System = "mobile", useragent.Android
	case strings.HasPrefix(header, "[") && has("FBAN/FBIOS"):
		agent.Device, agent.System = "mobile", useragent.IOS
	// Android tablets differ from phones only by leaving out the word Mobile.
	case parsed.Tablet || parsed.OS == useragent.Android && !has("Mobi") && !has("Opera Mini"):
		agent.Device = "tablet"
	case parsed.Mobile || has("Mobi"):
		agent.Device = "mobile"
	}
	return agent
}

func browserName(header string, parsed useragent.UserAgent) string {
	for _, app := range apps {
		if strings.Contains(header, app.mark) {
			return app.name
		}
	}
	// Where it finds no browser, the library gives the device's name.
	if slices.Contains([]string{"iPhone", "iPad", "iPod", "iPod touch", "Macintosh"}, parsed.Name) {
		return "In-app browser"
	}
	return cmp.Or(text.Cut(parsed.Name, 40), Unknown)
}
