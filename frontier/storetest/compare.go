package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/nazik-go/nazik/frontier/driver"
)

// A comparison makes the same random calls on a store and on the model.
type comparison struct {
	*suite
	model   model
	rand    *rand.Rand
	step    int
	maxURLs int
	claims  []driver.Claim // not yet ended, though some may have expired
}

func (s *suite) compare(seed uint64) {
	c := &comparison{
		suite: s, rand: rand.New(rand.NewPCG(seed, seed)),
		model: model{hosts: map[string]*host{}, refused: map[driver.Reason]int{}},
	}
	defer func() {
		if s.Failed() {
			s.Logf("at step %d", c.step)
		}
	}()
	for ; c.step < 700; c.step++ {
		if seed%2 == 1 {
			c.maxURLs = 10 + c.step/4
		}
		switch n := c.rand.IntN(100); {
		case n < 20:
			a := c.addition(driver.Kind(c.rand.IntN(3)))
			equal(s, "Add", s.add(a), c.model.add(a))
		case n < 50:
			c.take()
		case n < 88:
			c.finishOne()
		case n < 93:
			c.extend()
		case n < 99:
			name := c.hostName()
			mode := []driver.Mode{driver.Active, driver.Active, driver.Active, driver.Paused, driver.Dropped}[c.rand.IntN(5)]
			s.ok(s.store.SetMode(s.Context(), name, mode))
			c.model.setMode(name, mode)
		case s.durable:
			// Stores differ in whether opening them expires leases.
			for _, claim := range c.claims {
				c.expire(claim)
			}
			s.reopen()
		}
		c.compareStats()
		if c.step%50 == 49 {
			c.compareHosts()
		}
	}
}

// hostName draws from a few hosts, which change as the old ones get stuck.
func (c *comparison) hostName() string { return fmt.Sprintf("h%d.test", c.step/70+c.rand.IntN(4)) }

func (c *comparison) record(id uint64) driver.Record {
	return driver.Record{
		ID: id, Priority: []int{0, 0, 0, 1, -1, 300}[c.rand.IntN(6)],
		Payload: append(fmt.Appendf(nil, "%d.%d", c.step, id), make([]byte, c.rand.IntN(1<<c.rand.IntN(10)))...),
	}
}

func (c *comparison) addition(kind driver.Kind) driver.Addition {
	a := driver.Addition{Kind: kind, MaxURLs: c.maxURLs}
	for range c.rand.IntN(8) {
		e := driver.Entry{Host: c.hostName(), Record: c.record(c.rand.Uint64N(25) * 0x9e3779b97f4a7c15)}
		if e.Host[1]%3 == 0 {
			e.Budget = 12
		}
		a.Entries = append(a.Entries, e)
	}
	if c.rand.IntN(10) == 0 {
		a.Refused = map[driver.Reason]int{"a reason": 2, driver.Reason(fmt.Sprint("reason ", c.step%3)): 1}
	}
	return a
}

func (c *comparison) take() {
	r := driver.Request{Max: 1 + c.rand.IntN(3), LeaseTime: long, Horizon: horizon}
	if c.rand.IntN(4) == 0 {
		r.Horizon = driver.Forever
	}
	claims, wait, err := c.store.Take(c.Context(), r)
	c.check(len(claims) <= r.Max, "Take gave %d claims, and was asked for %d", len(claims), r.Max)
	for _, got := range claims {
		c.ok(err)
		h := c.model.hosts[got.Host]
		c.check(h != nil && (h.isDue() || h.expired), "Take leased %q, which is not due", got.Host)
		c.check(got.Token != 0 && got.Token != h.token, "Take gave the token %d", got.Token)
		if len(got.HostState) == 0 {
			got.HostState = nil
		}
		equal(c.suite, "Take", got, c.model.claim(got.Host, got.Token))
		c.claims = append(c.claims, got)
	}
	if len(claims) > 0 {
		return
	}
	for name, h := range c.model.hosts {
		c.check(!h.isDue() && !h.expired, "Take gave nothing (%v, %v), though %q is due", wait, err, name)
	}
	if r.Horizon != driver.Forever && c.model.stats().Leased == 0 {
		c.check(errors.Is(err, driver.ErrDrained), "Take gave %v, want ErrDrained", err)
		return
	}
	c.ok(err)
	c.check(wait > 0 || wait == driver.Forever, "Take says to wait %v, though nothing is due", wait)
}

