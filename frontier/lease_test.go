package frontier_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/frontier"
)

func TestExtend(t *testing.T) {
	both(t, config{LeaseTime: time.Minute}, func(t *testing.T, r rig) {
		r.add("a/1")
		l := r.next()
		assert.Equal(t, time.Now().Add(time.Minute), l.Expires)
		for range 3 {
			time.Sleep(59 * time.Second)
			require.NoError(t, l.Extend(t.Context()))
		}
		var wg sync.WaitGroup
		wg.Go(func() { _ = l.Extend(t.Context()) })
		require.NoError(t, l.Done(t.Context(), outcome{}))
		wg.Wait()
		assert.ErrorIs(t, l.Done(t.Context(), outcome{Links: items("b/1")}), frontier.ErrLeaseExpired)
		assert.Empty(t, r.drain())
	})
}

func TestRetry(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		ctx := t.Context()
		r.add("a/bad", "a/good", "b/1")
		require.NoError(t, r.next().Retry(ctx, outcome{}))
		require.NoError(t, r.nextAfter(0, "b/1").Done(ctx, outcome{}))
		require.NoError(t, r.nextAfter(time.Second, "a/good").Done(ctx, outcome{}))
		l := r.nextAfter(0, "a/bad")
		assert.False(t, l.LastTry())
		require.NoError(t, l.Retry(ctx, outcome{}))
		l = r.nextAfter(2*time.Second, "a/bad")
		assert.True(t, l.LastTry())
		require.ErrorIs(t, l.Retry(ctx, outcome{HostFree: time.Now().Add(time.Minute), Due: time.Now(), Links: items("a/bad", "b/2")}), frontier.ErrOutOfTries)
		assert.Equal(t, []string{"b/2"}, r.drain())
		assert.Equal(t, frontier.Counts{Done: 3, Failed: 1}, r.stats().Counts)

		// Links leave a failed URL alone, but it is not seen for ever.
		added, err := r.AddLinks(ctx, items("a/bad")...)
		require.NoError(t, err)
		assert.Equal(t, frontier.Added{Seen: 1}, added)
		assert.Equal(t, frontier.Added{New: 1}, r.add("a/bad"))
		assert.Zero(t, r.nextAfter(time.Minute, "a/bad").Tries)
	})
}

func TestRetryDelayStopsGrowing(t *testing.T) {
	both(t, config{MaxTries: frontier.NoLimit}, func(t *testing.T, r rig) {
		r.add("a/1")
		for range 100 {
			require.NoError(t, r.next().Retry(t.Context(), outcome{}))
		}
		r.nextAfter(64*time.Second, "a/1")
	})
}

func TestReleaseCostsNothing(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		r.add("a/1", "a/2")
		for range 10 {
			require.NoError(t, r.next().Release(t.Context(), outcome{HostFree: time.Now().Add(time.Second)}))
		}
		l := r.nextAfter(time.Second, "a/1")
		assert.Zero(t, l.Tries)

		require.NoError(t, l.Release(t.Context(), outcome{Due: time.Now().Add(time.Minute)}))
		require.NoError(t, r.nextAfter(0, "a/2").Done(t.Context(), outcome{}))
		assert.False(t, r.nextAfter(time.Minute, "a/1").Visited)
	})
}

func TestHostStateOutlivesTheQueue(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		ctx := t.Context()
		r.add("a/1")
		require.NoError(t, r.next().Retry(ctx, outcome{HostState: []byte("robots")}))
		require.NoError(t, r.next().Done(ctx, outcome{HostFree: time.Now().Add(time.Minute)}))
		assert.Empty(t, r.drain())
		r.add("a/2")
		assert.Equal(t, "robots", string(r.nextAfter(time.Minute, "a/2").HostState))
	})
}

func TestRevisits(t *testing.T) {
	c := config{MinRevisit: time.Hour, MaxRevisit: 6 * time.Hour, Horizon: frontier.Forever}
	both(t, c, func(t *testing.T, r rig) {
		r.add("a/1")
		l := r.next()
		assert.False(t, l.Visited)
		const changed, unchanged = frontier.Changed, frontier.Unchanged
		for i, step := range []struct {
			was     frontier.Revisit
			minutes int
		}{{changed, 60}, {unchanged, 120}, {unchanged, 240}, {unchanged, 360}, {unchanged, 360}, {changed, 180}, {changed, 90}, {changed, 60}} {
			validators := fmt.Append(nil, "etag", i)
			require.NoError(t, l.Done(t.Context(), outcome{Revisit: step.was, Validators: validators}))
			assert.Equal(t, frontier.Added{Seen: 1}, r.add("a/1"))
			l = r.nextAfter(time.Duration(step.minutes)*time.Minute, "a/1")
			assert.Zero(t, l.Tries)

			require.NoError(t, l.Retry(t.Context(), outcome{}))
			l = r.next()
			assert.True(t, l.Visited)
			assert.Equal(t, validators, l.Validators)
		}
		assert.ErrorContains(t, l.Done(t.Context(), outcome{Validators: make([]byte, 64<<10+1)}), "Validators")
		require.NoError(t, l.Done(t.Context(), outcome{Due: time.Now().Add(time.Second)}))
		assert.Nil(t, r.nextAfter(time.Second, "a/1").Validators)
	})
}

func TestABadDayDoesNotEndRevisits(t *testing.T) {
	both(t, config{MaxTries: 1, Horizon: frontier.Forever}, func(t *testing.T, r rig) {
		r.add("a/1")
		require.NoError(t, r.next().Done(t.Context(), outcome{Revisit: frontier.Changed, Validators: []byte("v")}))
		require.ErrorIs(t, r.next().Retry(t.Context(), outcome{Revisit: frontier.Unchanged}), frontier.ErrOutOfTries)
		assert.Equal(t, "v", string(r.nextAfter(2*time.Hour, "a/1").Validators))
	})
}

func TestRedirects(t *testing.T) {
	both(t, config{}, func(t *testing.T, r rig) {
		redirect := func(from, to string) {
			t.Helper()
			require.NoError(t, r.nextAfter(0, from).Done(t.Context(), outcome{Redirect: &items(to)[0]}))
		}
		r.add("a/p?utm_source=x", "a/q", "a/self")
		redirect("a/p?utm_source=x", "a/p")
		redirect("a/p", "a/q")
		redirect("a/q", "a/p")
		redirect("a/self", "a/self")
		assert.Empty(t, r.drain())

		r.add("a/loop?gclid=0")
		for i := range 6 {
			redirect(fmt.Sprint("a/loop?gclid=", i), fmt.Sprint("a/loop?gclid=", i+1))
		}
		r.add("a/ftp", "a/away")
		redirect("a/ftp", "ftp://b/")
		redirect("a/away", "b/")
		assert.Equal(t, []string{"b/"}, r.drain())
		assert.Equal(t, refused{frontier.RedirectLoop: 2, frontier.InvalidURL: 1}, r.stats().Refused)
	})
}
