package redisstore_test

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/redisstore"
	"github.com/nazik-go/nazik/frontier/storetest"
)

func conform(t *testing.T, client redis.UniversalClient, shards int) {
	storetest.RunDurable(t, func(t *testing.T) func() frontier.Store {
		c := redisstore.Config{Prefix: newPrefix(), Shards: shards}
		return func() frontier.Store { return open(t, client, c) }
	})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	conform(t, startServer(t).client, 0)
}

func TestConformanceOnCluster(t *testing.T) {
	t.Parallel()
	client, _ := startCluster(t)
	conform(t, client, 3)
}
