package bench

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/robots/sitemap"
	"github.com/stretchr/testify/require"
)

// BenchmarkSitemap reads each file with nazik and with encoding/xml in turn.
// The peer only collects strings, while nazik also reads dates and numbers.
func BenchmarkSitemap(b *testing.B) {
	const page = `<url>
  <loc>https://example.org/catalog/%d/a-product-name?colour=red&amp;size=2</loc>
  <lastmod>2024-03-09T17:30:00+03:00</lastmod><changefreq>weekly</changefreq><priority>0.8</priority>
</url>
`
	const item = `<item><title>A title</title><link>https://example.org/posts/%d</link>
<pubDate>Sat, 09 Mar 2024 17:30:00 +0300</pubDate><description><![CDATA[<p>What the post is about.</p>]]></description></item>
`
	generate := func(start, entry, end string, n int) []byte {
		file := []byte(xml.Header + start)
		for i := range n {
			file = fmt.Appendf(file, entry, i)
		}
		return append(file, end...)
	}
	const urlset = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`
	b.Run("urls=5", func(b *testing.B) { sitemapCompare(b, generate(urlset, page, "</urlset>", 5)) })
	b.Run("urls=50000", func(b *testing.B) { sitemapCompare(b, generate(urlset, page, "</urlset>", 50_000)) })
	b.Run("rss", func(b *testing.B) { sitemapCompare(b, generate("<rss><channel>", item, "</channel></rss>", 100)) })
	b.Run("real", func(b *testing.B) {
		file, err := os.ReadFile(testenv.Corpus(b, "sitemaps/hebdenbridgetimes-articles-sitemap.xml"))
		require.NoError(b, err)
		sitemapCompare(b, file)
	})
}

func sitemapCompare(b *testing.B, file []byte) {
	var ours, peer time.Duration
	for b.Loop() {
		start, n := time.Now(), 0
		for _, err := range sitemap.Entries(bytes.NewReader(file)) {
			if err != nil {
				b.Fatal(err)
			}
			n++
		}
		middle := time.Now()
		want := sitemapDecodeElements(b, file)
		ours, peer = ours+middle.Sub(start), peer+time.Since(middle)
		require.Equal(b, want, n)
	}
	megabytes := float64(b.N) * float64(len(file)) / 1e6
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(megabytes/ours.Seconds(), "nazik-MB/s")
	b.ReportMetric(megabytes/peer.Seconds(), "xml-MB/s")
	b.ReportMetric(peer.Seconds()/ours.Seconds(), "x-faster")
}

func sitemapDecodeElements(b *testing.B, file []byte) (n int) {
	d := xml.NewDecoder(bytes.NewReader(file))
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return n
		}
		if start, ok := token.(xml.StartElement); ok && (start.Name.Local == "url" || start.Name.Local == "item") {
			var entry struct {
				Loc        string `xml:"loc"`
				LastMod    string `xml:"lastmod"`
				ChangeFreq string `xml:"changefreq"`
				Priority   string `xml:"priority"`
				Link       string `xml:"link"`
				PubDate    string `xml:"pubDate"`
			}
			err = d.DecodeElement(&entry, &start)
			n++
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
