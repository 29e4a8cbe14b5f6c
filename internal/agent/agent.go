// Package agent finds the name by which sites address a robot.
package agent

import (
	"slices"
	"strings"
)

// Token returns the product token of a User-Agent, as it is written there, or
// "" if it has none. Tokens are compared without regard to letter case.
//
// It is the first name, unless that is Mozilla: a robot that dresses as a
// browser puts its own name among the browser's.
func Token(userAgent string) string {
	userAgent = strings.TrimSpace(userAgent)
	first := Leading(userAgent)
	if !strings.EqualFold(first, "Mozilla") {
		return first
	}
	if name := behindBrowser(userAgent); name != "" {
		return name
	}
	return first
}

// Leading returns the product token with which s starts. RFC 9309 §2.2.1 allows
// letters, "-" and "_"; digits count too, since robots such as MJ12bot have them.
func Leading(s string) string {
	for i := range len(s) {
		c := s[i]
		if c|0x20-'a' >= 26 && c-'0' >= 10 && c != '-' && c != '_' {
			return s[:i]
		}
	}
	return s
}

// browserNames are the names that browsers send, which are therefore no robot's.
var browserNames = []string{
	"applewebkit", "build", "chrome", "chromium", "compatible", "crios", "edg", "edga", "edge", "edgios",
	"firefox", "fxios", "gecko", "headlesschrome", "khtml", "konqueror", "like", "mobile", "mozilla",
	"msie", "opera", "opr", "safari", "samsungbrowser", "trident", "ubuntu", "version", "webkit",
}

// behindBrowser returns the name that follows "compatible", or else the first
// product that is no part of a browser.
func behindBrowser(userAgent string) string {
	var product, previous string
	depth := 0
	for rest := userAgent; rest != ""; {
		end := strings.IndexAny(rest, " \t;,()")
		if end < 0 {
			end = len(rest)
		}
		if end == 0 {
			switch rest[0] {
			case '(':
				depth++
			case ')':
				depth--
			}
			rest = rest[1:]
			continue
		}
		word := rest[:end]
		if name := robotName(word); name != "" {
			if strings.EqualFold(previous, "compatible") {
				return name
			}
			// In parentheses, a word without a version describes the platform.
			if product == "" && (depth <= 0 || strings.Contains(word, "/")) {
				product = name
			}
		}
		previous, rest = word, rest[end:]
	}
	return product
}

// robotName returns the token of one word, unless that is an address, a version
// number or a browser's name.
func robotName(word string) string {
	name := Leading(word)
	if strings.ContainsAny(word, ":@") || strings.Trim(name, "0123456789-_") == "" ||
		slices.ContainsFunc(browserNames, func(b string) bool { return len(b) == len(name) && strings.EqualFold(b, name) }) {
		return ""
	}
	return name
}
