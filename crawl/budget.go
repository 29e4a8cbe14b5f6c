package crawl

import (
	"context"
	"sync"
)

// smallBody is the size up to which a body may draw on the whole budget.
// Larger ones leave half of it, so endless pages cannot starve ordinary ones.
const smallBody = 1 << 20

// A budget bounds the memory of the bodies in hand. Bodies grow as they are
// read, so all could be waiting for each other's bytes. One at a time may
// therefore overdraw, and that one always finishes.
type budget struct {
	size int64

	mu        sync.Mutex // guards what follows
	used      int64
	overdrawn bool
	freed     chan struct{} // closed when bytes come back; nil if nobody waits
}

// A share is one body's part of a budget.
type share struct {
	held      int64
	overdraws bool
	waited    bool
}

func newBudget(size int64) *budget { return &budget{size: size} }

// awaitRoom holds back new requests while the budget is nearly spent, since an
// answer that cannot be read keeps its server waiting.
func (b *budget) awaitRoom(ctx context.Context) error {
	return b.await(ctx, func() bool { return b.used <= b.size-b.size/4 })
}

// take waits until s may grow by n bytes.
func (b *budget) take(ctx context.Context, s *share, n int64) error {
	return b.await(ctx, func() bool {
		ceiling := b.size
		if s.held >= smallBody {
			ceiling /= 2
		}
		switch {
		case s.overdraws:
		case n <= ceiling-b.used:
			b.used += n
			s.held += n
		case !b.overdrawn:
			b.overdrawn, s.overdraws = true, true
		default:
			s.waited = true
			return false
		}
		return true
	})
}

// release gives back all that s has taken.
func (b *budget) release(s *share) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= s.held
	if s.overdraws {
		b.overdrawn = false
	}
	s.held, s.overdraws = 0, false
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// await calls tryLocked now, and again at each release, until it succeeds.
func (b *budget) await(ctx context.Context, tryLocked func() bool) error {
	for {
		b.mu.Lock()
		if tryLocked() {
			b.mu.Unlock()
			return nil
		}
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		freed := b.freed
		b.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
