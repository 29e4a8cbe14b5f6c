package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/boltstore"
	"github.com/nazik-go/nazik/frontier/redisstore"
)

// go-redis would repeat on standard error what its errors say.
func init() { logging.Disable() }

// openState opens what -state names. The store is nil for memory, and
// disconnect is called after it is closed.
func openState(ctx context.Context, state string, log *slog.Logger) (store frontier.Store, disconnect func() error, err error) {
	disconnect = func() error { return nil }
	if state == "" {
		return nil, disconnect, nil
	}
	if !strings.Contains(state, "://") {
		store, err = boltstore.Open(state)
		return store, disconnect, err
	}
	client, prefix, err := connectRedis(ctx, state)
	if err != nil {
		return nil, nil, fmt.Errorf("-state %s: %w", cli.Redact(state), err)
	}
	if store, err = redisstore.Open(ctx, client, redisstore.Config{Prefix: prefix, Logger: log}); err != nil {
		return nil, nil, errors.Join(err, client.Close())
	}
	return store, client.Close, nil
}

// connectRedis takes the address of a single server or of any node of a
// Cluster. With ?prefix=NAME, several crawls can share it.
func connectRedis(ctx context.Context, address string) (client redis.UniversalClient, prefix string, err error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" {
		return nil, "", cli.Usage(errors.New("want a file's path or redis://HOST:PORT"))
	}
	query := u.Query()
	prefix = query.Get("prefix")
	query.Del("prefix")
	u.RawQuery = query.Encode()
	options, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, "", cli.Usage(err)
	}
	options.ContextTimeoutEnabled = true
	single := redis.NewClient(options)
	if err := single.Ping(ctx).Err(); err != nil {
		return nil, "", errors.Join(err, single.Close())
	}
	if single.ClusterInfo(ctx).Err() != nil {
		return single, prefix, nil
	}
	defer single.Close()
	clusterOptions, err := redis.ParseClusterURL(u.String())
	if err != nil {
		return nil, "", cli.Usage(err)
	}
	clusterOptions.ContextTimeoutEnabled = true
	return redis.NewClusterClient(clusterOptions), prefix, nil
}
