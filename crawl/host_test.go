package crawl_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/internal/testweb"
)

// tenPages serves each host a front page and ten more, under its robots.txt.
func tenPages(robots map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			robotsTxt("User-agent: *\n"+robots[r.Host])(w, r)
		} else {
			links(numbered("/%d", 10)...)(w, r)
		}
	}
}

func TestNoWorkerSleepsForAHost(t *testing.T) {
	inWorld(t, tenPages(map[string]string{"slow.test": "Crawl-delay: 90"}), func(w *world) {
		w.crawl(crawl.Config{Workers: 1}, "http://slow.test/", "http://a.test/", "http://b.test/")
		assert.Equal(w, slices.Repeat([]time.Duration{90 * time.Second}, 11), w.Gaps("slow.test"))
		for _, host := range []string{"a.test", "b.test"} {
			assert.Equal(w, append([]time.Duration{0}, slices.Repeat([]time.Duration{time.Second}, 10)...), w.Gaps(host))
		}
	})
}

func TestAThousandHostsGoAtTheirFullPace(t *testing.T) {
	inWorld(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(300 * time.Millisecond)
		links("/1", "/2")(w, r)
	}), func(w *world) {
		began := time.Now()
		got, _ := w.crawl(crawl.Config{}, numbered("http://h%d.test/", 1000)...)
		assert.Len(w, got, 3000)
		assert.Equal(w, 4*300*time.Millisecond+2*time.Second, time.Since(began))
	})
}

func TestGroupedHostsShareTheirPace(t *testing.T) {
	inWorld(t, tenPages(nil), func(w *world) {
		began := time.Now()
		w.crawl(crawl.Config{Fetch: fetch.Config{Group: fetch.ByDomain}}, "http://x.a.test/", "http://y.a.test/")
		assert.GreaterOrEqual(w, time.Since(began), 21*time.Second)
		assert.Len(w, append(w.Paths("x.a.test"), w.Paths("y.a.test")...), 24)
	})
}

func TestSideRequestsShareThePace(t *testing.T) {
	inWorld(t, tenPages(nil), func(w *world) {
		transport, err := fetch.NewTransport(w.fetchConfig(fetch.Config{}))
		require.NoError(w, err)
		var side sync.WaitGroup
		side.Go(func() {
			for range 5 {
				time.Sleep(1500 * time.Millisecond)
				if resp, err := transport.Client().Get("http://a.test/side"); assert.NoError(w, err) {
					resp.Body.Close()
				}
			}
		})
		got, _ := w.crawl(crawl.Config{Transport: transport}, "http://a.test/")
		side.Wait()
		assert.Len(w, got, 11)
		assert.Len(w, w.Paths("a.test"), 17)
		assert.GreaterOrEqual(w, slices.Min(w.Gaps("a.test")[1:]), time.Second)
	})
}

func TestRedirectedRobotsTxtStillBringsItsRulesAndSitemaps(t *testing.T) {
	inWorld(t, sites{
		"a.test/robots.txt": redirect("/r1"), "a.test/r1": redirect("/r2"),
		"a.test/r2": robotsTxt("User-agent: *\nDisallow: /closed\nSitemap: /map"),
		"a.test/":   links("/closed"),
	}, func(w *world) {
		w.crawl(crawl.Config{}, "http://a.test/")
		w.asked("a.test", "/robots.txt /r1 /r2 / /map")
	})
}

func dropConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func cutShort(w http.ResponseWriter, r *http.Request) {
	page("<title>", "Content-Length", "100")(w, r)
}

func TestPassingFailuresAreRetriedAndGiveOneResult(t *testing.T) {
	for name, failure := range map[string]http.HandlerFunc{
		"408": status(408), "429": status(429), "500": status(500), "503": status(503), "cut short": cutShort, "dropped": dropConnection,
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sites{"a.test/": inTurn(failure, failure, page("")), "b.test/": failure}, func(w *world) {
				got, stats := w.crawl(crawl.Config{}, "http://a.test/", "http://b.test/")
				assert.Equal(w, crawl.Fetched, got["http://a.test/"].Kind)
				assert.Equal(w, crawl.Failed, got["http://b.test/"].Kind)
				assert.True(w, got["http://b.test/"].Temporary)
				w.asked("a.test", "/robots.txt / / /")
				w.asked("b.test", "/robots.txt / / /")
				assert.Equal(w, 1, stats.Frontier.Failed)
			})
		})
	}
}

