package fetch_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/nazik-go/nazik/fetch"
)

const userAgent = "mybot/1.0 (+https://example.org/bot)"

// startSite serves a small site on loopback, which is why the examples set
// AllowPrivate.
func startSite() *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "User-agent: *\nDisallow: /private/\nSitemap: https://example.org/sitemap.xml\n")
	})
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Welcome to the garden") })
	mux.HandleFunc("/feed", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"v1"`)
		http.ServeContent(w, r, "feed.xml", time.Time{}, strings.NewReader("<feed/>"))
	})
	return httptest.NewServer(mux)
}

func Example() {
	site := startSite()
	defer site.Close()

	client, err := fetch.NewClient(fetch.Config{
		UserAgent:    "mybot/1.0 (+https://example.org/bot)",
		AllowPrivate: true, // only because this site is on loopback
	})
	if err != nil {
		log.Fatal(err)
	}
	resp, err := client.Get(site.URL)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(page))

	_, err = client.Get(site.URL + "/private/notes")
	if closed, ok := errors.AsType[*fetch.DisallowedError](err); ok {
		fmt.Printf("closed by line %d, %s\n", closed.Line, closed.Rule)
	}
	// Output:
	// Welcome to the garden
	// closed by line 2, Disallow: /private/
}

// A link checker can start every request at once: each host still gets one at a
// time. It lifts MaxWait, so that a long queue for one host is no error.
func Example_linkChecker() {
	site := startSite()
	defer site.Close()
	client, err := fetch.NewClient(fetch.Config{UserAgent: userAgent, MaxWait: fetch.NoLimit, AllowPrivate: true})
	if err != nil {
		log.Fatal(err)
	}

	check := func(link string) string {
		resp, err := client.Get(link)
		switch {
		case errors.Is(err, fetch.ErrDisallowed), errors.Is(err, fetch.ErrUnsupportedURL):
			return "not checked"
		case err != nil: // a host that is down gives ErrRobotsUnavailable
			return err.Error()
		}
		resp.Body.Close()
		return resp.Status
	}
	links := []string{site.URL, site.URL + "/gone", site.URL + "/private/", "mailto:me@example.org"}
	results := make([]string, len(links))
	var wg sync.WaitGroup
	for i, link := range links {
		wg.Go(func() { results[i] = check(link) })
	}
	wg.Wait()
	fmt.Println(strings.Join(results, "\n"))
	// Output:
	// 200 OK
	// 404 Not Found
	// not checked
	// not checked
}

// A service that previews URLs from strangers gives each a deadline, which
// covers robots.txt, the queue and every redirect, and reads only the start.
// Each redirect within a host waits for the Delay. A Crawl-delay that passes the
// deadline gives ErrBusy at once, which is a 503 for the service's own caller.
func Example_linkPreview() {
	site := startSite()
	defer site.Close()
	client, err := fetch.NewClient(fetch.Config{
		UserAgent:        userAgent,
		MaxBytes:         7, // in earnest, about 1 << 20
		AllowPrivateHost: func(hostport string) bool { return "http://"+hostport == site.URL },
	})
	if err != nil {
		log.Fatal(err)
	}

	preview := func(url string) (string, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return "", err
		}
		resp, err := client.Do(req)
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		start, err := io.ReadAll(resp.Body)
		if errors.Is(err, fetch.ErrTooLarge) {
			err = nil
		}
		return string(start), err
	}
	fmt.Println(preview(site.URL))

	inside := startSite()
	defer inside.Close()
	_, err = preview(inside.URL)
	fmt.Println(errors.Is(err, fetch.ErrPrivateAddress))
	// Output:
	// Welcome <nil>
	// true
}

// A feed poller keeps its validators and what it knows of its hosts, so that a
// new run fetches neither robots.txt nor an unchanged feed, and keeps the pace.
// Validators do not follow a redirect to another origin, even from http to
// https: when a feed has moved for good, poll resp.Request.URL from then on.
func ExampleValidators() {
	site := startSite()
	defer site.Close()
	type memory struct {
		Validators fetch.Validators
		Hosts      map[string][]byte
	}

	run := func(url string, saved []byte) ([]byte, error) {
		var m memory
		if err := json.Unmarshal(saved, &m); err != nil {
			return nil, err
		}
		t, err := fetch.NewTransport(fetch.Config{UserAgent: userAgent, AllowPrivate: true})
		if err != nil {
			return nil, err
		}
		for host, state := range m.Hosts {
			if err := t.ImportHost(host, state); err != nil {
				return nil, err
			}
		}
		req, err := http.NewRequest(http.MethodGet, url, nil)
		if err != nil {
			return nil, err
		}
		m.Validators.Apply(req)
		resp, err := t.Client().Do(req)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		feed, err := io.ReadAll(resp.Body)
		if err != nil {
			return nil, err
		}
		fmt.Printf("%s %q, requests: %d\n", resp.Status, feed, t.Stats().Requests)
		m.Validators.Update(resp)
		m.Hosts = map[string][]byte{}
		for _, host := range t.Hosts() {
			m.Hosts[host] = t.ExportHost(host)
		}
		return json.Marshal(m)
	}

	saved := []byte("{}")
	for range 2 {
		var err error
		if saved, err = run(site.URL+"/feed", saved); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// 200 OK "<feed/>", requests: 2
	// 304 Not Modified "", requests: 1
}

func ExampleTransport() {
	site := startSite()
	defer site.Close()
	t, err := fetch.NewTransport(fetch.Config{UserAgent: userAgent, AllowPrivate: true})
	if err != nil {
		log.Fatal(err)
	}

	file, err := t.Robots(context.Background(), site.URL)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Sitemaps())

	// Any client can send through it, and all share one pace.
	client := &http.Client{Transport: t}
	_, err = client.Get(site.URL + "/private/")
	fmt.Println(errors.Is(err, fetch.ErrDisallowed), t.Stats().Requests)
	// Output:
	// [https://example.org/sitemap.xml]
	// true 1
}

func ExampleConfig() {
	t, err := fetch.NewTransport(fetch.Config{
		UserAgent: userAgent,
		Delay:     2 * time.Second,
		Group:     fetch.ByDomain, // www.example.com and shop.example.com share a pace
		MaxRate:   100,            // requests a second, to all hosts together
		Hosts: map[string]fetch.HostConfig{
			"example.org": {Delay: fetch.NoDelay, Concurrency: 8}, // our own site
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, url := range []string{"https://shop.example.com/", "https://www.example.org/"} {
		host := t.HostKey(url)
		fmt.Println(host, t.HostStats(host).Gap)
	}
	// Output:
	// example.com 2s
	// example.org 0s
}

func ExampleWithoutWait() {
	site := startSite()
	defer site.Close()
	client, err := fetch.NewClient(fetch.Config{UserAgent: userAgent, Delay: time.Hour, AllowPrivate: true})
	if err != nil {
		log.Fatal(err)
	}
	req, err := http.NewRequestWithContext(fetch.WithoutWait(context.Background()), http.MethodHead, site.URL, nil)
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		resp, err := client.Do(req)
		if busy, ok := errors.AsType[*fetch.BusyError](err); ok {
			fmt.Println("come back in", time.Until(busy.RetryAt).Round(time.Hour))
		} else if err == nil {
			resp.Body.Close()
			fmt.Println(resp.Status)
		}
	}
	// Output:
	// 200 OK
	// come back in 1h0m0s
}
