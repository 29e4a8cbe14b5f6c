package sitemap_test

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/nazik-go/nazik/robots/sitemap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// endless repeats a text for ever.
type endless struct{ text, rest string }

func repeat(s string) *endless { return &endless{text: strings.Repeat(s, 1+4096/len(s))} }

func (e *endless) Read(p []byte) (int, error) {
	if e.rest == "" {
		e.rest = e.text
	}
	n := copy(p, e.rest)
	e.rest = e.rest[n:]
	return n, nil
}

func TestMaxSize(t *testing.T) {
	const start, end = "<urlset>" + urlA, urlB + "</urlset>"
	ofSize := func(n int) io.Reader {
		return io.MultiReader(strings.NewReader(start), io.LimitReader(repeat(" "), int64(n-len(start+end))), strings.NewReader(end))
	}
	entries, err := collect(t, ofSize(sitemap.MaxSize))
	require.NoError(t, err)
	assert.Len(t, entries, 2)

	_, err = collect(t, ofSize(sitemap.MaxSize+1))
	require.ErrorIs(t, err, sitemap.ErrTooLarge)

	bomb := io.MultiReader(strings.NewReader(zip(start)), repeat(zip(strings.Repeat(" ", 1<<20))))
	entries, err = collect(t, bomb)
	require.ErrorIs(t, err, sitemap.ErrTooLarge)
	assert.Equal(t, []string{a}, urls(entries))
}

func TestTheLongestAddress(t *testing.T) {
	longest := a + strings.Repeat("x", 32<<10-len(a))
	for _, file := range []string{longest, "<urlset><url><loc>" + longest + "</loc></url></urlset>"} {
		entries, err := parse(t, file)
		require.NoError(t, err)
		assert.Equal(t, []string{longest}, urls(entries))
	}
}

func TestMemoryDoesNotGrowWithOneTokenOrWithNesting(t *testing.T) {
	const entry = "<urlset><url>"
	for name, c := range map[string]struct{ start, repeated string }{
		"address":    {entry + "<loc>", "x"},
		"escapes":    {entry + "<loc>", "&amp;"},
		"text":       {entry + "<x>", "x"},
		"CDATA":      {entry + "<loc><![CDATA[", "]"},
		"comment":    {entry + "<!--", "-"},
		"name":       {entry + "<", "x"},
		"attribute":  {entry + "<x y='", ">"},
		"attributes": {entry + "<x", " y='z'"},
		"brackets":   {entry + "<loc>", "<"},
		"nesting":    {entry, "<x>"},
		"entries":    {entry, "<url>"},
		"line":       {a, "x"},
		"lines":      {"", "x\n"},
		"blank":      {"", "\ufeff "},
	} {
		t.Run(name, func(t *testing.T) {
			r := io.MultiReader(strings.NewReader(c.start), io.LimitReader(repeat(c.repeated), 4<<20))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			entries, _ := collect(t, r)
			runtime.ReadMemStats(&after)
			assert.Empty(t, entries)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
		})
	}
}
