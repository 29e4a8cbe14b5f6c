package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRobotName(t *testing.T) {
	for agent, want := range map[string]string{
		"curl/8.5.0":         "curl",
		"Go-http-client/2.0": "Go-http-client",
		"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)":         "Googlebot",
		"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; ChatGPT-User/1.0)": "ChatGPT-User",
		"Mozilla/5.0 (compatible; Quick Crawler)":                                          "Quick",
		"Mozilla/5.0 (X11; Linux x86_64) HeadlessChrome/140.0.0.0 Safari/537.36":           "HeadlessChrome",
		"Mozilla/5.0 (X11; Linux x86_64) HeadlessChrome/140.0.0.0 ShotBot/1":               "ShotBot",
		"Mozilla/5.0 (Windows NT 10.0; QuietSpider) Firefox/140.0":                         "QuietSpider",
		"'QuotedBot/1.0'": "QuotedBot",
		chrome + " (Applebot/0.1; +http://www.apple.com/go/applebot)": "Applebot",
		chrome + " Reader/2 (mail@example.org)":                       "Reader",
		chrome + " (+https://www.example.org/why)":                    "example.org",

		"":                      "",
		"-":                     "",
		"Mozilla/5.0":           "",
		chrome:                  "",
		chrome + " Vivaldi/7.5": "",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) Mobile/15E148 [FBAN/FBIOS;FBAV/500.0]": "",
		"Mozilla/5.0 (Linux; Android 13; CUBOT KingKong 9) Chrome/140.0.0.0 Mobile Safari/537.36":      "",
		"Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0; SLCC2; Toolbar/2.0)":          "",
		"Opera/9.80 (Android; Opera Mini/36.2; U; en) Presto/2.12.423 Version/12.16":                   "",
		"Lynx/2.9.0 libwww-FM/2.14": "",
	} {
		assert.Equal(t, want, robotName(agent), agent)
	}
}
