package redisstore

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nazik-go/nazik/frontier/driver"
)

// pollEvery is how long a shard's view is trusted. Every reply renews it, so
// polling is only for what other processes have done.
const pollEvery = 100 * time.Millisecond

// Take implements [driver.Store].
func (s *Store) Take(ctx context.Context, r driver.Request) ([]driver.Claim, time.Duration, error) {
	for first := true; ; first = false {
		token := max(rand.Uint64(), 1)
		takes := s.takes(r, token)
		ops := takes
		if first {
			ops = append(s.lookAtOlder(pollEvery, takes), takes...)
		}
		err := s.do(ctx, ops...)
		// What some shards have leased must be used, whatever befell the others.
		var claims []driver.Claim
		for _, o := range takes {
			for o.succeeded() && len(o.reply) > 0 {
				host := o.reply.string()
				record, damage := parseRecord(o.reply.string())
				c := driver.Claim{Host: host, Token: token, Record: record, Interrupted: o.reply.int() > 0, Lapses: o.reply.int()}
				if state := o.reply.string(); state != "" {
					c.HostState = []byte(state)
				}
				if damage != nil {
					err = damage
				} else {
					claims = append(claims, c)
				}
			}
		}
		if len(claims) > 0 {
			return claims, 0, nil
		} else if err != nil {
			return nil, 0, err
		}

		wait, idle := s.outlook(r.Horizon)
		if idle {
			if drained, err := s.drained(ctx, r.Horizon); err != nil {
				return nil, 0, err
			} else if drained {
				return nil, 0, driver.ErrDrained
			}
		} else if wait > 0 {
			return nil, wait, nil
		}
	}
}

// takes shares a request out among the shards that are thought to have a claim.
// Those that have had one longest come first, so hosts take turns across shards.
func (s *Store) takes(r driver.Request, token uint64) []*op {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	var due []*shard
	for _, sh := range s.shards {
		if t := sh.view.due(); !t.IsZero() && !t.After(now) {
			due = append(due, sh)
		}
	}
	slices.SortFunc(due, func(a, b *shard) int { return a.view.due().Compare(b.view.due()) })
	var ops []*op
	for i, sh := range due[:min(len(due), r.Max)] {
		n := min((r.Max+len(due)-1-i)/len(due), maxWeight)
		o := sh.op("take", n, micros(r.LeaseTime), tokenText(token), driver.MaxDueRevisits)
		o.weight = n
		ops = append(ops, o)
	}
	return ops
}

// lookAtOlder returns ops that renew the views of at least that age, except
// those which other ops will renew.
func (s *Store) lookAtOlder(age time.Duration, others []*op) []*op {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	var ops []*op
	for _, sh := range s.shards {
		if now.Sub(sh.view.at) >= age && !slices.ContainsFunc(others, func(o *op) bool { return o.shard == sh }) {
			ops = append(ops, sh.op("look"))
		}
	}
	return ops
}

// outlook returns how long to wait by the views, and whether all are idle.
func (s *Store) outlook(horizon time.Duration) (wait time.Duration, idle bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	wait, idle = pollEvery, true
	for _, sh := range s.shards {
		if t := sh.view.due(); !t.IsZero() {
			wait = min(wait, t.Sub(now))
		}
		idle = idle && sh.view.idle(now, horizon)
	}
	return wait, idle
}

func (v view) idle(now time.Time, horizon time.Duration) bool {
	return horizon != driver.Forever && v.lease.IsZero() && (v.host.IsZero() || v.host.Sub(now) > horizon)
}

// drained looks at every shard twice. One pass could miss work that moved from
// a shard it had yet to read to one that it had read; if no shard has changed
// between two, there was an instant at which all were idle.
func (s *Store) drained(ctx context.Context, horizon time.Duration) (bool, error) {
	var before []*op
	for range 2 {
		pass := s.onAll("look")
		if err := s.do(ctx, pass...); err != nil {
			return false, err
		}
		for i, o := range pass {
			if !o.view.idle(time.Now(), horizon) || before != nil && before[i].view.changes != o.view.changes {
				return false, nil
			}
		}
		before = pass
	}
	return true, nil
}
