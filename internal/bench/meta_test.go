package bench

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/meta"
)

type metaPage struct {
	URL         string `json:"url"`
	ContentType string `json:"content_type"`
	HTML        []byte `json:"html_b64"`
}

// metaFound is what each reader reports, to show that they do the same work.
type metaFound struct {
	title             string
	noIndex, noFollow bool
	links             []string
}

var metaSets = []struct {
	name  string
	pages func(testing.TB) []metaPage
}{
	{"real", func(tb testing.TB) []metaPage { return testenv.Records[metaPage](tb, "pages/real.jsonl.gz") }},
	{"python-docs", metaPythonDocs},
	{"small", func(testing.TB) []metaPage { return metaGenerated(200, 10) }},
	{"large", func(testing.TB) []metaPage { return metaGenerated(1, 20_000) }},
}

// metaPythonDocs returns every fourth page of Debian's python3.11-doc.
func metaPythonDocs(tb testing.TB) []metaPage {
	var pages []metaPage
	n := 0
	err := filepath.WalkDir("/usr/share/doc/python3.11/html", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".html" {
			return err
		}
		if n++; n%4 != 0 {
			return nil
		}
		data, err := os.ReadFile(path)
		pages = append(pages, metaPage{"https://docs.example" + path, "text/html", data})
		return err
	})
	if err != nil {
		testenv.Missing(tb, "python3.11-doc")
	}
	return pages
}

// metaGenerated returns pages of paragraphs with a link each, and no scripts.
func metaGenerated(count, paragraphs int) []metaPage {
	var page bytes.Buffer
	page.WriteString(`<!DOCTYPE html><html lang="en"><head><title>A page</title><meta name="robots" content="noindex"></head><body>`)
	for i := range paragraphs {
		fmt.Fprintf(&page, `<p class="text">%s<a href="/articles/%d.html">Article %[2]d</a></p>`, strings.Repeat("Some words of a sentence. ", 6), i)
	}
	pages := make([]metaPage, count)
	for i := range pages {
		pages[i] = metaPage{"https://site.example/index.html", "text/html; charset=utf-8", page.Bytes()}
	}
	return pages
}

func metaParse(p metaPage, text bool) *meta.Page {
	header := http.Header{"Content-Type": {p.ContentType}}
	page, err := meta.Parse(bytes.NewReader(p.HTML), meta.Options{URL: p.URL, Agent: "testbot/1.0", Header: header, Text: text})
	if err != nil {
		panic(err)
	}
	return page
}

// metaGoquery takes the steps of colly's OnHTML, and resolves links with colly's
// own AbsoluteURL. Like colly by default, it leaves an undeclared charset undecoded.
func metaGoquery(p metaPage, request *colly.Request) (found metaFound) {
	doc, err := goquery.NewDocumentFromReader(bytes.NewBuffer(p.HTML))
	if err != nil {
		panic(err)
	}
	if href, ok := doc.Find("base[href]").Attr("href"); ok {
		if based, err := request.New(http.MethodGet, request.AbsoluteURL(href), nil); err == nil {
			request = based
		}
	}
	found.title = doc.Find("title").First().Text()
	for _, s := range doc.Find("meta[name]").EachIter() {
		if name := strings.ToLower(s.AttrOr("name", "")); name == "robots" || name == "testbot" {
			content := strings.ToLower(s.AttrOr("content", ""))
			found.noIndex = found.noIndex || strings.Contains(content, "noindex")
			found.noFollow = found.noFollow || strings.Contains(content, "nofollow")
		}
	}
	for _, s := range doc.Find("a[href]").EachIter() {
		found.links = append(found.links, request.AbsoluteURL(s.AttrOr("href", "")))
	}
	return found
}

// metaRequest returns colly's request for a page, without sending it.
func metaRequest(tb testing.TB, url string) *colly.Request {
	request, err := colly.NewCollector().UnmarshalRequest(fmt.Appendf(nil, `{"URL":%q}`, url))
	require.NoError(tb, err)
	return request
}

func metaTokenize(p metaPage) {
	for z := html.NewTokenizer(bytes.NewReader(p.HTML)); z.Next() != html.ErrorToken; {
	}
}

