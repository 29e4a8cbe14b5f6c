package crawl_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/frontier"
)

// tagged serves a page that honours If-None-Match.
func tagged(body string, header ...string) http.HandlerFunc {
	etag := fmt.Sprintf(`"%x"`, body)
	return func(w http.ResponseWriter, r *http.Request) {
		setHeader(w, append(header, "Content-Type", "text/html", "ETag", etag)...)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	}
}

func TestContinuousCrawlReportsEachVisit(t *testing.T) {
	const noIndex = "<meta name=robots content=noindex>"
	gif := "GIF89a" + strings.Repeat("x", 10_000)
	hidden := []string{"X-Robots-Tag", "noindex"}
	for name, c := range map[string]struct {
		pages []http.HandlerFunc
		want  string
	}{
		"conditional":          {[]http.HandlerFunc{tagged("1"), tagged("1"), tagged("2")}, "200 304:unchanged 200:changed 304:unchanged"},
		"no validators":        {[]http.HandlerFunc{page("1"), page("1"), page("2")}, "200 200:unchanged 200:changed 200:unchanged"},
		"new tag, same body":   {[]http.HandlerFunc{page("1", "ETag", `"a"`), page("1", "ETag", `"b"`)}, "200 200:unchanged"},
		"gone for good":        {[]http.HandlerFunc{tagged("1"), status(410)}, "200" + strings.Repeat(" 410:gone", 5) + " end"},
		"gone and back":        {[]http.HandlerFunc{tagged("1"), status(404), tagged("1")}, "200 404:gone 200:changed 304:unchanged"},
		"never there":          {[]http.HandlerFunc{status(404)}, "404 end"},
		"down for a visit":     {[]http.HandlerFunc{tagged("1"), status(500), status(500), status(500), tagged("1")}, "200 500 200:changed"},
		"304 keeps directives": {[]http.HandlerFunc{tagged(noIndex)}, "200:noindex 304:unchanged:noindex"},
		"header adds noindex":  {[]http.HandlerFunc{tagged("1"), tagged("1", hidden...)}, "200 304:unchanged:noindex"},
		"header lifts noindex": {[]http.HandlerFunc{tagged("1", hidden...), tagged("1")}, "200:noindex 304:unchanged:noindex 200:changed"},
		"only sniffed":         {[]http.HandlerFunc{typed("", gif+"1", "ETag", `"a"`), typed("", gif+"2", "ETag", `"b"`)}, "200 200:changed 200:unchanged"},
		"not downloaded":       {[]http.HandlerFunc{typed("image/png", "", "ETag", `"a"`), typed("image/png", "", "ETag", `"b"`)}, "200 200:changed 200:unchanged"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, sites{"a.test/": inTurn(c.pages...)}, func(w *world) {
				var got []string
				ctx, cancel := context.WithTimeout(w.Context(), 1000*time.Hour)
				defer cancel()
				err := w.crawler(crawl.Config{Continuous: true}, "http://a.test/").Run(ctx, func(_ context.Context, r *crawl.Result) error {
					if got = append(got, describeVisit(r)); len(got) == len(strings.Fields(c.want)) {
						return crawl.Stop
					}
					return nil
				})
				if err != nil {
					got = append(got, "end")
				}
				assert.Equal(w, c.want, strings.Join(got, " "))
			})
		})
	}
}

func describeVisit(r *crawl.Result) string {
	s := strconv.Itoa(r.Status)
	for i, is := range []bool{r.Changed, r.Kind == crawl.Unchanged, r.Gone, r.Directives.NoIndex} {
		if is {
			s += []string{":changed", ":unchanged", ":gone", ":noindex"}[i]
		}
	}
	return s
}

func TestRevisitsFindNewEntriesAndNewRules(t *testing.T) {
	inWorld(t, sites{
		"a.test/robots.txt": inTurn(robotsTxt(""), robotsTxt("User-agent: *\nDisallow: /old")),
		"a.test/feed":       inTurn(rss("http://a.test/old"), rss("http://a.test/new", "http://a.test/old")),
		"a.test/old":        page(""), "a.test/new": page(""),
	}, func(w *world) {
		daily := frontier.Config{MinRevisit: 25 * time.Hour, Horizon: time.Minute}
		c := w.crawler(crawl.Config{Continuous: true, Frontier: daily}, "http://a.test/feed")
		require.Len(w, w.run(c), 2)
		time.Sleep(25 * time.Hour)
		got := w.run(c)
		assert.True(w, got["http://a.test/feed"].Changed)
		assert.Equal(w, crawl.Disallowed, got["http://a.test/old"].Kind)
		w.asked("a.test", "/robots.txt /feed /old /robots.txt /feed /new")
	})
}

func TestPageComesWholeWhenRobotsTxtPermitsOtherUses(t *testing.T) {
	inWorld(t, sites{
		"a.test/robots.txt": inTurn(robotsTxt("User-agent: *\nContent-Signal: search=no"), robotsTxt("")),
		"a.test/":           tagged("1"),
	}, func(w *world) {
		c := w.crawler(crawl.Config{Continuous: true, Frontier: frontier.Config{Horizon: time.Minute}}, "http://a.test/")
		for _, want := range []string{"200", "200:changed", "304:unchanged"} {
			assert.Equal(w, want, describeVisit(w.run(c)["http://a.test/"]))
			time.Sleep(25 * time.Hour)
		}
	})
}
