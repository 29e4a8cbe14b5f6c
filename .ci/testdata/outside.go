// This program is built in a module outside the checkout. It fetches an open
// and a closed page from its own server, and fails unless both go as they should.
package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/meta"
)

func main() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/robots.txt":
			fmt.Fprint(w, "User-agent: outside\nDisallow: /closed\n")
		case "/closed":
			log.Fatal("a closed page was asked for")
		default:
			fmt.Fprint(w, `<title>Open</title><meta name="robots" content="noarchive">`)
		}
	}))
	defer site.Close()

	client, err := fetch.NewClient(fetch.Config{UserAgent: "outside/1.0", AllowPrivate: true})
	if err != nil {
		log.Fatal(err)
	}
	resp, err := client.Get(site.URL + "/open")
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	page, err := meta.ParseResponse(resp, meta.Options{})
	if err != nil || page.Title != "Open" || !page.Directives.NoArchive {
		log.Fatalf("the open page gave %+v, %v", page, err)
	}
	if _, err := client.Get(site.URL + "/closed"); !errors.Is(err, fetch.ErrDisallowed) {
		log.Fatalf("the closed page gave %v", err)
	}
	fmt.Println("fetched politely")
}
