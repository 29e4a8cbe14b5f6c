package fetch

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func gzipped(s string) string {
	var out strings.Builder
	z := gzip.NewWriter(&out)
	_, _ = io.WriteString(z, s)
	z.Close()
	return out.String()
}

// endless sends 64 KiB a millisecond until the client leaves.
func endless(w http.ResponseWriter, r *http.Request) {
	chunk := strings.Repeat("# padding here.\n", 4096)
	for r.Context().Err() == nil {
		partly(chunk, after(ms, func(http.ResponseWriter, *http.Request) {}))(w, r)
	}
}

// countConns counts the connections that are dialled, and those still open.
func (w *world) countConns() (dialled, open *atomic.Int64) {
	dialled, open = new(atomic.Int64), new(atomic.Int64)
	dial := w.base.DialContext
	w.base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		dialled.Add(1)
		open.Add(1)
		return &countedConn{Conn: conn, open: open}, err
	}
	return dialled, open
}

type countedConn struct {
	net.Conn
	open   *atomic.Int64
	closed atomic.Bool
}

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.Conn.Close()
}

func TestWhatFreesTheHost(t *testing.T) {
	type ending struct {
		answer http.HandlerFunc
		use    func(body io.ReadCloser)
		freed  time.Duration
	}
	readAll := func(body io.ReadCloser) { _, _ = io.ReadAll(body) }
	for name, c := range map[string]ending{
		"the end of the body": {text("page"), readAll, 0},
		"an error in it":      {partly("x", after(ms, hangUp)), readAll, ms},
		"Close, twice":        {text("page"), func(body io.ReadCloser) { body.Close(); body.Close() }, 0},
		"having no body":      {text(""), func(io.ReadCloser) {}, 0},
		"a second unread":     {text("page"), func(io.ReadCloser) {}, sec},
		"a second since the last read": {text("page"), func(body io.ReadCloser) {
			time.Sleep(700 * ms)
			_, _ = body.Read(make([]byte, 1))
		}, 1700 * ms},
		"not a read that waits": {partly("x", after(5*sec, text("y"))), readAll, 5 * sec},
		"its timeout":           {partly("x", stall), readAll, 30 * sec},
	} {
		t.Run(name, func(t *testing.T) {
			inBothWorlds(t, func(w *world) {
				w.handle("/1", c.answer)
				w.handle("/2", after(sec, text("")))
				r := w.robot(Config{Delay: NoDelay})
				resp := r.open("https://a.test/1")
				defer resp.Body.Close()
				second, third := r.launch(w.Context(), "https://a.test/2"), r.launch(w.Context(), "https://a.test/2")
				c.use(resp.Body)
				require.NoError(w, second())
				require.NoError(w, third())
				assert.Equal(w, []time.Duration{c.freed, c.freed + sec}, w.times("/2"), "the slot is freed, and only once")
			})
		})
	}
}

func TestABodyThatLostItsSlotIsStillWhole(t *testing.T) {
	inBothWorlds(t, func(w *world) {
		r := w.robot(Config{})
		resp := r.open("https://a.test/1")
		r.get("https://a.test/2")
		assert.NoError(w, iotest.TestReader(resp.Body, []byte("page")))
		assert.EqualValues(w, 8, r.Stats().Bytes)
	})
}

func TestAnAbandonedBodyLosesItsConnectionAtTheTimeout(t *testing.T) {
	inBothWorlds(t, func(w *world) {
		w.handle("/p", partly("x", stall))
		resp := w.robot(Config{}).open("https://a.test/p")
		synctest.Sleep(30 * sec)
		assert.Error(w, w.last().Context().Err())
		_, err := io.ReadAll(resp.Body)
		assert.ErrorContains(w, err, "timeout")
	})
}

func TestCloseEndsTheRequestBeforeTheNextBegins(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle("/long", partly("x", stall))
		w.handle("/big", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(200<<10)) // which net/http would drain, and we do not
			partly("x", stall)(w, r)
		})
		_, open := w.countConns()
		r := w.robot(Config{Delay: NoDelay})
		for range 20 {
			for _, path := range []string{"/long", "/big"} {
				resp := r.open("http://a.test" + path)
				require.NoError(w, resp.Body.Close())
				assert.Zero(w, r.HostStats("a.test").InFlight)
				synctest.Wait()
				assert.Zero(w, open.Load(), "nothing drains in the background")
				_, err := resp.Body.Read(make([]byte, 1))
				assert.ErrorIs(w, err, http.ErrBodyReadAfterClose)
			}
		}
		assert.Zero(w, r.Stats().Failed)
	})
}

