package bench

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/redisstore"
	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// A redisServer is a fresh Redis with a store in it, whose round trips are counted.
type redisServer struct {
	*redis.Client
	store *redisstore.Store
	trips atomic.Int64
}

func redisStart(b *testing.B, options ...string) *redisServer {
	s := &redisServer{Client: redis.NewClient(&redis.Options{Addr: testenv.StartRedis(b, options...).Addr})}
	b.Cleanup(func() { s.Close() })
	s.AddHook(s)
	var err error
	s.store, err = redisstore.Open(b.Context(), s.Client, redisstore.Config{})
	require.NoError(b, err)
	return s
}

func (*redisServer) DialHook(next redis.DialHook) redis.DialHook { return next }

func (s *redisServer) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		s.trips.Add(1)
		return next(ctx, cmd)
	}
}

func (s *redisServer) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		s.trips.Add(1)
		return next(ctx, cmds)
	}
}

func (s *redisServer) info(b *testing.B, section, field string) float64 {
	v, err := strconv.ParseFloat(s.InfoMap(b.Context(), section).Item(section, field), 64)
	require.NoError(b, err)
	return v
}

func (s *redisServer) cpuMicros(b *testing.B) float64 {
	return 1e6 * (s.info(b, "CPU", "used_cpu_user") + s.info(b, "CPU", "used_cpu_sys"))
}

func (s *redisServer) frontier(b *testing.B) *frontier.Frontier {
	f, err := frontier.New(frontier.Config{Store: s.store})
	require.NoError(b, err)
	b.Cleanup(func() { f.Close() })
	return f
}

// redisWork has that many workers end n leases in all.
func redisWork(b *testing.B, f *frontier.Frontier, workers, n int, links func(page int) []frontier.Item) {
	var (
		pages atomic.Int64
		wg    sync.WaitGroup
	)
	for range workers {
		wg.Go(func() {
			for page := int(pages.Add(1)); page <= n; page = int(pages.Add(1)) {
				l, err := f.Next(b.Context())
				if err == nil {
					err = l.Done(b.Context(), frontier.Outcome{Links: links(page)})
				}
				if err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
}

// BenchmarkRedisBytes reports the server's used_memory for each URL of about 75
// bytes, when all are queued and when all are done.
//
//	go test -run '^$' -bench RedisBytes -benchtime 1x
func BenchmarkRedisBytes(b *testing.B) {
	for _, size := range []struct{ urls, hosts int }{{200_000, 200}, {200_000, 20_000}, {2_000_000, 2000}} {
		b.Run(fmt.Sprintf("urls=%d/hosts=%d", size.urls, size.hosts), func(b *testing.B) {
			urls, n := frontierURLs(size.urls, size.hosts), float64(size.urls)
			for b.Loop() {
				s := redisStart(b)
				f := s.frontier(b)
				empty, cpu := s.info(b, "Memory", "used_memory"), s.cpuMicros(b)
				for part := range slices.Chunk(urls, 1000) {
					var items []frontier.Item
					for _, url := range part {
						items = append(items, frontier.Item{URL: url, Depth: 3})
					}
					added, err := f.Add(b.Context(), items...)
					require.NoError(b, err)
					require.Equal(b, len(items), added.New)
				}
				b.ReportMetric((s.info(b, "Memory", "used_memory")-empty)/n, "B/queued")
				b.ReportMetric((s.cpuMicros(b)-cpu)/n, "server-µs/add")
				if size.urls <= 200_000 {
					redisWork(b, f, 200, size.urls, func(int) []frontier.Item { return nil })
					b.ReportMetric((s.info(b, "Memory", "used_memory")-empty)/n, "B/done")
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkRedisPages leases pages and ends each with 50 links: 40 known and 5
// new ones on one host, and 5 new ones on others. The server syncs each write.
//
//	go test -run '^$' -bench RedisPages -benchtime 1x
func BenchmarkRedisPages(b *testing.B) {
	const hosts, pages = 1000, 5000
	links := make([][]frontier.Item, pages+1)
	for page := range links {
		for i := range 50 {
			host, n := page%hosts, i
			if i >= 40 {
				n = 50*page + i
			}
			if i >= 45 {
				host = n * 7919 % hosts
			}
			links[page] = append(links[page], frontier.Item{URL: boltURL(host, n), Depth: 3})
		}
	}
	for _, workers := range []int{1, 200} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			for b.Loop() {
				s := redisStart(b, "--appendonly", "yes", "--appendfsync", "always")
				f := s.frontier(b)
				for _, items := range links[:hosts] {
					_, err := f.Add(b.Context(), items[:40]...)
					require.NoError(b, err)
				}
				cpu, trips, start := s.cpuMicros(b), s.trips.Load(), time.Now()
				redisWork(b, f, workers, pages, func(page int) []frontier.Item { return links[page] })
				b.ReportMetric(pages/time.Since(start).Seconds(), "pages/s")
				b.ReportMetric(float64(s.trips.Load()-trips)/pages, "trips/page")
				b.ReportMetric((s.cpuMicros(b)-cpu)/pages, "server-µs/page")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkRedisPace is BenchmarkFrontierPace on a server that syncs each write.
//
//	go test -run '^$' -bench RedisPace -benchtime 1x
func BenchmarkRedisPace(b *testing.B) {
	for _, workers := range []int{32, 1000} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			for b.Loop() {
				frontierPace(b, frontier.Config{Store: redisStart(b, "--appendonly", "yes", "--appendfsync", "always").store}, workers)
			}
		})
	}
}
