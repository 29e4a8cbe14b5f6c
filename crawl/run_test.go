package crawl_test

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/frontier"
)

// oneTry shows any try that is charged, as a failed URL.
var oneTry = crawl.Config{Frontier: frontier.Config{MaxTries: 1}}

func TestCancellingIsPromptAndLosesNothing(t *testing.T) {
	var hang atomic.Bool
	hang.Store(true)
	inWorld(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// One host hangs in robots.txt, one before its page, and one within it.
		if where := r.Host + r.URL.Path; hang.Load() && strings.Contains(" h0.test/robots.txt h1.test/ h2.test/ ", " "+where+" ") {
			if where == "h2.test/" {
				page("<title>")(w, r)
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		}
		page("")(w, r)
	}), func(w *world) {
		c := w.crawler(oneTry, numbered("http://h%d.test/", 4)...)
		synctest.Wait()
		before, began := runtime.NumGoroutine(), time.Now()
		ctx, cancel := context.WithTimeout(w.Context(), 5*time.Second)
		defer cancel()
		err := c.Run(ctx, func(ctx context.Context, _ *crawl.Result) error { <-ctx.Done(); return ctx.Err() })
		assert.Equal(w, context.DeadlineExceeded, err)
		assert.Equal(w, 5*time.Second, time.Since(began))
		synctest.Wait()
		assert.LessOrEqual(w, runtime.NumGoroutine(), before)
		assert.Equal(w, frontier.Counts{Queued: 4}, w.stats(c).Frontier.Counts)

		hang.Store(false)
		w.run(c)
		assert.Equal(w, 4, w.stats(c).Fetched)
	})
}

func TestStopEndsCleanlyAndTheNextRunGoesOn(t *testing.T) {
	inWorld(t, tenPages(nil), func(w *world) {
		c := w.crawler(oneTry, "http://a.test/")
		require.NoError(w, c.Run(w.Context(), func(context.Context, *crawl.Result) error { return crawl.Stop }))
		assert.Equal(w, frontier.Counts{Queued: 10, Done: 1}, w.stats(c).Frontier.Counts)
		assert.Len(w, w.run(c), 10)
		assert.Len(w, w.Paths("a.test"), 12)
	})
}

func TestHandlerThatFailsLosesNoURL(t *testing.T) {
	errDiskFull := errors.New("disk full")
	for want, fail := range map[string]func() error{
		"disk full":     func() error { return errDiskFull },
		"panic: oh no":  func() error { panic("oh no") },
		"its goroutine": func() error { runtime.Goexit(); return nil },
	} {
		t.Run(want, func(t *testing.T) {
			inWorld(t, tenPages(nil), func(w *world) {
				c := w.crawler(oneTry, "http://a.test/")
				err := c.Run(w.Context(), func(context.Context, *crawl.Result) error { return fail() })
				assert.ErrorContains(w, err, want)
				assert.ErrorContains(w, err, "http://a.test/")
				assert.Equal(w, want == "disk full", errors.Is(err, errDiskFull))
				assert.Len(w, w.run(c), 11)
			})
		})
	}
}

func TestPageThatAlwaysPanicsIsReportedAndPassed(t *testing.T) {
	inWorld(t, tenPages(nil), func(w *world) {
		c := w.crawler(crawl.Config{}, "http://a.test/")
		var reported error
		handler := func(_ context.Context, r *crawl.Result) error {
			if r.Kind == crawl.Failed {
				reported = r.Err
			} else if r.URL == "http://a.test/3" {
				panic("oh no")
			}
			return nil
		}
		for range 3 {
			require.ErrorContains(w, c.Run(w.Context(), handler), "oh no")
		}
		require.NoError(w, c.Run(w.Context(), handler))
		assert.ErrorContains(w, reported, "oh no")
		assert.Equal(w, frontier.Counts{Done: 10, Failed: 1}, w.stats(c).Frontier.Counts)
	})
}

func TestLeaseIsExtendedWhileASlowHandlerRuns(t *testing.T) {
	inWorld(t, page(""), func(w *world) {
		c := w.crawler(crawl.Config{}, "http://a.test/")
		require.NoError(w, c.Run(w.Context(), func(ctx context.Context, _ *crawl.Result) error {
			time.Sleep(3 * time.Hour)
			return ctx.Err()
		}))
		w.asked("a.test", "/robots.txt /")
		assert.Equal(w, frontier.Counts{Done: 1}, w.stats(c).Frontier.Counts)
	})
}

func TestURLWhoseLastLeaseExpiredIsReported(t *testing.T) {
	inWorld(t, page(""), func(w *world) {
		c := w.crawler(oneTry, "http://a.test/")
		_, err := c.Frontier().Next(w.Context())
		require.NoError(w, err)
		assert.ErrorContains(w, w.run(c)["http://a.test/"].Err, "out of tries")
	})
}

func TestMaxPages(t *testing.T) {
	inWorld(t, tenPages(map[string]string{"h0.test": "Disallow: /0"}), func(w *world) {
		c := w.crawler(crawl.Config{MaxPages: 7}, numbered("http://h%d.test/", 5)...)
		for run := 1; run <= 2; run++ {
			w.run(c)
			asked := 0
			for _, host := range numbered("h%d.test", 5) {
				asked += len(w.Paths(host)) - 1
			}
			assert.Equal(w, []int{7 * run, 7 * run}, []int{asked, w.stats(c).Fetched})
		}
	})
}

func TestWorkersBoundTheHandler(t *testing.T) {
	inWorld(t, page(""), func(w *world) {
		began := time.Now()
		c := w.crawler(crawl.Config{Workers: 3}, numbered("http://h%d.test/", 12)...)
		require.NoError(w, c.Run(w.Context(), func(ctx context.Context, _ *crawl.Result) error {
			assert.ErrorContains(w, c.Run(ctx, ignore), "already running")
			time.Sleep(time.Minute)
			return nil
		}))
		assert.Equal(w, 4*time.Minute, time.Since(began))
	})
}
