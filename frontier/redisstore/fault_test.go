package redisstore_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/redisstore"
	"github.com/nazik-go/nazik/frontier/storetest"
	"github.com/nazik-go/nazik/internal/testenv"
)

func TestConformanceWhenEveryCallIsSentTwice(t *testing.T) {
	t.Parallel()
	client := start(t)
	client.AddHook(hook(func(cmds []redis.Cmder, send func() error) error {
		if cmds[0].Name() == "evalsha" {
			_ = send()
		}
		return send()
	}))
	storetest.Run(t, func(t *testing.T) frontier.Store {
		return open(t, client, redisstore.Config{Prefix: t.Name(), Shards: 2})
	})
}

// A lossyConn breaks after the server has answered, when told to.
type lossyConn struct {
	net.Conn
	lose *atomic.Bool
}

func (c lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.lose.CompareAndSwap(true, false) {
		c.Close()
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

func TestLostReplies(t *testing.T) {
	t.Parallel()
	var lose atomic.Bool
	client := redis.NewClient(&redis.Options{
		Addr: testenv.StartRedis(t).Addr,
		Dialer: func(_ context.Context, network, addr string) (net.Conn, error) {
			conn, err := net.Dial(network, addr)
			return lossyConn{conn, &lose}, err
		},
	})
	defer client.Close()
	f := join(t, nil, frontier.Config{Store: open(t, client, redisstore.Config{Shards: 1})})
	add(t, f, pages(0, 1, 2))

	lose.Store(true)
	assert.Equal(t, frontier.Added{New: 3, Seen: 1}, add(t, f, pages(0, 4, 2)))
	lose.Store(true)
	l := next(t, f)
	assert.Equal(t, 1, stats(t, f).Leased)
	lose.Store(true)
	require.NoError(t, l.Done(t.Context(), frontier.Outcome{Links: []frontier.Item{{URL: "no URL"}}}))
	s := stats(t, f)
	assert.Equal(t, frontier.Counts{Queued: 3, Done: 1}, s.Counts)
	assert.Equal(t, map[frontier.Reason]int{frontier.InvalidURL: 1}, s.Refused)
}

func TestFullMemory(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), start(t)
	f := join(t, client, frontier.Config{})
	add(t, f, pages(0, 20, 2))
	require.NoError(t, client.ConfigSet(ctx, "maxmemory", "1").Err())

	f = join(t, client, frontier.Config{})
	_, err := f.Add(ctx, pages(20, 22, 2)...)
	require.ErrorIs(t, err, redisstore.ErrFull)
	require.ErrorIs(t, f.Share(ctx, "x"), redisstore.ErrFull)
	l := next(t, f)
	require.ErrorIs(t, l.Done(ctx, frontier.Outcome{Links: pages(20, 22, 2)}), redisstore.ErrFull)
	require.NoError(t, l.Release(ctx, frontier.Outcome{}))
	require.NoError(t, next(t, f).Done(ctx, frontier.Outcome{Links: pages(0, 20, 2)}), "known links need no memory")
	assert.Equal(t, frontier.Counts{Queued: 19, Done: 1}, stats(t, f).Counts)

	require.NoError(t, f.DropHost(ctx, "h0.test"))
	require.NoError(t, f.DropHost(ctx, "h1.test"))
	assert.Empty(t, client.Keys(ctx, "*:queue").Val())
	assert.Empty(t, client.Keys(ctx, "*:seen").Val())
}

func TestCallsWaitOutARestart(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	f := join(t, connect(t, server.Addr), frontier.Config{})
	add(t, f, pages(0, 10, 3))
	l := next(t, f)
	server.Kill()
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(t, l.Done(t.Context(), frontier.Outcome{Links: pages(10, 20, 3)})) })
	time.Sleep(300 * time.Millisecond)
	server.Start()
	wg.Wait()
	assert.Equal(t, frontier.Counts{Queued: 19, Done: 1}, stats(t, f).Counts)
}

func TestOutageAndLostData(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	client := connect(t, server.Addr)
	impatient := join(t, nil, frontier.Config{Store: open(t, client, redisstore.Config{MaxOutage: time.Millisecond})})
	f := join(t, client, frontier.Config{})
	add(t, f, pages(0, 10, 3))

	server.Kill()
	_, err := impatient.Stats(t.Context())
	require.ErrorContains(t, err, "refused")

	server.Start()
	_, err = f.Next(t.Context())
	assert.ErrorContains(t, err, "has lost keys", "an emptied server is not a drained frontier")
}

