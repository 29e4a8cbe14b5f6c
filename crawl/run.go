package crawl

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
)

// Stop is returned by a handler to end the run cleanly. The handler's own URL
// counts as done, and Run returns nil.
var Stop = errors.New("crawl: stop") //nolint:staticcheck // a signal like fs.SkipAll, not a failure

// errInterrupted is the Result.Err of a URL whose last try never came back.
var errInterrupted = errors.New("crawl: out of tries: the last ended in a crash or an expired lease")

// A Handler is given each Result, concurrently. The URL is not done until the
// handler returns, so a crash repeats a page and never loses one.
//
// Returning [Stop] ends the run. Any other error, or a panic, puts the URL
// back and ends the run with that error.
type Handler func(ctx context.Context, r *Result) error

const (
	// dispatchers is how many goroutines wait for leases. Several calls at
	// once let a store share its commits and round trips among them.
	dispatchers = 32
	// closingGrace is how long a cancelled run may take to hand back leases
	// to a store that does not answer. They expire in any case.
	closingGrace = 3 * time.Second
)

// A run is one call of Run.
type run struct {
	*Crawler
	handler Handler

	// A stop ends requests at once and lets handlers finish. Cancellation ends
	// both, and the store is told of either.
	caller  context.Context // for handlers
	work    context.Context // for requests and waits
	closing context.Context // for ending leases
	stop    context.CancelFunc

	workers *semaphore.Weighted
	pages   *semaphore.Weighted // MaxPages, less the pages counted or in hand
	counted atomic.Int64
	group   sync.WaitGroup
	err     atomic.Pointer[error] // the first
}

// Run crawls until nothing is left, and calls handler once for each URL. It
// returns nil when the frontier is drained, MaxPages is reached or the handler
// returns [Stop]; ctx's error if ctx ends first; and otherwise the first error
// of the handler or the store. A page that fails is a Result, not an error.
//
// When Run returns, every lease is back and no goroutine is left. What is
// still queued, such as the URLs of a parked host, waits for the next Run:
// [Crawler.Stats] tells of it.
func (c *Crawler) Run(ctx context.Context, handler Handler) error {
	if handler == nil {
		return errors.New("crawl: Run needs a handler")
	}
	r := &run{
		Crawler: c, handler: handler, caller: ctx,
		workers: semaphore.NewWeighted(int64(c.config.Workers)),
		pages:   semaphore.NewWeighted(int64(c.config.MaxPages)),
	}
	if !c.running.CompareAndSwap(nil, r) {
		return errors.New("crawl: Run is already running")
	}
	defer c.running.Store(nil)
	defer c.transport.CloseIdleConnections()
	if err := c.scope.load(ctx); err != nil {
		return err
	}

	r.work, r.stop = context.WithCancel(fetch.WithoutWait(ctx))
	defer r.stop()
	closing, closed := context.WithCancel(context.WithoutCancel(ctx))
	defer closed()
	r.closing = closing
	grace := time.AfterFunc(math.MaxInt64, closed)
	defer grace.Stop()
	defer context.AfterFunc(ctx, func() { grace.Reset(closingGrace) })()

	for range min(dispatchers, c.config.Workers) {
		r.group.Go(r.dispatch)
	}
	r.group.Wait()
	if err := r.err.Load(); err != nil {
		return *err
	}
	return ctx.Err()
}

// fail ends the run with err, unless err only echoes the caller's cancellation.
func (r *run) fail(err error) {
	if r.caller.Err() == nil || !errors.Is(err, r.caller.Err()) {
		r.err.CompareAndSwap(nil, &err)
	}
	r.stop()
}

// dispatch starts a worker for each lease, until the run ends.
func (r *run) dispatch() {
	for r.pages.Acquire(r.work, 1) == nil && r.workers.Acquire(r.work, 1) == nil && r.budget.awaitRoom(r.work) == nil {
		lease, err := r.frontier.Next(r.work)
		if err != nil {
			if !errors.Is(err, frontier.ErrDrained) && r.work.Err() == nil {
				r.fail(err)
			}
			r.dismiss(false)
			return
		}
		r.group.Go(func() { r.visit(lease) })
	}
}

// dismiss frees a worker, and its claim on MaxPages unless it used that.
func (r *run) dismiss(counted bool) {
	if !counted {
		r.pages.Release(1)
	} else if r.counted.Add(1) == int64(r.config.MaxPages) {
		r.stop()
	}
	r.workers.Release(1)
}

// errPanic marks the error that a panic in the caller's code becomes.
var errPanic = errors.New("panic")

// catch calls f, which runs code of the caller's.
func catch(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v\n\n%s", errPanic, value, debug.Stack())
		}
	}()
	return f()
}

// deliver gives res to the handler, and returns nil if the handler took it.
func (r *run) deliver(ctx context.Context, res *Result) error {
	kind := res.Kind // the handler may change res
	err := catch(func() error { return r.handler(ctx, res) })
	if errors.Is(err, Stop) {
		r.stop()
	} else if err != nil {
		return err
	}
	r.tally.result(kind)
	return nil
}

// reportInterrupted gives the final Result of a URL that no worker will see.
func (r *run) reportInterrupted(item frontier.Item) {
	res := &Result{URL: item.URL, Depth: item.Depth, Kind: Failed, Err: errInterrupted, Temporary: true, List: decodeTask(item.Data).isList()}
	if err := r.deliver(r.caller, res); err != nil {
		r.fail(err)
	}
}
