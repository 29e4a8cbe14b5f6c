package redisstore

import (
	"context"
	"time"
)

// farFromLimit is more URLs than a fleet adds in the second for which a view of
// the shards' sizes is then trusted.
const farFromLimit = 1_000_000

// budget keeps the shards, each of which knows only its own size, together
// within MaxURLs. It adds the entries that decide who gets the last room, and
// leaves the rest to go to all shards at once, after which release is called.
func (a *adder) budget(ctx context.Context) (release func(), err error) {
	s := a.store
	var age time.Duration
	if room, _ := a.room(); room <= 0 || room > farFromLimit {
		age = time.Second
	}
	if err := s.do(ctx, s.lookAtOlder(age, nil)...); err != nil {
		return nil, err
	}
	select {
	case s.gate <- struct{}{}:
		defer func() { <-s.gate }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		switch room, reserved := a.room(); {
		case room <= 0:
			return func() {}, nil
		case reserved+len(a.Entries) <= room:
			return s.reserve(len(a.Entries)), nil
		case reserved > 0:
			select {
			case <-s.freed:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		default:
			// As many as surely fit, or all that one shard can judge alone.
			n := 1
			for n < len(a.Entries) && s.shardOf(a.Entries[n].Host) == s.shardOf(a.Entries[0].Host) {
				n++
			}
			n = max(n, room)
			if err := a.send(ctx, a.ops(a.Entries[:n], nil)...); err != nil {
				return nil, err
			}
			a.Entries = a.Entries[n:]
		}
	}
}

// room returns how many more URLs the store may hold, and how many of those
// places other calls have reserved.
func (a *adder) room() (room, reserved int) {
	a.store.mu.Lock()
	defer a.store.mu.Unlock()
	return a.roomLocked(), a.store.reserved
}

func (a *adder) roomLocked() int {
	room := a.MaxURLs
	for _, sh := range a.store.shards {
		room -= sh.view.urls
	}
	return room
}

// most returns how many URLs a shard may hold, or -1.
func (a *adder) most(sh *shard) int {
	if a.MaxURLs == 0 {
		return -1
	}
	a.store.mu.Lock()
	defer a.store.mu.Unlock()
	return max(a.roomLocked()+sh.view.urls, 0)
}

func (s *Store) reserve(n int) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reserved += n
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reserved -= n
		select {
		case s.freed <- struct{}{}:
		default:
		}
	}
}
