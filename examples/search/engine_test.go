package main

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func copyPath(address string) string { return "/copy?url=" + url.QueryEscape(address) }

// stored returns the bytes of a data folder whose program has stopped.
func stored(t *testing.T, data string) (all string) {
	files, err := filepath.Glob(filepath.Join(data, "*"))
	require.NoError(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		all += string(content)
	}
	return all
}

func TestSkipsAreExplained(t *testing.T) {
	t.Parallel()
	w := newWeb(map[string]resource{
		"http://a.test/robots.txt": {body: "User-agent: *\nDisallow: /closed\nContent-Usage: /reserved search=n"},
		"http://a.test/": htmlPage("kiwi", linksTo("/closed", "/noindex", "/reserved", "/old", "/moved", "/refresh", "/pdf", "/404", "/huge",
			"http://b.test/", "http://me:secret@a.test/mine")+`<a rel=nofollow href=/ad>ad</a>`),
		"http://a.test/noindex":  htmlPage("kiwi", robotsTag("noindex")),
		"http://a.test/reserved": htmlPage("kiwi", ""),
		"http://a.test/old":      htmlPage("kiwi", robotsTag("unavailable_after: 2001-01-01")),
		"http://a.test/moved":    {status: 301, header: http.Header{"Location": {"/"}}},
		"http://a.test/refresh":  htmlPage("kiwi", `<meta http-equiv=refresh content="0; url=/">`),
		"http://a.test/pdf":      {body: "%PDF-1.7 kiwi"},
		"http://a.test/huge":     htmlPage("kiwi", strings.Repeat(" ", maxPageSize)),
	})
	p := w.start(t, t.TempDir(), "http://a.test/")
	p.awaitStatus(
		"a.test Up to date 1 9 0 ",
		"/closed Closed by robots.txt: Disallow: /closed",
		"/noindex Says noindex",
		"/reserved Refuses use in search",
		"/old Past its unavailable_after",
		"/moved Redirects: http://a.test/ ",
		"/refresh Redirects: http://a.test/ ",
		"/pdf Not a web page: application/pdf",
		"/404 Failed: 404 Not Found",
		"/huge Failed: too large",
		"marked nofollow 1 to other sites 2",
	)
	assert.Equal(t, []string{"http://a.test/"}, urlsOf(p.search("kiwi")))
	assert.Contains(t, p.text("/status?site=a.test"), "Redirects 2")
	assert.Empty(t, w.Paths("b.test"))
	assert.NotContains(t, w.Paths("a.test"), "/mine")
}

const day = 24 * time.Hour

