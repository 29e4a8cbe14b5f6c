package main

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nazik-go/nazik/meta"
)

const (
	benchPages      = 100_000
	benchVocabulary = 300_000
)

// A writer makes up text whose words follow Zipf's law, as a language's do: the
// commonest is some 7% of all words, and stands on nearly every page.
type writer struct {
	*rand.Rand
	zipf *rand.Zipf
}

func newWriter() writer {
	r := rand.New(rand.NewPCG(1, 2))
	return writer{r, rand.NewZipf(r, 1.07, 1.5, benchVocabulary-1)}
}

// spell gives the commoner words the shorter spellings.
func spell(rank uint64) (word string) {
	const consonants, vowels = "bcdfghklmnprstvz", "aeiou"
	for n := rank + 1; n > 0; n = (n - 1) / 80 {
		word += string(consonants[(n-1)%80/5]) + string(vowels[(n-1)%5])
	}
	return word
}

func (w writer) text(words, skipCommonest int) string {
	var text []string
	for len(text) < words {
		if rank := w.zipf.Uint64(); rank >= uint64(skipCommonest) {
			text = append(text, spell(rank))
		}
	}
	return strings.Join(text, " ")
}

// page has 400 words at the median, and now and then some thousands.
func (w writer) page() *meta.Page {
	p := &meta.Page{Title: w.text(3+w.IntN(6), 0), Tags: []meta.Tag{{Name: "description", Content: w.text(20, 0)}}}
	for left := int(400 * math.Exp(0.8*w.NormFloat64())); left > 0; left -= 50 {
		p.Blocks = append(p.Blocks, meta.Block{Kind: meta.BlockParagraph, Text: w.text(min(left, 50), 0)})
	}
	return p
}

func benchURL(i int) string { return fmt.Sprintf("https://site%d.test/%d", i%100, i) }

// BenchmarkQuery times whole result pages, with their count, ranking, snippets
// and HTML. Making the index takes a minute or two, and most of a gigabyte of disk.
func BenchmarkQuery(b *testing.B) {
	w, x := newWriter(), indexOf(b, modeAll)
	var batch []statement
	for i := range benchPages {
		batch = append(batch, x.putting(benchURL(i), w.page())...)
		if (i+1)%1000 == 0 {
			require.NoError(b, x.write(b.Context(), batch...))
			batch = nil
		}
	}
	handler := newHandler(&engine{index: x}, false, slog.New(slog.NewTextHandler(b.Output(), nil)))
	passage := func(n int) string {
		saved, err := x.savedCopy(b.Context(), benchURL(w.IntN(benchPages)))
		require.NoError(b, err)
		words := strings.Fields(saved.Text)
		words = words[w.IntN(max(len(words)-n, 1)):]
		return strings.Join(words[:min(n, len(words))], " ")
	}

	for _, kind := range []struct {
		name  string
		query func() string
	}{
		// Each word as likely as in the pages, so that many are the likes of "the".
		{"AsWritten", func() string { return w.text(1+w.IntN(3), 0) }},
		// The same without the hundred commonest, as people choose search words.
		{"Keywords", func() string { return w.text(1+w.IntN(3), 100) }},
		// These two come from some page, so that each has results.
		{"Phrases", func() string { return `"` + passage(2+w.IntN(2)) + `"` }},
		{"Sentences", func() string { return passage(8) }},
		// The worst: nothing but words that stand on nearly every page.
		{"Commonest", func() string {
			var words []string
			for _, rank := range w.Perm(10)[:1+w.IntN(5)] {
				words = append(words, spell(uint64(rank)))
			}
			return strings.Join(words, " ")
		}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			var times []float64
			answered := 0
			for b.Loop() {
				response := httptest.NewRecorder()
				request := httptest.NewRequest(http.MethodGet, "/search?q="+url.QueryEscape(kind.query()), nil)
				start := time.Now()
				handler.ServeHTTP(response, request)
				times = append(times, time.Since(start).Seconds()*1000)
				require.Equal(b, http.StatusOK, response.Code)
				if strings.Contains(response.Body.String(), `class="results"`) {
					answered++
				}
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)*95/100], "p95-ms")
			b.ReportMetric(times[len(times)-1], "worst-ms")
			b.ReportMetric(100*float64(answered)/float64(len(times)), "%-with-results")
		})
	}
}
