package main

import (
	"errors"
	"fmt"
	"mime"
	"time"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/examples/internal/cli"
	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/meta"
)

// A line is what is written for one URL.
type line struct {
	URL        string     `json:"url"`
	Status     int        `json:"status,omitzero"`
	Title      string     `json:"title,omitzero"`
	Depth      int        `json:"depth"`
	NoIndex    bool       `json:"noindex,omitzero"`
	NoFollow   bool       `json:"nofollow,omitzero"`
	NoArchive  bool       `json:"noarchive,omitzero"`
	Skipped    string     `json:"skipped,omitzero"`
	Error      string     `json:"error,omitzero"`
	Location   string     `json:"location,omitzero"`
	Type       string     `json:"type,omitzero"` // of what is not HTML
	List       bool       `json:"list,omitzero"`
	Revisit    string     `json:"revisit,omitzero"`
	Usage      meta.Usage `json:"usage,omitzero"`
	CrawlDelay float64    `json:"crawl_delay,omitzero"` // seconds
	Time       time.Time  `json:"time"`
	Text       string     `json:"text,omitzero"`
}

func lineOf(r *crawl.Result) line {
	now := time.Now()
	l := line{
		URL: cli.Redact(r.URL), Status: r.Status, Depth: r.Depth, Location: cli.Redact(r.Location), List: r.List,
		NoIndex: !r.Directives.CanIndex(now), NoFollow: r.Directives.NoFollow, NoArchive: r.Directives.NoArchive,
		Usage: r.Usage, Time: now.UTC().Truncate(time.Millisecond),
	}
	// What the page withholds, or does not have, stays empty.
	l.Title, _ = r.Title()
	l.Text, _ = r.Text()
	if closed, ok := errors.AsType[*fetch.DisallowedError](r.Err); ok {
		l.Skipped = fmt.Sprintf("robots.txt line %d: %s", closed.Line, closed.Rule)
	} else if r.Err != nil {
		l.Error = r.Err.Error()
	}
	if contentType := r.Header.Get("Content-Type"); r.Kind == crawl.Fetched && !meta.IsHTML(contentType) {
		l.Type, _, _ = mime.ParseMediaType(contentType)
	}
	switch {
	case r.Changed:
		l.Revisit = "changed"
	case r.Gone:
		l.Revisit = "gone"
	case r.Kind == crawl.Unchanged:
		l.Revisit = "unchanged"
	}
	if r.Rules != nil {
		l.CrawlDelay = r.Rules.Delay().Seconds()
	}
	return l
}
