package fetch

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	testAgent = "testbot/1.0 (+https://example.org/bot)"
	ms        = time.Millisecond
	sec       = time.Second
	day       = 24 * time.Hour
)

// A world is a real HTTP server that answers to every name, in memory and in a
// synctest bubble. It notes each request as it arrives.
type world struct {
	*testing.T
	start time.Time
	base  *http.Transport

	mu       sync.Mutex
	handlers map[string]http.HandlerFunc // by host and path, or by path alone
	arrivals []arrival
}

type arrival struct {
	at time.Duration
	*http.Request
}

// inWorld runs f with a server that speaks HTTP/2 over https.
func inWorld(t *testing.T, f func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { f(newWorld(t, true)) })
}

// inBothWorlds runs f with https as HTTP/1.1 and as HTTP/2.
func inBothWorlds(t *testing.T, f func(w *world)) {
	t.Helper()
	for name, http2 := range map[string]bool{"HTTP1": false, "HTTP2": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { f(newWorld(t, http2)) })
		})
	}
}

// eachInWorld runs f once for each named case, in a world of its own.
func eachInWorld[C any](t *testing.T, cases map[string]C, f func(w *world, c C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { inWorld(t, func(w *world) { f(w, c) }) })
	}
}

func newWorld(t *testing.T, http2 bool) *world {
	w := &world{T: t, start: time.Now(), handlers: map[string]http.HandlerFunc{robotsPath: status(http.StatusNotFound)}}
	server := httptest.NewTestServer(t, w)
	server.EnableHTTP2 = http2
	w.base = server.Client().Transport.(*http.Transport)
	return w
}

func (w *world) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	w.arrivals = append(w.arrivals, arrival{w.now(), r})
	handler := text("page")
	for _, pattern := range []string{"*", r.URL.Path, r.Host + r.URL.Path} {
		if h := w.handlers[pattern]; h != nil {
			handler = h
		}
	}
	w.mu.Unlock()
	handler(rw, r)
}

// handle answers "/path", "host/path" or "*" with each handler in turn, and
// from then on with the last.
func (w *world) handle(pattern string, handlers ...http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handlers[pattern] = func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		handler := handlers[0]
		if len(handlers) > 1 {
			handlers = handlers[1:]
		}
		w.mu.Unlock()
		handler(rw, r)
	}
}

func (w *world) now() time.Duration { return time.Since(w.start) }

func (w *world) seen() []arrival {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.arrivals)
}

func (w *world) last() arrival { return w.seen()[len(w.seen())-1] }

// saw checks the server's whole log, with entries such as "1.5s a.test/page".
func (w *world) saw(want ...string) {
	w.Helper()
	var got []string
	for _, a := range w.seen() {
		got = append(got, a.at.String()+" "+a.Host+a.RequestURI)
	}
	assert.Equal(w, want, got)
}

// times returns when a path was asked for.
func (w *world) times(path string) (times []time.Duration) {
	for _, a := range w.seen() {
		if a.URL.Path == path {
			times = append(times, a.at)
		}
	}
	return times
}

// A robot is a Transport with a client, in a world.
type robot struct {
	*Transport
	*world
	client *http.Client
}

func (w *world) robot(c Config) robot {
	if c.UserAgent == "" {
		c.UserAgent = testAgent
	}
	if c.Base == nil {
		c.Base, c.AllowPrivate = w.base, true
	}
	t, err := NewTransport(c)
	require.NoError(w, err)
	w.Cleanup(t.CloseIdleConnections)
	return robot{t, w, t.Client()}
}

func (r robot) request(ctx context.Context, method, url string, header ...string) *http.Request {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	require.NoError(r.T, err)
	for pair := range slices.Chunk(header, 2) {
		req.Header.Add(pair[0], pair[1])
	}
	return req
}

// do sends a request and reads its body, which it leaves readable.
func (r robot) do(req *http.Request) (*http.Response, error) {
	resp, err := r.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	resp.Body = io.NopCloser(strings.NewReader(string(data)))
	return resp, err
}

func (r robot) try(ctx context.Context, url string) error {
	_, err := r.do(r.request(ctx, http.MethodGet, url))
	return err
}

func (r robot) get(url string, header ...string) *http.Response {
	r.Helper()
	resp, err := r.do(r.request(r.Context(), http.MethodGet, url, header...))
	require.NoError(r.T, err)
	return resp
}

// open returns a response whose body is unread.
func (r robot) open(url string) *http.Response {
	r.Helper()
	resp, err := r.client.Get(url)
	require.NoError(r.T, err)
	return resp
}

// launch starts a request, lets it get as far as it can, and returns a function
// that waits for its end.
func (r robot) launch(ctx context.Context, url string) func() error {
	done := make(chan error, 1)
	go func() { done <- r.try(ctx, url) }()
	synctest.Wait()
	return func() error { return <-done }
}

// all launches requests in order, and expects each to succeed.
func (r robot) all(urls ...string) {
	r.Helper()
	var waits []func() error
	for _, url := range urls {
		waits = append(waits, r.launch(r.Context(), url))
	}
	for _, wait := range waits {
		assert.NoError(r.T, wait())
	}
}

// busy expects a BusyError, and returns its time.
func (w *world) busy(err error) time.Duration {
	w.Helper()
	var busy *BusyError
	require.ErrorAs(w, err, &busy)
	assert.ErrorIs(w, err, ErrBusy)
	assert.True(w, busy.RetryAt.After(time.Now()), "RetryAt is in the future")
	return busy.RetryAt.Sub(w.start)
}

func (w *world) within(d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(w.Context(), d)
	w.Cleanup(cancel)
	return ctx
}

func bodyOf(resp *http.Response) string {
	data, _ := io.ReadAll(resp.Body)
	return string(data)
}

func answer(code int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		if code != http.StatusOK { // which partly may have sent already
			w.WriteHeader(code)
		}
		_, _ = io.WriteString(w, body)
	}
}

func text(body string, header ...string) http.HandlerFunc {
	return answer(http.StatusOK, body, header...)
}
func status(code int, header ...string) http.HandlerFunc { return answer(code, "", header...) }
func redirect(to string) http.HandlerFunc                { return status(http.StatusFound, "Location", to) }

// rules serves a robots.txt with these lines for every robot.
func rules(lines string, header ...string) http.HandlerFunc {
	return text("User-agent: *\n"+lines+"\n", header...)
}

func after(d time.Duration, h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(d):
			h(w, r)
		case <-r.Context().Done():
		}
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// partly sends the start of a body, and then does something else.
func partly(start string, then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, start)
		w.(http.Flusher).Flush()
		then(w, r)
	}
}

func stall(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
