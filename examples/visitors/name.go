package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nazik-go/nazik/robots"
)

var (
	// browsers are the first words of the User-Agents that people send.
	browsers = []string{"mozilla", "opera", "dalvik", "ucweb", "lynx", "links", "elinks", "w3m", "dillo", "netsurf"}
	// trades are parts of the names that robots give themselves.
	trades = []string{"bot", "crawl", "spider", "scrap", "fetch", "scan", "headless", "preview", "monitor", "check", "lighthouse"}
	// signature finds the site in a web or mail address, for want of a name.
	signature = regexp.MustCompile(`(?:://www\.|://|www\.|@)([a-z][a-z0-9-]*(?:\.[a-z0-9-]+)+)`)
)

// robotName returns the name that a robot gives in its User-Agent, or "" for a
// browser and for a client that gives none.
//
// robots.Token alone would take Vivaldi, and each app with a web view, for a
// robot. So after a browser's first word it takes a sign: "compatible", an
// address at which to learn more, or a robot's trade.
func robotName(agent string) string {
	lower := strings.ToLower(strings.TrimSpace(agent))
	first := lower[:strings.IndexAny(lower+"/", "/ (")]
	browser := slices.Contains(browsers, first)
	// Internet Explorer and Konqueror say "compatible" too, and list their parts.
	compatible := strings.Count(lower, "compatible") > strings.Count(lower, "compatible; msie")+strings.Count(lower, "compatible; konqueror")
	signed := strings.Contains(lower, "://") || strings.Contains(lower, "www.") || strings.Contains(lower, "@")
	if browser && !compatible && !signed && !namesTrade(lower) {
		return ""
	}
	token := robots.Token(agent)
	marked := !strings.EqualFold(token, first) && (compatible || signed || namesTrade(strings.ToLower(token)))
	if strings.Trim(token, "-") != "" && (!browser || marked) {
		return token
	}
	for word := range strings.FieldsFuncSeq(agent, func(r rune) bool { return strings.ContainsRune(" ;,()[]+'", r) }) {
		if name := robots.Token(word); namesTrade(strings.ToLower(name)) {
			return name
		}
	}
	if site := signature.FindStringSubmatch(lower); site != nil {
		return site[1]
	}
	return ""
}

func namesTrade(lower string) bool {
	lower = strings.ReplaceAll(lower, "cubot", "") // a make of phone
	return slices.ContainsFunc(trades, func(trade string) bool { return strings.Contains(lower, trade) })
}

// fallbacks returns the names whose rules a robot follows when none are written
// for it: Googlebot-Image follows Googlebot's, and so does Applebot.
func fallbacks(name string) []string {
	lower := strings.ToLower(name)
	if family, _, ok := strings.Cut(lower, "-"); ok && namesTrade(family) {
		return []string{family}
	} else if lower == "applebot" {
		return []string{"googlebot"}
	}
	return nil
}
