package fetch

import (
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// crowd visits so many other hosts that a small cache forgets the rest.
func (r robot) crowd(n int) {
	for i := range n {
		r.get(fmt.Sprintf("http://h%d.test/other", i))
	}
}

func TestTheCacheKeepsItsBudgetAndWhatWasUsedLast(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle(robotsPath, rules(strings.Repeat("Disallow: /something\n", 500)))
		r := w.robot(Config{MaxCacheBytes: 200 << 10, Delay: NoDelay})
		for i := range 100 {
			r.get(fmt.Sprintf("http://h%d.test/", i))
			r.get("http://often.test/")
			assert.LessOrEqual(w, r.Stats().CacheBytes, int64(200<<10))
		}
		assert.Less(w, r.Stats().Hosts, 20)
		assert.EqualValues(w, 1, r.HostStats("often.test").Robots)
		assert.Empty(w, r.cache.waits.until)
	})
}

func TestAFileLargerThanTheCacheIsStillFetchedOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.robot(Config{MaxCacheBytes: 1}).all("https://a.test/1", "https://a.test/2")
		w.saw("0s a.test/robots.txt", "0s a.test/1", "1s a.test/2")
	})
}

func TestEvictionNeverShortensAWait(t *testing.T) {
	type wait struct {
		robots, page http.HandlerFunc
		least        time.Duration
	}
	eachInWorld(t, map[string]wait{
		"our gap":     {status(404), text(""), 500 * ms},
		"Crawl-delay": {rules("Crawl-delay: 3000"), text(""), 3000 * sec},
		"Retry-After": {status(404), status(429, "Retry-After", "3000"), 3000 * sec},
	}, func(w *world, c wait) {
		w.handle("a.test/robots.txt", c.robots)
		w.handle("/p", c.page)
		r := w.robot(Config{MaxCacheBytes: 5000, Delay: 500 * ms})
		_ = r.try(w.Context(), "http://a.test/p")
		r.crowd(minSweep + 100)
		require.NotContains(w, r.cache.hosts, "a.test")
		assert.GreaterOrEqual(w, r.HostStats("a.test").Free.Sub(w.start), c.least)
		assert.GreaterOrEqual(w, w.busy(r.try(WithoutWait(w.Context()), "http://a.test/p")), c.least)
	})
}

func TestEvictionKeepsAnOriginsBackoffToItself(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle("a.test:81/robots.txt", status(500))
		r := w.robot(Config{MaxCacheBytes: 5000, Delay: NoDelay})
		var before, after *RobotsError
		require.ErrorAs(w, r.try(w.Context(), "http://a.test:81/"), &before)
		r.crowd(10)
		require.NotContains(w, r.cache.hosts, "a.test")
		require.ErrorAs(w, r.try(w.Context(), "http://a.test:81/"), &after)
		assert.Equal(w, before.RetryAt, after.RetryAt)
		assert.NoError(w, r.try(WithoutWait(w.Context()), "http://a.test/"))
		assert.EqualValues(w, 1, r.Stats().Failed)
	})
}

func TestForgettingOneOriginOfAHostKeepsItsWait(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle("a.test:81/robots.txt", rules("Crawl-delay: 50"))
		r := w.robot(Config{MaxCacheBytes: 5000})
		r.get("http://a.test/")
		r.get("http://a.test:81/")
		for i := range 10 {
			r.get(fmt.Sprintf("http://h%d.test/", i))
			assert.Equal(w, 101*sec, w.busy(r.try(WithoutWait(w.Context()), "http://a.test/")))
		}
		assert.Len(w, r.cache.hosts["a.test"].origins, 1)
	})
}

func TestWaitsThatAreOverAreForgotten(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.robot(Config{MaxCacheBytes: 5000, Wrap: offline(func(*http.Request) (*http.Response, error) {
			time.Sleep(5 * ms)
			return &http.Response{StatusCode: http.StatusNotFound}, nil
		})})
		r.crowd(4 * minSweep)
		assert.LessOrEqual(w, len(r.cache.waits.until), minSweep+1)
	})
}

func TestAMillionWaitsAreSmall(t *testing.T) {
	heap := func() float64 {
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc)
	}
	const hosts = 1_000_000
	w, at, before := newWaits(), time.Now().Add(day), heap()
	for i := range hosts {
		w.keep("www.site"+strconv.Itoa(i)+".example.com", at)
	}
	each := (heap() - before) / hosts
	t.Logf("%.1f bytes each", each)
	assert.Less(t, each, 50.0)
	assert.True(t, at.Equal(w.take("www.site0.example.com")))
}
