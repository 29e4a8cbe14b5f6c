package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nazik-go/nazik/crawl"
	"github.com/nazik-go/nazik/frontier"
)

// statusRows is how many sites, and how many skipped URLs, one status page shows.
const statusRows = 50

// A status says how the crawl stands, for all sites or for one.
type status struct {
	Site    string // "" for all
	Sites   []siteStatus
	Reasons []reasonCount
	Skips   []skipped     // the latest first
	Links   []reasonCount // those that were not even queued, on all sites
	Page    int
	Pages   int
}

type siteStatus struct {
	Name, State              string
	Budget                   int // 0 for the operator's own
	Indexed, Skipped, Queued int
	Gap                      time.Duration // 0 if it has not been visited in this run
}

type reasonCount struct {
	Reason string
	Count  int
}

type skipped struct{ URL, Reason, Detail string }

// status pages through the sites or, for one site, through what was skipped there.
func (e *engine) status(ctx context.Context, site string, page int) (s status, err error) {
	stats, err := e.crawler.Stats(ctx)
	if err != nil {
		return s, err
	}
	var hosts []frontier.HostStats
	for h, err := range e.crawler.Frontier().Hosts(ctx) {
		if err != nil {
			return s, err
		} else if !h.Dropped && (site == "" || site == h.Host) {
			hosts = append(hosts, h)
		}
	}
	slices.SortFunc(hosts, func(a, b frontier.HostStats) int { return cmp.Compare(a.Host, b.Host) })

	where := ` WHERE site = ?1 `
	if site == "" {
		where, s.Links = ` WHERE ?1 = '' `, unqueued(stats)
	}
	s.Reasons, err = selectAll(ctx, e.index, stmt(`SELECT reason, count(*) FROM skips`+where+`GROUP BY 1 ORDER BY 2 DESC, 1`, site),
		func(r *reasonCount) []any { return []any{&r.Reason, &r.Count} })
	if err != nil {
		return s, err
	}
	rows := len(hosts)
	if site != "" {
		rows = 0
		for _, r := range s.Reasons {
			rows += r.Count
		}
	}
	s.Site, s.Pages = site, max(pageCount(rows, statusRows), 1)
	s.Page = min(max(page, 1), s.Pages)
	offset := (s.Page - 1) * statusRows
	if site == "" {
		hosts, offset = hosts[offset:min(offset+statusRows, rows)], 0
	}

	for _, h := range hosts {
		row, err := e.siteStatus(ctx, h, stats.Failing)
		if err != nil {
			return s, err
		}
		s.Sites = append(s.Sites, row)
	}
	s.Skips, err = selectAll(ctx, e.index, stmt(`SELECT url, reason, detail FROM skips`+where+`ORDER BY id DESC LIMIT ?2 OFFSET ?3`, site, statusRows, offset),
		func(k *skipped) []any { return []any{&k.URL, &k.Reason, &k.Detail} })
	return s, err
}

func (e *engine) siteStatus(ctx context.Context, h frontier.HostStats, failing []crawl.FailingHost) (siteStatus, error) {
	s := siteStatus{Name: h.Host, Queued: h.Queued + h.Leased, State: "Up to date"}
	if !e.own[h.Host] {
		s.Budget = e.budgetOf(h.Host)
	}
	if pace := e.crawler.Transport().HostStats(h.Host); pace.Requests > 0 {
		s.Gap = pace.Gap
	}
	switch {
	case slices.ContainsFunc(failing, func(f crawl.FailingHost) bool { return f.Host == h.Host }):
		s.State = "Not answering"
	case s.Queued > 0:
		s.State = "Crawling"
	case s.Budget > 0 && h.Waiting+h.Done+h.Failed >= s.Budget:
		s.State = "Budget used"
	}
	err := e.index.db.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM pages WHERE site = ?1), (SELECT count(*) FROM skips WHERE site = ?1)`, h.Host).
		Scan(&s.Indexed, &s.Skipped)
	return s, err
}

// unqueued counts links by why the robot left them alone.
func unqueued(stats crawl.Stats) []reasonCount {
	counts := []reasonCount{{"marked nofollow", stats.NoFollow}, {"to other sites", stats.OutOfScope}}
	for _, reason := range slices.Sorted(maps.Keys(stats.Frontier.Refused)) {
		counts = append(counts, reasonCount{string(reason), stats.Frontier.Refused[reason]})
	}
	return slices.DeleteFunc(counts, func(c reasonCount) bool { return c.Count == 0 })
}
