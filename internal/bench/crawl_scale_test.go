package bench

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/boltstore"
	"github.com/nazik-go/nazik/frontier/redisstore"
	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/internal/testweb"
)

const crawlHosts = 1000

// crawlTree serves each host 1,000 pages. Each links to two new ones and to
// eighteen that are known.
func crawlTree(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/robots.txt" {
		fmt.Fprint(w, "User-agent: *\nDisallow: /private/\n")
		return
	}
	n, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/articles/2027/some-title-"))
	page := fmt.Appendf(nil, "<!doctype html><title>Page %d</title>", n)
	for i := range 20 {
		to := 2*n + 1 + i
		if i >= 2 {
			to = n * i / 20
		}
		if 0 < to && to < 1000 {
			page = fmt.Appendf(page, `<a href="/articles/2027/some-title-%d">link</a>`, to)
		}
	}
	_, _ = w.Write(page)
}

func crawlStore(b *testing.B, name string) (store frontier.Store) {
	var err error
	switch name {
	case "bbolt":
		store, err = boltstore.Open(filepath.Join(b.TempDir(), "crawl.db"))
	case "redis":
		client := redis.NewClient(&redis.Options{Addr: testenv.StartRedis(b).Addr, ContextTimeoutEnabled: true})
		b.Cleanup(func() { client.Close() })
		store, err = redisstore.Open(b.Context(), client, redisstore.Config{})
	}
	require.NoError(b, err)
	return store
}

func newTreeCrawler(b *testing.B, h http.Handler, store string, delay time.Duration) *crawl.Crawler {
	server, err := testweb.Start(h)
	require.NoError(b, err)
	b.Cleanup(func() { server.Close() })
	c, err := crawl.New(crawl.Config{
		Fetch:    fetch.Config{UserAgent: crawlAgent, Delay: delay, AllowPrivate: true, Base: server.Base()},
		Frontier: frontier.Config{Store: crawlStore(b, store)},
	})
	require.NoError(b, err)
	b.Cleanup(func() { c.Close() })
	_, err = c.Add(b.Context(), crawlSeeds(crawlHosts)...)
	require.NoError(b, err)
	return c
}

// BenchmarkCrawlPace crawls 1,000 hosts for 30 seconds at the default delay,
// and takes the rate from the gaps between pages as the servers saw them.
func BenchmarkCrawlPace(b *testing.B) {
	const window = 30 * time.Second
	for _, store := range []string{"memory", "bbolt", "redis"} {
		b.Run(store, func(b *testing.B) {
			for b.Loop() {
				log := &testweb.Log{Handler: http.HandlerFunc(crawlTree)}
				c := newTreeCrawler(b, log, store, 0)
				ctx, cancel := context.WithTimeout(b.Context(), window)
				err := c.Run(ctx, func(_ context.Context, r *crawl.Result) error { return r.Err })
				cancel()
				require.Equal(b, context.DeadlineExceeded, err)

				var gaps []time.Duration
				var sum time.Duration
				for _, seed := range crawlSeeds(crawlHosts) {
					ofHost := log.Gaps(fetch.HostOf(seed))
					require.Greater(b, len(ofHost), 20, seed)
					for _, gap := range ofHost[1:] {
						gaps, sum = append(gaps, gap), sum+gap
					}
				}
				require.GreaterOrEqual(b, slices.Min(gaps), time.Second)
				b.ReportMetric(100*float64(len(gaps))/sum.Seconds(), "%-of-permitted")
				b.ReportMetric(slices.Min(gaps).Seconds(), "least-gap-s")
			}
		})
	}
}

// BenchmarkCrawlMillion crawls a million pages on bbolt. The heap is sampled
// with its garbage, and includes the server's.
func BenchmarkCrawlMillion(b *testing.B) {
	const pages = crawlHosts * 1000
	for b.Loop() {
		c := newTreeCrawler(b, http.HandlerFunc(crawlTree), "bbolt", fetch.NoDelay)
		var (
			mu     sync.Mutex
			done   int
			peak   uint64
			tenths = []time.Time{time.Now()}
			heap   = []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		)
		require.NoError(b, c.Run(b.Context(), func(_ context.Context, r *crawl.Result) error {
			mu.Lock()
			defer mu.Unlock()
			if done++; done%(pages/10) == 0 {
				tenths = append(tenths, time.Now())
			}
			if done%100 == 0 {
				metrics.Read(heap)
				peak = max(peak, heap[0].Value.Uint64())
			}
			return r.Err
		}))
		require.Equal(b, pages, done)
		rate := func(tenth int) float64 { return pages / 10 / tenths[tenth].Sub(tenths[tenth-1]).Seconds() }
		b.ReportMetric(float64(peak)/(1<<20), "peak-heap-MiB")
		b.ReportMetric(rate(2), "second-tenth-pages/s")
		b.ReportMetric(rate(10), "last-tenth-pages/s")
	}
}
