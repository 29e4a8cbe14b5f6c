package robots_test

import (
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/nazik-go/nazik/robots"
)

// Here webcrawler may fetch everything, lycra nothing, and anyone else all but
// /tmp and /logs.
func Example() {
	file := robots.Parse([]byte(`# /robots.txt for this site
User-agent: webcrawler
Disallow:

User-agent: lycra
Disallow: /

User-agent: *
Disallow: /tmp
Disallow: /logs
`))
	for _, agent := range []string{"webcrawler", "lycra", "mybot"} {
		rules := file.For(agent)
		fmt.Println(agent, rules.Allowed("/index.html"), rules.Allowed("/tmp/a"), rules.Allowed("/logs"))
	}
	// Output:
	// webcrawler true true true
	// lycra false false false
	// mybot true false false
}

func ExampleRead() {
	file, err := robots.Read(strings.NewReader("Sitemap: https://example.org/sitemap.xml\nHost: example.org\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Sitemaps(), file.Values("host"))
	// Output: [https://example.org/sitemap.xml] [example.org]
}

func ExampleFile_For() {
	file := robots.Parse([]byte("User-agent: *\nDisallow: /\n\nUser-agent: MyBot\nDisallow: /private\n"))
	fmt.Println(file.For("mybot/1.0 (+https://example.org/bot)").Agent())
	fmt.Println(file.For("mybot-images").Agent())
	fmt.Println(file.For("mybot-images", "mybot").Agent())
	// Output:
	// MyBot
	// *
	// MyBot
}

func ExampleRules_Explain() {
	rules := robots.Parse([]byte("User-agent: *\nDisallow: /shop/\nAllow: /shop/*.html$\n")).For("mybot")
	for _, url := range []string{"/shop/cart", "https://example.org/shop/hats.html", "/about", "about"} {
		fmt.Println(rules.Explain(url))
	}
	// Output:
	// disallowed by line 2, "Disallow: /shop/"
	// allowed by line 3, "Allow: /shop/*.html$"
	// allowed: no rule matches
	// disallowed: not an absolute URL or a path
}

func ExampleRules_Delay() {
	rules := robots.Parse([]byte("User-agent: *\nCrawl-delay: 2.5\nRequest-rate: 6/1m\n")).For("mybot")
	fmt.Println(rules.CrawlDelay(), rules.Delay())
	// Output: 2.5s 10s
}

func ExampleRules_Usage() {
	rules := robots.Parse([]byte(`User-agent: *
Content-Usage: search=y, train-ai=n
Content-Usage: /open/ train-ai=y
`)).For("mybot")
	fmt.Printf("%+v\n", rules.Usage("/news"))
	fmt.Println(rules.Usage("/open/data").AITrain == robots.Yes)
	// Output:
	// {Search:yes AIInput:unstated AITrain:no}
	// true
}

func ExampleLint() {
	for _, problem := range robots.Lint([]byte("User-agent: *\nDisalow: /tmp\nDisallow: private/\n")) {
		fmt.Println(problem)
	}
	// Output:
	// line 2: warning: "Disalow" is read as Disallow here, but other robots may ignore the line; write "Disallow: /tmp"
	// line 3: error: "private/" starts with neither "/" nor "*", so the rule matches nothing; write "Disallow: /private/"
}

func ExampleWrite() {
	err := robots.Write(os.Stdout, []robots.Group{
		{Comment: "Our own monitor may go anywhere.", Agents: []string{"uptimebot"}},
		{
			Agents:     []string{"*"},
			Disallow:   []string{"/cart", "/*?sort="},
			CrawlDelay: 2 * time.Second,
			Usage:      robots.Usage{Search: robots.Yes, AITrain: robots.No},
		},
	}, "https://example.org/sitemap.xml")
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Our own monitor may go anywhere.
	// User-agent: uptimebot
	// Disallow:
	//
	// User-agent: *
	// Disallow: /cart
	// Disallow: /*?sort=
	// Crawl-delay: 2
	// Content-Signal: search=yes, ai-train=no
	// Content-Usage: search=y, train-ai=n
	//
	// Sitemap: https://example.org/sitemap.xml
}