func (c *comparison) finishOne() {
	if len(c.claims) == 0 {
		return
	}
	i := c.rand.IntN(len(c.claims))
	claim := c.claims[i]
	// Some stay, to be ended twice.
	if c.rand.IntN(10) > 0 {
		c.claims = slices.Delete(c.claims, i, i+1)
	}
	r := report(claim, driver.Fate(c.rand.IntN(5)))
	r.Record = c.record(claim.ID)
	r.Record.Visited, r.Interrupted = c.rand.IntN(2) == 0, c.rand.IntN(4) == 0
	r.Links = c.addition(driver.Discover)
	if c.rand.IntN(3) == 0 {
		r.After = long
	}
	if c.rand.IntN(60) == 0 {
		r.Rest = long
	}
	if c.rand.IntN(4) == 0 {
		r.HostState = bytes.Repeat([]byte{byte(c.step)}, c.rand.IntN(3))
	}
	if c.model.live(r.Host, r.Token) {
		c.ok(c.finish(r))
		c.model.finish(r)
		return
	}
	// Links to other hosts might be added even so.
	r.Links.Entries = slices.DeleteFunc(r.Links.Entries, func(e driver.Entry) bool { return e.Host != r.Host })
	err := c.finish(r)
	c.check(errors.Is(err, driver.ErrLeaseExpired), "a late Finish gave %v, want ErrLeaseExpired", err)
}

func (c *comparison) extend() {
	if len(c.claims) == 0 {
		return
	}
	claim := c.claims[c.rand.IntN(len(c.claims))]
	err := c.store.Extend(c.Context(), claim.Host, claim.Token, long)
	if !c.model.live(claim.Host, claim.Token) {
		c.check(errors.Is(err, driver.ErrLeaseExpired), "a late Extend gave %v, want ErrLeaseExpired", err)
		return
	}
	c.ok(err)
	if c.rand.IntN(3) > 0 {
		c.expire(claim)
	}
}

func (c *comparison) expire(claim driver.Claim) {
	if c.model.live(claim.Host, claim.Token) {
		c.ok(c.store.Extend(c.Context(), claim.Host, claim.Token, 0))
		c.model.hosts[claim.Host].expired = true
	}
}

func (c *comparison) compareStats() {
	got := c.stats()
	var anyDue, anyScheduled bool
	scheduled := func(h *host) bool {
		return h != nil && h.mode == driver.Active && h.held == nil && h.counts().Queued+h.counts().Waiting > 0
	}
	for _, h := range c.model.hosts {
		anyDue, anyScheduled = anyDue || h.isDue(), anyScheduled || scheduled(h)
	}
	next, ok := c.model.hosts[got.NextHost], got.NextHost == "" && got.NextIn == 0
	if anyDue {
		ok = next != nil && next.isDue() && got.NextIn == 0
	} else if anyScheduled {
		ok = scheduled(next) && got.NextIn > horizon && got.NextIn <= long
	}
	c.check(ok, "Stats says that %q is next, in %v", got.NextHost, got.NextIn)
	got.NextHost, got.NextIn = "", 0
	equal(c.suite, "Stats", got, c.model.stats())
}

func (c *comparison) compareHosts() {
	var names []string
	for listed, err := range c.store.Hosts(c.Context()) {
		c.ok(err)
		h := c.model.hosts[listed.Host]
		c.check(h != nil && !slices.Contains(names, listed.Host), "Hosts yields %q, which is unknown or repeated", listed.Host)
		names = append(names, listed.Host)
		asked, err := c.store.Host(c.Context(), listed.Host)
		c.ok(err)
		for _, got := range []driver.HostStats{listed, asked} {
			c.check(h.resting && got.Rest > horizon && got.Rest <= long || !h.resting && got.Rest == 0, "%q rests for %v", got.Host, got.Rest)
			got.Rest = 0
			equal(c.suite, "a host's figures", got, driver.HostStats{Host: listed.Host, Mode: h.mode, Counts: h.counts()})
		}
	}
	equal(c.suite, "number of hosts", len(names), len(c.model.hosts))
	unknown, err := c.store.Host(c.Context(), "unknown.test")
	c.ok(err)
	equal(c.suite, "an unknown host", unknown, driver.HostStats{})
}
