package redisstore

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/nazik-go/nazik/frontier/driver"
)

// ErrFull is returned by a call that brings a new URL or shared value while the
// server is at its maxmemory. A lease whose links meet it has not ended, and
// can be released.
var ErrFull = errors.New("redisstore: the server's memory is full")

// A Store is a frontier's state in Redis. Give it to frontier.New, which calls
// its methods. It runs a goroutine only while a call is under way.
type Store struct {
	client   redis.UniversalClient
	config   Config
	identity string // random, and written in each shard
	shards   []*shard

	open  context.Context // ends with Close
	close context.CancelFunc

	// gate is a lock that a context can give up on. Under a total budget, a
	// call holds it to reserve room, or throughout if it may use the last.
	gate chan struct{}
	// freed tells the holder of gate that reserved has fallen.
	freed chan struct{}

	mu       sync.Mutex // guards the fields below, and parts of each shard
	sending  bool
	round    int64 // numbers the calls
	reserved int   // URLs on their way in, under a total budget
}

var _ driver.Store = (*Store)(nil)

// Close implements [driver.Store]. It leaves the client open.
func (s *Store) Close() error {
	s.close()
	return nil
}

func (s *Store) closed() error {
	if s.open.Err() != nil {
		return errors.New("redisstore: the store is closed")
	}
	return nil
}

// Extend implements [driver.Store].
func (s *Store) Extend(ctx context.Context, host string, token uint64, d time.Duration) error {
	return s.do(ctx, s.shardOf(host).op("extend", host, tokenText(token), micros(d)))
}

func tokenText(token uint64) string { return strconv.FormatUint(token, 36) }

// Finish implements [driver.Store]. A script cannot span shards, so links to
// other shards go in first: if the lease then expires, they are merely seen.
func (s *Store) Finish(ctx context.Context, r driver.Report) error {
	ending := []any{int(r.Fate), appendRecord(nil, &r.Record), micros(r.After), micros(r.Rest), r.Interrupted}
	if r.HostState != nil {
		ending = append(ending, bytes.Clone(r.HostState))
	}
	a := adder{store: s, Addition: r.Links, home: s.shardOf(r.Host), host: r.Host, token: tokenText(r.Token), ending: ending}
	return a.run(ctx)
}

// SetMode implements [driver.Store].
func (s *Store) SetMode(ctx context.Context, host string, m driver.Mode) error {
	return s.do(ctx, s.shardOf(host).op("mode", host, int(m)))
}

// Stats implements [driver.Store]. The shards are read one after another, so a
// busy store's figures are not those of one instant.
func (s *Store) Stats(ctx context.Context, horizon time.Duration) (driver.Stats, error) {
	ops := s.onAll("stats", micros(horizon))
	if err := s.do(ctx, ops...); err != nil {
		return driver.Stats{}, err
	}
	var stats driver.Stats
	for _, o := range ops {
		r := &o.reply
		if host, wait := r.string(), r.duration(); host != "" && (stats.NextHost == "" || wait < stats.NextIn) {
			stats.NextHost, stats.NextIn = host, wait
		}
		stats.Hosts += r.int()
		stats.ParkedHosts += r.int()
		stats.ParkedURLs += r.int()
		r.addCounts(&stats.Counts)
		for len(*r) > 0 {
			count(&stats.Refused, driver.Reason(r.string()), r.int())
		}
	}
	stats.NextIn = max(stats.NextIn, 0)
	return stats, nil
}

func (s *Store) onAll(name string, args ...any) []*op {
	ops := make([]*op, len(s.shards))
	for i, sh := range s.shards {
		ops[i] = sh.op(name, args...)
	}
	return ops
}

// Host implements [driver.Store].
func (s *Store) Host(ctx context.Context, host string) (driver.HostStats, error) {
	o := s.shardOf(host).op("host", host)
	if err := s.do(ctx, o); err != nil {
		return driver.HostStats{}, err
	}
	return o.reply.host(), nil
}

// Hosts implements [driver.Store].
func (s *Store) Hosts(ctx context.Context) iter.Seq2[driver.HostStats, error] {
	return func(yield func(driver.HostStats, error) bool) {
		for _, sh := range s.shards {
			listed := map[string]bool{} // HSCAN may repeat itself
			for cursor, more := "0", true; more; more = cursor != "0" {
				o := sh.op("hosts", cursor)
				if err := s.do(ctx, o); err != nil {
					yield(driver.HostStats{}, err)
					return
				}
				for cursor = o.reply.string(); len(o.reply) > 0; {
					h := o.reply.host()
					if !listed[h.Host] && !yield(h, nil) {
						return
					}
					listed[h.Host] = true
				}
			}
		}
	}
}

// Share implements [driver.Store].
func (s *Store) Share(ctx context.Context, values []string) error {
	// One at a time, since a part that fails must not be overtaken.
	for part := range slices.Chunk(values, maxWeight) {
		o := s.shards[0].op("share")
		for _, v := range part {
			o.args = append(o.args, v)
		}
		o.weight = len(part)
		if err := s.do(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

// Shared implements [driver.Store].
func (s *Store) Shared(ctx context.Context, from int) ([]string, error) {
	const page = 10 * maxWeight
	var values []string
	for first := int64(min(from, 1<<31-1)); ; first += page {
		o := s.shards[0].op("shared", first, first+page-1)
		if err := s.do(ctx, o); err != nil {
			return nil, err
		}
		last := len(o.reply) < page
		for len(o.reply) > 0 {
			values = append(values, o.reply.string())
		}
		if last {
			return values, nil
		}
	}
}
