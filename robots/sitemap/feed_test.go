package sitemap_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/robots/sitemap"
)

func rssItem(children string) string {
	return "<rss><channel><title>Feed</title><item><link>" + a + "</link>" + children + "</item></channel></rss>"
}

func atomEntry(children string) string {
	return "<feed><title>Feed</title><id>feed</id><entry><link href='" + a + "'/>" + children + "</entry></feed>"
}

func TestTitleAndID(t *testing.T) {
	for _, c := range []struct{ name, file, title, id string }{
		{"none in RSS", rssItem(""), "", ""},
		{"none in Atom", atomEntry(""), "", ""},
		{"RSS", rssItem("<title>\n a &amp; b&#8217;s\r\n c </title><guid isPermaLink='false'> 7 </guid>"), "a & b’s c", "7"},
		{"RSS text that looks like a tag", rssItem("<title><![CDATA[The <p> tag]]></title>"), "The <p> tag", ""},
		{"RSS extension", rssItem("<media:title>x</media:title><title>a</title><itunes:title>x</itunes:title>"), "a", ""},
		{"RSS 1.0", "<rdf:RDF><item rdf:about='urn:7'><title>a</title><link>" + a + "</link></item></rdf:RDF>", "a", "urn:7"},
		{"declared encoding", "<?xml version='1.0' encoding='iso-8859-9'?>" + rssItem("<title>\xddlk</title>"), "İlk", ""},
		{"wrong encoding", rssItem("<title>\xddlk</title>"), "\uFFFDlk", ""},
		{"control characters", rssItem("<title>a\x1b[2J&#7;b</title>"), "a [2J b", ""},
		{"overlong ID", rssItem("<guid>" + strings.Repeat("7", 40_000) + "</guid>"), "", ""},
		{"Atom text", atomEntry("<id>tag:7</id><title>&lt;b> &amp;amp;</title>"), "<b> &amp;", "tag:7"},
		{"Atom HTML", atomEntry("<title type='html'>&lt;b>1&lt;/b> &amp;lt; 2</title>"), "1 < 2", ""},
		{"Atom HTML in CDATA", atomEntry("<title type='html'><![CDATA[a&#8217;s <i>b</i>]]></title>"), "a’s b", ""},
		{"Atom XHTML", atomEntry("<title type='xhtml'><div>a <b>&lt;b></b></div></title>"), "a <b>", ""},
		{"Atom source", atomEntry("<source><id>x</id><title>x</title></source><title>a</title>"), "a", ""},
		{"sitemap", "<urlset><url><loc>" + a + "</loc><title>x</title><id>x</id></url></urlset>", "", ""},
	} {
		entries, err := parse(t, c.file)
		require.NoError(t, err, c.name)
		assert.Equal(t, []sitemap.Entry{{URL: a, Title: c.title, ID: c.id, Priority: 0.5}}, entries, c.name)
	}
}

func TestOverlongTitleIsCut(t *testing.T) {
	entries, err := parse(t, rssItem("<title>"+strings.Repeat("ş", 1<<20)+"</title>"))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.InDelta(t, 32<<10, len(entries[0].Title), 4)
	assert.True(t, utf8.ValidString(entries[0].Title))
}
