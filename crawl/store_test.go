package crawl_test

import (
	"context"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/boltstore"
	"github.com/nazik-go/nazik/frontier/redisstore"
	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/internal/testweb"
)

func onDisk(w *world, path string, c crawl.Config) crawl.Config {
	store, err := boltstore.Open(path)
	require.NoError(w, err)
	c.Frontier.Store = store
	return c
}

func TestRestartKeepsScopeRobotsTxtAndPace(t *testing.T) {
	inWorld(t, sites{
		"a.test/docs/":          redirect("http://www.a.test/manual/"),
		"www.a.test/robots.txt": robotsTxt("# ours\nUser-agent: *\nCrawl-delay: 7\nDisallow: /manual/closed"),
		"www.a.test/manual/":    links("1", "/shop"),
		"www.a.test/manual/1":   links("2", "closed", "/shop"),
		"www.a.test/manual/2":   links("3"),
	}, func(w *world) {
		path := filepath.Join(w.TempDir(), "crawl.db")
		require.NoError(w, w.crawler(onDisk(w, path, crawl.Config{Scope: crawl.ScopePrefix}), "http://a.test/docs/").Close())
		all := results{}
		for range 5 {
			c := w.crawler(onDisk(w, path, crawl.Config{MaxPages: 1}))
			maps.Copy(all, w.run(c))
			require.NoError(w, c.Close())
		}
		w.asked("www.a.test", "/robots.txt /manual/ /manual/1 /manual/2 /manual/3")
		assert.Equal(w, slices.Repeat([]time.Duration{7 * time.Second}, 4), w.Gaps("www.a.test"))
		assert.ErrorContains(w, all["http://www.a.test/manual/closed"].Err, "line 4")
	})
}

func TestHostGetsAWholeGapAfterACrash(t *testing.T) {
	inWorld(t, tenPages(map[string]string{"a.test": "Crawl-delay: 7"}), func(w *world) {
		path := filepath.Join(w.TempDir(), "crawl.db")
		c := w.crawler(onDisk(w, path, crawl.Config{MaxPages: 1}), "http://a.test/")
		w.run(c)
		lease, err := c.Frontier().Next(w.Context())
		require.NoError(w, err)
		resp, err := c.Transport().Client().Get(lease.URL)
		require.NoError(w, err)
		resp.Body.Close()
		require.NoError(w, c.Close())

		assert.Len(w, w.run(w.crawler(onDisk(w, path, crawl.Config{}))), 10)
		assert.Equal(w, 7*time.Second, slices.Min(w.Gaps("a.test")))
	})
}

func TestStateOfANewerFormatIsRefused(t *testing.T) {
	inWorld(t, sites{}, func(w *world) {
		c := w.crawler(crawl.Config{}, "http://a.test/")
		require.NoError(w, c.Frontier().Share(w.Context(), "the caller's own", "crawl/2 something new"))
		assert.ErrorContains(w, c.Run(w.Context(), ignore), "this version")
		w.asked("a.test", "")
	})
}

func TestFleetSharesScopeRobotsTxtAndPace(t *testing.T) {
	const gap = 50 * time.Millisecond
	addr := testenv.StartRedis(t).Addr
	log := &testweb.Log{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			robotsTxt("User-agent: *\nCrawl-delay: 0.05\nDisallow: /3")(w, r)
		} else {
			links(append(numbered("/%d", 10), "http://other.test/")...)(w, r)
		}
	})}
	server, err := testweb.Start(log)
	require.NoError(t, err)
	defer server.Close()
	w := &world{t, log, server.Base()}

	var fleet []*crawl.Crawler
	for range 3 {
		client := redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true})
		t.Cleanup(func() { client.Close() })
		store, err := redisstore.Open(t.Context(), client, redisstore.Config{})
		require.NoError(t, err)
		fleet = append(fleet, w.crawler(crawl.Config{
			Fetch: fetch.Config{Delay: fetch.NoDelay}, Frontier: frontier.Config{Store: store}, MaxPages: 20,
		}))
	}
	// The limit makes each member do a third of the work.
	_, err = fleet[0].Add(t.Context(), numbered("http://h%d.test/", 6)...)
	require.NoError(t, err)
	var running sync.WaitGroup
	var fetched atomic.Int64
	for _, c := range fleet {
		running.Go(func() {
			assert.NoError(t, c.Run(t.Context(), func(_ context.Context, r *crawl.Result) error {
				if r.Kind == crawl.Fetched {
					fetched.Add(1)
				}
				return nil
			}))
		})
	}
	running.Wait()
	assert.EqualValues(t, 60, fetched.Load())
	for _, host := range numbered("h%d.test", 6) {
		w.asked(host, "/robots.txt / /0 /1 /2 /4 /5 /6 /7 /8 /9")
		assert.GreaterOrEqual(t, slices.Min(w.Gaps(host)), gap)
	}
	w.asked("other.test", "")
}
