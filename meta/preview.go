package meta

import "cmp"

// A Preview is what may be shown of a page beside a link to it. Any field can be empty.
type Preview struct {
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
	Image       string `json:"image,omitzero"` // a URL
}

// Preview takes each field from the page's Open Graph tags, or else from its
// Twitter card, or else from its title, its description and, with [Options.Text],
// its first paragraphs.
//
// The description has at most length characters, is cut like [Page.Snippet], and
// obeys nosnippet and max-snippet. There is no image under noimageindex or
// max-image-preview:none. Whether to show the page at all is for
// [Directives.CanIndex] to say.
func (p *Page) Preview(length int) Preview {
	v := Preview{Title: cmp.Or(p.OpenGraph.Title, collapsed(p.Tag("twitter:title")), p.Title)}
	length = p.Directives.SnippetLength(length)
	if text := cmp.Or(p.OpenGraph.Description, p.Tag("twitter:description"), p.Description); text != "" {
		v.Description = shorten(appendWords(nil, text, length), length)
	} else {
		v.Description = p.Snippet(length)
	}
	if p.Directives.NoImageIndex || p.Directives.MaxImagePreview == ImagePreviewNone {
		return v
	}
	v.Image = p.OpenGraph.Image
	if ref := cmp.Or(p.Tag("twitter:image"), p.Tag("twitter:image:src")); v.Image == "" && ref != "" {
		v.Image, _ = Resolve(cmp.Or(p.Base, p.URL), ref) // what is no URL is no image
	}
	return v
}
