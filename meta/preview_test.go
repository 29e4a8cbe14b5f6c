package meta_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nazik-go/nazik/meta"
)

func TestPreview(t *testing.T) {
	const (
		plain   = `<title>Plain</title><meta name=description content="plain words">`
		twitter = `<meta name=twitter:title content="The  bird"><meta name=twitter:description content="bird words">` +
			`<meta name=twitter:image content=t.png>`
		graph = `<meta property=og:title content=Graph><meta property=og:description content="graph words here">` +
			`<meta property=og:image content=/g.png>`
		image = "https://a.example/g.png"
	)
	robots := func(words string) string { return `<meta name=robots content="` + words + `">` }
	for page, want := range map[string][3]string{
		"":                                  {},
		"<p>Shown <span data-nosnippet>not": {"", "Shown"},
		plain + "<p>Text":                   {"Plain", "plain words"},
		plain + twitter:                     {"The bird", "bird words", "https://a.example/dir/t.png"},
		"<base href=/b/>" + twitter:         {"The bird", "bird words", "https://a.example/b/t.png"},
		plain + twitter + graph:             {"Graph", "graph words here", image},
		graph + robots("nosnippet"):         {"Graph", "", image},
		graph + robots("max-snippet:14"):    {"Graph", "graph words…", image},
		graph + robots("noimageindex"):      {"Graph", "graph words here"},

		twitter + robots("max-image-preview:none"):         {"The bird", "bird words"},
		`<meta name=twitter:image content="javascript:x">`: {},
	} {
		assert.Equal(t, meta.Preview{Title: want[0], Description: want[1], Image: want[2]}, parse(t, page).Preview(100), page)
	}
	for length, want := range map[int]string{-1: "", 0: "", 15: "graph words…", 16: "graph words here"} {
		assert.Equal(t, want, parse(t, graph).Preview(length).Description, length)
	}
}