func TestRevisitsKeepTheIndexTrue(t *testing.T) {
	page := func(name string) resource { return htmlPage("kiwi", "<p>Opening.<h2>Then the text of "+name+"!</h2>") }
	withHeader := func(name, directives string) resource {
		r := page(name)
		r.header = http.Header{"X-Robots-Tag": {directives}}
		return r
	}
	// Each page has a site of its own, so that one's failure holds up no other.
	later := map[string]resource{
		"http://gone.test/":               {status: 410},
		"http://forbidden.test/":          {status: 403},
		"http://moved.test/":              {status: 301, header: http.Header{"Location": {"http://same.test/"}}},
		"http://noindex.test/":            htmlPage("kiwi", robotsTag("noindex")),
		"http://header.test/":             withHeader("header", "noindex"), // these three come with a 304
		"http://noarchive.test/":          withHeader("noarchive", "noarchive"),
		"http://nosnippet.test/":          withHeader("nosnippet", "nosnippet"),
		"http://closed.test/robots.txt":   {body: "User-agent: *\nDisallow: /"},
		"http://reserved.test/robots.txt": {body: "User-agent: *\nContent-Signal: search=no"},
		"http://changed.test/":            htmlPage("kiwi", "mango"),
		"http://down.test/":               {status: 500},
		"http://same.test/":               page("same"),
	}
	first := map[string]resource{}
	var seeds []string
	for address := range later {
		seed := strings.TrimSuffix(address, "robots.txt")
		seeds = append(seeds, seed)
		first[seed], first[seed+"robots.txt"] = page(strings.TrimSuffix(siteOf(seed), ".test")), resource{body: "# open"}
	}
	synctest.Test(t, func(t *testing.T) {
		w, data := newWeb(maps.Clone(first)), t.TempDir()
		p := w.simulate(t, data, append(seeds, "-revisit=25h")...)
		synctest.Sleep(time.Hour)
		assert.Equal(t, len(seeds), p.search("kiwi").Total)
		assert.Contains(t, p.text(copyPath("http://gone.test/")), "the text of gone!")

		w.change(later)
		synctest.Sleep(day + time.Hour)
		assert.ElementsMatch(t, []string{"http://noarchive.test/", "http://nosnippet.test/", "http://changed.test/", "http://down.test/", "http://same.test/"},
			urlsOf(p.search("kiwi")))
		assert.Equal(t, 1, p.search("mango").Total)
		assert.Zero(t, p.search("changed").Total)
		assert.Empty(t, p.search("noarchive").Hits[0].Copy)
		assert.Empty(t, p.search("nosnippet").Hits[0].Snippet)
		assert.Contains(t, p.text("/status"), "http://gone.test/ Gone: 410 Gone")
		assert.Contains(t, p.text("/status"), "down.test Not answering")
		withdrawn := []string{"gone", "forbidden", "moved", "noindex", "header", "closed", "reserved", "noarchive"}
		for _, name := range withdrawn {
			status, _ := p.get(copyPath("http://" + name + ".test/"))
			assert.Equal(t, http.StatusNotFound, status, name)
		}
		p.stop()
		bytes := stored(t, data)
		assert.True(t, strings.Contains(bytes, "the text of same!"))
		for _, name := range withdrawn {
			assert.False(t, strings.Contains(bytes, "the text of "+name+"!"), "%s is still on the disk", name)
		}

		// What is permitted again comes back, though its bytes never changed.
		w.change(first)
		p = w.simulate(t, data, "-revisit=25h")
		synctest.Sleep(7 * day)
		assert.Equal(t, len(seeds), p.search("kiwi").Total)
		assert.NotEmpty(t, p.search("noarchive").Hits[0].Copy)
		assert.NotEmpty(t, p.search("nosnippet").Hits[0].Snippet)
	})
}

func TestAPageExpiresBetweenVisits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ends := time.Now().Add(time.Minute)
		w := newWeb(map[string]resource{"http://a.test/": htmlPage("kiwi", robotsTag("unavailable_after: "+ends.Format(time.RFC3339)))})
		p := w.simulate(t, t.TempDir(), "http://a.test/")
		synctest.Sleep(59 * time.Second)
		assert.Equal(t, 1, p.search("kiwi").Total)
		synctest.Sleep(time.Second)
		status, _ := p.get(copyPath("http://a.test/"))
		assert.Equal(t, http.StatusNotFound, status)
		assert.Zero(t, p.search("kiwi").Total)
		assert.Contains(t, p.text("/status"), "http://a.test/ Past its unavailable_after")
		assert.Equal(t, []string{"/robots.txt", "/"}, w.Paths("a.test"))
	})
}

func TestItResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWeb(map[string]resource{
			"http://a.test/robots.txt": {body: "User-agent: *\nCrawl-delay: 10"},
			"http://a.test/":           htmlPage("kiwi", linksTo("/1")),
			"http://a.test/1":          htmlPage("kiwi", linksTo("/2")),
			"http://a.test/2":          htmlPage("kiwi", "mango"),
		})
		data := filepath.Join(t.TempDir(), "a folder with #, % and ü")
		p := w.simulate(t, data, "-index=titles", "-budget=1", "http://a.test/")
		synctest.Sleep(15 * time.Second)
		assert.Contains(t, p.text("/status"), "a.test Crawling 1 0 1 10 s")
		p.stop()

		p = w.simulate(t, data, "-budget=1")
		assert.Equal(t, 1, p.search("kiwi").Total)
		synctest.Sleep(time.Minute)
		assert.Contains(t, p.text("/status"), "a.test Up to date 3 0 0 10 s")
		assert.Zero(t, p.search("mango").Total, "the folder remembers -index")
		assert.Equal(t, []string{"/robots.txt", "/", "/1", "/2"}, w.Paths("a.test"))
		assert.Equal(t, []time.Duration{10 * time.Second, 10 * time.Second, 10 * time.Second}, w.Gaps("a.test"))
	})
}
