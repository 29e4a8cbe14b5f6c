package fetch

import (
	"errors"
	"strings"
	"time"
)

const (
	// originOverhead is the memory of an origin with its host and their places
	// in the maps, without robots.txt.
	originOverhead = 1024

	// maxLooks bounds the work of one request towards the budget, which cannot
	// be met while more than it holds is in flight.
	maxLooks = 1024
)

var errForgotten = errors.New("it failed a short while ago")

// An origin is what is known of a site. Transport.mu guards it.
type origin struct {
	site  site
	host  *host
	index int  // in host.origins
	used  bool // since the cache last came round to it
	pins  int  // visits and slots that need it to stay
	size  int64

	robotsState
	line   queue     // visits that wait for robots.txt; the first sees to it
	flight *flight   // the request for it that is under way
	moved  time.Time // when the last flight ended; waiting for one is not waiting for a turn
}

// A cache holds the origins that are in use, and their hosts. It evicts by
// second chance, so that a request has only to set a flag.
type cache struct {
	origins map[site]*origin
	hosts   map[string]*host
	round   []*origin // in the order that they are looked at for eviction
	bytes   int64

	// waits holds all that remains of what was evicted: when a host is free, by
	// its key, and when a robots.txt that failed may be asked for, by its URL.
	waits waits
}

// pinLocked returns the origin of s, which is paced under key, and keeps it in
// the cache until unpinLocked.
func (t *Transport) pinLocked(s site, key string) *origin {
	o := t.cache.origins[s]
	if o != nil {
		o.used = true
		o.pins++
		return o
	}
	s.name = strings.Clone(s.name) // or it would keep its whole URL
	h := t.hostLocked(key)
	o = &origin{site: s, host: h, index: len(h.origins), pins: 1}
	url := s.robotsURL().String()
	if retryAt := t.cache.waits.take(url); !retryAt.IsZero() {
		o.failure, o.tries = &RobotsError{URL: url, Err: errForgotten, RetryAt: retryAt}, 1
	}
	h.origins = append(h.origins, o)
	t.cache.round = append(t.cache.round, o)
	t.cache.origins[s] = o
	t.resizeLocked(o)
	return o
}

func (t *Transport) unpinLocked(o *origin) {
	o.pins--
	c := &t.cache
	for range min(2*len(c.round), maxLooks) {
		if c.bytes <= bound(t.config.MaxCacheBytes) {
			return
		}
		next := c.round[0]
		c.round[0], c.round = nil, c.round[1:]
		// o stays even if it alone is over the budget, or every page of its
		// site would fetch robots.txt again.
		if next.pins > 0 || next.used || next == o {
			next.used = false
			c.round = append(c.round, next)
		} else {
			t.evictLocked(next)
		}
	}
}

func (t *Transport) resizeLocked(o *origin) {
	size := int64(originOverhead + 2*len(o.site.name) + len(o.site.vhost) + o.robotsState.size())
	t.cache.bytes += size - o.size
	o.size = size
}

func (t *Transport) evictLocked(o *origin) {
	c, h := &t.cache, o.host
	delete(c.origins, o.site)
	c.bytes -= o.size

	n := len(h.origins) - 1
	h.origins[o.index] = h.origins[n]
	h.origins[o.index].index = o.index
	h.origins[n], h.origins = nil, h.origins[:n]
	h.stateSum, h.evictions = 0, h.evictions+1

	if h.excused == o {
		h.excused = nil
	}
	if o.failure != nil {
		c.waits.keep(o.failure.URL, o.failure.RetryAt)
	}
	if delay := o.delay(); delay > 0 && delay == h.asked {
		h.pause = later(h.pause, h.rested())
		h.reckonAsked()
	}
	t.retireLocked(h)
}

// reckonAsked sets h.asked from the origins.
func (h *host) reckonAsked() {
	h.asked = 0
	for _, o := range h.origins {
		h.asked = max(h.asked, o.delay())
	}
}

// hostLocked returns the host with a key, and makes it if need be. A caller
// who gives it no origin ends with retireLocked.
func (t *Transport) hostLocked(key string) *host {
	if h := t.cache.hosts[key]; h != nil {
		return h
	}
	h := &host{key: strings.Clone(key), pace: HostConfig{Delay: t.config.Delay, Concurrency: 1}, pause: t.cache.waits.take(key)}
	if pace, ok := t.paces[key]; ok {
		h.pace = pace
	}
	h.revisedGap = h.gap()
	t.cache.hosts[h.key] = h
	return h
}

// retireLocked forgets a host that has no origin, all but its wait.
func (t *Transport) retireLocked(h *host) {
	if len(h.origins) > 0 {
		return
	}
	delete(t.cache.hosts, h.key)
	t.cache.waits.keep(h.key, h.rested())
}
