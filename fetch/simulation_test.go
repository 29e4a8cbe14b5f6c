package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	simHosts    = 200
	simCallers  = 500
	simRequests = 12 // by each caller
)

// A simHost is a site that judges the robot by what arrives.
type simHost struct {
	delay   time.Duration // its Crawl-delay
	latency time.Duration
	closed  string // the folder that its robots.txt closes
	moved   bool   // its robots.txt redirects
	flaky   bool   // and sometimes fails
	brief   bool   // and may be kept for only a minute

	mu        sync.Mutex
	rand      *rand.Rand
	last      time.Time
	pause     time.Time
	told      bool // it has served its rules
	afterFile bool // and that was its last request
	seeking   bool // its last request was for the rules, but did not get them
	working   int
}

type simulation struct {
	t       *testing.T
	proto   int
	hosts   map[string]*simHost
	forgets bool // the cache is too small for all hosts

	mu     sync.Mutex
	counts map[string]int
}

func (s *simulation) count(event string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[event]++
}

// simURL favours a few hosts, so that queues form.
func simURL(r *rand.Rand) string {
	host := r.IntN(simHosts)
	if r.IntN(3) == 0 {
		host %= 10
	}
	return fmt.Sprintf("http://h%d.test/%c/%d", host, 'a'+r.IntN(6), r.IntN(1000))
}

// judge checks a request on its arrival. It needs h.mu.
func (s *simulation) judge(h *simHost, r *http.Request, forRules bool) {
	now, what := time.Now(), r.Host+r.URL.Path
	gap := sec
	// A robot that has forgotten a host keeps its wait, but must then learn its
	// delay again.
	if h.told && (!s.forgets || !h.seeking) {
		gap = max(gap, h.delay)
	}
	if h.afterFile && h.delay == 0 && !forRules {
		gap = 0
	}
	assert.GreaterOrEqual(s.t, now.Sub(h.last), gap, "the gap before %s", what)
	assert.False(s.t, now.Before(h.pause), "%s came during a pause", what)
	assert.Zero(s.t, h.working, "%s came beside another request", what)
	assert.Equal(s.t, s.proto, r.ProtoMajor)
	if !forRules {
		assert.True(s.t, h.told, "%s came before robots.txt", what)
		assert.False(s.t, strings.HasPrefix(r.URL.Path, h.closed), "%s is closed", what)
	}
	h.last, h.afterFile, h.seeking = now, false, forRules
}

func (s *simulation) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := s.hosts[r.Host]
	forRules := r.URL.Path == robotsPath || r.URL.Path == "/rules"
	h.mu.Lock()
	s.judge(h, r, forRules)
	h.working++
	h.mu.Unlock()

	select {
	case <-time.After(h.latency):
	case <-r.Context().Done():
	}
	// Whoever leaves at this instant is gone after one more, and hears nothing.
	time.Sleep(time.Nanosecond)
	h.mu.Lock()
	h.working--
	if r.Context().Err() != nil {
		h.mu.Unlock()
		s.count("left")
		return
	}
	event, handler := h.choose(r, forRules)
	h.mu.Unlock()
	s.count(event)
	handler(w, r)
}

// choose picks an answer. It needs h.mu.
func (h *simHost) choose(r *http.Request, forRules bool) (string, http.HandlerFunc) {
	switch n := h.rand.IntN(100); {
	case forRules && h.flaky && n < 40:
		return "robots.txt failed", status(500)
	case forRules && h.moved && r.URL.Path == robotsPath:
		return "robots.txt moved", redirect("/rules")
	case forRules:
		h.told, h.afterFile, h.seeking = true, true, false
		control := map[bool]string{true: "max-age=0", false: "public"}[h.brief]
		return "robots.txt", rules(fmt.Sprintf("Disallow: %s\nCrawl-delay: %g", h.closed, h.delay.Seconds()), "Cache-Control", control)
	case n < 5:
		seconds := 1 + h.rand.IntN(90)
		h.pause = time.Now().Add(time.Duration(seconds) * sec)
		return "429", status(429, "Retry-After", fmt.Sprint(seconds))
	case n < 8:
		h.pause = time.Now().Add(2 * sec)
		return "503", status(503)
	case n < 11:
		return "hang-up", hangUp
	case n < 26:
		return "redirect", redirect(simURL(h.rand))
	case n < 32:
		return "slow body", partly("start", after(3*sec, text("end")))
	}
	return "page", text(strings.Repeat("x", h.rand.IntN(20_000)))
}

