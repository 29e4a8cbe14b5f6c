package crawl

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nazik-go/nazik/frontier"
)

// maxListed bounds each list in Stats.
const maxListed = 1000

// Stats says how a crawl stands. All but Frontier count what this Crawler did
// since New.
type Stats struct {
	// Results that the handler took, by their Kind.
	Fetched, Redirected, Unchanged, Disallowed, Failed int

	// NoFollow and OutOfScope count the links that were not queued, each time
	// that they were met.
	NoFollow, OutOfScope int

	// Failing lists, by name, up to 1,000 hosts whose last request failed.
	Failing []FailingHost

	// MovedSeeds lists up to 1,000 seeds that redirect to another site, of
	// which only that one page is fetched.
	MovedSeeds []MovedSeed

	// Frontier counts the queue, across restarts and the whole fleet.
	Frontier frontier.Stats
}

// A FailingHost is a host that rests after a network error, a 429 or a 5xx.
// Its URLs stay queued.
type FailingHost struct {
	Host    string
	Err     error     // the last failure
	RetryAt time.Time // when it is tried again

	// Parked is set after five failures in a row, and at once for a name that
	// does not exist. The rest is then ten minutes, and doubles with each
	// further failure, up to a day. That is beyond the frontier's default
	// horizon, so the host is among its ParkedHosts too.
	Parked bool
}

// A MovedSeed is a seed that redirects out of its registered domain.
type MovedSeed struct{ Seed, Target string }

// Stats is cheap enough to be called for a progress line. If the store fails,
// it returns all but Frontier along with the error.
func (c *Crawler) Stats(ctx context.Context) (stats Stats, err error) {
	stats = c.tally.snapshot()
	stats.Frontier, err = c.frontier.Stats(ctx)
	return stats, err
}

// A tally keeps a Crawler's own part of Stats.
type tally struct {
	mu      sync.Mutex // guards what follows
	kinds   [Failed + 1]int
	skipped skippedLinks
	hosts   map[string]FailingHost
	seeds   []MovedSeed
}

func (t *tally) result(kind Kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kinds[kind]++
}

func (t *tally) links(s skippedLinks) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.skipped.noFollow += s.noFollow
	t.skipped.outOfScope += s.outOfScope
}

func (t *tally) failing(h FailingHost) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hosts == nil {
		t.hosts = map[string]FailingHost{}
	}
	if _, listed := t.hosts[h.Host]; listed || len(t.hosts) < maxListed {
		t.hosts[h.Host] = h
	}
}

func (t *tally) recovered(host string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.hosts, host)
}

func (t *tally) moved(seed MovedSeed) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.seeds) < maxListed && !slices.Contains(t.seeds, seed) {
		t.seeds = append(t.seeds, seed)
	}
}

func (t *tally) snapshot() Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Stats{
		Fetched: t.kinds[Fetched], Redirected: t.kinds[Redirected], Unchanged: t.kinds[Unchanged],
		Disallowed: t.kinds[Disallowed], Failed: t.kinds[Failed],
		NoFollow: t.skipped.noFollow, OutOfScope: t.skipped.outOfScope,
		Failing:    slices.SortedFunc(maps.Values(t.hosts), func(a, b FailingHost) int { return cmp.Compare(a.Host, b.Host) }),
		MovedSeeds: slices.Clone(t.seeds),
	}
}
