package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-resty/resty/v2"
	"github.com/gocolly/colly/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/fetch"
)

// fetchColly is the recipe for colly. Its own robots.txt check stays off.
func fetchColly(t *fetch.Transport) *colly.Collector {
	c := colly.NewCollector(colly.Async())
	c.WithTransport(t)
	c.SetRequestTimeout(0) // its ten seconds would count the wait for a turn
	return c
}

// fetchResty is the recipe for resty. Its own retries stay off.
func fetchResty(t *fetch.Transport) *resty.Client {
	return resty.New().SetTransport(t)
}

// fetchPages is enough that the last one waits longer than colly's timeout.
const fetchPages = 12

// fetchRecipeSite returns a transport to a site that tells the libraries' own
// names from ours, and judges each request. The function checks that all came.
func fetchRecipeSite(t *testing.T) (transport *fetch.Transport, judge func()) {
	start := time.Now()
	var arrived atomic.Int64
	site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, time.Duration(arrived.Add(1)-1)*2*time.Second, time.Since(start))
		assert.Equal(t, fetchAgent, r.UserAgent())
		assert.NotEqual(t, "/private", r.URL.Path)
		switch r.URL.Path {
		case "/robots.txt":
			_, _ = io.WriteString(w, "User-agent: *\nAllow: /\n\nUser-agent: benchbot\nDisallow: /private\nCrawl-delay: 2\n")
		case "/":
			_, _ = io.WriteString(w, `<html><a href="/private">closed</a>`)
			for i := range fetchPages {
				fmt.Fprintf(w, `<a href="/%d">open</a>`, i)
			}
		}
	})
	base := httptest.NewTestServer(t, site).Client().Transport.(*http.Transport)
	transport, err := fetch.NewTransport(fetch.Config{UserAgent: fetchAgent, AllowPrivate: true, Base: base})
	require.NoError(t, err)
	t.Cleanup(transport.CloseIdleConnections)
	return transport, func() { assert.EqualValues(t, 2+fetchPages, arrived.Load()) }
}

func TestFetchUnderColly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport, judge := fetchRecipeSite(t)
		c := fetchColly(transport)
		c.OnHTML("a[href]", func(e *colly.HTMLElement) { assert.NoError(t, e.Request.Visit(e.Attr("href"))) })
		errs := make(chan error, 1+fetchPages)
		c.OnError(func(_ *colly.Response, err error) { errs <- err })
		require.NoError(t, c.Visit("http://site.test/"))
		c.Wait()

		require.Len(t, errs, 1)
		assert.ErrorIs(t, <-errs, fetch.ErrDisallowed)
		judge()
	})
}

func TestFetchUnderResty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport, judge := fetchRecipeSite(t)
		client := fetchResty(transport)
		resp, err := client.R().Get("http://site.test/")
		require.NoError(t, err)
		assert.Contains(t, resp.String(), "closed")

		_, err = client.R().Get("http://site.test/private")
		assert.ErrorIs(t, err, fetch.ErrDisallowed)
		var wg sync.WaitGroup
		for i := range fetchPages {
			wg.Go(func() {
				_, err := client.R().Get(fmt.Sprint("http://site.test/", i))
				assert.NoError(t, err)
			})
		}
		wg.Wait()
		judge()
	})
}
