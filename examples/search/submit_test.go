package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nazik-go/nazik/internal/testweb"
)

func TestTheFormSaysWhatHappened(t *testing.T) {
	t.Parallel()
	w := newWeb(map[string]resource{
		"http://new.test/":              htmlPage("kiwi", ""),
		"http://bare.test/":             htmlPage("kiwi", ""),
		"http://closed.test/robots.txt": {body: "User-agent: nazik-search\nDisallow: /"},
		"http://down.test/robots.txt":   {status: 500},
	})
	p := w.start(t, t.TempDir(), "http://own.test/")
	for _, c := range []struct{ typed, want string }{
		{"http://new.test/", "Queued The robot will visit http://new.test/, and up to 200"},
		{" HTTP://NEW.test/#top\n", "Known The robot has http://new.test/ already"},
		{"bare.test", "Queued The robot will visit http://bare.test/"},
		{"http://closed.test/", "Closed by robots.txt Line 2"},
		{"http://down.test/", "Not added The robot could not reach down.test"},
		{"http://users.own.test/", "Known own.test is one of this search engine's own sites"},
		{"http://me:secret@new.test/", "Not added An address with a user name"},
		{"javascript:alert(1)", "Not added That is not a web address"},
		{"http://new.test/a/a/a/a/a/a/a/", "Not added That address is too long, or repeats"},
	} {
		assert.Contains(t, p.submit(c.typed), c.want)
	}
	p.awaitTotal("kiwi", 2)
	assert.Equal(t, []string{"/robots.txt"}, w.Paths("closed.test"))
	assert.Empty(t, w.Paths("users.own.test"))
	assert.NotContains(t, p.text("/status"), "closed.test")

	assert.Contains(t, p.submit(""), "not a web address")
	status, text := p.do(p.submission("http://eleventh.test/"))
	assert.Equal(t, http.StatusTooManyRequests, status)
	assert.Contains(t, text, "too many submissions")
	assert.Empty(t, w.Paths("eleventh.test"))
}

func TestTheFormRefusesOtherSitesPosts(t *testing.T) {
	t.Parallel()
	w := newWeb(nil)
	p := w.start(t, t.TempDir())
	for name, value := range map[string]string{"Sec-Fetch-Site": "cross-site", "Origin": "http://other.test"} {
		req := p.submission("http://a.test/")
		req.Header.Set(name, value)
		status, _ := p.do(req)
		assert.Equal(t, http.StatusForbidden, status, name)
	}
	p.text("/add?url=http://a.test/")
	assert.Contains(t, w.start(t, t.TempDir(), "-budget=0").submit("http://a.test/"), "takes no submissions")
	assert.Empty(t, w.Paths("a.test"))
}

