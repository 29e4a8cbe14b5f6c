package testenv

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Redis is a running redis-server, or the program that NAZIK_REDIS_SERVER
// names, such as valkey-server.
type Redis struct {
	Addr string

	tb   testing.TB
	args []string
	kill func()
}

// StartRedis starts Redis on loopback, with more options if given. By default
// it keeps nothing on disk.
func StartRedis(tb testing.TB, options ...string) *Redis {
	tb.Helper()
	r := &Redis{Addr: FreeAddr(tb), tb: tb}
	r.args = append([]string{"--bind", "127.0.0.1", "--port", portOf(r.Addr), "--dir", tb.TempDir(), "--save", ""}, options...)
	r.Start()
	return r
}

// Kill ends the server without warning.
func (r *Redis) Kill() { r.kill() }

// Start starts a killed server again, with the same address and folder.
func (r *Redis) Start() {
	r.tb.Helper()
	r.kill = Serve(r.tb, r.Addr, cmp.Or(os.Getenv("NAZIK_REDIS_SERVER"), "redis-server"), r.args...)
	await(r.tb, r.Addr, "PING", "+PONG")
}

// StartRedisCluster starts three masters, each with a third of the slots, and
// returns their addresses.
func StartRedisCluster(tb testing.TB) []string {
	tb.Helper()
	var addrs []string
	for i := range 3 {
		bus := portOf(FreeAddr(tb))
		addr := StartRedis(tb, "--cluster-enabled", "yes", "--cluster-port", bus).Addr
		await(tb, addr, fmt.Sprint("CLUSTER ADDSLOTSRANGE ", i*16384/3, (i+1)*16384/3-1), "+OK\r\n+OK")
		await(tb, addr, fmt.Sprint("CLUSTER SET-CONFIG-EPOCH ", i+1), "+OK\r\n+OK")
		for _, other := range addrs {
			await(tb, other, "CLUSTER MEET 127.0.0.1 "+portOf(addr)+" "+bus, "+OK\r\n+OK")
		}
		addrs = append(addrs, addr)
	}
	for _, addr := range addrs {
		await(tb, addr, "CLUSTER INFO", "cluster_state:ok")
	}
	return addrs
}

func portOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

// await sends a command until its reply, followed by that to QUIT, holds want.
// Inline commands spare every other package's tests a Redis client.
func await(tb testing.TB, addr, command, want string) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", addr)
		require.NoError(tb, err)
		_, _ = io.WriteString(conn, command+"\r\nQUIT\r\n")
		reply, _ := io.ReadAll(conn)
		conn.Close()
		if strings.Contains(string(reply), want) {
			return
		}
		require.True(tb, time.Now().Before(deadline), "%s: %s", command, reply)
	}
}
