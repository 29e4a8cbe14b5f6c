package redisstore_test

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/redisstore"
	"github.com/nazik-go/nazik/internal/testenv"
)

func init() { logging.Disable() }

// A server is a redis-server process, or the program that NAZIK_REDIS_SERVER
// names, such as valkey-server.
type server struct {
	t      *testing.T
	addr   string
	args   []string
	kill   func()
	client *redis.Client
}

func startServer(t *testing.T, args ...string) *server {
	t.Helper()
	s := &server{t: t, addr: testenv.FreeAddr(t)}
	s.args = append([]string{"--bind", "127.0.0.1", "--port", port(s.addr), "--dir", t.TempDir(), "--save", ""}, args...)
	s.client = connect(t, s.addr)
	s.start()
	return s
}

func port(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

func (s *server) start() {
	s.t.Helper()
	s.kill = testenv.Serve(s.t, s.addr, cmp.Or(os.Getenv("NAZIK_REDIS_SERVER"), "redis-server"), s.args...)
	eventually(s.t, func() bool { return s.client.Ping(context.Background()).Err() == nil })
}

func connect(t *testing.T, addr string) *redis.Client {
	c := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { c.Close() })
	return c
}

func eventually(t *testing.T, f func() bool) {
	t.Helper()
	require.Eventually(t, f, time.Minute, 5*time.Millisecond)
}

// startCluster starts three masters, each with a third of the slots.
func startCluster(t *testing.T) (*redis.ClusterClient, []*server) {
	t.Helper()
	var nodes []*server
	var addrs []string
	for i := range 3 {
		bus := port(testenv.FreeAddr(t))
		n := startServer(t, "--cluster-enabled", "yes", "--cluster-port", bus)
		require.NoError(t, n.client.ClusterAddSlotsRange(t.Context(), i*16384/3, (i+1)*16384/3-1).Err())
		require.NoError(t, n.client.Do(t.Context(), "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err())
		for _, other := range nodes {
			require.NoError(t, other.client.Do(t.Context(), "CLUSTER", "MEET", "127.0.0.1", port(n.addr), bus).Err())
		}
		nodes, addrs = append(nodes, n), append(addrs, n.addr)
	}
	for _, n := range nodes {
		eventually(t, func() bool { return strings.Contains(n.client.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	c := redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs})
	t.Cleanup(func() { c.Close() })
	return c, nodes
}

var prefixes atomic.Int32

func newPrefix() string { return fmt.Sprint("test", prefixes.Add(1)) }

func open(t *testing.T, client redis.UniversalClient, c redisstore.Config) *redisstore.Store {
	t.Helper()
	s, err := redisstore.Open(t.Context(), client, c)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func newFrontier(t *testing.T, client redis.UniversalClient, c frontier.Config) *frontier.Frontier {
	t.Helper()
	if c.Store == nil {
		c.Store = open(t, client, redisstore.Config{})
	}
	f, err := frontier.New(c)
	require.NoError(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}