func TestFiveFailuresInARowParkAHost(t *testing.T) {
	for name, failure := range map[string]http.HandlerFunc{"429": status(429), "500": status(500), "dropped": dropConnection} {
		t.Run(name, func(t *testing.T) {
			web := sites{"a.test/": links(numbered("/%d", 10)...), "b.test/": links(numbered("/%d", 10)...)}
			for _, url := range numbered("a.test/%d", 10) {
				web[url] = failure
			}
			inWorld(t, web, func(w *world) {
				c := w.crawler(crawl.Config{}, "http://a.test/", "http://b.test/")
				assert.Len(w, w.run(c), 12, "b.test's ten 404s park nothing")
				w.asked("a.test", "/robots.txt / /0 /1 /2 /3 /4")
				for i, rest := range []time.Duration{10 * time.Minute, 20 * time.Minute, 40 * time.Minute} {
					stats := w.stats(c)
					assert.Equal(w, []int{1, 10}, []int{stats.Frontier.ParkedHosts, stats.Frontier.ParkedURLs})
					require.Len(w, stats.Failing, 1)
					assert.True(w, stats.Failing[0].Parked)
					visits := w.Visits("a.test")
					assert.Len(w, visits, 7+i)
					assert.Equal(w, rest, stats.Failing[0].RetryAt.Sub(visits[len(visits)-1].Time))
					time.Sleep(rest - time.Minute)
					w.run(c)
				}
			})
		})
	}
}

func TestUnavailableRobotsTxtCostsNoTry(t *testing.T) {
	down := status(503)
	inWorld(t, sites{"a.test/robots.txt": inTurn(down, down, down, down, down, robotsTxt("")), "a.test/": page("")}, func(w *world) {
		c := w.crawler(crawl.Config{}, "http://a.test/")
		assert.Empty(w, w.run(c))
		w.asked("a.test", strings.Repeat("/robots.txt ", 5))
		stats := w.stats(c)
		assert.ErrorIs(w, stats.Failing[0].Err, fetch.ErrRobotsUnavailable)
		assert.Equal(w, []int{1, 1, 1}, []int{stats.Frontier.Queued, stats.Frontier.ParkedHosts, stats.Frontier.ParkedURLs})

		time.Sleep(10 * time.Minute)
		assert.Equal(w, crawl.Fetched, w.run(c)["http://a.test/"].Kind)
		assert.Empty(w, w.stats(c).Failing)
	})
}

func TestDeadOriginDoesNotHoldUpItsHost(t *testing.T) {
	web := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "a.test" {
			dropConnection(w, r)
		}
		links(append([]string{"http://a.test:8080/"}, numbered("/%d", 10)...)...)(w, r)
	})
	for _, seeds := range [][]string{{"http://a.test/"}, {"http://a.test:8080/", "http://a.test/"}} {
		inWorld(t, web, func(w *world) {
			got, stats := w.crawl(crawl.Config{}, seeds...)
			assert.Len(w, got, 11)
			assert.Equal(w, 1, stats.Frontier.Queued+stats.Frontier.Waiting)
		})
	}
}

func TestRetryAfterIsKept(t *testing.T) {
	tooMany := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "200")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	inWorld(t, sites{"a.test/": inTurn(tooMany, page(""))}, func(w *world) {
		w.crawl(crawl.Config{}, "http://a.test/")
		assert.Equal(w, []time.Duration{0, 200 * time.Second}, w.Gaps("a.test"))
	})
}

func TestPrivateAddressFailsAtOnce(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was asked") }))
	defer server.Close()
	c, err := crawl.New(crawl.Config{Fetch: fetch.Config{UserAgent: "testbot"}})
	require.NoError(t, err)
	defer c.Close()
	_, err = c.Add(t.Context(), server.URL)
	require.NoError(t, err)
	err = c.Run(t.Context(), func(_ context.Context, r *crawl.Result) error { return r.Err })
	assert.ErrorIs(t, err, fetch.ErrPrivateAddress)
}

func TestNameThatDoesNotExistIsParkedAtOnce(t *testing.T) {
	inWorld(t, sites{}, func(w *world) {
		w.base = testweb.Base("") // it knows only names under .test
		began := time.Now()
		got, stats := w.crawl(crawl.Config{}, "http://mistyped.invalid/")
		assert.Empty(w, got)
		assert.Equal(w, 1, stats.Frontier.ParkedURLs)
		assert.Zero(w, time.Since(began))
	})
}

func TestPagesThatHangParkTheirHost(t *testing.T) {
	inWorld(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tenPages(nil)(w, r); r.URL.Path != "/" && r.URL.Path != "/robots.txt" {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	}), func(w *world) {
		_, stats := w.crawl(crawl.Config{}, "http://a.test/")
		assert.Equal(w, []int{5, 5}, []int{stats.Failed, stats.Frontier.ParkedURLs})
	})
}
