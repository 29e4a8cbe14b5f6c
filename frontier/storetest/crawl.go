package storetest

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/nazik-go/nazik/frontier"
	"github.com/nazik-go/nazik/frontier/driver"
)

// Many workers take each page of a web once, never share a host, and stop only
// at its end.
func (s *suite) crawl() {
	const pages, hosts, workers = 600, 23, 16
	page := func(i int) frontier.Item {
		i %= pages
		return frontier.Item{URL: fmt.Sprintf("https://h%d.test/%d", i%hosts, i), Data: fmt.Append(nil, i)}
	}
	f, err := frontier.New(frontier.Config{Store: s.store, RetryDelay: frontier.NoDelay, LeaseTime: long})
	s.ok(err)
	defer f.Close()
	_, err = f.Add(s.Context(), page(0))
	s.ok(err)

	var (
		visits [pages]atomic.Int32
		busy   [hosts]atomic.Bool
		done   atomic.Int32
		wg     sync.WaitGroup
	)
	visit := func() error {
		l, err := f.Next(s.Context())
		if err != nil {
			return err
		}
		var i int
		if _, err := fmt.Sscan(string(l.Data), &i); err != nil || l.URL != page(i).URL {
			return fmt.Errorf("%s came with the data %q", l.URL, l.Data)
		}
		if !busy[i%hosts].CompareAndSwap(false, true) {
			return fmt.Errorf("%s is leased twice", l.Host)
		}
		if err := l.Extend(s.Context()); err != nil {
			return err
		}
		busy[i%hosts].Store(false)
		if i%7 == 0 && l.Tries == 0 {
			return l.Retry(s.Context(), frontier.Outcome{})
		}
		visits[i].Add(1)
		done.Add(1)
		return l.Done(s.Context(), frontier.Outcome{Links: []frontier.Item{page(2*i + 1), page(2*i + 2), page(i / 2)}})
	}
	for range workers {
		wg.Go(func() {
			err := visit()
			for err == nil {
				err = visit()
			}
			if n := done.Load(); !errors.Is(err, frontier.ErrDrained) || n != pages {
				s.Errorf("a worker stopped after %d of %d pages: %v", n, pages, err)
				f.Close()
			}
		})
	}
	wg.Wait()
	for i := range visits {
		equal(s, "visits to "+page(i).URL, visits[i].Load(), 1)
	}
	equal(s, "Stats", s.stats(), driver.Stats{Done: pages, Hosts: hosts})
}

// Close may meet calls under way, and what they have acknowledged is kept.
func (s *suite) closeWhileBusy() {
	var (
		added  atomic.Int64
		closed atomic.Bool
		wg     sync.WaitGroup
	)
	started := make(chan struct{}, 4)
	for w := range cap(started) {
		wg.Go(func() {
			for id := uint64(0); !closed.Load(); id++ {
				a := driver.Addition{Entries: []driver.Entry{{Host: fmt.Sprint("host", w), Record: record(id)}}}
				if _, err := s.store.Add(s.Context(), a); err == nil {
					added.Add(1)
				}
				_, _ = s.store.Stats(s.Context(), horizon)
				if id == 3 {
					started <- struct{}{}
				}
			}
		})
	}
	for range cap(started) {
		<-started
	}
	err := s.store.Close()
	closed.Store(true)
	wg.Wait()
	s.ok(err)
	if s.durable {
		s.reopen()
		queued := s.stats().Queued
		s.check(added.Load() > 0 && int64(queued) >= added.Load(), "%d URLs were acknowledged, and %d are kept", added.Load(), queued)
	}
}
