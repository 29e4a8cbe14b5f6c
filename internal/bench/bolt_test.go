package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/boltstore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
)

var (
	boltSections = []string{"news", "blog", "products", "docs", "forum", "wiki", "2024/03", "category/garden"}
	boltWords    = []string{"how", "to", "choose", "the", "best", "winter", "bicycle", "market", "report", "city", "council", "review"}
)

// boltURL returns the n-th URL, on the given host. URLs average 75 bytes.
func boltURL(host, n int) string {
	r := rand.New(rand.NewPCG(uint64(n), 1))
	word := func() string { return boltWords[r.IntN(len(boltWords))] }
	return fmt.Sprintf("https://www.site-%d.example/%s/%s-%s-%s-%s-%d.html",
		host, boltSections[r.IntN(len(boltSections))], word(), word(), word(), word(), n)
}

// A boltSource makes calls' worth of new URLs.
type boltSource struct {
	hosts int
	page  bool // nine in ten URLs of a call are on one host, as with a page's links
	n     int
}

func (s *boltSource) next(size int) []frontier.Item {
	items := make([]frontier.Item, size)
	home := rand.IntN(s.hosts)
	for i := range items {
		host := home
		if !s.page || i%10 == 9 {
			host = rand.IntN(s.hosts)
		}
		items[i] = frontier.Item{URL: boltURL(host, s.n), Depth: 3}
		s.n++
	}
	return items
}

func boltFrontier(b *testing.B, path string) *frontier.Frontier {
	store, err := boltstore.Open(path)
	require.NoError(b, err)
	f, err := frontier.New(frontier.Config{Store: store})
	require.NoError(b, err)
	b.Cleanup(func() { f.Close() })
	return f
}

// boltPlain returns the Add of a plain layout: the URL is the key, and each
// call is one durable transaction. It keeps no queue, which favours it.
func boltPlain(b *testing.B, path string) func([]frontier.Item) error {
	db, err := bolt.Open(path, 0o600, nil)
	require.NoError(b, err)
	b.Cleanup(func() { db.Close() })
	return func(items []frontier.Item) error {
		return db.Update(func(tx *bolt.Tx) error {
			urls, err := tx.CreateBucketIfNotExists([]byte("urls"))
			for _, item := range items {
				if key := []byte(item.URL); err == nil && urls.Get(key) == nil {
					err = urls.Put(key, []byte{0, byte(item.Priority), byte(item.Depth)})
				}
			}
			return err
		})
	}
}

// BenchmarkBoltInsert fills a new frontier and a new plain layout with the same
// calls, in turns. Run it with -benchtime 1x.
func BenchmarkBoltInsert(b *testing.B) {
	for _, c := range []struct {
		name                   string
		source                 boltSource
		urls, perCall, callers int
	}{
		{"pages", boltSource{hosts: 1000, page: true}, 500_000, 50, 1},
		{"pages-one-host", boltSource{hosts: 1, page: true}, 200_000, 50, 1},
		{"pages-64-callers", boltSource{hosts: 1000, page: true}, 500_000, 50, 64},
		{"lists", boltSource{hosts: 1000}, 500_000, 1000, 1},
		{"lists-one-host", boltSource{hosts: 1}, 500_000, 1000, 1},
		{"singles", boltSource{hosts: 1000}, 10_000, 1, 1},
		{"singles-64-callers", boltSource{hosts: 1000}, 10_000, 1, 64},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, plain time.Duration
			for b.Loop() {
				dir := b.TempDir()
				f, addPlain := boltFrontier(b, filepath.Join(dir, "nazik")), boltPlain(b, filepath.Join(dir, "plain"))
				const turns = 10
				for range turns {
					calls := make([][]frontier.Item, c.urls/c.perCall/turns)
					for i := range calls {
						calls[i] = c.source.next(c.perCall)
					}
					ours += boltTime(b, calls, c.callers, func(items []frontier.Item) error {
						_, err := f.Add(b.Context(), items...)
						return err
					})
					plain += boltTime(b, calls, c.callers, addPlain)
				}
				stats, err := f.Stats(b.Context())
				require.NoError(b, err)
				require.Equal(b, c.urls, stats.Queued)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.N*c.urls)/ours.Seconds(), "nazik-URLs/s")
			b.ReportMetric(float64(b.N*c.urls)/plain.Seconds(), "plain-URLs/s")
			b.ReportMetric(plain.Seconds()/ours.Seconds(), "x-faster")
		})
	}
}

func boltTime(b *testing.B, calls [][]frontier.Item, callers int, add func([]frontier.Item) error) time.Duration {
	var wg sync.WaitGroup
	start := time.Now()
	for first := range callers {
		wg.Go(func() {
			for i := first; i < len(calls); i += callers {
				if err := add(calls[i]); err != nil {
					b.Error(err)
				}
			}
		})
	}
	wg.Wait()
	return time.Since(start)
}