func TestContextEndsACallThatHangs(t *testing.T) {
	t.Parallel()
	addr := testenv.StartRedis(t).Addr
	client := redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: -1})
	defer client.Close()
	f := join(t, client, frontier.Config{MaxURLs: 100})
	add(t, f, pages(0, 1, 1))
	admin := connect(t, addr)
	require.NoError(t, admin.Do(t.Context(), "CLIENT", "PAUSE", 3_600_000, "WRITE").Err())

	for name, call := range map[string]func(context.Context) error{
		"Add":  func(ctx context.Context) error { _, err := f.Add(ctx, pages(1, 2, 1)...); return err },
		"Next": func(ctx context.Context) error { _, err := f.Next(ctx); return err },
		"Open": func(ctx context.Context) error {
			_, err := redisstore.Open(ctx, client, redisstore.Config{})
			return err
		},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		assert.ErrorIs(t, call(ctx), context.DeadlineExceeded, name)
		cancel()
	}
	require.NoError(t, admin.ClientUnpause(t.Context()).Err())
	l := next(t, f)
	assert.Equal(t, "https://h0.test/0", l.URL)
	assert.Zero(t, l.Tries, "the abandoned Next cost nothing")
}

// After a failover the server may have forgotten a lease and given the host to
// another. A counter would give that one the same token.
func TestRolledBackLeaseIsFenced(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), start(t)
	var log bytes.Buffer
	a := join(t, nil, frontier.Config{Store: open(t, client, redisstore.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})})
	add(t, a, pages(0, 1, 1))
	dumps := map[string]string{}
	for _, key := range client.Keys(ctx, "*").Val() {
		dumps[key] = client.Dump(ctx, key).Val()
	}
	forgotten := next(t, a)
	require.NoError(t, client.FlushAll(ctx).Err())
	for key, dump := range dumps {
		require.NoError(t, client.Restore(ctx, key, 0, dump).Err())
	}
	h, err := a.HostStats(ctx, "h0.test")
	require.NoError(t, err)
	assert.Equal(t, 1, h.Queued)
	assert.Contains(t, log.String(), "earlier state")
	current := next(t, join(t, client, frontier.Config{}))
	assert.ErrorIs(t, forgotten.Done(ctx, frontier.Outcome{}), frontier.ErrLeaseExpired)
	assert.NoError(t, current.Done(ctx, frontier.Outcome{}))
}

func TestClusterFailover(t *testing.T) {
	t.Parallel()
	ctx, addrs := t.Context(), testenv.StartRedisCluster(t)
	_, bus, _ := net.SplitHostPort(testenv.FreeAddr(t))
	addr := testenv.StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus).Addr
	master, replica := connect(t, addrs[0]), connect(t, addr)
	host, port, _ := net.SplitHostPort(addr)
	require.NoError(t, master.ConfigSet(ctx, "repl-diskless-sync-delay", "0").Err())
	for _, node := range addrs {
		require.NoError(t, connect(t, node).Do(ctx, "CLUSTER", "MEET", host, port, bus).Err())
	}
	eventually := func(f func() bool) { require.Eventually(t, f, time.Minute, 10*time.Millisecond) }
	eventually(func() bool {
		return strings.Contains(replica.ClusterInfo(ctx).Val(), "cluster_state:ok") &&
			replica.ClusterReplicate(ctx, master.ClusterMyID(ctx).Val()).Err() == nil
	})

	f := join(t, nil, frontier.Config{Store: open(t, connect(t, addrs...), redisstore.Config{Shards: 3})})
	add(t, f, pages(0, 100, 100))
	eventually(func() bool {
		sent, got := master.InfoMap(ctx, "replication"), replica.InfoMap(ctx, "replication")
		return got.Item("Replication", "master_link_status") == "up" &&
			got.Item("Replication", "master_repl_offset") == sent.Item("Replication", "master_repl_offset")
	})
	_ = master.ShutdownNoSave(ctx).Err() // the reply is a closed connection
	require.NoError(t, replica.Do(ctx, "CLUSTER", "FAILOVER", "TAKEOVER").Err())
	assert.Equal(t, frontier.Added{New: 100, Seen: 100}, add(t, f, pages(0, 200, 100)))
}
