package redisstore

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/nazik-go/nazik/frontier/driver"
)

var (
	//go:embed lua/urls.lua
	urlsLua string
	//go:embed lua/hosts.lua
	hostsLua string
	//go:embed lua/ops.lua
	opsLua string

	// At full memory Redis refuses the first before it begins. The second then
	// runs what adds no URL, so that the crawl can still be worked off or cut.
	script     = redis.NewScript("#!lua\n" + urlsLua + hostsLua + opsLua)
	fullScript = redis.NewScript("#!lua flags=allow-oom\n" + urlsLua + hostsLua + opsLua)
)

const (
	// maxWeight is about how many URLs one script handles before the server
	// turns to other clients.
	maxWeight = 1000

	// A shard keeps each client's last reply for MaxOutage and keepLonger, so
	// that it can tell when a call is sent again.
	keepLonger = 10 * time.Minute
)

// An op is one operation of the script.
type op struct {
	shard  *shard
	name   string
	args   []any // owned by the op, which may outlive its caller
	weight int

	done  chan struct{} // closed when the fields below are set
	reply reply
	view  view
	err   error
}

func (sh *shard) op(name string, args ...any) *op {
	return &op{shard: sh, name: name, args: args, weight: 1, done: make(chan struct{})}
}

// do runs ops, those of one shard in order, and returns the first error. Unless
// that is the context's, all of them have ended.
func (s *Store) do(ctx context.Context, ops ...*op) error {
	if err := cmp.Or(ctx.Err(), s.closed()); err != nil || len(ops) == 0 {
		return err
	}
	s.mu.Lock()
	for _, o := range ops {
		o.shard.pending = append(o.shard.pending, o)
	}
	if !s.sending {
		s.sending = true
		go s.send()
	}
	s.mu.Unlock()

	var first error
	for _, o := range ops {
		select {
		case <-o.done:
			if first == nil {
				first = o.err
			}
			continue
		case <-ctx.Done():
			first = ctx.Err()
		case <-s.open.Done():
			first = s.closed()
		}
		s.withdraw(ops)
		break
	}
	return first
}

// succeeded reports whether the op has a reply without an error.
func (o *op) succeeded() bool {
	select {
	case <-o.done:
		return o.err == nil
	default:
		return false
	}
}

// withdraw takes back the ops that have not been sent.
func (s *Store) withdraw(ops []*op) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range ops {
		if i := slices.Index(o.shard.pending, o); i >= 0 {
			o.shard.pending = slices.Delete(o.shard.pending, i, i+1)
		}
	}
}

// A call is one run of the script.
type call struct {
	shard *shard
	ops   []*op
	full  bool // the server's memory is full
	load  bool // the server does not know the script
	cmd   *redis.Cmd
}

// send runs while ops are pending. What arrives during one round trip goes out
// with the next, as one call for each shard.
func (s *Store) send() {
	for {
		var calls []*call
		s.mu.Lock()
		for _, sh := range s.shards {
			n := 0
			for weight := 0; n < len(sh.pending) && weight < maxWeight; n++ {
				weight += sh.pending[n].weight
			}
			if n > 0 {
				calls = append(calls, &call{shard: sh, ops: slices.Clone(sh.pending[:n])})
				sh.pending = slices.Delete(sh.pending, 0, n)
			}
		}
		s.sending = len(calls) > 0
		s.round++
		round := s.round
		s.mu.Unlock()
		if len(calls) == 0 {
			return
		}
		s.run(round, calls)
	}
}

// run sends calls until each has ended.
func (s *Store) run(round int64, calls []*call) {
	start, pause := time.Now(), time.Duration(0)
	for len(calls) > 0 {
		pipe := s.client.Pipeline()
		for _, c := range calls {
			s.queue(pipe, c, round)
		}
		_, _ = pipe.Exec(s.open) // each command has its own error

		var outage error
		calls = slices.DeleteFunc(calls, func(c *call) bool {
			switch err := c.cmd.Err(); {
			case redis.HasErrorPrefix(err, "NOSCRIPT") && !c.load:
				c.load = true
			case redis.IsOOMError(err) && !c.full:
				c.full = true
			case passing(err) && s.closed() == nil && time.Since(start) < s.config.MaxOutage:
				outage = err
			default:
				s.end(c)
				return true
			}
			return false
		})
		if outage != nil {
			if pause == 0 {
				s.config.Logger.Warn("waiting for Redis", "error", outage)
			}
			pause = min(max(2*pause, 10*time.Millisecond), time.Second/2)
			select {
			case <-time.After(pause):
			case <-s.open.Done():
			}
		}
	}
}

func (s *Store) queue(pipe redis.Pipeliner, c *call, round int64) {
	keep := min(s.config.MaxOutage, 24*time.Hour) + keepLonger
	args := []any{s.identity, round, int(keep / time.Second), c.full}
	for _, o := range c.ops {
		args = append(append(args, o.name, len(o.args)), o.args...)
	}
	run := script
	if c.full {
		run = fullScript
	}
	if c.load {
		c.cmd = run.Eval(s.open, pipe, c.shard.keys, args...)
	} else {
		c.cmd = run.EvalSha(s.open, pipe, c.shard.keys, args...)
	}
}

// passing reports whether an error comes from a restart, a failover, a moving
// slot or the network, and so may go by itself.
func passing(err error) bool {
	if _, ok := errors.AsType[redis.Error](err); !ok {
		return err != nil && !errors.Is(err, redis.ErrClosed)
	}
	return slices.ContainsFunc(
		[]string{"LOADING", "BUSY ", "TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN", "READONLY", "NOREPLICAS", "MOVED", "ASK", "max number of clients"},
		func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}

// statuses are the errors that the first value of an op's reply stands for.
var statuses = map[int]error{1: driver.ErrLeaseExpired, 2: ErrFull}

// end hands a call's result to its ops.
func (s *Store) end(c *call) {
	replies, err := c.cmd.Slice()
	if err == nil && len(replies) != 1+len(c.ops) {
		err = fmt.Errorf("%d replies to %d operations", len(replies)-1, len(c.ops))
	}
	var v view
	if err == nil {
		r := newReply(replies[0])
		v = view{at: time.Now(), changes: r.int(), urls: r.int()}
		for _, t := range []*time.Time{&v.host, &v.lease} {
			if exists, wait := r.int() > 0, r.duration(); exists {
				*t = v.at.Add(wait)
			}
		}
		s.mu.Lock()
		lost := c.shard.view.changes - v.changes
		c.shard.view = v
		s.mu.Unlock()
		if lost > 0 {
			s.config.Logger.Warn("Redis has gone back to an earlier state, so URLs may be repeated or lost", "writes", lost)
		}
	}
	for i, o := range c.ops {
		if err != nil {
			o.err = fmt.Errorf("redisstore: %w", s.explain(err))
		} else {
			o.reply, o.view = newReply(replies[1+i]), v
			o.err = statuses[o.reply.int()]
		}
		close(o.done)
	}
}