func TestClosingAShortBodyKeepsTheConnection(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle(robotsPath, answer(404, "not found"))
		dialled, _ := w.countConns()
		r := w.robot(Config{})
		for range 3 {
			r.open("http://a.test/p").Body.Close()
		}
		assert.EqualValues(w, 1, dialled.Load())
	})
}

func TestCloseDuringARead(t *testing.T) {
	inBothWorlds(t, func(w *world) {
		w.handle("/p", partly("x", stall))
		r := w.robot(Config{})
		resp := r.open("https://a.test/p")
		time.AfterFunc(5*sec, func() { resp.Body.Close() })
		_, err := io.ReadAll(resp.Body)
		assert.ErrorIs(w, err, http.ErrBodyReadAfterClose)
		assert.Equal(w, 5*sec, w.now())
		assert.Equal(w, 0, r.HostStats("a.test").Failures)
	})
}

func TestTimeout(t *testing.T) {
	drip := func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			partly("x", after(700*ms, func(http.ResponseWriter, *http.Request) {}))(w, r)
		}
	}
	for name, answer := range map[string]http.HandlerFunc{"no answer": stall, "a body that drips": drip} {
		t.Run(name, func(t *testing.T) {
			inBothWorlds(t, func(w *world) {
				w.handle("/p", answer)
				r := w.robot(Config{})
				err := r.try(w.Context(), "https://a.test/p")
				assert.Equal(w, 30*sec, w.now())
				assert.ErrorContains(w, err, "no complete answer in 30s")
				assert.ErrorIs(w, err, context.DeadlineExceeded)
				var timeout net.Error
				assert.True(w, assert.ErrorAs(w, err, &timeout) && timeout.Timeout())
				assert.Equal(w, 1, r.HostStats("a.test").Failures)
			})
		})
	}
}

func TestMaxBytes(t *testing.T) {
	type size struct {
		config, request int64
		answer          http.HandlerFunc
		read            int
		want            error
	}
	of := func(n int) string { return strings.Repeat("x", n) }
	eachInWorld(t, map[string]size{
		"at the limit":        {100, 0, text(of(100)), 100, nil},
		"one byte over":       {100, 0, text(of(101)), 100, ErrTooLarge},
		"endless":             {1 << 20, 0, endless, 1 << 20, ErrTooLarge},
		"a gzip bomb":         {0, 0, text(strings.Repeat(gzipped(of(1<<20)), 33), "Content-Encoding", "gzip"), 32 << 20, ErrTooLarge},
		"lowered by request":  {100, 10, text(of(11)), 10, ErrTooLarge},
		"raised by request":   {100, 200, text(of(200)), 200, nil},
		"lifted by request":   {100, NoLimit, text(of(5000)), 5000, nil},
		"lifted for everyone": {NoLimit, 0, text(of(5000)), 5000, nil},
	}, func(w *world, c size) {
		w.handle("/p", c.answer)
		r := w.robot(Config{MaxBytes: c.config})
		for _, url := range []string{"http://a.test/p", "https://a.test/p"} {
			resp, err := r.client.Do(r.request(WithMaxBytes(w.Context(), c.request), "GET", url))
			require.NoError(w, err)
			n, err := io.Copy(io.Discard, resp.Body)
			assert.ErrorIs(w, err, c.want)
			assert.EqualValues(w, c.read, n)
			assert.Zero(w, r.HostStats("a.test").InFlight)
		}
		assert.ErrorContains(w, r.try(WithMaxBytes(w.Context(), -2), "http://a.test/p"), "WithMaxBytes is -2")
	})
}

func TestAServerCannotSlipTheLimitsBySwitchingProtocols(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle("/p", status(101, "Connection", "Upgrade", "Upgrade", "websocket"))
		assert.ErrorIs(w, w.robot(Config{}).try(w.Context(), "http://a.test/p"), errSwitch)
		assert.Len(w, w.times("/p"), 1)
	})
}

func TestHeadersAreLimited(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle("/below", text("", "Link", strings.Repeat("x", maxHeaderBytes-1000)))
		w.handle("/above", text("", "Link", strings.Repeat("x", 10*maxHeaderBytes)))
		r := w.robot(Config{})
		r.get("http://a.test/below")
		assert.ErrorContains(w, r.try(w.Context(), "http://a.test/above"), "headers exceeded")
	})
}