// boltWatchHeap returns a function that reports the heap's peak since, garbage
// included.
func boltWatchHeap(b *testing.B) (report func()) {
	runtime.GC()
	stop, peak := make(chan struct{}), make(chan uint64)
	go func() {
		var most uint64
		for sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
			select {
			case <-stop:
				peak <- most
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() {
		close(stop)
		b.ReportMetric(float64(<-peak)/(1<<20), "peak-heap-MiB")
	}
}

// BenchmarkBoltScale queues many URLs, and opens the file again. The time to
// reopen runs up to the first lease, and is the worst of ten along the way,
// since it depends on how full the journal is. Run it with -benchtime 1x.
func BenchmarkBoltScale(b *testing.B) {
	for _, c := range []struct{ urls, hosts int }{{1e6, 1e3}, {1e7, 1e4}, {3e6, 1e6}} {
		b.Run(fmt.Sprintf("urls=%d/hosts=%d", c.urls, c.hosts), func(b *testing.B) {
			for b.Loop() {
				path, source := filepath.Join(b.TempDir(), "nazik"), boltSource{hosts: c.hosts}
				reportHeap, f := boltWatchHeap(b), boltFrontier(b, path)
				var adding, reopening time.Duration
				for tenth := 1; tenth <= 10; tenth++ {
					for source.n < c.urls/10*tenth {
						items, start := source.next(1000), time.Now()
						_, err := f.Add(b.Context(), items...)
						require.NoError(b, err)
						adding += time.Since(start)
					}
					require.NoError(b, f.Close())
					start := time.Now()
					f = boltFrontier(b, path)
					lease, err := f.Next(b.Context())
					require.NoError(b, err)
					reopening = max(reopening, time.Since(start))
					require.NoError(b, lease.Release(b.Context(), frontier.Outcome{}))
				}
				reportHeap()
				stats, err := f.Stats(b.Context())
				require.NoError(b, err)
				require.Equal(b, c.urls, stats.Queued)
				info, err := os.Stat(path)
				require.NoError(b, err)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(c.urls)/adding.Seconds(), "URLs/s")
				b.ReportMetric(float64(info.Size())/float64(c.urls), "file-B/URL")
				b.ReportMetric(reopening.Seconds()*1000, "reopen-ms")
			}
		})
	}
}

// boltWork has workers take leases and finish them with the outcome that visit
// gives, until that returns false.
func boltWork(b *testing.B, f *frontier.Frontier, workers int, visit func(*frontier.Lease) (frontier.Outcome, bool)) {
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for more := true; more; {
				lease, err := f.Next(b.Context())
				if !assert.NoError(b, err) {
					return
				}
				var outcome frontier.Outcome
				outcome, more = visit(lease)
				assert.NoError(b, lease.Done(b.Context(), outcome))
			}
		})
	}
	wg.Wait()
}

// boltSite queues the first page of 1,000 hosts, and returns the links of the
// n-th page visited: 3 new ones, and 27 that most pages of its host have.
func boltSite(b *testing.B, f *frontier.Frontier) (links func(host string, n int) []frontier.Item) {
	const hosts, menu = 1000, 27
	menus := map[string][]frontier.Item{}
	for i := range hosts {
		host := fmt.Sprintf("www.site-%d.example", i)
		for n := range menu {
			menus[host] = append(menus[host], frontier.Item{URL: boltURL(i, n)})
		}
		_, err := f.Add(b.Context(), menus[host][0])
		require.NoError(b, err)
	}
	return func(host string, n int) []frontier.Item {
		links := append(make([]frontier.Item, 0, menu+3), menus[host]...)
		for i := range 3 {
			links = append(links, frontier.Item{URL: "https://" + host + strings.TrimPrefix(boltURL(0, 3*n+i+menu), "https://www.site-0.example")})
		}
		return links
	}
}

// BenchmarkBoltPages takes and finishes a million pages, each with its links.
// The last tenth runs in turns with the second tenth of another crawl, so that
// both meet the same load; the heap is that of the two. Run it with -benchtime 1x.
func BenchmarkBoltPages(b *testing.B) {
	newCrawl := func() (visit func(pages int64) time.Duration) {
		f := boltFrontier(b, filepath.Join(b.TempDir(), "nazik"))
		links := boltSite(b, f)
		var visited atomic.Int64
		return func(pages int64) time.Duration {
			const workers = 256
			start, last := time.Now(), visited.Load()+pages-workers+1
			boltWork(b, f, workers, func(l *frontier.Lease) (frontier.Outcome, bool) {
				n := visited.Add(1)
				return frontier.Outcome{Links: links(l.Host, int(n))}, n < last
			})
			return time.Since(start)
		}
	}
	const tenth, turns = 100_000, 20
	for b.Loop() {
		reportHeap, old, young := boltWatchHeap(b), newCrawl(), newCrawl()
		old(9 * tenth)
		young(tenth)
		var last, second time.Duration
		for range turns {
			last += old(tenth / turns)
			second += young(tenth / turns)
		}
		reportHeap()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(tenth/second.Seconds(), "second-pages/s")
		b.ReportMetric(tenth/last.Seconds(), "last-pages/s")
		b.ReportMetric(second.Seconds()/last.Seconds(), "last/second")
	}
}

// BenchmarkBoltPace rests each of 1,000 hosts for a second after each page, and
// reports the share of that rate which is reached. Run it with -benchtime 1x.
func BenchmarkBoltPace(b *testing.B) {
	for b.Loop() {
		f := boltFrontier(b, filepath.Join(b.TempDir(), "nazik"))
		links, end := boltSite(b, f), time.Now().Add(15*time.Second)
		var (
			mu    sync.Mutex // guards the rest
			last  = map[string]time.Time{}
			gaps  int
			total time.Duration
		)
		boltWork(b, f, 256, func(l *frontier.Lease) (frontier.Outcome, bool) {
			mu.Lock()
			defer mu.Unlock()
			now := time.Now()
			if before, ok := last[l.Host]; ok {
				assert.GreaterOrEqual(b, now.Sub(before), time.Second)
				gaps, total = gaps+1, total+now.Sub(before)
			}
			last[l.Host] = now
			return frontier.Outcome{Links: links(l.Host, gaps), HostFree: now.Add(time.Second)}, now.Before(end)
		})
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(100*float64(gaps)/total.Seconds(), "%-of-permitted")
	}
}
