package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/nazik-go/nazik/meta"
)

// A mode says which parts of a page are searched. It is a [flag.Value].
type mode string

const (
	modeTitles     mode = "titles"
	modeParagraphs mode = "paragraphs"
	modeMeta       mode = "meta"
	modeAll        mode = "all"
)

func (m mode) String() string { return string(m) }

func (m *mode) Set(name string) error {
	*m = mode(strings.ToLower(name))
	if !slices.Contains([]mode{modeTitles, modeParagraphs, modeMeta, modeAll}, *m) {
		return errors.New("want titles, paragraphs, meta or all")
	}
	return nil
}

// searched returns the text for each column of the index.
func (m mode) searched(p *meta.Page) (title, tags, body string) {
	switch m {
	case modeTitles:
		return p.Title, "", ""
	case modeParagraphs:
		return p.Title, "", strings.Join(p.FirstParagraphs(3), "\n")
	case modeMeta:
		return "", describingTags(p), ""
	}
	return p.Title, describingTags(p), p.Text()
}

// describingTags leaves out the meta tags that instruct programs, or "width"
// would find every page with a viewport.
func describingTags(p *meta.Page) string {
	var contents []string
	for _, tag := range p.Tags {
		// The last part of a name such as og:title or dc.subject.
		switch tag.Name[strings.LastIndexAny(tag.Name, ":.")+1:] {
		case "title", "description", "keywords", "author", "subject", "tag", "site_name":
			contents = append(contents, tag.Content)
		}
	}
	return strings.Join(contents, "\n")
}
