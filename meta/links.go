package meta

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/nazik-go/nazik/internal/weburl"
)

// Resolve returns the URL that ref names on a page at base, as a browser
// resolves it, without its fragment and in the form that a [Link] has. With an
// empty base, ref must be absolute. It is an error if the result is not an http
// or https URL that net/http can fetch.
func Resolve(base, ref string) (string, error) {
	url, _, ok := weburl.Resolve(base, ref)
	switch {
	case ok:
		return url, nil
	case len(ref) > weburl.MaxLength:
		return "", fmt.Errorf("meta: the URL %.60q… is longer than %d KiB", ref, weburl.MaxLength>>10)
	case base == "":
		return "", fmt.Errorf("meta: %.200q is not an absolute http or https URL", ref)
	}
	return "", fmt.Errorf("meta: %.200q at %.200q is not an http or https URL", ref, base)
}

const (
	// maxLinkText is met by an <a> that is never closed.
	maxLinkText = 1 << 10

	// What a link, and an entry of another list, takes beside its strings. The
	// other lists grow as they are read, and so leave copies behind.
	linkCost = 72
	itemCost = 128
)

// A linkList holds links as they are written until the page ends, because a
// <base> moves the links before it too.
type linkList struct {
	links  []rawLink
	data   []byte // the reference and then the text of each
	inside bool   // the last link's text is being read
	alt    []byte // stands in for its text, if it has none
	url    []byte
}

// A rawLink's text runs from its place in data to the next link.
type rawLink struct {
	ref, text                int32
	noFollow, ugc, sponsored bool
}

func (l *linkList) reset() {
	l.links, l.data = emptied(l.links, 16<<10), emptied(l.data, 1<<20)
	l.inside, l.alt = false, emptied(l.alt, 2*maxLinkText)
}

// addLink starts a link at the current tag, if that has an address.
func (p *parser) addLink(href attr) bool {
	l, ref := &p.links, p.in.value(href)
	if !p.in.has(href) || len(ref) > weburl.MaxLength || !p.lists.spend(linkCost) {
		return false
	}
	if len(l.data) > MaxSize/2 { // the links will hold as much again
		return p.lists.spend(MaxSize)
	}
	link := rawLink{ref: int32(len(l.data)), text: int32(len(l.data) + len(ref))}
	for word := range words(p.in.value(attrRel)) {
		link.noFollow = link.noFollow || equalFold(word, "nofollow")
		link.ugc = link.ugc || equalFold(word, "ugc")
		link.sponsored = link.sponsored || equalFold(word, "sponsored")
	}
	l.links, l.data = append(l.links, link), append(l.data, ref...)
	return true
}

func (l *linkList) textStart() int { return int(l.links[len(l.links)-1].text) }

func (l *linkList) addText(text []byte) {
	if l.inside {
		if l.data, l.inside = appendUpTo(l.data, l.textStart(), maxLinkText, text); !l.inside {
			l.alt = l.alt[:0]
		}
	}
}

func (l *linkList) lacksText() bool {
	return l.inside && len(l.alt) == 0 && len(l.data) == l.textStart()
}

func (l *linkList) addAlt(alt []byte) { l.alt, _ = appendUpTo(l.alt, 0, maxLinkText, alt) }

// end closes the link that is open, if any.
func (l *linkList) end() {
	if l.inside && len(l.data) == l.textStart() {
		l.data = append(l.data, l.alt...)
	}
	l.inside, l.alt = false, l.alt[:0]
}

// resolveAll makes each URL of the page absolute, and drops those that cannot be.
func (p *parser) resolveAll() {
	page := p.page
	if p.hasBase {
		page.Base = p.base.URL()
	}
	for _, url := range []*string{&page.Canonical, &page.OpenGraph.URL, &page.OpenGraph.Image, &page.Refresh.URL} {
		if *url != "" {
			p.resolveInPlace(url)
		} else if url == &page.Refresh.URL && p.hasRefresh {
			*url = page.URL
		}
	}
	if page.Refresh.URL == "" {
		page.Refresh = Refresh{}
	}
	page.Links = p.resolveLinks()
	page.Feeds = resolveEach(p, page.Feeds, func(f *Feed) *string { return &f.URL })
	page.Alternates = resolveEach(p, page.Alternates, func(a *Alternate) *string { return &a.URL })
	page.Frames = resolveEach(p, page.Frames, func(url *string) *string { return url })
	page.Resources = resolveEach(p, page.Resources, func(r *Resource) *string { return &r.URL })
}

func (p *parser) resolveLinks() []Link {
	l := &p.links
	if l.end(); len(l.links) == 0 {
		return nil
	}
	links := make([]Link, 0, min(len(l.links), MaxSize/(linkCost+len(p.base.URL()))))
	for i, raw := range l.links {
		end := len(l.data)
		if i+1 < len(l.links) {
			end = int(l.links[i+1].ref)
		}
		text := trimSpace(l.data[raw.text:end])
		ref := l.data[raw.ref:raw.text]
		url, ok := p.resolve(ref, len(text))
		if !ok {
			p.addInvalidLink(trimSpace(ref))
			continue
		}
		// Each link has a string of its own, so a URL that is kept does not keep the page.
		link := Link{NoFollow: raw.noFollow, UGC: raw.ugc, Sponsored: raw.sponsored}
		l.url = append(url, text...)
		all := string(l.url)
		link.URL, link.Text = all[:len(url)], all[len(url):]
		if i := bytes.IndexByte(url, '#'); i >= 0 {
			link.URL, link.Fragment = all[:i], all[i+1:len(url)]
		}
		links = append(links, link)
	}
	if len(links) == 0 {
		return nil
	}
	return links
}

// addInvalidLink keeps a reference that did not resolve, unless it is one of
// another scheme, or merely lacks a base.
func (p *parser) addInvalidLink(ref []byte) {
	scheme, _, ok := bytes.Cut(ref, []byte(":"))
	if ok && (equalFold(scheme, "http") || equalFold(scheme, "https")) && p.urls.spend(itemCost+len(ref)) {
		p.page.InvalidLinks = append(p.page.InvalidLinks, string(ref))
	}
}

// resolve returns a URL with its fragment, in a buffer that the next call reuses.
// It is to be kept with extra bytes more.
func (p *parser) resolve(ref []byte, extra int) (url []byte, ok bool) {
	if p.urls.exceeded() {
		return nil, false
	}
	url, ok = p.base.Append(p.links.url[:0], p.in.encodeQuery(ref))
	if p.links.url = url; !ok {
		// A reference that fails has still taken time in line with its base.
		p.urls.spend(len(p.base.URL()))
		return nil, false
	}
	return url, p.urls.spend(linkCost + len(url) + extra)
}

func (p *parser) resolveInPlace(ref *string) {
	url, ok := p.resolve([]byte(*ref), 0)
	if url, _, _ = bytes.Cut(url, []byte("#")); !ok {
		*ref = ""
	} else if string(url) != *ref {
		*ref = string(url)
	}
}

func resolveEach[T any](p *parser, list []T, url func(*T) *string) []T {
	kept := list[:0]
	for i := range list {
		if p.resolveInPlace(url(&list[i])); *url(&list[i]) != "" {
			kept = append(kept, list[i])
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return slices.Clip(kept)
}
