package storetest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nazik-go/nazik/frontier/driver"
)

// notBefore fails if short has not passed since start.
func (s *suite) notBefore(start time.Time, what string) {
	s.Helper()
	s.check(time.Since(start) >= short-slack, "%s after %v, want at least %v", what, time.Since(start), short)
}

// A rest outlives an empty queue and a restart, and Hasten does not shorten it.
func (s *suite) hostRests() {
	s.put("a", record(1))
	r := report(s.next(long), driver.Done)
	r.Rest, r.HostState = short, []byte("state")
	start := time.Now()
	s.ok(s.finish(r))
	s.reopen()
	s.add(driver.Addition{Kind: driver.Hasten, Entries: []driver.Entry{{Host: "a", Record: record(2)}}})
	c := s.next(long)
	s.notBefore(start, "a resting host was leased")
	equal(s, "HostState", string(c.HostState), "state")
}

func (s *suite) leaseExpires() {
	s.put("a", record(1), record(2))
	start := time.Now()
	first := s.next(short)
	second := s.next(long)
	s.notBefore(start, "a lease expired")
	equal(s, "the record after expiry", second.Record, record(1))
	equal(s, "Lapses", second.Lapses, 1)
	err := s.finish(report(first, driver.Done))
	s.check(errors.Is(err, driver.ErrLeaseExpired), "a late Finish gave %v, want ErrLeaseExpired", err)

	start = time.Now()
	s.ok(s.store.Extend(s.Context(), "a", second.Token, short))
	equal(s, "Lapses", s.next(long).Lapses, 2)
	s.notBefore(start, "an extended lease expired")
}

func (s *suite) revisitsByTime() {
	s.put("a", record(1), record(2), record(3))
	var start time.Time
	for _, after := range []time.Duration{long, short, driver.MaxDuration} {
		r := report(s.next(long), driver.Wait)
		if r.After = after; after == short {
			start = time.Now()
		}
		s.ok(s.finish(r))
	}
	s.reopen()
	c := s.next(long)
	s.notBefore(start, "a revisit came")
	equal(s, "the revisit", c.Record, record(2))
	s.ok(s.finish(report(c, driver.Done)))

	_, _, err := s.store.Take(s.Context(), driver.Request{Max: 1, LeaseTime: long, Horizon: horizon})
	s.check(errors.Is(err, driver.ErrDrained), "with revisits beyond the horizon, Take gave %v", err)
	claims, wait, err := s.store.Take(s.Context(), driver.Request{Max: 1, LeaseTime: long, Horizon: 2 * long})
	s.ok(err)
	s.check(len(claims) == 0 && wait > 0 && wait <= long, "with a revisit within the horizon, Take gave %v and %v", claims, wait)
}

// Revisits that are due together are queued a few at a time, and none is lost.
func (s *suite) manyRevisits() { s.revisitsAfter(2 * short) }

func (s *suite) revisitsAfter(after time.Duration) {
	const n = 2*driver.MaxDueRevisits + 5
	for id := range uint64(n) {
		s.put("a", record(id))
	}
	for id := range n {
		r := report(s.next(long), driver.Wait)
		r.After = after
		early := s.stats().Waiting != id
		s.ok(s.finish(r))
		if early {
			// One fell due before all were waiting: a slow store gets more time.
			s.check(after < time.Minute, "revisits do not wait for their time")
			s.ok(s.store.SetMode(s.Context(), "a", driver.Dropped))
			s.ok(s.store.SetMode(s.Context(), "a", driver.Active))
			s.revisitsAfter(4 * after)
			return
		}
	}
	time.Sleep(after + slack)
	for id := range uint64(n) {
		c := s.next(long)
		equal(s, "the revisit", c.Record, record(id))
		equal(s, "still waiting", s.stats().Waiting, max(n-int(id+1)*driver.MaxDueRevisits, 0))
		s.ok(s.finish(report(c, driver.Done)))
	}
}

func (s *suite) hostsTakeTurns() {
	const hosts, rounds = 5, 8
	for h := range hosts {
		for id := range uint64(rounds) {
			r := record(id)
			r.Priority = h
			s.put(fmt.Sprint("host", h), r)
		}
	}
	visits := map[string]int{}
	for i := range hosts * rounds {
		c := s.next(long)
		visits[c.Host]++
		// The clocks of several servers may differ by a turn.
		s.check(visits[c.Host] <= i/hosts+2, "%s has %d of the first %d leases", c.Host, visits[c.Host], i+1)
		r := report(c, driver.Done)
		r.Links.Entries = []driver.Entry{{Host: "host0", Record: record(uint64(1000 + i))}}
		s.ok(s.finish(r))
	}
}

