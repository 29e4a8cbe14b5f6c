package meta_test

import (
	"compress/gzip"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/nazik-go/nazik/meta"
)

const (
	site    = "https://a.example"
	here    = site + "/dir/page"
	noindex = `<meta name="robots" content="noindex">`
)

func contentType(value string) http.Header { return http.Header{"Content-Type": {value}} }

func parseWith(t *testing.T, page string, o meta.Options) *meta.Page {
	t.Helper()
	p, err := meta.Parse(strings.NewReader(page), o)
	require.NoError(t, err)
	return p
}

// parse reads a page with and without the options that ask for more, which must agree.
func parse(t *testing.T, page string) *meta.Page {
	t.Helper()
	o := meta.Options{URL: here, Agent: "mybot", Header: contentType("text/html; charset=utf-8")}
	plain := parseWith(t, page, o)
	o.Text, o.Resources, o.IDs = true, true, true
	full := parseWith(t, page, o)
	plain.Blocks, plain.Resources, plain.IDs = full.Blocks, full.Resources, full.IDs
	require.Equal(t, plain, full, "%.200q", page)
	requireSound(t, full)
	return full
}

// requireSound checks what holds for every page.
func requireSound(t *testing.T, page *meta.Page) {
	t.Helper()
	data, err := json.Marshal(page) // refuses invalid UTF-8
	require.NoError(t, err)
	var back meta.Page
	require.NoError(t, json.Unmarshal(data, &back))
	require.Equal(t, page, &back)

	all := append(urls(page.Links), page.Frames...)
	all = append(all, page.Canonical, page.Refresh.URL, page.OpenGraph.Image, page.OpenGraph.URL, page.Base, page.Preview(20).Image)
	for _, r := range page.Resources {
		all = append(all, r.URL)
	}
	for _, url := range slices.DeleteFunc(all, func(url string) bool { return url == "" }) {
		req, err := http.NewRequest(http.MethodGet, url, nil)
		require.NoError(t, err)
		require.Contains(t, []string{"http", "https"}, req.URL.Scheme)
		require.NotContains(t, url, "#")
	}
	require.LessOrEqual(t, len([]rune(page.Snippet(20))), page.Directives.SnippetLength(20))
	require.LessOrEqual(t, len([]rune(page.Preview(20).Description)), page.Directives.SnippetLength(20))
	require.LessOrEqual(t, len(page.SnippetText()), len(page.Text()))
}

func TestWhereTagsCount(t *testing.T) {
	const tags = noindex + `<base href="/moved/"><a href="inside">x</a>`
	for around, counts := range map[string]bool{
		"<head>@</head>":                              true,
		"<body><p>@":                                  true,
		"<body></body></html>@":                       true,
		"<noscript>@</noscript>":                      true,
		"<svg><title/></svg>@":                        true,
		"<svg><style/><script/><path>@":               true,
		"<svg><foreignObject>@</foreignObject></svg>": true,
		"<template></template>@":                      true,
		"<template><table><td><svg></template>@":      true,
		"<script>a<b</script >@":                      true,
		"<!-->@":                                      true,

		"<!-- @ -->":          false,
		"<script>@</script>":  false,
		"<script/>@</script>": false,
		"<script><!--<script></script>@--></script>":   false,
		"<style>@</style>":                             false,
		"<textarea>@</textarea>":                       false,
		"<iframe>@</iframe>":                           false,
		"<template>@</template>":                       false,
		"<template><template></template>@</template>":  false,
		"<div><template></div>@</template>":            false,
		"<button><svg></button><textarea>@</textarea>": false,
		"<a href=x:><svg></a><script>@</script>":       false,
	} {
		// Padding takes the tags past what the tokenizer has read ahead.
		for _, padding := range []int{0, 40_000} {
			text := strings.Replace(around, "@", strings.Repeat(" ", padding)+tags, 1) + `<a href="after">`
			want := []string{site + "/dir/after"}
			if counts {
				want = []string{site + "/moved/inside", site + "/moved/after"}
			}
			page := parse(t, text)
			assert.Equal(t, counts, page.Directives.NoIndex, around)
			assert.Equal(t, want, urls(page.Links), around)
			doc, err := html.Parse(strings.NewReader(text))
			require.NoError(t, err)
			assert.Equal(t, counts, meta.FromNode(doc, "mybot").NoIndex, around)
		}
	}
}

func TestTagsAndHeaderAddUp(t *testing.T) {
	page := parseWith(t, `<META NAME=" Robots " CONTENT="index, max-snippet:50"><meta name=otherbot content=none>
		<meta content=nofollow name=mybot><body><meta name=robots content="max-snippet:80">
		<meta http-equiv="X-Robots-Tag" content=notranslate><meta name=description content=noindex>`,
		meta.Options{Agent: "mybot/1.0", Header: http.Header{"X-Robots-Tag": {"noarchive"}}})
	assert.Equal(t, directives{NoFollow: true, NoArchive: true, NoTranslate: true, MaxSnippet: 50}, page.Directives)
}

