package redisstore_test

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/redisstore"
	"github.com/nazik-go/nazik/internal/testenv"
)

func TestOpenRefuses(t *testing.T) {
	t.Parallel()
	client := start(t)
	for name, c := range map[string]struct {
		existing bool
		command  []any
		config   redisstore.Config
		want     string
	}{
		"braces":          {config: redisstore.Config{Prefix: "{a}"}, want: "brace"},
		"negative shards": {config: redisstore.Config{Shards: -1}, want: "Shards is -1"},
		"too many shards": {config: redisstore.Config{Shards: 1025}, want: "Shards is 1025"},
		"negative outage": {config: redisstore.Config{MaxOutage: -5}, want: "MaxOutage"},
		"other shards":    {existing: true, config: redisstore.Config{Shards: 4}, want: "has 16 shards"},
		"newer version":   {existing: true, command: []any{"HSET", "nazik:store", "version", 2}, want: `format version "2"`},
		"lost shard":      {existing: true, command: []any{"DEL", "nazik:{0}:shard"}, want: "has lost keys"},
		"foreign string":  {command: []any{"SET", "nazik:store", "x"}, want: `"nazik:store"`},
		"foreign hash":    {command: []any{"HSET", "nazik:store", "a", "b"}, want: "does not describe a frontier"},
		"foreign queue":   {command: []any{"SET", "nazik:{0}:queue", "x"}, want: "holds something else"},
		"eviction":        {command: []any{"CONFIG", "SET", "maxmemory-policy", "allkeys-lru"}, want: "noeviction"},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, client.FlushAll(t.Context()).Err())
			require.NoError(t, client.ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru").Err())
			if c.existing {
				open(t, client, redisstore.Config{})
			}
			if c.command != nil {
				require.NoError(t, client.Do(t.Context(), c.command...).Err())
			}
			_, err := redisstore.Open(t.Context(), client, c.config)
			assert.ErrorContains(t, err, c.want)
		})
	}
	_, err := redisstore.Open(t.Context(), connect(t, testenv.FreeAddr(t)), redisstore.Config{})
	assert.ErrorContains(t, err, "refused")
}

func TestOpenAsRestrictedUser(t *testing.T) {
	t.Parallel()
	addr := testenv.StartRedis(t).Addr
	as := func(user string, rules ...string) redis.UniversalClient {
		require.NoError(t, connect(t, addr).ACLSetUser(t.Context(), user, append([]string{"on", ">pw", "~nazik:*", "+@all"}, rules...)...).Err())
		c := redis.NewClient(&redis.Options{Addr: addr, Username: user, Password: "pw"})
		t.Cleanup(func() { c.Close() })
		return c
	}
	f := join(t, as("tenant", "-@dangerous", "-@admin"), frontier.Config{})
	add(t, f, pages(0, 1, 1))
	require.NoError(t, next(t, f).Done(t.Context(), frontier.Outcome{}))

	// A script that met this half way would keep its earlier writes.
	_, err := redisstore.Open(t.Context(), as("limited", "-zrem"), redisstore.Config{})
	assert.ErrorContains(t, err, "may not run ZREM")
}

func TestOpenWarnsWithoutAppendOnlyFile(t *testing.T) {
	t.Parallel()
	for aof, warns := range map[string]bool{"no": true, "yes": false} {
		var log bytes.Buffer
		open(t, start(t, "--appendonly", aof), redisstore.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		assert.Equal(t, warns, strings.Contains(log.String(), "appendonly yes"), log.String())
	}
}

func TestPrefixesAndShards(t *testing.T) {
	t.Parallel()
	client := start(t)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			_, err := redisstore.Open(t.Context(), client, redisstore.Config{Prefix: "a", Shards: 1024})
			assert.NoError(t, err, "created by several at once")
		})
	}
	wg.Wait()
	for _, prefix := range []string{"a", "b"} {
		f := join(t, nil, frontier.Config{Store: open(t, client, redisstore.Config{Prefix: prefix})})
		assert.Equal(t, 50, add(t, f, pages(0, 50, 50)).New)
	}
	assert.Len(t, client.Keys(t.Context(), "a:*:shard").Val(), 1024, "the stored number of shards holds")
	assert.Empty(t, client.Keys(t.Context(), "[^ab]*").Val())
}
