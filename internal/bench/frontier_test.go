package bench

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gocolly/colly/v2"
	"github.com/gocolly/colly/v2/queue"
	"github.com/gocolly/colly/v2/storage"
	"github.com/nazik-go/nazik/frontier"
	"github.com/stretchr/testify/require"
)

// frontierURLs returns n URLs of about 75 bytes, each on a random host.
func frontierURLs(n, hosts int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	urls := make([]string, n)
	for i := range urls {
		urls[i] = boltURL(random.IntN(hosts), i)
	}
	return urls
}

// A frontierQueue adds URLs one call at a time, and then takes and finishes all.
type frontierQueue struct {
	add   func(url string) error
	drain func() (int, error)
}

func frontierNazik(b *testing.B) frontierQueue {
	ctx := b.Context()
	f, err := frontier.New(frontier.Config{})
	require.NoError(b, err)
	return frontierQueue{
		add: func(url string) error {
			_, err := f.Add(ctx, frontier.Item{URL: url})
			return err
		},
		drain: func() (n int, err error) {
			for ; err == nil; n++ {
				var l *frontier.Lease
				if l, err = f.Next(ctx); errors.Is(err, frontier.ErrDrained) {
					return n, nil
				} else if err == nil {
					err = l.Done(ctx, frontier.Outcome{})
				}
			}
			return n, err
		},
	}
}

// frontierColly does the least that colly's queue and visited set allow: it
// leaves out Queue.Run's goroutines, and the two further parses of each URL
// that Collector makes on the way to its hash.
func frontierColly(b *testing.B) frontierQueue {
	collector, stored, visited := colly.NewCollector(), &queue.InMemoryQueueStorage{}, &storage.InMemoryStorage{}
	q, err := queue.New(1, stored)
	require.NoError(b, err)
	require.NoError(b, visited.Init())
	return frontierQueue{
		add: func(url string) error {
			h := fnv.New64a()
			_, _ = io.WriteString(h, url)
			if seen, err := visited.IsVisited(h.Sum64()); seen || err != nil {
				return err
			}
			return errors.Join(visited.Visited(h.Sum64()), q.AddURL(url))
		},
		drain: func() (n int, err error) {
			for ; err == nil; n++ {
				var request []byte
				if request, err = stored.GetRequest(); request == nil {
					break
				}
				_, err = collector.UnmarshalRequest(request)
			}
			return n, err
		},
	}
}

func frontierHeap() float64 {
	runtime.GC()
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

type frontierCost struct{ cpu, queued, done float64 }

func (c *frontierCost) measure(b *testing.B, create func(*testing.B) frontierQueue, urls []string) {
	empty := frontierHeap()
	q := create(b)
	start := cpuTime()
	for _, url := range urls {
		if err := q.add(url); err != nil {
			b.Fatal(err)
		}
	}
	c.cpu += float64(cpuTime() - start)
	c.queued += frontierHeap() - empty
	start = cpuTime()
	n, err := q.drain()
	c.cpu += float64(cpuTime() - start)
	c.done += frontierHeap() - empty
	require.NoError(b, err)
	require.Equal(b, len(urls), n)
	runtime.KeepAlive(q)
	runtime.KeepAlive(urls)
}

// BenchmarkFrontierMemory compares the CPU time of adding, taking and finishing
// a URL, and the heap for each URL when all are queued and when all are done.
//
//	go test -run '^$' -bench FrontierMemory -benchtime 3x
func BenchmarkFrontierMemory(b *testing.B) {
	for _, size := range []struct{ urls, hosts int }{{10_000, 10}, {300_000, 1}, {300_000, 1000}, {1_000_000, 1000}, {300_000, 30_000}} {
		b.Run(fmt.Sprintf("urls=%d/hosts=%d", size.urls, size.hosts), func(b *testing.B) {
			urls := frontierURLs(size.urls, size.hosts)
			var ours, peer frontierCost
			for b.Loop() {
				ours.measure(b, frontierNazik, urls)
				peer.measure(b, frontierColly, urls)
			}
			n := float64(b.N * len(urls))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peer.cpu/ours.cpu, "x-colly-rate")
			for name, c := range map[string]frontierCost{"nazik": ours, "colly": peer} {
				b.ReportMetric(c.cpu/n, name+"-ns/URL")
				b.ReportMetric(c.queued/n, name+"-B/queued")
				b.ReportMetric(c.done/n, name+"-B/done")
			}
		})
	}
}

// frontierPace has that many workers visit 1,000 hosts that rest for a second
// each, and reports the share of the permitted rate that they reach.
func frontierPace(b *testing.B, c frontier.Config, workers int) {
	const hosts, rounds = 1000, 6
	f, err := frontier.New(c)
	require.NoError(b, err)
	defer f.Close()
	var items []frontier.Item
	for i := range hosts * rounds {
		items = append(items, frontier.Item{URL: boltURL(i%hosts, i)})
	}
	_, err = f.Add(b.Context(), items...)
	require.NoError(b, err)

	var (
		last   sync.Map // host -> time.Time
		gaps   atomic.Int64
		wg     sync.WaitGroup
		before = cpuTime()
	)
	for range workers {
		wg.Go(func() {
			for {
				l, err := f.Next(b.Context())
				if err == nil {
					now := time.Now()
					if previous, ok := last.Swap(l.Host, now); ok {
						gaps.Add(int64(now.Sub(previous.(time.Time))))
					}
					err = l.Done(b.Context(), frontier.Outcome{HostFree: now.Add(time.Second)})
				}
				if err != nil {
					if !errors.Is(err, frontier.ErrDrained) {
						b.Error(err)
					}
					return
				}
			}
		})
	}
	wg.Wait()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(hosts*(rounds-1)*time.Second)/float64(gaps.Load()), "%-of-permitted")
	b.ReportMetric(float64((cpuTime()-before).Microseconds())/(hosts*rounds), "cpu-µs/lease")
}

// BenchmarkFrontierPace shows how soon a host is handed out once it is free.
//
//	go test -run '^$' -bench FrontierPace -benchtime 1x
func BenchmarkFrontierPace(b *testing.B) {
	for _, workers := range []int{1, 1000} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			for b.Loop() {
				frontierPace(b, frontier.Config{}, workers)
			}
		})
	}
}
