package crawl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/nazik-go/nazik/fetch"
	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/meta"
)

// addBatch is how many URLs of a long list go to the store in one call.
const addBatch = 5000

// A Crawler takes URLs from a frontier, fetches them politely, and queues what
// they lead to. Its methods may be called concurrently.
type Crawler struct {
	config    Config // resolved
	transport *fetch.Transport
	frontier  *frontier.Frontier
	scope     *scope
	budget    *budget
	tally     tally
	running   atomic.Pointer[run]
}

// New returns a Crawler, which [Crawler.Add] gives its seeds. If New succeeds,
// the Crawler owns c.Frontier.Store, and Close closes it.
func New(c Config) (*Crawler, error) {
	if err := c.resolve(); err != nil {
		return nil, err
	}
	crawler := &Crawler{config: c, transport: c.Transport, budget: newBudget(c.BodyBudget)}
	onFail := c.Frontier.OnFail
	c.Frontier.OnFail = func(ctx context.Context, item frontier.Item) {
		if r := crawler.running.Load(); r != nil {
			r.reportInterrupted(item)
		}
		if onFail != nil {
			onFail(ctx, item)
		}
	}
	var err error
	if crawler.frontier, err = frontier.New(c.Frontier); err != nil {
		return nil, err
	}
	crawler.scope = newScope(crawler.frontier)
	return crawler, nil
}

// Add queues seeds, before or during a Run, and widens the scope around each.
// A seed may be a page, a sitemap or a feed. The error names each seed that is
// not an absolute http or https URL; the others are queued all the same.
func (c *Crawler) Add(ctx context.Context, seeds ...string) (frontier.Added, error) {
	var (
		urls  []string
		errs  []error
		total frontier.Added
	)
	for _, seed := range seeds {
		if url, err := meta.Resolve("", seed); err != nil {
			errs = append(errs, fmt.Errorf("crawl: seed: %w", err))
		} else {
			urls = append(urls, url)
		}
	}
	for batch := range slices.Chunk(urls, addBatch) {
		added, err := c.addSeeds(ctx, batch)
		if err != nil {
			return total, err
		}
		total.New += added.New
		total.Seen += added.Seen
		for reason, n := range added.Refused {
			if total.Refused == nil {
				total.Refused = map[frontier.Reason]int{}
			}
			total.Refused[reason] += n
		}
	}
	return total, errors.Join(errs...)
}

func (c *Crawler) addSeeds(ctx context.Context, urls []string) (frontier.Added, error) {
	// The scope comes first, so that whoever takes a seed can follow its links.
	if err := c.scope.widen(ctx, c.config.Scope, urls...); err != nil {
		return frontier.Added{}, err
	}
	items := make([]frontier.Item, len(urls))
	for i, url := range urls {
		items[i] = frontier.Item{URL: url, Priority: soon, Data: task{role: roleSeed, scope: c.config.Scope}.encode()}
	}
	return c.frontier.Add(ctx, items...)
}

// Frontier returns the crawl's queue, through which a host can be inspected,
// paused or dropped, and a URL brought forward.
func (c *Crawler) Frontier() *frontier.Frontier { return c.frontier }

// Transport returns the crawl's transport. Requests made through it share the
// crawl's pacing.
func (c *Crawler) Transport() *fetch.Transport { return c.transport }

// Close closes the frontier and its store. Call it after Run has returned.
func (c *Crawler) Close() error { return c.frontier.Close() }
