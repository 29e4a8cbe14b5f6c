package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/meta"
)

func parsePage(tb testing.TB, html string) *meta.Page {
	page, err := meta.Parse(strings.NewReader(html), meta.Options{Text: true})
	require.NoError(tb, err)
	return page
}

// indexOf lists the pages as http://a.test/0, /1 and so on.
func indexOf(tb testing.TB, m mode, pages ...resource) *index {
	x, err := openIndex(tb.Context(), filepath.Join(tb.TempDir(), "index.db"), m)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, x.close()) })
	for i, page := range pages {
		require.NoError(tb, x.put(tb.Context(), fmt.Sprint("http://a.test/", i), parsePage(tb, page.body)))
	}
	return x
}

func find(t *testing.T, x *index, q string, page int) results {
	res, err := x.search(t.Context(), q, page)
	require.NoError(t, err)
	return res
}

func marked(parts []part) (s string) {
	for _, p := range parts {
		if p.Match {
			p.Text = "[" + p.Text + "]"
		}
		s += p.Text
	}
	return s
}

func TestFolding(t *testing.T) {
	cases := []struct{ query, text, want string }{
		{"istanbul", "İSTANBUL'da", "[İSTANBUL]'da"},
		{"isik", "ışık, IŞIK", "[ışık], [IŞIK]"},
		{"IĞDIR", "igdir", "[igdir]"},
		{"İzmir", "I\u0307zmir", "[I\u0307zmir]"},
		{"cafe creme", "Cafe\u0301 CRÈME", "[Cafe\u0301] [CRÈME]"},
		{"strasse lodz ore", "Straße Łódź øre", "[Straße] [Łódź] [øre]"},
		{"viet", "Việt", "[Việt]"},
		{"οδος ежик", "ΟΔΌΣ Ёжик", "[ΟΔΌΣ] [Ёжик]"},
		{"كتاب שלום", "كِتَاب שָׁלוֹם", "[كِتَاب] [שָׁלוֹם]"},
		{"office wide", "oﬃce ｗｉｄｅ", "[oﬃce] [ｗｉｄｅ]"},
		{"butterfly", "butter\u00adfly", "[butter\u00adfly]"},
		{"किताब", "कतब किताब", "कतब [किताब]"},
		{"東京", "今日の東京tower", "今日の[東][京]tower"},
		{"서울", "서울 사울", "[서울] 사울"},
	}
	var pages []resource
	for _, c := range cases {
		pages = append(pages, htmlPage("-", "<p>"+c.text))
	}
	x := indexOf(t, modeAll, pages...)
	for _, c := range cases {
		if res := find(t, x, c.query, 1); assert.Len(t, res.Hits, 1, c.query) {
			assert.Equal(t, c.want, marked(res.Hits[0].SnippetParts))
		}
	}
	assert.Zero(t, find(t, x, "京東", 1).Total)
}

func TestNothingIsSyntax(t *testing.T) {
	x := indexOf(t, modeAll, htmlPage("-", "cats and dogs, not near the e-mail title"), htmlPage("-", "dogs cats mail e"))
	for q, want := range map[string]int{
		`cats dogs`: 2, `cats,dogs`: 2, `"dogs cats"`: 1, `“dogs cats”`: 1, `"dogs cats`: 1, `cats"`: 2, `e-mail`: 1,
		`cats AND dogs`: 1, `cats NOT dogs`: 1, `cats OR dogs`: 0, `NEAR( cats )`: 1, `title: cats`: 1, `-cats`: 2, `^cats*`: 2, `cat*`: 0,
		`{cats}`: 2, `'; DROP TABLE pages --`: 0, `"`: 0, `""`: 0, `*`: 0, "": 0, "\x00cats\xff": 2, "⑴ ＂ ﷺ": 0,
		strings.Repeat("cats ", 10_000): 2,
	} {
		assert.Equal(t, want, find(t, x, q, 1).Total, "%.40q", q)
	}
}

func FuzzQuery(f *testing.F) {
	f.Add(`"cats AND`, "İki\ncats  and dogs", 12)
	f.Add("東京 dogs", strings.Repeat("今日の", 90)+"東京 dogs", 220)
	f.Add("b", "a\nb", 1)
	x := indexOf(f, modeAll, htmlPage("cats", "and dogs"))
	f.Fuzz(func(t *testing.T, typed, text string, room int) {
		find(t, x, typed, room)
		room, text = min(max(room, 0), snippetLength), strings.ToValidUTF8(text, "?")
		q := parseQuery(typed)
		snippet := q.snippet("", text, room)
		assert.LessOrEqual(t, utf8.RuneCountInString(snippet), room)
		if !strings.Contains(text, "\uFFFD") {
			assert.NotContains(t, snippet, "\uFFFD", "a character was cut in two")
		}
		var whole strings.Builder
		for _, p := range q.mark(text) {
			whole.WriteString(p.Text)
		}
		assert.Equal(t, text, whole.String())
	})
}

