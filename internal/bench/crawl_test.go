package bench

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gocolly/colly/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/internal/testweb"
)

const crawlAgent = "benchbot/1.0"

// A crawlWeb is many hosts that each have all the real pages. nginx serves
// them, so the CPU time of this process is the crawler's alone.
type crawlWeb struct {
	addr  string
	hosts int
	pages int // of each host
}

func crawlPageURL(host, page int) string {
	return fmt.Sprintf("http://h%d.test/%d.page", host, page)
}

// crawlWants tells the links between the served pages from the pages' own,
// which every crawler extracts and resolves, but which lead nowhere here.
func crawlWants(url string) bool { return strings.HasSuffix(url, ".page") }

func startCrawlWeb(b *testing.B, hosts int) crawlWeb {
	pages := testenv.Records[struct {
		Body        []byte `json:"html_b64"`
		ContentType string `json:"content_type"`
	}](b, "pages/real.jsonl.gz")
	dir, locations := b.TempDir(), ""
	for i, page := range pages {
		name := fmt.Sprint(i, ".page")
		require.NoError(b, os.WriteFile(filepath.Join(dir, name), page.Body, 0o600))
		locations += fmt.Sprintf("location = /%s { default_type %q; }\n", name, page.ContentType)
	}
	var index strings.Builder
	for i := range pages {
		fmt.Fprintf(&index, `<a href="/%d.page">page</a>`, i)
	}
	require.NoError(b, os.WriteFile(filepath.Join(dir, "index.html"), []byte(index.String()), 0o600))
	require.NoError(b, os.WriteFile(filepath.Join(dir, "robots.txt"), []byte("User-agent: *\nDisallow: /private/\n"), 0o600))
	nginx := testenv.StartNginx(b, "", fmt.Sprintf("access_log off; sendfile on; root %q;\n%s", dir, locations))
	return crawlWeb{strings.TrimPrefix(nginx.URL, "http://"), hosts, len(pages)}
}

func crawlSeeds(hosts int) (seeds []string) {
	for host := range hosts {
		seeds = append(seeds, fmt.Sprintf("http://h%d.test/", host))
	}
	return seeds
}

func (w crawlWeb) base() *http.Transport {
	base := testweb.Base(w.addr)
	base.MaxIdleConnsPerHost = w.hosts
	return base
}

// Each crawler returns how many pages it has read.

func (w crawlWeb) withNazik(b *testing.B) int64 {
	c, err := crawl.New(crawl.Config{
		Fetch:  fetch.Config{UserAgent: crawlAgent, Delay: fetch.NoDelay, AllowPrivate: true, Base: w.base()},
		Filter: func(_, url string) bool { return crawlWants(url) }, DisableFeeds: true, IgnoreDirectives: true,
	})
	require.NoError(b, err)
	defer c.Close()
	_, err = c.Add(b.Context(), crawlSeeds(w.hosts)...)
	require.NoError(b, err)
	var pages atomic.Int64
	require.NoError(b, c.Run(b.Context(), func(_ context.Context, r *crawl.Result) error {
		pages.Add(1)
		_, err := r.Title()
		return err
	}))
	return pages.Load()
}

func (w crawlWeb) withColly(b *testing.B) int64 {
	c := colly.NewCollector(colly.Async(), colly.UserAgent(crawlAgent))
	c.IgnoreRobotsTxt = false
	base := w.base()
	defer base.CloseIdleConnections()
	c.WithTransport(base)
	c.SetRequestTimeout(time.Minute)
	require.NoError(b, c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: w.hosts}))
	var pages, found atomic.Int64
	c.OnHTML("title", func(e *colly.HTMLElement) { found.Add(int64(len(e.Text))) })
	c.OnHTML("meta[name=robots]", func(e *colly.HTMLElement) { found.Add(int64(len(e.Attr("content")))) })
	c.OnHTML("a[href]", func(e *colly.HTMLElement) {
		if url := e.Request.AbsoluteURL(e.Attr("href")); crawlWants(url) {
			_ = e.Request.Visit(url) // fails for what is visited already
		}
	})
	c.OnScraped(func(*colly.Response) { pages.Add(1) })
	for _, seed := range crawlSeeds(w.hosts) {
		require.NoError(b, c.Visit(seed))
	}
	c.Wait()
	return pages.Load()
}

// withFloor knows the URLs beforehand, and only tokenizes each body.
func (w crawlWeb) withFloor(b *testing.B) int64 {
	client := http.Client{Transport: w.base()}
	defer client.CloseIdleConnections()
	var pages atomic.Int64
	var hosts sync.WaitGroup
	for host, url := range crawlSeeds(w.hosts) {
		hosts.Go(func() {
			for page := range w.pages + 1 {
				resp, err := client.Get(url)
				if !assert.NoError(b, err) {
					return
				}
				for z := html.NewTokenizer(resp.Body); z.Next() != html.ErrorToken; {
				}
				resp.Body.Close()
				pages.Add(1)
				url = crawlPageURL(host, page)
			}
		})
	}
	hosts.Wait()
	return pages.Load()
}

// BenchmarkCrawl has nazik, colly and the floor take turns at the same pages.
func BenchmarkCrawl(b *testing.B) {
	web := startCrawlWeb(b, 32)
	var cpu [3]time.Duration
	total := int64(web.hosts * (web.pages + 1))
	for b.Loop() {
		for i, crawler := range []func(*testing.B) int64{web.withNazik, web.withColly, web.withFloor} {
			runtime.GC()
			cpu[i] += cpuOf(func() { require.Equal(b, total, crawler(b)) })
		}
	}
	for i, name := range []string{"nazik", "colly", "floor"} {
		b.ReportMetric(float64(total)*float64(b.N)/cpu[i].Seconds(), name+"-pages/cpu-s")
	}
	b.ReportMetric(cpu[1].Seconds()/cpu[0].Seconds(), "x-colly")
	b.ReportMetric(100*cpu[2].Seconds()/cpu[0].Seconds(), "%-of-floor")
}
