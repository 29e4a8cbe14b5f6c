package meta

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func tagName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// addTag reads the current <meta>.
func (p *parser) addTag() {
	lost := p.in.dropped.has(attrContent)
	if !p.in.has(attrContent) && !lost {
		return
	}
	content, last := string(trimSpace(p.in.value(attrContent))), ""
	// One tag can be both name="description" and property="og:description".
	for _, a := range [...]attr{attrName, attrProperty, attrHTTPEquiv} {
		name := tagName(string(p.in.value(a)))
		if name == "" {
			continue
		}
		if a != attrProperty {
			if lost && addresses(name, p.token) {
				p.fail(fmt.Errorf("%w: its robots tag has more than %d KiB", ErrTooLarge, maxToken>>10))
			}
			p.page.Directives.readTag(name, content, p.token)
		}
		if a == attrHTTPEquiv && name == "refresh" && !p.hasRefresh {
			p.page.Refresh, p.hasRefresh = parseRefresh(content)
		}
		if name != last && content != "" && p.lists.spend(itemCost+len(name)+len(content)) {
			p.tags, last = append(p.tags, Tag{name, content}), name
		}
	}
}

// summarizeTags fills the fields that repeat a meta tag.
func (p *parser) summarizeTags() {
	if len(p.tags) == 0 {
		return
	}
	page, og := p.page, &p.page.OpenGraph
	page.Tags = append([]Tag(nil), p.tags...)
	for _, t := range page.Tags {
		var field *string
		switch t.Name {
		case "description":
			field = &page.Description
		case "og:title":
			field = &og.Title
		case "og:description":
			field = &og.Description
		case "og:site_name":
			field = &og.SiteName
		case "og:type":
			field = &og.Type
		case "og:url":
			og.URL = cmp.Or(og.URL, t.Content)
		case "og:image", "og:image:url", "og:image:secure_url":
			og.Image = cmp.Or(og.Image, t.Content)
		case "content-language":
			page.Language = cmp.Or(page.Language, firstLanguage(t.Content))
		case "keywords":
			p.addKeywords(t.Content)
		}
		if field != nil && *field == "" {
			*field = collapsed(t.Content)
		}
	}
}

func (p *parser) addKeywords(list string) {
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '，' || r == '、' }) {
		if word = collapsed(word); word != "" && p.lists.spend(itemCost) {
			p.page.Keywords = append(p.page.Keywords, word)
		}
	}
}

// collapsed returns s on one line, with single spaces.
func collapsed(s string) string {
	var buf [512]byte
	if line := trimSpace(appendCollapsed(buf[:0], 0, []byte(s))); string(line) != s {
		return string(line)
	}
	return s
}

func firstLanguage(list string) string {
	first, _, _ := strings.Cut(list, ",")
	return strings.TrimSpace(first)
}

// refreshPattern is the start of HTML's "shared declarative refresh steps".
var refreshPattern = regexp.MustCompile(`^\s*(?:(\d+)|\.)[\d.]*(?:$|\s*[;,]\s*|\s+)(?i:url\s*=\s*)?(["']?)`)

// parseRefresh leaves the URL as it is written; empty is the page itself.
func parseRefresh(content string) (Refresh, bool) {
	if content == "" {
		return Refresh{}, false
	}
	m := refreshPattern.FindStringSubmatch(content[:min(len(content), 256)])
	if m == nil {
		return Refresh{}, false
	}
	seconds, _ := strconv.ParseInt(m[1], 10, 32) // the largest, if it is out of range
	ref := content[len(m[0]):]
	if quote := m[2]; quote != "" {
		ref, _, _ = strings.Cut(ref, quote)
	}
	return Refresh{URL: ref, After: time.Duration(seconds) * time.Second}, true
}

// A relation is a <link>, or one link of a Link header.
type relation struct{ href, rel, mediaType, language, title string }

// addRelation reads the current <link>.
func (p *parser) addRelation() {
	for word := range words(p.in.value(attrRel)) {
		if !equalFold(word, "canonical") && !equalFold(word, "alternate") && !equalFold(word, "feed") {
			continue
		}
		if href := trimSpace(p.in.value(attrHref)); len(href) > 0 && p.keeps(href) {
			p.relate(relation{
				href:      string(href),
				rel:       string(p.in.value(attrRel)),
				mediaType: string(p.in.value(attrType)),
				language:  string(p.in.value(attrHreflang)),
				title:     string(p.in.value(attrTitle)),
			})
		}
		return
	}
}

func (p *parser) relate(r relation) {
	page, alternate := p.page, false
	for word := range words([]byte(r.rel)) {
		if equalFold(word, "canonical") {
			page.Canonical = cmp.Or(page.Canonical, r.href)
		}
		alternate = alternate || equalFold(word, "alternate") || equalFold(word, "feed")
	}
	if !alternate || !p.lists.spend(len(r.mediaType)+len(r.language)+len(r.title)) {
		return
	}
	switch t := mediaType(r.mediaType); t {
	case "application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml":
		page.Feeds = append(page.Feeds, Feed{URL: r.href, Type: t, Title: collapsed(r.title)})
	default:
		if language := strings.TrimSpace(r.language); language != "" {
			page.Alternates = append(page.Alternates, Alternate{URL: r.href, Language: language})
		}
	}
}
