// Package frontier decides which URL a robot visits next.
//
// A [Frontier] keeps a queue for each host, and takes each URL once.
// [Frontier.Next] waits for a host to be free and leases it with its next URL.
// The caller fetches that URL, and ends the [Lease] by saying what it found and
// when the host may be visited again. Nobody else gets the host meanwhile, so
// any number of goroutines, or of machines on one store, keep each host's pace.
// Hosts take turns; within a host, higher priority goes first, then first in.
//
// The package knows no HTTP and sets no pace of its own: that is for package
// fetch, and package crawl joins the two.
//
// # Nothing is lost
//
// A URL leaves the frontier only through [Lease.Done], or by running out of
// tries, which is reported. A lease that is not ended in time expires, as when
// its process is killed, and the URL goes back at the cost of a try.
//
// The state is in memory unless [Config.Store] says otherwise: package
// boltstore keeps it in a file, and package redisstore shares it among
// machines.
//
// # Defaults
//
// A lease lasts five minutes, and a URL has three tries. A URL is refused if it
// is longer than 8 KiB, has the same path segment more than five times, is
// deeper than 100,000, or finds 100 million others on its host. A page that is
// to be revisited comes back after an hour at the least and 30 days at the
// most. Next gives up with [ErrDrained] when nothing is leased and nothing
// falls due within five minutes. [Config] changes each of these.
package frontier
