package sitemap_test

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/nazik-go/nazik/robots/sitemap"
)

func ExampleEntries() {
	// Any reader will do, such as the body of a response, gzipped or not.
	file := strings.NewReader(`<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url>
    <loc>https://example.org/</loc>
    <lastmod>2024-03-09</lastmod>
    <changefreq>daily</changefreq>
    <priority>1.0</priority>
  </url>
  <url>
    <loc>https://example.org/search?q=tea&amp;page=2</loc>
    <lastmod>2023-11</lastmod>
    <changefreq>never</changefreq>
  </url>
</urlset>`)

	for e, err := range sitemap.Entries(file) {
		if err != nil {
			fmt.Println(err)
			break
		}
		fmt.Println(e.URL, e.LastMod.Format(time.DateOnly), e.ChangeFreq, e.Priority)
	}
	// Output:
	// https://example.org/ 2024-03-09 daily 1
	// https://example.org/search?q=tea&page=2 2023-11-01 never 0.5
}

// An index lists further sitemaps. This one is cut short, so its first entry is
// followed by an error.
func ExampleEntries_index() {
	file := strings.NewReader(`<sitemapindex>
  <sitemap><loc>https://example.org/posts.xml.gz</loc></sitemap>
  <sitemap><loc>https://example.org/pa`)

	for e, err := range sitemap.Entries(file) {
		switch {
		case err != nil:
			fmt.Println(err)
		case e.Sitemap:
			fmt.Println("read next:", e.URL)
		}
	}
	// Output:
	// read next: https://example.org/posts.xml.gz
	// sitemap: line 3: the file is cut short: unexpected EOF
}

// A feed poller remembers the entries that it has seen.
func ExampleEntries_feed() {
	feed := strings.NewReader(`<rss><channel>
  <item><title>Tea &amp; cake</title><link>https://example.org/menu</link><guid>menu-2</guid></item>
  <item><title>Tea</title><link>https://example.org/menu</link><guid>menu-1</guid></item>
</channel></rss>`)
	seen := map[string]bool{"menu-1": true}

	for e, err := range sitemap.Entries(feed) {
		if err != nil {
			fmt.Println(err)
			break
		}
		if key := cmp.Or(e.ID, e.URL); !seen[key] {
			seen[key] = true
			fmt.Println("new:", e.Title, e.URL)
		}
	}
	// Output: new: Tea & cake https://example.org/menu
}
