package meta

import "bytes"

// A context is what an element hands down to its content.
type context struct {
	inert     bool // in a template: nothing in it counts
	hidden    bool // not the page's text
	noSnippet bool
	foreign   bool // SVG or MathML
	kind      role // rolePre, roleHeading, roleParagraph or roleNone
	level     uint8
	region    role // roleMain, roleNav, roleHeader, roleFooter, roleAside or roleNone
}

// withholds reports whether c keeps back something that outer does not.
func (c context) withholds(outer context) bool {
	return c.inert && !outer.inert || c.hidden && !outer.hidden || c.noSnippet && !outer.noSnippet
}

// contextIn returns the context of the content of the current start tag.
func (p *parser) contextIn(el *element, c context) context {
	if c.foreign {
		c.inert = c.inert || el.role == roleScript || el.role == roleStyle
		c.hidden = c.hidden || el.is(unseenInSVG)
		c.foreign = !el.is(holdsHTML)
	} else {
		c.inert = c.inert || el.role == roleTemplate
		c.foreign = el.role == roleForeign
	}
	if !p.Text {
		return c
	}
	c.noSnippet = c.noSnippet || p.in.has(attrNoSnippet)
	c.hidden = c.hidden || el.is(unseen) || p.isHidden()

	landmark := el.role
	if p.in.has(attrRole) {
		if r, ok := landmarks[tagName(string(p.in.value(attrRole)))]; ok {
			landmark = r
		}
	}
	switch landmark {
	case roleMain, roleNav, roleHeader, roleFooter, roleAside:
		c.region = landmark
	case roleArticle:
		if c.region == roleNone {
			c.region = roleMain
		}
	}
	switch {
	case el.role == roleHeading:
		c.kind, c.level = el.role, el.name[1]-'0'
	case el.role == rolePre || el.role == roleParagraph && c.kind == roleNone:
		c.kind, c.level = el.role, 0
	}
	return c
}

// landmarks are the ARIA roles that stand for elements.
var landmarks = map[string]role{
	"main": roleMain, "article": roleArticle, "navigation": roleNav, "banner": roleHeader,
	"contentinfo": roleFooter, "complementary": roleAside,
}

// isHidden reports whether the current start tag hides itself.
func (p *parser) isHidden() bool {
	if p.in.has(attrHidden) {
		return !equalFold(p.in.value(attrHidden), "until-found") // folded away, and there to be found
	}
	if !p.in.has(attrStyle) {
		return false
	}
	hidden := false
	for declaration := range bytes.SplitSeq(p.in.value(attrStyle), []byte(";")) {
		if property, value, _ := bytes.Cut(declaration, []byte(":")); equalFold(trimSpace(property), "display") {
			value, _, _ = bytes.Cut(value, []byte("!"))
			hidden = equalFold(trimSpace(value), "none")
		}
	}
	return hidden
}