func TestASubmissionStaysWithinItsSiteAndBudget(t *testing.T) {
	t.Parallel()
	// The operator names one private server, and not the other.
	named, unnamed := &testweb.Log{Handler: http.NotFoundHandler()}, &testweb.Log{Handler: http.NotFoundHandler()}
	namedServer, unnamedServer := httptest.NewServer(named), httptest.NewServer(unnamed)
	defer namedServer.Close()
	defer unnamedServer.Close()
	elsewhere := []string{"http://own.test/made-up", "http://other.test/", namedServer.URL + "/admin", unnamedServer.URL + "/"}
	redirect := func(to string) resource { return resource{status: 302, header: http.Header{"Location": {to}}} }
	resources := map[string]resource{
		"http://own.test/":             htmlPage("own", linksTo("/1", "/2", "/3", "/4", "/5")),
		"http://guest.test/robots.txt": {body: "Sitemap: " + strings.Join(elsewhere, "\nSitemap: ")},
		"http://guest.test/":           htmlPage("kiwi", linksTo(elsewhere...)+linksTo("/1")),
		"http://hop.test/":             redirect(namedServer.URL + "/admin"),
		"http://sly.test/robots.txt":   redirect(unnamedServer.URL + "/robots.txt"),
		"http://slier.test/robots.txt": redirect(namedServer.URL + "/admin"),
	}
	for i := 1; i < 20; i++ {
		resources[fmt.Sprint("http://guest.test/", i)] = htmlPage("kiwi", linksTo(elsewhere...)+linksTo(fmt.Sprint(i+1)))
	}
	w, data := newWeb(resources), t.TempDir()

	p := w.start(t, data, "-budget=4", "-revisit=100ms", "http://own.test/", namedServer.URL)
	assert.Contains(t, p.submit("http://guest.test/"), "Queued")
	assert.Contains(t, p.submit("http://hop.test/"), "Queued")
	for run := range 2 {
		p.awaitStatus("guest.test Budget used · budget 4 4 0 0", "own.test Up to date 1 5 0", "http://hop.test/ Redirects")
		assert.Contains(t, p.submit("http://www.guest.test/"), "has used its budget")
		for _, private := range []string{namedServer.URL + "/admin", unnamedServer.URL, strings.Replace(unnamedServer.URL, "127.0.0.1", "app.localhost", 1), "http://sly.test/", "http://slier.test/"} {
			assert.Contains(t, p.submit(private), "does not go to private addresses", private)
		}
		// Changed pages offer their links again.
		more := fmt.Sprint("run", run)
		w.change(map[string]resource{"http://guest.test/": htmlPage("kiwi", more+" "+linksTo(elsewhere...)+linksTo("/10", "/11"))})
		p.awaitTotal(more, 1)
		p.stop()
		if run == 0 {
			p = w.start(t, data, "-budget=4", "-revisit=100ms")
		}
	}
	assert.Subset(t, []string{"/robots.txt", "/", "/1", "/2", "/3"}, w.Paths("guest.test"))
	assert.Subset(t, []string{"/robots.txt"}, w.Paths("www.guest.test"))
	assert.NotContains(t, w.Paths("own.test"), "/made-up")
	assert.Empty(t, w.Paths("other.test"))
	assert.Equal(t, []string{"/robots.txt", "/"}, named.Paths("127.0.0.1"))
	assert.Empty(t, unnamed.Paths("127.0.0.1"))
	assert.Empty(t, unnamed.Paths("app.localhost"))
}

func TestADroppedSiteStaysOut(t *testing.T) {
	t.Parallel()
	w, data := newWeb(map[string]resource{"http://a.test/": htmlPage("kiwi", ""), "http://b.test/": htmlPage("kiwi", "")}), t.TempDir()
	p := w.start(t, data, "http://a.test/")
	p.submit("http://b.test/")
	p.awaitTotal("kiwi", 2)
	p.stop()
	w.start(t, data, "-drop=a.test", "-drop=www.b.test").stop()

	p = w.start(t, data)
	assert.Zero(t, p.search("kiwi").Total)
	assert.Contains(t, p.submit("http://a.test/"), "does not list a.test")
	assert.Contains(t, p.submit("http://b.test/"), "does not list b.test")
	assert.Contains(t, p.text("/status"), "no site")
	p.stop()
	w.start(t, data, "http://b.test/").awaitTotal("kiwi", 1)
}

func TestQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q quota
		for i := range quotaEach {
			assert.Zero(t, q.take(fmt.Sprintf("[2001:db8::%d]:1", i)))
		}
		time.Sleep(time.Minute)
		assert.Equal(t, 59*time.Minute, q.take("[2001:db8::ffff]:2"), "the same /64")
		for i := range quotaAll - quotaEach {
			assert.Zero(t, q.take(fmt.Sprintf("192.0.2.%d:1", i)))
		}
		assert.Equal(t, 59*time.Minute, q.take("198.51.100.1:1"))
		time.Sleep(59 * time.Minute)
		assert.Zero(t, q.take("[2001:db8::1]:1"))
	})
}
