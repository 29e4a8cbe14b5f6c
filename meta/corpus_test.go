package meta_test

import (
	"bytes"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/meta"
)

type realPage struct {
	File        string   `json:"file"`
	URL         string   `json:"url"`
	ContentType string   `json:"content_type"`
	HTML        []byte   `json:"html_b64"`
	Title       string   `json:"title"`
	NoIndex     bool     `json:"noindex"`
	NoFollow    bool     `json:"nofollow"`
	NoArchive   bool     `json:"noarchive"`
	Links       []string `json:"links"`
}

func TestRealPages(t *testing.T) {
	pages := testenv.Records[realPage](t, "pages/real.jsonl.gz")
	require.NotEmpty(t, pages)
	for _, want := range pages {
		t.Run(want.File, func(t *testing.T) {
			o := meta.Options{URL: want.URL, Agent: "testbot", Header: http.Header{"Content-Type": {want.ContentType}}}
			page, err := meta.Parse(bytes.NewReader(want.HTML), o)
			require.NoError(t, err)
			assert.Equal(t, want.Title, page.Title)
			d := page.Directives
			assert.Equal(t, []bool{want.NoIndex, want.NoFollow, want.NoArchive}, []bool{d.NoIndex, d.NoFollow, d.NoArchive})
			assert.Equal(t, want.Links, slices.Compact(slices.Sorted(slices.Values(append([]string{}, urls(page.Links)...)))))

			o.Text, o.Resources, o.IDs = true, true, true
			full, err := meta.Parse(bytes.NewReader(want.HTML), o)
			require.NoError(t, err)
			assert.NotEmpty(t, full.Text())
			full.Blocks, full.Resources, full.IDs = nil, nil, nil
			assert.Equal(t, page, full, "asking for more changes nothing else")

			doc, err := html.Parse(bytes.NewReader(want.HTML))
			require.NoError(t, err)
			assert.Equal(t, d, meta.FromNode(doc, "testbot"))
		})
	}
}

func urls(links []meta.Link) []string {
	var all []string
	for _, l := range links {
		all = append(all, l.URL)
	}
	return all
}
