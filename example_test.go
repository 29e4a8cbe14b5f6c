package nazik_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/meta"
)

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nDisallow: /private/")
		} else {
			fmt.Fprint(w, `<title>Prices</title><meta name="robots" content="noarchive">`)
		}
	}))
	defer site.Close()

	// AllowPrivate is only here because the site is on loopback.
	client, err := fetch.NewClient(fetch.Config{UserAgent: "mybot/1.0 (+https://example.org/bot)", AllowPrivate: true})
	if err != nil {
		log.Fatal(err)
	}
	resp, err := client.Get(site.URL + "/prices")
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	page, err := meta.ParseResponse(resp, meta.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(page.Title, "may be archived:", page.Directives.CanArchive())

	_, err = client.Get(site.URL + "/private/accounts")
	fmt.Println("closed by robots.txt:", errors.Is(err, fetch.ErrDisallowed))
	// Output:
	// Prices may be archived: false
	// closed by robots.txt: true
}
