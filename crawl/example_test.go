package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/meta"
)

// exampleSite serves a few pages on loopback.
func exampleSite() *httptest.Server {
	pages := map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /private",
		"/":           `<title>Home</title><a href=/draft></a><a href=/private></a><a href=/prices></a>`,
		"/draft":      `<title>Draft</title><meta name=robots content=noindex><a href=/gone></a>`,
		"/prices":     `<title>Prices</title><meta name=robots content=noarchive><p>Two coins.`,
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; ok {
			_, _ = io.WriteString(w, page)
		} else {
			http.NotFound(w, r)
		}
	}))
}

// A real crawl needs only UserAgent. The rest lets the examples reach their
// own server, and at full speed.
var exampleFetch = fetch.Config{UserAgent: "mybot/1.0 (+https://example.org/bot)", AllowPrivate: true, Delay: fetch.NoDelay}

func Example() {
	site := exampleSite()
	defer site.Close()
	ctx := context.Background()

	c, err := crawl.New(crawl.Config{Fetch: exampleFetch})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Add(ctx, site.URL); err != nil {
		log.Fatal(err)
	}
	err = c.Run(ctx, func(_ context.Context, r *crawl.Result) error {
		title, _ := r.Title()
		fmt.Printf("%s %s %q\n", r.Kind, strings.TrimPrefix(r.URL, site.URL), title)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// fetched / "Home"
	// fetched /draft ""
	// disallowed /private ""
	// fetched /prices "Prices"
	// failed /gone ""
}

// A page that says noarchive may be indexed, but no copy of it may be kept.
func ExampleResult() {
	site := exampleSite()
	defer site.Close()
	ctx := context.Background()

	c, err := crawl.New(crawl.Config{Fetch: exampleFetch, Page: meta.Options{Text: true}})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Add(ctx, site.URL+"/prices"); err != nil {
		log.Fatal(err)
	}
	err = c.Run(ctx, func(_ context.Context, r *crawl.Result) error {
		fmt.Println(r.Text())
		if _, err := r.Body(); errors.Is(err, crawl.ErrWithheld) {
			fmt.Println(err)
		}
		return crawl.Stop
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// Two coins. <nil>
	// crawl: withheld: the page says noarchive
}

// A link checker for one's own site looks behind noindex and nofollow, and
// remembers where it met each link.
func ExampleCrawler_linkChecker() {
	site := exampleSite()
	defer site.Close()
	ctx := context.Background()

	c, err := crawl.New(crawl.Config{Fetch: exampleFetch, IgnoreDirectives: true})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Add(ctx, site.URL); err != nil {
		log.Fatal(err)
	}
	var mu sync.Mutex
	foundOn, broken := map[string][]string{}, map[string]error{}
	err = c.Run(ctx, func(_ context.Context, r *crawl.Result) error {
		mu.Lock()
		defer mu.Unlock()
		// The spellings of one URL share a key, and get one Result between them.
		for _, link := range r.Links {
			key := frontier.Key(link.URL)
			foundOn[key] = append(foundOn[key], strings.TrimPrefix(r.URL, site.URL))
		}
		if r.Kind == crawl.Failed {
			broken[r.URL] = r.Err
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	for url, err := range broken {
		fmt.Printf("%s on %s: %v\n", strings.TrimPrefix(url, site.URL), foundOn[frontier.Key(url)], err)
	}
	// A host that keeps failing is parked, and its URLs get no Result.
	stats, err := c.Stats(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("not checked:", stats.Frontier.Queued+stats.Frontier.Waiting)
	// Output:
	// /gone on [/draft]: the server answered 404 Not Found
	// not checked: 0
}
