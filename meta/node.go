package meta

import (
	"strings"

	"golang.org/x/net/html"
)

// FromNode returns what the meta tags of a parsed document ask of a robot, given
// by its name or its whole User-Agent. It is for callers who already hold a tree:
// with goquery, pass doc.Get(0). Merge the result with that of [FromHeader].
func FromNode(doc *html.Node, agent string) Directives {
	var d Directives
	if doc != nil {
		d.readNode(doc, productToken(agent))
	}
	return d
}

func (d *Directives) readNode(n *html.Node, token string) {
	switch {
	case n.Type == html.TextNode && n.Parent != nil && n.Parent.Data == "noscript":
		// html.Parse leaves the inside of <noscript> as text.
		if strings.Contains(strings.ToLower(n.Data), "<meta") {
			page, _ := Parse(strings.NewReader(bom+n.Data), Options{Agent: token}) // what was read still counts
			*d = d.Merge(page.Directives)
		}
	case n.Type != html.ElementNode:
	case n.Data == "template":
		return
	case n.Data == "meta":
		var name, pragma, content string
		for _, a := range n.Attr {
			switch a.Key {
			case "name":
				name = a.Val
			case "http-equiv":
				pragma = a.Val
			case "content":
				content = a.Val
			}
		}
		d.readTag(tagName(name), content, token)
		d.readTag(tagName(pragma), content, token)
	}
	for child := range n.ChildNodes() {
		d.readNode(child, token)
	}
}
