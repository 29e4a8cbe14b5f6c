package meta

import (
	"io"

	"golang.org/x/net/html"

	"github.com/nazik-go/nazik/internal/weburl"
)

// maxTitle is met by a <title> that is never closed, and so holds the whole page.
const maxTitle = 32 << 10

// read takes in the page's tokens. It reports false if the page must be read
// again from its start.
func (p *parser) read() bool {
	p.in.tagByTag = !p.Text && !p.Resources && !p.IDs
	for {
		if p.in.tagByTag && !p.links.inside && p.open.empty() {
			p.in.skipPlain()
		}
		switch kind := p.in.next(); kind {
		case html.TextToken:
			p.readText()
		case html.StartTagToken, html.SelfClosingTagToken:
			el := p.in.element()
			if el.role == roleMeta && p.in.tentative() && p.changesCharset() {
				p.in.start()
				return false
			}
			p.startTag(el, kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			p.endTag()
		case html.ErrorToken:
			if err := p.in.z.Err(); err != io.EOF { //nolint:errorlint // as in body.Read
				p.err = err
			}
			return true
		}
	}
}

func (p *parser) changesCharset() bool {
	label := p.in.value(attrCharset)
	if label == nil && equalFold(p.in.value(attrHTTPEquiv), "content-type") {
		if m := charsetParameter.FindSubmatch(p.in.value(attrContent)); m != nil {
			label = m[1]
		}
	}
	return label != nil && p.in.declare(string(label))
}

func (p *parser) readText() {
	if p.inTitle {
		p.title, p.inTitle = appendUpTo(p.title, 0, maxTitle, p.in.text())
		return
	}
	if !p.links.inside && !p.Text {
		return
	}
	c := &p.open.top().context
	if c.inert || p.in.rawText != nil && p.in.rawText.is(unseen) {
		return
	}
	text := p.in.text()
	p.links.addText(text)
	if p.Text && !c.hidden && !p.text.budget.exceeded() {
		p.text.add(text, c)
	}
}

func (p *parser) startTag(el *element, selfClosing bool) {
	if el.is(breakout) {
		p.open.leaveForeign()
	}
	foreign := p.open.top().foreign
	if !foreign && !p.open.empty() && !p.open.ignores(el) {
		p.open.closeImplied(el)
	}
	whole := selfClosing && (foreign || p.xhtml || el.role == roleForeign) || !foreign && (el.is(void) || p.open.ignores(el))
	raw := el.is(rawText) && !foreign && !whole
	if raw {
		p.in.expectRawText(el)
	} else {
		p.in.z.NextIsNotRawText() // as a browser without scripts reads <noscript>, too
	}

	outer := p.open.top().context
	if !outer.inert {
		p.separate(el)
		p.collect(el, foreign, whole)
	}
	switch {
	case whole:
	case raw && el.is(unseen):
		if !p.inTitle {
			p.in.skipRawText(el)
		}
	case el.role == roleHTML || el.role == roleHead || el.role == roleBody:
		if p.Text && el.role != roleHead && p.in.has(attrNoSnippet) {
			p.open.withholdAll()
		}
	// Only text needs to know of every element.
	case p.Text || !p.open.empty() || el.role == roleTemplate || el.role == roleForeign:
		p.open.push(el, p.contextIn(el, outer))
	}
}

// collect takes from a start tag what the Page holds of it.
func (p *parser) collect(el *element, foreign, whole bool) {
	if p.IDs {
		p.addIDs(el)
	}
	if p.Resources {
		p.addResources(el, foreign)
	}
	if foreign && el.role != roleA {
		return
	}
	switch el.role {
	case roleA:
		href := attrHref
		if foreign && !p.in.has(href) {
			href = attrXLink
		}
		p.links.end()
		p.links.inside = p.addLink(href) && !whole
	case roleArea:
		p.links.end()
		p.links.inside = p.addLink(attrHref)
		p.links.addText(p.in.value(attrAlt))
		p.links.end()
	case roleImage:
		if p.links.lacksText() {
			p.links.addAlt(p.in.value(attrAlt))
		}
	case roleMeta:
		p.addTag()
	case roleLink:
		p.addRelation()
	case roleFrame:
		if src := trimSpace(p.in.value(attrSrc)); len(src) > 0 && p.keeps(src) {
			p.page.Frames = append(p.page.Frames, string(src))
		}
	case roleBase:
		if !p.hasBase && p.in.has(attrHref) {
			p.base, p.hasBase = p.base.Rebase(string(p.in.encodeQuery(p.in.value(attrHref)))), true
		}
	case roleTitle:
		p.inTitle, p.hasTitle = !p.hasTitle && !whole, true
	case roleHTML:
		if p.page.Language == "" {
			p.page.Language = string(trimSpace(p.in.value(attrLang)))
		}
	case roleBody:
		p.in.settle()
	}
}

// keeps reports whether a reference is short enough to be a URL, and the page's
// lists have room for it.
func (p *parser) keeps(ref []byte) bool {
	return len(ref) <= weburl.MaxLength && p.lists.spend(itemCost+len(ref))
}

func (p *parser) endTag() {
	p.inTitle = false
	if p.open.empty() && !p.links.inside && !p.Text {
		return
	}
	el := p.in.element()
	if !p.open.top().inert {
		if el.role == roleA || el.role == roleCell {
			p.links.end()
		}
		p.separate(el)
	}
	p.open.close(el)
}

// separate keeps the words on either side of a tag apart, if a browser does.
func (p *parser) separate(el *element) {
	if !el.is(block | spaced) {
		return
	}
	p.links.addText([]byte(" "))
	switch {
	case !p.Text || p.open.top().hidden:
	case el.is(block):
		p.text.endBlock()
	case el.role == roleBreak:
		p.text.breakLine()
	default:
		p.text.add([]byte(" "), &p.open.top().context)
	}
}
