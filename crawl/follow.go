package crawl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/meta"
)

const (
	// maxRedirects is what net/http's client follows.
	maxRedirects = 10
	// instantRefresh is the longest wait with which a seed's meta refresh
	// still counts as its redirect.
	instantRefresh = 5 * time.Second
)

var errRedirectLoop = errors.New("the redirects do not end")

// skippedLinks counts the links of one visit that were not queued.
type skippedLinks struct{ noFollow, outOfScope int }

// wants reports whether a page belongs to the crawl.
func (v *visit) wants(url string) bool {
	if v.judge.covers(url) && (v.config.Filter == nil || v.config.Filter(url)) {
		return true
	}
	v.skipped.outOfScope++
	return false
}

// follow queues a page, one link further from the seeds, if it is wanted.
func (v *visit) follow(url string, priority int) {
	if v.wants(url) {
		v.links = append(v.links, frontier.Item{URL: url, Priority: priority, Depth: v.lease.Depth + 1})
	}
}

// mayFollow reports whether a document with these directives leads anywhere.
func (v *visit) mayFollow(d meta.Directives) bool {
	return !v.config.SeedsOnly && (v.config.IgnoreDirectives || d.CanFollow())
}

// followPage queues all that a page leads to.
func (v *visit) followPage(page *meta.Page) error {
	if !v.mayFollow(page.Directives) {
		if !v.config.SeedsOnly {
			v.skipped.noFollow += len(page.Links)
		}
		return nil
	}
	// Feeds come first, since a plain link to one would take its place.
	v.followFeeds(page)
	v.links = slices.Grow(v.links, len(page.Links))
	links, previous := page.Follow(), ""
	if v.config.IgnoreDirectives {
		links = slices.Values(page.Links)
	}
	v.skipped.noFollow += len(page.Links)
	for link := range links {
		v.skipped.noFollow--
		// A table of contents has long runs that differ only in their fragments.
		if link.URL != previous {
			v.follow(link.URL, 0)
		}
		previous = link.URL
	}
	for _, frame := range page.Frames {
		v.follow(frame, 0)
	}
	switch refresh := page.Refresh; {
	case refresh.URL == "" || refresh.URL == v.lease.URL:
	case v.task.role == roleSeed && refresh.After <= instantRefresh && v.task.hops < maxRedirects:
		item, err := v.moveTo(refresh.URL)
		if item != nil {
			// It precedes the page's plain link to the same place.
			v.links = slices.Insert(v.links, 0, *item)
		}
		return err
	default:
		v.follow(refresh.URL, 0)
	}
	return nil
}

// followRedirect queues the target of a 3xx response.
func (v *visit) followRedirect(res *Result, location string) (err error) {
	if res.Location, err = meta.Resolve(res.URL, location); err != nil {
		return fmt.Errorf("the redirect cannot be followed: %w", err)
	}
	if res.Location == res.URL || v.task.hops >= maxRedirects {
		return errRedirectLoop
	}
	res.Kind = Redirected
	v.redirect, err = v.moveTo(res.Location)
	return err
}

// moveTo returns the item that takes the place of the lease's, or nil if
// target is not wanted.
func (v *visit) moveTo(target string) (*frontier.Item, error) {
	next := v.task
	next.hops++
	switch v.task.role {
	case roleSeed:
		if fetch.ByDomain(fetch.HostOf(target)) == fetch.ByDomain(fetch.HostOf(v.lease.URL)) {
			if err := v.store(func(ctx context.Context) error { return v.scope.widen(ctx, next.scope, target) }); err != nil {
				return nil, err
			}
			break
		}
		next.role = roleLone
		if !v.judge.covers(target) {
			v.tally.moved(MovedSeed{redact(v.lease.URL), redact(target)})
		}
	case rolePage:
		if !v.wants(target) {
			return nil, nil
		}
	}
	return &frontier.Item{URL: target, Priority: v.lease.Priority, Depth: v.lease.Depth, Data: next.encode()}, nil
}
