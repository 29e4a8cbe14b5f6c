// Package storetest checks that a store of package frontier does what package
// driver describes.
//
//	func TestStore(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) frontier.Store { return mystore.New() })
//	}
//
// The suite has three parts: seeded random calls, each compared with a simple
// model; single rules that the model cannot show, such as those on time; and a
// whole crawl by many goroutines. It runs on the real clock, since a store's may
// be a server's, and never assumes that a call is quick.
package storetest

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/nazik-go/nazik/frontier/driver"
)

// Run tests a store. Each call of create returns a new, empty one, which the
// suite closes.
func Run(t *testing.T, create func(t *testing.T) driver.Store) {
	run(t, false, func(t *testing.T) func() driver.Store {
		return func() driver.Store { return create(t) }
	})
}

// RunDurable is [Run] for a store that outlives its process. Each call of
// create makes a new, empty place, such as a file, and returns a function that
// opens the store there. The suite also closes the store and opens it again.
func RunDurable(t *testing.T, create func(t *testing.T) (open func() driver.Store)) {
	run(t, true, create)
}

func run(t *testing.T, durable bool, create func(*testing.T) func() driver.Store) {
	test := func(name string, f func(*suite)) {
		t.Run(name, func(t *testing.T) {
			s := &suite{T: t, open: create(t), durable: durable}
			s.store = s.open()
			t.Cleanup(func() { s.ok(s.store.Close()) })
			f(s)
		})
	}
	for seed := range uint64(4) {
		test(fmt.Sprint("Model/", seed), func(s *suite) { s.compare(seed) })
	}
	test("HostRests", (*suite).hostRests)
	test("LeaseExpires", (*suite).leaseExpires)
	test("RevisitsByTime", (*suite).revisitsByTime)
	test("ManyRevisits", (*suite).manyRevisits)
	test("HostsTakeTurns", (*suite).hostsTakeTurns)
	test("LongQueue", (*suite).longQueue)
	test("ManyHosts", (*suite).manyHosts)
	test("Extremes", (*suite).extremes)
	test("Shared", (*suite).shared)
	test("Crawl", (*suite).crawl)
	test("Close", (*suite).closeWhileBusy)
}

const (
	// long outlasts any test, and horizon lies between it and short.
	long    = 2 * time.Hour
	horizon = time.Hour
	short   = 150 * time.Millisecond

	// slack allows for a store whose clock is not ours.
	slack = 5 * time.Millisecond
)

// A suite is one test's store.
type suite struct {
	*testing.T
	store   driver.Store
	open    func() driver.Store
	durable bool
}

// reopen closes and opens the store, if it is durable.
func (s *suite) reopen() {
	s.Helper()
	if s.durable {
		s.ok(s.store.Close())
		s.store = s.open()
	}
}

func (s *suite) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) check(ok bool, format string, args ...any) {
	s.Helper()
	if !ok {
		s.Fatalf(format, args...)
	}
}

func equal[T any](s *suite, what string, got, want T) {
	s.Helper()
	s.check(reflect.DeepEqual(got, want), "%s:\n got %.500s\nwant %.500s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
}

func record(id uint64) driver.Record {
	return driver.Record{ID: id, Payload: fmt.Append(nil, "/page/", id)}
}

// put adds new URLs to a host.
func (s *suite) put(host string, records ...driver.Record) {
	s.Helper()
	a := driver.Addition{Kind: driver.Submit}
	for _, r := range records {
		a.Entries = append(a.Entries, driver.Entry{Host: host, Record: r})
	}
	equal(s, "Add", s.add(a), driver.Added{New: len(records)})
}

// add gives the store a copy of a, and spoils that afterwards.
func (s *suite) add(a driver.Addition) driver.Added {
	s.Helper()
	a, spoil := lend(a)
	defer spoil()
	added, err := s.store.Add(s.Context(), a)
	s.ok(err)
	return added
}

// finish does the same for a report.
func (s *suite) finish(r driver.Report) error {
	links, spoil := lend(r.Links)
	defer spoil()
	r.Links, r.Record.Payload, r.HostState = links, bytes.Clone(r.Record.Payload), bytes.Clone(r.HostState)
	defer clear(r.Record.Payload)
	defer clear(r.HostState)
	return s.store.Finish(s.Context(), r)
}

func lend(a driver.Addition) (lent driver.Addition, spoil func()) {
	lent = a
	lent.Entries = nil
	for _, e := range a.Entries {
		e.Payload = bytes.Clone(e.Payload)
		lent.Entries = append(lent.Entries, e)
	}
	return lent, func() {
		for _, e := range lent.Entries {
			clear(e.Payload)
		}
		clear(lent.Entries)
	}
}

// next sleeps as Take tells it to, until it gets a claim.
func (s *suite) next(leaseTime time.Duration) driver.Claim {
	s.Helper()
	for {
		claims, wait, err := s.store.Take(s.Context(), driver.Request{Max: 1, LeaseTime: leaseTime, Horizon: horizon})
		s.ok(err)
		if len(claims) > 0 {
			equal(s, "number of claims", len(claims), 1)
			return claims[0]
		}
		s.check(wait >= 0 && wait <= short+slack, "Take says to wait %v, and a claim is due within %v", wait, short)
		time.Sleep(wait)
	}
}

func report(c driver.Claim, fate driver.Fate) driver.Report {
	return driver.Report{Host: c.Host, Token: c.Token, Fate: fate, Record: c.Record}
}

func (s *suite) stats() driver.Stats {
	s.Helper()
	stats, err := s.store.Stats(s.Context(), horizon)
	s.ok(err)
	return stats
}
