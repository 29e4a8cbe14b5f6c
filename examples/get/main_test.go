package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nazik-go/nazik/examples/internal/cli"
)

func TestGet(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "User-agent: nazik-get\nDisallow: /closed")
	})
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<title>Hello</title><meta name=robots content=noarchive><a href=/a></a>`)
	})
	site := httptest.NewServer(mux)
	defer site.Close()
	for arg, want := range map[string]string{
		site.URL:              "^0 title: Hello\nlinks: 1\nmay index: true\nmay follow: true\nmay archive: false\n$",
		site.URL + "/closed":  "^1 get: .*Disallow: /closed.*\n$",
		site.URL + "/missing": "^1 get: .*404 Not Found\n$",
		"no url":              "^2 get: .*not a web address.*\n$",
	} {
		var out strings.Builder
		status := cli.Run(t.Context(), "get", get, []string{arg}, cli.Streams{Out: &out, Err: &out})
		assert.Regexp(t, want, fmt.Sprint(status, " ", out.String()))
	}
}
