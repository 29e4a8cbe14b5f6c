// Package crawl is a polite crawler: the loop over robots, meta, fetch and
// frontier that can be left running.
//
// A [Crawler] is given seeds, and calls a [Handler] with one [Result] for each
// URL that they lead to. With nothing set but a name, it stays on the seeds'
// hosts, obeys robots.txt, leaves a second between requests to a host, and
// refuses private addresses.
//
// # Where it goes
//
// It follows links, frames and meta refresh within the [Scope]. It reads the
// sitemaps that robots.txt names, and never guesses at one. It reads the feeds
// that a seed declares and the first that any other page does, and takes their
// entries first. A sitemap or a feed is one link deep, like a page.
//
// A redirect's target is queued like a link, so it is taken once, scoped and
// paced. A seed that redirects within its registered domain, as to https or to
// www, brings its target into scope. If it redirects elsewhere, only that page
// is fetched, and [Stats.MovedSeeds] says so.
//
// # What it obeys for you
//
// Links marked nofollow, ugc or sponsored, and those of a nofollow page, are not
// followed. A noindex page is followed, but its Result holds no title, text or
// body. A noarchive page's Result holds no body. Asking for them gives a
// [*WithheldError]. What is not HTML is not downloaded unless [Config.Download]
// asks for it.
//
// # When things go wrong
//
// A network error, a 408, a 429 or a 5xx is tried again later, and only the
// last try gives a Result. A body that is too large or never ends fails at
// once. Five network errors, 429s or 5xx in a row park a host: see
// [FailingHost]. While a robots.txt cannot be had, its URLs stay queued and
// give no Result, so look at [Crawler.Stats] after Run.
//
// No worker sleeps for a host: the frontier hands out a URL only when its host
// is free. With a boltstore in Config.Frontier a crawl resumes after a crash,
// and with a redisstore several machines share it. The scope, each host's pace
// and its robots.txt are kept there too.
package crawl
