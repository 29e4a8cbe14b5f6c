package main

import (
	"bufio"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/internal/testweb"
	"github.com/nazik-go/nazik/meta"
)

// A resource is what a test's site answers for one URL.
type resource struct {
	status int
	header http.Header
	body   string
}

func htmlPage(title, rest string) resource {
	return resource{body: "<!doctype html><meta charset=utf-8><title>" + title + "</title>" + rest}
}

func linksTo(urls ...string) (links string) {
	for _, url := range urls {
		links += `<a href="` + url + `">link</a> `
	}
	return links
}

func robotsTag(content string) string { return `<meta name=robots content="` + content + `">` }

// A web is a set of sites under .test, which a test can change as it goes.
type web struct {
	testweb.Log

	mu        sync.Mutex // guards resources
	resources map[string]resource
}

func newWeb(resources map[string]resource) *web {
	w := &web{resources: resources}
	w.Handler = http.HandlerFunc(w.answer)
	return w
}

func (w *web) change(resources map[string]resource) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.Copy(w.resources, resources)
}

func (w *web) answer(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	res, ok := w.resources["http://"+r.Host+r.RequestURI]
	w.mu.Unlock()
	maps.Copy(rw.Header(), res.header)
	switch {
	case !ok:
		http.NotFound(rw, r)
	case res.status != 0:
		rw.WriteHeader(res.status)
	default:
		rw.Header().Set("ETag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(res.body))))
		http.ServeContent(rw, r, "", time.Time{}, strings.NewReader(res.body))
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// options lets names under .test pass for public ones, and leaves the address
// guard on for all others.
func (w *web) options(t *testing.T, data string, args []string) options {
	o, err := parseOptions(append([]string{"-listen=127.0.0.1:0", "-data", data}, args...), io.Discard)
	require.NoError(t, err)
	sites := httptest.NewTestServer(t, &w.Log).Client().Transport
	o.fetch.Wrap = func(guarded http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			switch {
			case !strings.HasSuffix(r.URL.Hostname(), ".test"):
				return guarded.RoundTrip(r)
			case r.URL.Scheme == "https":
				return nil, errors.New("these sites have no TLS")
			}
			return sites.RoundTrip(r)
		})
	}
	return o
}

// start runs the program on this web, with no delay of its own.
func (w *web) start(t *testing.T, data string, args ...string) *running {
	o := w.options(t, data, append(args, "-delay=0"))
	return launch(t, func(ctx context.Context, std cli.Streams) error { return serve(ctx, o, std) })
}

// simulate is start for a synctest bubble: it opens no socket, and keeps the
// program's own delays.
func (w *web) simulate(t *testing.T, data string, args ...string) *running {
	log := slog.New(slog.DiscardHandler)
	e, err := openEngine(t.Context(), w.options(t, data, args), log)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var crawling sync.WaitGroup
	crawling.Go(func() { assert.ErrorIs(t, e.crawler.Run(ctx, e.take), context.Canceled) })
	stop := sync.OnceFunc(func() {
		cancel()
		crawling.Wait()
		assert.NoError(t, e.close())
	})
	t.Cleanup(stop)
	return &running{t, httptest.NewTestServer(t, newHandler(e, false, log)).Client(), "http://search.test", stop}
}

// running is the program, as its visitors see it.
type running struct {
	t      *testing.T
	client *http.Client
	url    string // without a last slash
	stop   func()
}

func launch(t *testing.T, program func(context.Context, cli.Streams) error) *running {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	reader, writer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := program(ctx, cli.Streams{Out: writer, Err: t.Output()})
		writer.CloseWithError(err)
		ended <- err
	}()
	stop := sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-ended)
	})
	t.Cleanup(stop)
	line, err := bufio.NewReader(reader).ReadString('\n')
	require.NoError(t, err)
	go func() { _, _ = io.Copy(io.Discard, reader) }()
	return &running{t, http.DefaultClient, regexp.MustCompile(`http://[^/]+`).FindString(line), stop}
}

var markup = regexp.MustCompile(`(<[^>]*>|\s)+`)

// do returns a response's status, and its text without markup.
func (p *running) do(req *http.Request) (int, string) {
	resp, err := p.client.Do(req)
	require.NoError(p.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(p.t, err)
	if !meta.IsHTML(resp.Header.Get("Content-Type")) {
		return resp.StatusCode, string(body)
	}
	return resp.StatusCode, html.UnescapeString(markup.ReplaceAllString(string(body), " "))
}

func (p *running) get(path string) (int, string) {
	req, err := http.NewRequest(http.MethodGet, p.url+path, nil)
	require.NoError(p.t, err)
	return p.do(req)
}

func (p *running) text(path string) string {
	status, text := p.get(path)
	require.Equal(p.t, http.StatusOK, status, path)
	return text
}

func (p *running) submission(typed string) *http.Request {
	req, err := http.NewRequest(http.MethodPost, p.url+"/add", strings.NewReader("url="+url.QueryEscape(typed)))
	require.NoError(p.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return req
}

func (p *running) submit(typed string) string {
	_, text := p.do(p.submission(typed))
	return text
}

func (p *running) search(q string) (res results) {
	require.NoError(p.t, json.Unmarshal([]byte(p.text("/search.json?q="+url.QueryEscape(q))), &res))
	return res
}

// await fails the test unless done comes to hold.
func (p *running) await(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			require.FailNow(p.t, "waited in vain for "+what, p.text("/status"))
		}
	}
}

func (p *running) awaitTotal(q string, n int) {
	p.t.Helper()
	p.await(fmt.Sprintf("%d results for %q", n, q), func() bool { return p.search(q).Total == n })
}

func (p *running) awaitStatus(wants ...string) {
	p.t.Helper()
	for _, want := range wants {
		p.await(want, func() bool { return strings.Contains(p.text("/status"), want) })
	}
}

func urlsOf(res results) (urls []string) {
	for _, h := range res.Hits {
		urls = append(urls, h.URL)
	}
	return urls
}