func TestTitle(t *testing.T) {
	for page, want := range map[string]string{
		"<title>\n a \t&amp;\r\n<b> </title>":          "a & <b>",
		"<title>one</title><title>two</title>":         "one",
		"<title></title><title>two</title>":            "",
		"<title>&nbsp;a\u00a0 b\u00a0</title>":         "\u00a0a\u00a0 b\u00a0",
		"<svg><title>icon</title></svg><title>page":    "page",
		"<template><title>no</title></template>":       "",
		"<title>a\x00\xff\xe2\x82b</title>":            "a\ufffd\ufffd\ufffdb",
		"<title>x" + strings.Repeat("ü", 50_000) + "x": "x" + strings.Repeat("ü", 16<<10-1),
	} {
		assert.Equal(t, want, parse(t, page).Title, "%.50q", page)
	}
}

func TestXHTMLClosesItsOwnTags(t *testing.T) {
	page := parseWith(t, `<title/><script src="a.js"/>`+noindex, meta.Options{Header: contentType("application/xhtml+xml")})
	assert.True(t, page.Directives.NoIndex)
}

func TestHead(t *testing.T) {
	page := parse(t, `<html lang="tr-TR"><title>T</title>
		<meta name="Description" property="og:description" content=" two
			lines "><meta name=description content=second><meta name=keywords content="a, b  c,,d">
		<meta property="og:title" content="OG"><meta property="og:image" content="i.png#x"><meta property="og:image" content="j.png">
		<meta property="og:url" content="/u"><meta property="og:type" content=article><meta property="og:site_name" content=Site>
		<link rel=canonical href=""><link rel="Canonical" href="/c?a=1&amp;b#x"><link rel=canonical href=/second>
		<link rel=alternate type="Application/RSS+XML; charset=utf-8" title=" News " href=rss hreflang=en>
		<link rel=alternate type="application/json" href=/wp-json><link rel="alternate stylesheet" href=dark.css>
		<link rel=alternate hreflang=de href=/de><link rel=alternate hreflang=fr href="android-app://x">
		<iframe src=one></iframe><iframe src=" "></iframe><iframe src=about:blank></iframe><frame src=two><base href=/b/>`)
	assert.Equal(t, "two\n\t\t\tlines", page.Tag("DESCRIPTION"))
	assert.Empty(t, page.Tag("author"))
	assert.Len(t, page.Tags, 10)
	page.Tags, page.Resources = nil, nil
	assert.Equal(t, &meta.Page{
		URL: here, Base: site + "/b/", Title: "T", Description: "two lines", Keywords: []string{"a", "b c", "d"}, Language: "tr-TR", Charset: "utf-8",
		OpenGraph:  meta.OpenGraph{Title: "OG", Description: "two lines", SiteName: "Site", Type: "article", URL: site + "/u", Image: site + "/b/i.png"},
		Canonical:  site + "/c?a=1&b",
		Feeds:      []meta.Feed{{URL: site + "/b/rss", Type: "application/rss+xml", Title: "News"}},
		Alternates: []meta.Alternate{{URL: site + "/de", Language: "de"}},
		Frames:     []string{site + "/b/one", site + "/b/two"},
	}, page)
}

func TestHeaderFillsInForThePage(t *testing.T) {
	o := meta.Options{URL: here, Header: http.Header{
		"Content-Language": {"de, en"},
		"Refresh":          {"3;url=next"},
		"Link": {
			`</x>; rel=canonical; anchor="#part", </s.css>; rel=preload; title="a, <b>; rel=canonical", <c,d>; REL="canonical"`,
			`</de>;rel=alternate;hreflang=de , </feed> ; rel = alternate; type="application/atom+xml"; title="a \"b\""`,
		},
	}}
	assert.Equal(t, &meta.Page{
		URL: here, Base: site + "/elsewhere/", Language: "de", Charset: "windows-1252", Canonical: site + "/dir/c,d",
		Refresh:    meta.Refresh{URL: site + "/dir/next", After: 3 * time.Second},
		Alternates: []meta.Alternate{{URL: site + "/de", Language: "de"}},
		Feeds:      []meta.Feed{{URL: site + "/feed", Type: "application/atom+xml", Title: `a "b"`}},
	}, parseWith(t, "<base href=/elsewhere/>", o))

	page := parseWith(t, `<meta http-equiv=content-language content="tr, en"><link rel=canonical href=/tag>`, o)
	assert.Equal(t, "tr", page.Language)
	assert.Equal(t, site+"/tag", page.Canonical)
}

