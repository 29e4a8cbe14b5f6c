package fetch

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// A rateCap keeps Config.MaxRate. A request comes here with its host's slot in
// hand, or tokens would be saved up during a stall and spent together.
//
// Only the first in line consults the limiter: a reservation that has others
// behind it cannot be given back, so cancelled waiters would leave debt.
type rateCap struct {
	limiter *rate.Limiter
	first   chan struct{} // held by the first in line; the others block in order
	waiting atomic.Int64
}

func newRateCap(perSecond float64) *rateCap {
	return &rateCap{limiter: rate.NewLimiter(rate.Limit(perSecond), 1), first: make(chan struct{}, 1)}
}

// wait returns when a request may go, or at once if that is after a limit that
// is not zero.
func (c *rateCap) wait(ctx context.Context, host string, limit time.Time) error {
	owed := float64(c.waiting.Add(1))
	defer c.waiting.Add(-1)
	now := time.Now()
	tokens := c.limiter.TokensAt(now)
	if tokens < 0 {
		tokens++ // the first in line has taken its token, and is counted in owed
	}
	wait := min((owed-tokens)/float64(c.limiter.Limit()), longestWait.Seconds())
	if at := now.Add(time.Duration(wait * float64(time.Second))); wait > 0 && !limit.IsZero() && at.After(limit) {
		return &BusyError{Host: host, RetryAt: later(at, now.Add(soon))}
	}

	select {
	case c.first <- struct{}{}:
		defer func() { <-c.first }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	switch {
	case c.limiter.Wait(ctx) == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return &BusyError{Host: host, RetryAt: time.Now().Add(soon)} // the deadline comes first
}
