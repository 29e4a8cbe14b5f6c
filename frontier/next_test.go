package frontier_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/driver"
	"github.com/nazik-go/nazik/internal/localstore"
)

func TestAWaitingHostHoldsNoWorker(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		r.add("slow/1", "slow/2", "quick/1", "quick/2")
		require.NoError(t, r.next().Done(t.Context(), outcome{HostFree: time.Now().Add(time.Minute)}))
		require.NoError(t, r.nextAfter(0, "quick/1").Done(t.Context(), outcome{HostFree: time.Now().Add(time.Second)}))
		r.nextAfter(time.Second, "quick/2")
		r.nextAfter(59*time.Second, "slow/2")
	})
}

func TestAHostIsItsName(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		r.add("a.test/", "https://A.test:8443/", "a.test./x")
		l := r.next()
		assert.Equal(t, "a.test", l.Host)
		time.AfterFunc(time.Second, func() { assert.NoError(t, l.Done(t.Context(), outcome{})) })
		r.nextAfter(time.Second, "https://A.test:8443/")
	})
}

func TestIdleIsNotDrained(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		r.add("a/1")
		l := r.next()
		time.AfterFunc(time.Minute, func() { assert.NoError(t, l.Done(t.Context(), outcome{Links: items("b/1")})) })
		l = r.nextAfter(time.Minute, "b/1")
		time.AfterFunc(time.Minute, func() { assert.NoError(t, l.Done(t.Context(), outcome{})) })
		start := time.Now()
		assert.Empty(t, r.drain())
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

func TestHorizon(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		r.add("a/1", "a/2")
		require.NoError(t, r.next().Done(t.Context(), outcome{HostFree: time.Now().Add(5*time.Minute + 1)}))
		assert.Empty(t, r.drain())
		assert.Equal(t, 1, r.stats().ParkedURLs)
		time.Sleep(time.Nanosecond)
		r.nextAfter(5*time.Minute, "a/2")
	})
}

func TestForeverWaitsForWork(t *testing.T) {
	both(t, config{Horizon: frontier.Forever}, func(t *testing.T, r rig) {
		ctx := t.Context()
		time.AfterFunc(time.Hour, func() { r.add("a/1") })
		require.NoError(t, r.nextAfter(time.Hour, "a/1").Done(ctx, outcome{}))
		time.AfterFunc(time.Hour, func() { _, _ = r.Hasten(ctx, items("a/1")...) })
		require.NoError(t, r.nextAfter(time.Hour, "a/1").Release(ctx, outcome{}))
		require.NoError(t, r.PauseHost(ctx, "a"))
		time.AfterFunc(time.Hour, func() { assert.NoError(t, r.ResumeHost(ctx, "a")) })
		r.nextAfter(time.Hour, "a/1")
	})
}

// A slowStore takes its time to answer Take, as one across a network does.
type slowStore struct {
	frontier.Store
	delay time.Duration
	takes atomic.Int64
}

func (s *slowStore) Take(ctx context.Context, r driver.Request) ([]driver.Claim, time.Duration, error) {
	s.takes.Add(1)
	defer time.Sleep(s.delay)
	return s.Store.Take(ctx, r)
}

func slow(delay time.Duration) *slowStore {
	return &slowStore{Store: localstore.NewMemory(), delay: delay}
}

func TestWaitersShareCallsAndNobodyPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := slow(time.Millisecond)
		r := newRig(t, config{Store: store, Horizon: frontier.Forever})
		var wg sync.WaitGroup
		var list []string
		for i := range 1000 {
			wg.Go(func() { r.next() })
			list = append(list, fmt.Sprint("h", i))
		}
		time.Sleep(time.Hour)
		r.add(list...)
		wg.Wait()
		assert.LessOrEqual(t, store.takes.Load(), int64(3))
	})
}

func TestDrainedIsNeverOlderThanTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := slow(time.Second)
		r := newRig(t, config{Store: store})
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		go func() { _, _ = r.Next(ctx) }()
		time.Sleep(2 * time.Millisecond)
		newRig(t, config{Store: store.Store}).add("a/1")
		assert.Equal(t, "http://a/1", r.next().URL)
	})
}

func TestCancelledNextStrandsNothing(t *testing.T) {
	for delay, returns := range map[time.Duration]time.Duration{
		100 * time.Millisecond: 100 * time.Millisecond,
		time.Minute:            time.Second + time.Millisecond,
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, config{Store: slow(delay)})
			r.add("a/1", "a/2")
			start := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			_, err := r.Next(ctx)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, returns, time.Since(start))

			synctest.Sleep(delay - returns)
			assert.Equal(t, frontier.Counts{Queued: 2}, r.stats().Counts)
			l := r.nextAfter(delay, "a/1")
			assert.Zero(t, l.Tries)
			assert.False(t, l.Interrupted)
		})
	}
}

func TestASlowStoreGivesAWholeLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config{Store: slow(4 * time.Minute)})
		r.add("a/1")
		assert.Equal(t, 5*time.Minute, time.Until(r.next().Expires))
	})
}

func TestExpiryCostsATry(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		r.add("a/1", "a/2")
		late := r.next()
		l := r.nextAfter(5*time.Minute, "a/2")
		assert.True(t, l.Interrupted)
		assert.Zero(t, l.Tries)

		before := r.stats()
		o := outcome{Links: items("b/1"), HostState: []byte("late")}
		for _, err := range []error{late.Done(t.Context(), o), late.Retry(t.Context(), o), late.Release(t.Context(), o), late.Extend(t.Context())} {
			assert.ErrorIs(t, err, frontier.ErrLeaseExpired)
		}
		assert.Equal(t, before, r.stats())

		require.NoError(t, l.Done(t.Context(), outcome{}))
		l = r.nextAfter(0, "a/1")
		assert.False(t, l.Interrupted)
		assert.Equal(t, 1, l.Tries)
		assert.Nil(t, l.HostState)
	})
}

func TestOnFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		var failed []item
		r := newRig(t, config{
			Logger: slog.New(slog.NewTextHandler(&log, nil)),
			OnFail: func(_ context.Context, i item) { failed = append(failed, i) },
		})
		bad := item{URL: "http://me:secret@a/bad", Priority: 2, Data: []byte("x")}
		r.addItems(bad)
		for try := range 3 {
			assert.Equal(t, try, r.next().Tries)
		}
		assert.Empty(t, r.drain())
		assert.Equal(t, []item{bad}, failed)
		assert.Equal(t, frontier.Counts{Failed: 1}, r.stats().Counts)
		assert.Contains(t, log.String(), `out of tries: its last lease expired" url=http://me:xxxxx@a/bad`)
		assert.NotContains(t, log.String(), "secret")

		r.add("a/good")
		assert.True(t, r.next().Interrupted, "nobody knows when the host was last visited")
	})
}

func TestACrashInOnFailIsNotRepeated(t *testing.T) {
	both(t, config{MaxTries: 1, OnFail: func(context.Context, item) { panic("crash") }}, func(t *testing.T, r rig) {
		r.add("a/bad", "a/good")
		r.next()
		assert.Panics(t, func() { r.next() })
		assert.Equal(t, []string{"a/good"}, r.drain())
		assert.Equal(t, frontier.Counts{Done: 1, Failed: 1}, r.stats().Counts)
	})
}

func TestOnFailSurvivesACancelledNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		r := newRig(t, config{Store: slow(time.Second), MaxTries: 1, OnFail: func(context.Context, item) { calls++ }})
		r.add("a/bad")
		r.next()
		time.Sleep(time.Hour)
		for range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			_, err := r.Next(ctx)
			cancel()
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		assert.Zero(t, calls)
		assert.Empty(t, r.drain())
		assert.Equal(t, 1, calls)
	})
}

func TestOnFailHearsOfAURLAfterMaxTriesIsLowered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, calls := localstore.NewMemory(), 0
		r := newRig(t, config{Store: store})
		r.add("a/bad")
		require.NoError(t, r.next().Retry(t.Context(), outcome{}))
		r.next()
		require.NoError(t, r.Close())
		r = newRig(t, config{Store: store, MaxTries: 1, OnFail: func(context.Context, item) { calls++ }})
		assert.Empty(t, r.drain())
		assert.Equal(t, 1, calls)
	})
}

func TestUnreadablePayloads(t *testing.T) {
	for payload, want := range map[string]struct {
		text   string
		counts frontier.Counts
	}{
		"\x01\x10\x7e": {"damaged", frontier.Counts{Failed: 1}},
		"\x02\x00":     {"format version 2", frontier.Counts{Leased: 1}},
	} {
		store := localstore.NewMemory()
		_, err := store.Add(t.Context(), driver.Addition{Entries: []driver.Entry{{Host: "a", Payload: []byte(payload)}}})
		require.NoError(t, err)
		r := newRig(t, config{Store: store})
		_, err = r.Next(t.Context())
		assert.ErrorContains(t, err, want.text)
		assert.Equal(t, want.counts, r.stats().Counts)
	}
}