func TestRefresh(t *testing.T) {
	for content, want := range map[string]meta.Refresh{
		"0;url=/a":            {URL: site + "/a"},
		" 5 ; URL = '/a b'c":  {URL: site + "/a%20b", After: 5 * time.Second},
		"2.9, /a":             {URL: site + "/a", After: 2 * time.Second},
		".5 urls":             {URL: site + "/dir/urls"},
		"30":                  {URL: here, After: 30 * time.Second},
		"99999999999999;/a":   {URL: site + "/a", After: (1<<31 - 1) * time.Second},
		"5;url=javascript:go": {},
		"url=/a":              {},
		"-1;url=/a":           {},
		"5x":                  {},
	} {
		assert.Equal(t, want, parse(t, `<meta http-equiv="Refresh" content="`+content+`">`).Refresh, content)
	}
}

func TestAnEmptyBodyIsAnEmptyPage(t *testing.T) {
	assert.Equal(t, &meta.Page{URL: here, Charset: "utf-8"}, parse(t, ""))
}

func TestThePagesAddress(t *testing.T) {
	const page = `<a href=relative></a><a href=https://b.example></a>` + noindex
	for address, valid := range map[string]bool{"": true, "file:///saved.html": true, "a.example/page": false, "http://": false} {
		p, err := meta.Parse(strings.NewReader(page), meta.Options{URL: address})
		assert.Equal(t, []string{"https://b.example/"}, urls(p.Links))
		assert.True(t, p.Directives.NoIndex)
		if valid {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, "not an absolute URL")
		}
	}
}

func TestIsHTML(t *testing.T) {
	for value, want := range map[string]bool{
		"text/html": true, " Text/HTML ;charset=x": true, "text/html, text/html": true, "application/xhtml+xml": true, "": true,
		"application/pdf": false, "text/plain": false, "text/html-sandboxed": false, "image/svg+xml": false,
	} {
		assert.Equal(t, want, meta.IsHTML(value), value)
	}
}

func TestParseResponse(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/old", http.RedirectHandler("/new/page", http.StatusFound))
	mux.HandleFunc("/new/page", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Robots-Tag", "mybot: noarchive")
		fmt.Fprint(w, `<html><meta name=mybot content=noindex><a href=next>`)
	})
	mux.HandleFunc("/paper.pdf", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Robots-Tag", "noindex")
		w.Header().Set("Link", "</paper>; rel=canonical")
		fmt.Fprint(w, "%PDF-1.7 <a href=x>")
	})
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "500")
		fmt.Fprint(w, "<html><title>Half</title>")
	})
	mux.HandleFunc("/gzip", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		fmt.Fprint(z, noindex)
		z.Close()
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	get := func(path, acceptEncoding string) (page *meta.Page, unread string, err error) {
		req, err := http.NewRequest(http.MethodGet, server.URL+path, nil)
		require.NoError(t, err)
		req.Header.Set("User-Agent", "mybot/1.0")
		req.Header.Set("Accept-Encoding", acceptEncoding)
		resp, err := server.Client().Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		page, err = meta.ParseResponse(resp, meta.Options{})
		rest, _ := io.ReadAll(resp.Body)
		return page, string(rest), err
	}

	page, _, err := get("/old", "")
	require.NoError(t, err)
	assert.Equal(t, directives{NoIndex: true, NoArchive: true}, page.Directives)
	assert.Equal(t, []string{server.URL + "/new/next"}, urls(page.Links))

	page, unread, err := get("/paper.pdf", "")
	require.NoError(t, err)
	assert.Equal(t, &meta.Page{URL: server.URL + "/paper.pdf", Directives: directives{NoIndex: true}, Canonical: server.URL + "/paper"}, page)
	assert.Equal(t, "%PDF-1.7 <a href=x>", unread)

	page, _, err = get("/cut", "")
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, "Half", page.Title)

	page, _, err = get("/gzip", "")
	require.NoError(t, err)
	assert.True(t, page.Directives.NoIndex)
	_, _, err = get("/gzip", "gzip")
	assert.ErrorContains(t, err, "still compressed with gzip")

	page, err = meta.ParseResponse(&http.Response{}, meta.Options{URL: here})
	require.NoError(t, err)
	assert.Equal(t, &meta.Page{URL: here}, page)
}

func FuzzParse(f *testing.F) {
	f.Add(`<html lang=x><title>a</title><base href=/b/>` + noindex + `<a href="x?ü#y" rel=ugc>t<img alt=a srcset="a 1x,b"></a>`)
	f.Add(`<meta charset=shift_jis><p>a<span data-nosnippet>b</span><br><pre> c</pre><svg><title/><a xlink:href=z></svg>`)
	f.Add("<a href=\"http://[\xff\"><meta name=twitter:image content=i><meta name=description content=d>")
	f.Add(`<meta http-equiv=refresh content="1;url=x"><link rel=alternate hreflang=x href=y><template><table><td></template>`)
	f.Fuzz(func(t *testing.T, page string) {
		requireSound(t, parseWith(t, page, meta.Options{URL: here, Agent: "mybot", Text: true, Resources: true, IDs: true}))
	})
}
