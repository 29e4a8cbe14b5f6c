package weburl

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const page = "https://a.example/dir/sub/page?x=1"

// An empty want means that the reference is dropped.
var cases = []struct{ base, ref, want, fragment string }{
	{page, "", page, ""},
	{page + "#top", "#x y", page, "x%20y"},
	{page, "?", "https://a.example/dir/sub/page?", ""},
	{page, "next", "https://a.example/dir/sub/next", ""},
	{page, "./../b#c#d", "https://a.example/dir/b", "c#d"},
	{page, "../../../../b", "https://a.example/b", ""},
	{page, "/a/%2e%2E/b/.", "https://a.example/b/", ""},
	{page, "/.well-known/x", "https://a.example/.well-known/x", ""},
	{page, "//b.example", "https://b.example/", ""},
	{page, "//b.example:443", "https://b.example/", ""},
	{page, "//b.example:0", "https://b.example:0/", ""},
	{page, "//u@v@b.example", "https://u%40v@b.example/", ""},
	{page, `\\b.example\c`, "https://b.example/c", ""},
	{page, "https:c", "https://a.example/dir/sub/c", ""},
	{page, "http:c", "http://c/", ""},
	{page, " http://b.example\n", "http://b.example/", ""},
	{page, "ht\ntp://b.example/a\tb", "http://b.example/ab", ""},
	{page, "HTTP://B.Example:80/A", "http://b.example/A", ""},
	{page, "http://b.example:443?q", "http://b.example:443/?q", ""},
	{page, "http://bücher.example/ü", "http://xn--bcher-kva.example/%C3%BC", ""},
	{page, "http://0x7f.1:8080/", "http://127.0.0.1:8080/", ""},
	{page, "http://[2001:DB8:0::1]/", "http://[2001:db8::1]/", ""},
	{page, "http://us%er:p@b.example/", "http://us%25er:p@b.example/", ""},
	{page, "/a%2Fb|c", "https://a.example/a%2Fb%7Cc", ""},
	{page, "/50%off?50%off#50%off", "https://a.example/50%25off?50%off", "50%off"},
	{page, "/?q=a b&ü", "https://a.example/?q=a%20b&%C3%BC", ""},
	{page, "/?\xfc", "https://a.example/?%FC", ""},
	{page, "/?/a/&b", "https://a.example/?/a/&b", ""},
	{page, "/?x=1&a=2", "https://a.example/?x=1&a=2", ""},
	{page, "/" + strings.Repeat("x", 600) + "/.", "https://a.example/" + strings.Repeat("x", 600) + "/", ""},
	{page, "http://a{b.example/", "", ""},
	{page, "http://b.example:65536/", "", ""},
	{page, "http://", "", ""},
	{page, "mailto:a@b.example", "", ""},
	{page, " JavaScript:void(0)", "", ""},
	{page, "//" + strings.Repeat("ü", 300), "", ""},
	{"", "https://b.example/a#b", "https://b.example/a", "b"},
	{"", "/a", "", ""},
	{"", "", "", ""},
	{"not a URL", "HTTP://b.example", "http://b.example/", ""},
	{"ftp://a.example/", "a", "", ""},
	{"HTTP://A.example/50%off/a|b?c/d", "e", "http://a.example/50%25off/e", ""},
}

func TestResolve(t *testing.T) {
	for _, c := range cases {
		url, fragment, ok := Resolve(c.base, c.ref)
		assert.Equal(t, c.want, url, "%q at %q", c.ref, c.base)
		assert.Equal(t, c.fragment, fragment, "%q at %q", c.ref, c.base)
		assert.Equal(t, c.want != "", ok, "%q at %q", c.ref, c.base)
	}
}

func TestMaxLength(t *testing.T) {
	longest := "https://a.example/" + strings.Repeat("x", MaxLength-len("https://a.example/"))
	_, _, ok := Resolve("", longest)
	assert.True(t, ok)
	_, _, ok = Resolve("", longest+"x")
	assert.False(t, ok)
	_, _, ok = Resolve(longest, "?q")
	assert.False(t, ok)
}

func TestRebase(t *testing.T) {
	at := new(Base).Rebase(page)
	for ref, want := range map[string]string{
		"/x/#y":            "https://a.example/x/",
		"http://[":         page,
		"javascript:go()":  page,
		"data:,":           page,
		"ftp://b.example/": "",
	} {
		base := at.Rebase(ref)
		assert.Equal(t, want, base.URL(), ref)
	}
}

func TestCommonLinksDoNotAllocate(t *testing.T) {
	base, buf := new(Base).Rebase(page), make([]byte, 0, 256)
	for _, ref := range []string{"a.html", "../b#c", "/ü?q=a b", "https://b.example:8080", "mailto:x"} {
		ref := []byte(ref)
		assert.Zero(t, testing.AllocsPerRun(10, func() { base.Append(buf, ref) }), "%s", ref)
	}
}

// check holds the short cut equal to the parser, and every result fit for net/http.
func check(t *testing.T, base, ref string) {
	b := new(Base).Rebase(base)
	want, ok := b.appendParsed(nil, ref)
	if len(ref) > MaxLength || len(want) > MaxLength {
		return
	}
	got, gotOK := b.Append(nil, []byte(ref))
	require.Equal(t, string(want), string(got), "%q at %q", ref, base)
	require.Equal(t, ok, gotOK, "%q at %q", ref, base)
	if !ok {
		return
	}
	url, _, _ := Resolve(base, ref)
	req, err := http.NewRequest(http.MethodGet, url, nil)
	require.NoError(t, err)
	_, afterScheme, _ := strings.Cut(url, "://")
	require.Equal(t, afterScheme[strings.IndexByte(afterScheme, '/'):], req.URL.RequestURI())
	if again, _, ok := Resolve("", url); ok || !hasLongHost(url) {
		require.Equal(t, url, again, "%q at %q", ref, base)
	}
}

func TestJoinEqualsTheParser(t *testing.T) {
	pieces := strings.Split("http:// https:// http: // / / . .. ./ ../ %2e %2F % ? # : :80 :8080 :0 @ a b.example xn--a 1 0x 1.2.3.4 A ü \xff \\ | ^ ' ` \" [ ] \t \x00 \x7f", " ")
	pieces = append(pieces, " ")
	rng := rand.New(rand.NewPCG(1, 2))
	random := func() string {
		var s strings.Builder
		for range rng.IntN(7) {
			s.WriteString(pieces[rng.IntN(len(pieces))])
		}
		return s.String()
	}
	for range 10_000 {
		check(t, "http://a.example/"+random(), random())
		check(t, page, "http://"+random())
	}
}

func FuzzJoin(f *testing.F) {
	for _, c := range cases {
		f.Add(c.base, c.ref)
	}
	f.Fuzz(check)
}