// A queue long enough to split whatever pages or buckets the store has.
func (s *suite) longQueue() {
	random := rand.New(rand.NewPCG(1, 1))
	all := driver.Addition{Kind: driver.Discover}
	var want []driver.Record
	for range 20_000 {
		r := record(random.Uint64())
		r.Priority = random.IntN(1<<random.IntN(8)) - 1
		want = append(want, r)
		all.Entries = append(all.Entries, driver.Entry{Host: "a", Record: r})
	}
	for records := range slices.Chunk(want, 7000) {
		s.put("a", records...)
	}
	s.put("ab", record(1))
	s.ok(s.store.SetMode(s.Context(), "ab", driver.Paused))
	s.reopen()
	equal(s, "adding them again", s.add(all), driver.Added{Seen: len(want)})

	slices.SortStableFunc(want, func(a, b driver.Record) int { return cmp.Compare(b.Priority, a.Priority) })
	hasten := driver.Addition{Kind: driver.Hasten}
	for range 100 {
		i := random.IntN(1 << random.IntN(15))
		r := want[i]
		want = slices.Insert(slices.Delete(want, i, i+1), 0, r)
		hasten.Entries = append(hasten.Entries, driver.Entry{Host: "a", Record: record(r.ID)})
	}
	equal(s, "Hasten", s.add(hasten), driver.Added{Seen: 100})
	for _, r := range want[:300] {
		c := s.next(long)
		equal(s, "the next record", c.Record, r)
		s.ok(s.finish(report(c, driver.Done)))
	}

	s.ok(s.store.SetMode(s.Context(), "a", driver.Dropped))
	s.ok(s.store.SetMode(s.Context(), "ab", driver.Active))
	equal(s, "the record of the host beside a dropped one", s.next(long).Record, record(1))
	s.ok(s.store.SetMode(s.Context(), "a", driver.Active))
	equal(s, "adding them after a drop", s.add(all), driver.Added{New: len(want)})
}

func (s *suite) manyHosts() {
	const n = 3000
	var a driver.Addition
	for i := range n {
		a.Entries = append(a.Entries, driver.Entry{Host: fmt.Sprint("host", i), Record: record(1)})
	}
	equal(s, "Add", s.add(a), driver.Added{New: n})
	s.reopen()
	listed := map[string]bool{}
	for h, err := range s.store.Hosts(s.Context()) {
		s.ok(err)
		s.check(!listed[h.Host], "Hosts yields %q twice", h.Host)
		listed[h.Host] = true
		if len(listed)%500 == 0 {
			s.put(h.Host, record(2))
		}
	}
	equal(s, "hosts listed", len(listed), n)
	for _, err := range s.store.Hosts(s.Context()) {
		s.ok(err)
		break
	}
	for len(listed) > 0 {
		claims, _, err := s.store.Take(s.Context(), driver.Request{Max: 700, LeaseTime: long, Horizon: horizon})
		s.ok(err)
		s.check(len(claims) > 0 && len(claims) <= 700, "Take gave %d claims with %d hosts due", len(claims), len(listed))
		for _, c := range claims {
			s.check(listed[c.Host], "%q is leased twice", c.Host)
			delete(listed, c.Host)
		}
	}
}

func (s *suite) extremes() {
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	records := []driver.Record{
		{ID: 0, Priority: math.MaxInt, Payload: every},
		{ID: math.MaxUint64, Priority: math.MaxInt - 1, Payload: bytes.Repeat(every, 4000)},
		{ID: 1 << 53, Priority: math.MinInt + 1, Payload: []byte{0}},
		{ID: 1<<53 + 1, Priority: math.MinInt, Payload: []byte{0xff}},
	}
	state := bytes.Repeat(every, 4000)
	for _, name := range []string{"\x00", "\xff", "\xff\xff", "{a}b}", "::1", "1", string(every[:255])} {
		s.put(name, records[3], records[1], records[2], records[0])
		s.reopen()
		for i, want := range records {
			c := s.next(driver.MaxDuration)
			equal(s, "the host", c.Host, name)
			s.check(c.ID == want.ID && c.Priority == want.Priority && bytes.Equal(c.Payload, want.Payload), "record %d of %q has changed", i, name)
			s.check(i == 0 || bytes.Equal(c.HostState, state), "the state of %q has changed", name)
			r := report(c, driver.Done)
			if i == 0 {
				r.HostState = state
			} else if i == len(records)-1 {
				r.Rest = driver.MaxDuration
			}
			s.ok(s.finish(r))
		}
		h, err := s.store.Host(s.Context(), name)
		s.ok(err)
		s.check(h.Rest > driver.MaxDuration-long && h.Rest <= driver.MaxDuration, "%q rests for %v", name, h.Rest)
	}
}

func (s *suite) shared() {
	from := func(i int) []string {
		values, err := s.store.Shared(s.Context(), i)
		s.ok(err)
		return append([]string{}, values...)
	}
	equal(s, "an empty list", from(0), []string{})
	want := []string{"b", "", "a", "\x00\xff", strings.Repeat("x", 16<<10)}
	s.ok(s.store.Share(s.Context(), append(slices.Clone(want), "b", "")))
	s.reopen()
	for i := range 12_000 {
		want = append(want, fmt.Sprint(-i))
	}
	s.ok(s.store.Share(s.Context(), want))
	for _, i := range []int{0, 3, len(want) - 1, len(want)} {
		equal(s, fmt.Sprint("the list from ", i), from(i), want[i:])
	}
	equal(s, "the list past its end", from(len(want)+5), []string{})
}
