package crawl_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/internal/testweb"
)

// sites maps "host/path?query" to its page. Anything else is a 404.
type sites map[string]http.HandlerFunc

func (s sites) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if page, ok := s[r.Host+r.URL.RequestURI()]; ok {
		page(w, r)
	} else {
		http.NotFound(w, r)
	}
}

func setHeader(w http.ResponseWriter, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		w.Header().Set(pair[0], pair[1])
	}
}

func typed(contentType, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		setHeader(w, append(header, "Content-Type", contentType)...)
		_, _ = io.WriteString(w, body)
	}
}

func page(body string, header ...string) http.HandlerFunc { return typed("text/html", body, header...) }

func robotsTxt(body string) http.HandlerFunc { return typed("text/plain", body) }

func anchors(urls ...string) string {
	var b strings.Builder
	for _, url := range urls {
		fmt.Fprintf(&b, `<a href="%s">a link</a>`, url)
	}
	return b.String()
}

func links(urls ...string) http.HandlerFunc { return page(anchors(urls...)) }

func numbered(format string, n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf(format, i))
	}
	return urls
}

func redirect(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// inTurn answers with each page once, and with the last from then on.
func inTurn(pages ...http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		next := pages[0]
		if len(pages) > 1 {
			pages = pages[1:]
		}
		mu.Unlock()
		next(w, r)
	}
}

// A world is a web in memory, on synctest's clock.
type world struct {
	*testing.T
	*testweb.Log
	base *http.Transport
}

func inWorld(t *testing.T, web http.Handler, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		log := &testweb.Log{Handler: web}
		test(&world{t, log, httptest.NewTestServer(t, log).Client().Transport.(*http.Transport)})
	})
}

func (w *world) fetchConfig(c fetch.Config) fetch.Config {
	c.UserAgent, c.Base, c.AllowPrivate = "testbot/1.0", w.base, true
	return c
}

func (w *world) crawler(c crawl.Config, seeds ...string) *crawl.Crawler {
	w.Helper()
	if c.Transport == nil {
		c.Fetch = w.fetchConfig(c.Fetch)
	}
	crawler, err := crawl.New(c)
	require.NoError(w, err)
	w.Cleanup(func() { assert.NoError(w, crawler.Close()) })
	_, err = crawler.Add(w.Context(), seeds...)
	require.NoError(w, err)
	return crawler
}

// results are those of a run, by URL.
type results map[string]*crawl.Result

// run fails the test if a URL has two results.
func (w *world) run(c *crawl.Crawler) results {
	w.Helper()
	var mu sync.Mutex
	got := results{}
	require.NoError(w, c.Run(w.Context(), func(_ context.Context, r *crawl.Result) error {
		mu.Lock()
		defer mu.Unlock()
		_, twice := got[r.URL]
		assert.False(w, twice, "two results for %s", r.URL)
		got[r.URL] = r
		return nil
	}))
	return got
}

func (w *world) crawl(c crawl.Config, seeds ...string) (results, crawl.Stats) {
	w.Helper()
	crawler := w.crawler(c, seeds...)
	return w.run(crawler), w.stats(crawler)
}

func (w *world) stats(c *crawl.Crawler) crawl.Stats {
	w.Helper()
	stats, err := c.Stats(w.Context())
	require.NoError(w, err)
	return stats
}

// asked checks all that a host was asked for, given as paths between spaces.
func (w *world) asked(host, paths string) {
	w.Helper()
	assert.ElementsMatch(w, strings.Fields(paths), w.Paths(host), "the requests to %s", host)
}

func ignore(context.Context, *crawl.Result) error { return nil }
