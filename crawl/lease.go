package crawl

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nazik-go/nazik/frontier"
)

// storePatience is how long a store may fail before the run ends: enough for
// Redis to restart or fail over.
const storePatience = time.Minute

var errLeaseLost = errors.New("crawl: the lease could not be extended")

// persist calls the store until it gives an answer that waiting cannot change.
func (r *run) persist(ctx context.Context, call func(context.Context) error) error {
	var waited time.Duration
	for wait := 50 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		err := call(ctx)
		if err == nil || ctx.Err() != nil || waited >= storePatience || isFinal(err) {
			return err
		}
		r.config.Logger.Warn("the store failed, and is asked again", "error", err)
		if !sleep(ctx, wait) {
			return err
		}
		waited += wait
	}
}

func isFinal(err error) bool {
	return errors.Is(err, frontier.ErrDrained) || errors.Is(err, frontier.ErrClosed) ||
		errors.Is(err, frontier.ErrLeaseExpired) || errors.Is(err, frontier.ErrOutOfTries) || errors.Is(err, errFormat)
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// store calls the store during the visit.
func (v *visit) store(call func(context.Context) error) error {
	if err := v.persist(v.ctx, call); err != nil {
		return storeError{err}
	}
	return nil
}

// keepLease makes the visit's contexts, and extends its lease at each third of
// the term until stop is called. A request cannot be recalled once another
// process has the host, so the contexts end if an extension has not succeeded
// while a third of the term is still left.
func (v *visit) keepLease() (stop func()) {
	var endWork, endHandler context.CancelCauseFunc
	v.ctx, endWork = context.WithCancelCause(v.work)
	v.handlerCtx, endHandler = context.WithCancelCause(v.caller)
	keeping, stopKeeping := context.WithCancel(context.Background())
	third := time.Until(v.lease.Expires) / 3
	stopped := make(chan struct{})
	timer := time.AfterFunc(third, func() {
		defer close(stopped)
		for {
			began := time.Now()
			ctx, cancel := context.WithTimeout(keeping, third)
			err := v.persist(ctx, v.lease.Extend)
			cancel()
			if err != nil {
				endHandler(errLeaseLost)
				endWork(errLeaseLost)
				return
			}
			if !sleep(keeping, third-time.Since(began)) {
				return
			}
		}
	})
	return func() {
		stopKeeping()
		if !timer.Stop() {
			<-stopped
		}
		endWork(nil)
		endHandler(nil)
	}
}

// endLease tells the frontier of the visit.
func (v *visit) endLease(end ending, out frontier.Outcome) {
	out.Links = v.links
	v.leaveHost(&out)
	call := v.lease.Release
	switch end {
	case retried:
		call = v.lease.Retry
	case done:
		call = v.lease.Done
		v.tally.links(v.skipped)
	}
	switch err := v.persist(v.closing, func(ctx context.Context) error { return call(ctx, out) }); {
	case err == nil, errors.Is(err, frontier.ErrOutOfTries):
	case errors.Is(err, frontier.ErrLeaseExpired):
		v.config.Logger.Warn("the lease ran out, so the URL comes again", "url", redact(v.lease.URL))
	default:
		v.fail(fmt.Errorf("crawl: ending the lease of %s: %w", redact(v.lease.URL), err))
	}
}