// call makes one request, in one of the ways that callers do.
func (s *simulation) call(client *http.Client, r *rand.Rand) {
	ctx, cancel := context.WithCancel(s.t.Context())
	switch patience := time.Duration(r.Int64N(int64(5 * sec))); r.IntN(10) {
	case 0:
		defer time.AfterFunc(patience, cancel).Stop()
	case 1:
		ctx, cancel = context.WithTimeout(ctx, patience)
	case 2:
		ctx = WithoutWait(ctx)
	}
	s.t.Cleanup(cancel)
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, simURL(r), nil)
	use := r.IntN(10)
	resp, err := client.Do(req)
	if err == nil {
		switch use {
		case 0:
			s.count("abandoned")
		case 1:
			resp.Body.Close()
		default:
			_, err = io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
	}
	for _, kind := range []error{nil, ErrDisallowed, ErrBusy, ErrRobotsUnavailable, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, kind) {
			s.count(fmt.Sprint(kind))
		}
	}
}

// TestSimulation fails too if a goroutine is left: a bubble ends only when all
// of its own have.
func TestSimulation(t *testing.T) {
	for _, c := range []struct {
		name   string
		proto  int
		seed   uint64
		config Config
	}{
		{"HTTP1", 1, 1, Config{}},
		{"HTTP2", 2, 2, Config{}},
		{"HTTP2 with a rate cap and a tiny cache", 2, 3, Config{MaxRate: 40, MaxCacheBytes: 50 << 10}},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { simulate(t, c.proto, c.seed, c.config) })
		})
	}
}

func simulate(t *testing.T, proto int, seed uint64, c Config) {
	s := &simulation{t: t, proto: proto, forgets: c.MaxCacheBytes != 0, hosts: map[string]*simHost{}, counts: map[string]int{}}
	for i := range uint64(simHosts) {
		r := rand.New(rand.NewPCG(seed, i))
		h := &simHost{
			rand: r, closed: fmt.Sprintf("/%c/", 'a'+r.IntN(6)), latency: time.Duration(r.IntN(200)) * ms,
			moved: r.IntN(6) == 0, flaky: r.IntN(10) == 0, brief: r.IntN(4) == 0,
		}
		if r.IntN(3) == 0 {
			h.delay = time.Duration(1+r.IntN(10)) * 500 * ms
		}
		if r.IntN(10) == 0 {
			h.latency += time.Duration(r.IntN(8)) * sec
		}
		s.hosts[fmt.Sprintf("h%d.test", i)] = h
	}
	server := httptest.NewTestServer(t, s)
	var protocols http.Protocols // without TLS, whose handshakes would take most of the time
	protocols.SetHTTP1(proto == 1)
	protocols.SetUnencryptedHTTP2(proto == 2)
	server.Config.Protocols = &protocols
	c.UserAgent, c.AllowPrivate, c.Base = testAgent, true, server.Client().Transport.(*http.Transport)
	c.Base.Protocols = &protocols
	tr, err := NewTransport(c)
	require.NoError(t, err)

	var callers sync.WaitGroup
	for i := range uint64(simCallers) {
		callers.Go(func() {
			r := rand.New(rand.NewPCG(seed, simHosts+i))
			for range simRequests {
				time.Sleep(time.Duration(r.Int64N(int64(3 * sec))))
				s.call(tr.Client(), r)
			}
		})
	}
	callers.Wait()
	synctest.Sleep(defaultTimeout + idleConnTimeout)

	t.Log(s.counts)
	for _, event := range []any{
		"robots.txt", "robots.txt moved", "robots.txt failed", "page", "redirect", "429", "503", "hang-up", "slow body", "left", "abandoned",
		nil, ErrDisallowed, ErrBusy, ErrRobotsUnavailable, context.Canceled, context.DeadlineExceeded,
	} {
		assert.Positive(t, s.counts[fmt.Sprint(event)], "the run never met: %v", event)
	}
	assert.Greater(t, s.counts["page"], simCallers*simRequests/4, "a robot that fetches nothing breaks no rule")
	for key, h := range tr.cache.hosts {
		assert.Zero(t, h.active+h.unseen+h.inLines+len(h.queue), "%s is still held", key)
	}
	for _, o := range tr.cache.origins {
		assert.True(t, o.pins == 0 && o.flight == nil, "%s is still pinned", o.site.name)
	}
}
