package meta

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
)

var utf8Header = http.Header{"Content-Type": {"text/html;charset=utf-8"}}

// soup returns a random run of the pieces that change the tokenizer's state.
func soup(rng *rand.Rand) string {
	pieces := strings.Split(`<a |<a href=|<b |<b x=|<noscript>|<svg>|</a>|<p>|<pre>|</p |<title>|</title>|<script>|</script>|</script|<style>|</STYLE>|<xmp>|<textarea>|`+
		`<!--|-->|--!>|-|<?|<!|<|>|>|/|=|"|'| |`+"\r\n|\x00|"+`href|rel=ugc|id=|x|ü|&amp;|&|&lt|data-nosnippet`, "|")
	var s strings.Builder
	for range rng.IntN(30) {
		if piece := pieces[rng.IntN(len(pieces))]; rng.IntN(5) > 0 {
			s.WriteString(piece)
		} else {
			s.WriteString(strings.Repeat(piece, rng.IntN(200)/len(piece)))
		}
	}
	return s.String()
}

// checkAttributes holds the lexer's view of each tag equal to the tokenizer's.
func checkAttributes(t *testing.T, page string) {
	page = " " + strings.ToValidUTF8(page, "?")
	l := lexer{tokenLimit: len(page) + maxToken}
	l.open(strings.NewReader(page), utf8Header.Get("Content-Type"))
	for z := html.NewTokenizer(strings.NewReader(page)); ; {
		kind := z.Next()
		require.Equal(t, kind, l.next())
		if kind == html.ErrorToken {
			return
		}
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		token, el := z.Token(), l.element()
		if el.name != "" {
			require.Equal(t, token.Data, el.name)
		}
		if el.is(rawText) || token.Data == "noscript" {
			l.expectRawText(&element{name: token.Data})
		}
		want, got := map[attr]string{}, map[attr]string{}
		for _, a := range token.Attr {
			want[attrNamed([]byte(a.Key))] = a.Val
		}
		delete(want, attrOther)
		for a := range attrCount {
			if l.has(a) {
				got[a] = string(l.value(a))
			}
		}
		require.Equal(t, want, got, "%q", page)
	}
}

// checkOverlong reads a page with so low a limit that many of its tokens are overlong.
func checkOverlong(t *testing.T, page string) {
	if len(page) > maxValue {
		return
	}
	page = strings.Repeat("<p>", sniffSize/3+1) + page + "<a href=end>" // the start is read at once
	o := Options{URL: "http://a.example/", Header: utf8Header, Text: true, IDs: true}
	want, err := Parse(strings.NewReader(page), o)
	require.NoError(t, err)
	p := parser{in: lexer{tokenLimit: 2*keptTail + 1}}
	got, err := p.parse(iotest.OneByteReader(strings.NewReader(page)), o)
	require.NoError(t, err)
	require.Equal(t, want, got, "%q", page[sniffSize:])
}

// checkSkipping reads a page with and without skipPlain, which IDs turns off.
func checkSkipping(t *testing.T, page string) {
	o := Options{URL: "http://a.example/", Header: utf8Header}
	got, err := Parse(strings.NewReader(page+"<a href=end>"), o)
	require.NoError(t, err)
	o.IDs = true
	want, err := Parse(strings.NewReader(page+"<a href=end>"), o)
	require.NoError(t, err)
	want.IDs = nil
	require.Equal(t, want, got, "%q", page)
}

func TestLexerAgainstTheTokenizer(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		page := soup(rng)
		checkAttributes(t, page)
		checkOverlong(t, page)
		checkSkipping(t, page)
	}
}

func TestStrayBytesDoNotSplitTheCharacterBeforeThem(t *testing.T) {
	for pad := range 2 * keptTail {
		checkOverlong(t, strings.Repeat("x", pad)+strings.Repeat("€\xb1\xb1\xb1", 100))
	}
}

func FuzzLexer(f *testing.F) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(soup(rng))
	}
	f.Fuzz(func(t *testing.T, page string) {
		checkAttributes(t, page)
		checkOverlong(t, page)
		checkSkipping(t, page)
	})
}