func TestModes(t *testing.T) {
	page := htmlPage("apple", `<meta name=description content=banana><meta property=og:title content=cherry><meta name=viewport content=width>
		<nav><p>date</nav><p>elder<p>fig<p>grape<p>hazel`)
	for m, want := range map[mode]string{
		modeTitles:     "apple",
		modeParagraphs: "apple elder fig grape",
		modeMeta:       "banana cherry",
		modeAll:        "apple banana cherry date elder fig grape hazel",
	} {
		x := indexOf(t, m, page)
		var found []string
		for word := range strings.FieldsSeq("apple banana cherry width date elder fig grape hazel") {
			if find(t, x, word, 1).Total > 0 {
				found = append(found, word)
			}
		}
		assert.Equal(t, want, strings.Join(found, " "), m)
	}
}

func TestRankingAndPaging(t *testing.T) {
	filler := strings.Repeat("word ", 50)
	var pages []resource
	for range 20 {
		pages = append(pages, htmlPage("-", "kiwi "+filler), htmlPage("-", filler), htmlPage("-", filler))
	}
	x := indexOf(t, modeAll, append(pages, htmlPage("-", "kiwi kiwi "+filler), htmlPage("-", "<meta name=keywords content=kiwi>"+filler), htmlPage("kiwi", filler))...)
	var all []string
	for page := 1; page <= 3; page++ {
		res := find(t, x, "kiwi", page)
		assert.Equal(t, []int{23, page, 3}, []int{res.Total, res.Page, res.Pages})
		all = append(all, urlsOf(res)...)
	}
	want := []string{"http://a.test/62", "http://a.test/61", "http://a.test/60"}
	for i := range 20 {
		want = append(want, fmt.Sprint("http://a.test/", 3*i))
	}
	assert.Equal(t, want, all)
	assert.Equal(t, 1, find(t, x, "kiwi", -5).Page)
	assert.Equal(t, 3, find(t, x, "kiwi", math.MaxInt).Page)
}

func TestSnippets(t *testing.T) {
	long := strings.Repeat("lorem ipsum ", 40)
	for name, c := range map[string]struct{ html, query, want string }{
		"the opening":    {"<h1>Kiwi</h1><p>A kiwi is a bird.<p>Kiwi again.", "kiwi", "A [kiwi] is a bird. [Kiwi] again."},
		"a heading":      {"<h1>Kiwi</h1><p>A bird.<p>Small.", "kiwi", "[Kiwi] · A bird. Small."},
		"blank lines":    {"<p>Code:<pre>kiwi\n\n  end</pre>", "kiwi", "[kiwi] · end"},
		"title only":     {"<p>A bird.", "title", "A bird."},
		"the most words": {"<p>kiwi " + long + "<p>Here a kiwi eats a worm.", "worm kiwi", "Here a [kiwi] eats a [worm]."},
		"within a block": {robotsTag("max-snippet:30") + "<p>" + long + "kiwi " + long, "kiwi", "…ipsum [kiwi] lorem ipsum lorem…"},
		"max-snippet":    {robotsTag("max-snippet:12") + "<p>çok güzel kiwi", "guzel", "çok [güzel]…"},
		"nosnippet":      {robotsTag("nosnippet") + "<meta name=description content=kiwi><p>kiwi", "kiwi", ""},
		"data-nosnippet": {"<p>Open. <span data-nosnippet>The kiwi is secret.</span>", "kiwi", "Open."},
		"only secrets":   {"<p data-nosnippet>The kiwi is secret.", "kiwi", ""},
		"noarchive":      {robotsTag("noarchive, max-snippet:12") + "<p>" + long + "<p>kiwi", "kiwi", "lorem ipsum…"},
	} {
		t.Run(name, func(t *testing.T) {
			res := find(t, indexOf(t, modeAll, htmlPage("title", c.html)), c.query, 1)
			require.Len(t, res.Hits, 1)
			assert.Equal(t, c.want, marked(res.Hits[0].SnippetParts))
			assert.Equal(t, name == "noarchive", res.Hits[0].Copy == "")
		})
	}
}
