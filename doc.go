// Package nazik is the front page of a library for robots-aware fetching, in
// which a program that sets nothing but its name is polite and safe. It has no
// code of its own.
//
// Four packages each do one job, and can be used alone:
//
//   - [github.com/nazik-go/nazik/fetch] is an *http.Client that obeys
//     robots.txt, paces each host and refuses private addresses. Start here.
//   - [github.com/nazik-go/nazik/robots] parses, matches, explains, lints and
//     writes robots.txt, and [github.com/nazik-go/nazik/robots/sitemap] reads
//     sitemaps and feeds.
//   - [github.com/nazik-go/nazik/meta] reads a page's robots directives, links,
//     title and text in one pass.
//   - [github.com/nazik-go/nazik/frontier] chooses the next URL: in memory, on
//     disk with [github.com/nazik-go/nazik/frontier/boltstore], or across
//     machines with [github.com/nazik-go/nazik/frontier/redisstore].
//
// [github.com/nazik-go/nazik/crawl] joins them into a crawler.
//
// # Conventions
//
// Settings are the fields of a Config. For each limit, 0 is the default, a
// named constant (NoLimit, NoDelay) lifts it, and any other negative value is
// an error. A host is its name, whatever the letter case, port, scheme or
// trailing dot. Nothing is logged without a *slog.Logger.
package nazik
