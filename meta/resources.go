package meta

import "bytes"

// A Resource is a file that a browser loads for a page. What scripts and style
// sheets load in turn is not found.
type Resource struct {
	URL  string       `json:"url"`
	Kind ResourceKind `json:"kind"`
}

// ResourceKind says what a page uses a [Resource] for.
type ResourceKind string

// The kinds of resource.
const (
	ResourceImage  ResourceKind = "image" // each size of a srcset, and a video's poster
	ResourceIcon   ResourceKind = "icon"
	ResourceScript ResourceKind = "script"
	ResourceStyle  ResourceKind = "style"
	ResourceMedia  ResourceKind = "media" // audio, video, their subtitles, <embed> and <object>
	ResourceOther  ResourceKind = "other" // a manifest, or what is preloaded, such as a font
)

// linkedResources gives the kind of a <link> by a word of its rel.
var linkedResources = map[string]ResourceKind{
	"stylesheet": ResourceStyle, "modulepreload": ResourceScript, "preload": ResourceOther, "manifest": ResourceOther,
	"icon": ResourceIcon, "apple-touch-icon": ResourceIcon, "apple-touch-icon-precomposed": ResourceIcon,
}

func (p *parser) addResources(el *element, foreign bool) {
	src := attrSrc
	if foreign {
		if src = attrHref; !p.in.has(src) {
			src = attrXLink
		}
	}
	switch el.role {
	case roleImage:
		p.addResource(p.in.value(src), ResourceImage)
		p.addSrcset()
	case roleInput:
		if equalFold(p.in.value(attrType), "image") {
			p.addResource(p.in.value(src), ResourceImage)
		}
	case roleScript:
		p.addResource(p.in.value(src), ResourceScript)
	case roleMedia:
		p.addResource(p.in.value(src), ResourceMedia)
		if el.name == "object" {
			p.addResource(p.in.value(attrData), ResourceMedia)
		}
		p.addResource(p.in.value(attrPoster), ResourceImage)
		p.addSrcset()
	case roleLink:
		var kind ResourceKind
		for word := range words(p.in.value(attrRel)) {
			if k, ok := linkedResources[string(bytes.ToLower(word))]; ok && (kind == "" || kind == ResourceOther) {
				kind = k
			}
		}
		if kind != "" {
			p.addResource(p.in.value(attrHref), kind)
		}
	}
}

// addSrcset follows HTML's "parse a srcset attribute": a URL can hold commas.
func (p *parser) addSrcset() {
	for s := skip(p.in.value(attrSrcset), space|comma); len(s) > 0; s = skip(s, space|comma) {
		rest := skipUntil(s, space)
		url := s[:len(s)-len(rest)]
		if s = rest; url[len(url)-1] != ',' {
			s = skipUntil(s, comma) // past its width or density
		}
		p.addResource(bytes.TrimRight(url, ","), ResourceImage)
	}
}

func (p *parser) addResource(ref []byte, kind ResourceKind) {
	if ref = trimSpace(ref); len(ref) > 0 && !bytes.HasPrefix(ref, []byte("data:")) && p.keeps(ref) {
		p.page.Resources = append(p.page.Resources, Resource{string(ref), kind})
	}
}

func (p *parser) addIDs(el *element) {
	id := p.in.value(attrID)
	p.addID(id)
	if el.role == roleA {
		if name := p.in.value(attrName); !bytes.Equal(name, id) {
			p.addID(name)
		}
	}
}

func (p *parser) addID(id []byte) {
	if len(id) > 0 && p.lists.spend(itemCost/2+len(id)) {
		p.page.IDs = append(p.page.IDs, string(id))
	}
}
