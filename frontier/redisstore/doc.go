// Package redisstore keeps a frontier in Redis 7 or later, or in Valkey, so
// that many machines can share one crawl.
//
// Each host belongs to one shard, whose keys have one hash tag. A script
// changes a shard in one step, on the server's clock, so the machines need
// neither locks nor clocks that agree. On a Cluster the shards are spread
// evenly over the slots.
//
// Concurrent calls share round trips, and a page costs three at the most: one
// to lease it, one for its links to other shards, and one to end the lease.
// A process learns of work that others have added within about 100 ms.
//
// # Losing nothing
//
// The store is as durable as the server. By default Redis writes only
// occasional snapshots: start it with
//
//	--appendonly yes --appendfsync always
//
// [Open] refuses a server that may evict the store's keys. While the server is
// away, as in a restart or a failover, calls wait for it for up to a minute,
// and one that is sent again is not applied twice. If the server comes back
// without the data, calls return an error rather than an empty frontier. When
// its memory is full, new URLs meet [ErrFull] and all else goes on.
//
// go-redis writes to standard error through a global logger, which is the
// program's to set with [redis.SetLogger].
package redisstore