func TestMetaPeerFindsTheSame(t *testing.T) {
	p := metaGenerated(1, 10)[0]
	page := metaParse(p, false)
	ours := metaFound{title: page.Title, noIndex: page.Directives.NoIndex, noFollow: page.Directives.NoFollow}
	for _, link := range page.Links {
		ours.links = append(ours.links, link.URL)
	}
	require.Len(t, ours.links, 10)
	require.Equal(t, metaGoquery(p, metaRequest(t, p.URL)), ours)
}

// BenchmarkMetaParse gives the four readers turns over the same pages, so that a
// busy machine slows them alike, and compares the fastest turn of each.
//
//	go test ./internal/bench -run '^$' -bench MetaParse -benchtime 10x -cpu 1
func BenchmarkMetaParse(b *testing.B) {
	for _, set := range metaSets {
		b.Run(set.name, func(b *testing.B) {
			pages, size := set.pages(b), 0
			requests := make([]*colly.Request, len(pages))
			for i, p := range pages {
				requests[i], size = metaRequest(b, p.URL), size+len(p.HTML)
			}
			var nazik, text, peer, floor metaCost
			for b.Loop() {
				nazik.measure(len(pages), func(i int) { metaParse(pages[i], false) })
				text.measure(len(pages), func(i int) { _ = metaParse(pages[i], true).Text() })
				peer.measure(len(pages), func(i int) { metaGoquery(pages[i], requests[i]) })
				floor.measure(len(pages), func(i int) { metaTokenize(pages[i]) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(size)/float64(len(pages))/1e3, "kB/page")
			b.ReportMetric(nazik.seconds*1e6, "µs/page")
			b.ReportMetric(nazik.bytes, "B/page")
			b.ReportMetric(nazik.allocs, "allocs/page")
			b.ReportMetric(peer.seconds/nazik.seconds, "goquery-time/ours")
			b.ReportMetric(peer.bytes/nazik.bytes, "goquery-bytes/ours")
			b.ReportMetric(nazik.seconds/floor.seconds, "ours/tokenizer-time")
			b.ReportMetric(text.seconds*1e6, "text-µs/page")
			b.ReportMetric(text.seconds/floor.seconds, "text/tokenizer-time")
		})
	}
}

// metaCost is the cost of one page, in the fastest turn.
type metaCost struct{ seconds, bytes, allocs float64 }

func (c *metaCost) measure(pages int, read func(int)) {
	var before, after runtime.MemStats
	runtime.GC() // each pays for its own garbage
	runtime.ReadMemStats(&before)
	start := time.Now()
	for i := range pages {
		read(i)
	}
	seconds := time.Since(start).Seconds() / float64(pages)
	runtime.ReadMemStats(&after)
	if c.seconds == 0 || seconds < c.seconds {
		*c = metaCost{seconds, float64(after.TotalAlloc-before.TotalAlloc) / float64(pages), float64(after.Mallocs-before.Mallocs) / float64(pages)}
	}
}

// BenchmarkMetaAlone is for profiles.
func BenchmarkMetaAlone(b *testing.B) {
	for _, set := range metaSets {
		for _, text := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/text=%t", set.name, text), func(b *testing.B) {
				pages := set.pages(b)
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					metaParse(pages[i%len(pages)], text)
				}
			})
		}
	}
}

func BenchmarkMetaFromHeader(b *testing.B) {
	for _, c := range []struct {
		name  string
		lines []string
	}{
		{"none", nil},
		{"usual", []string{"noindex, nofollow"}},
		{"limits", []string{"index, follow, max-image-preview:large, max-snippet:-1, max-video-preview:-1"}},
		{"scoped-and-dated", []string{"otherbot: none, testbot: noarchive", "unavailable_after: Friday, 25-Jun-27 15:00:00 PST"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			header := http.Header{"Content-Type": {"application/pdf"}, "X-Robots-Tag": c.lines}
			b.ReportAllocs()
			for b.Loop() {
				meta.FromHeader(header, "testbot/1.0 (+https://example.org/bot)")
			}
		})
	}
}
