// Package localstore is the logic of a frontier store that one process owns.
// An [Engine] keeps the hosts, their schedule and their leases in memory, and
// leaves the URLs to a [Backend]. [Memory] is the store whose backend is in
// memory too.
package localstore

import (
	"iter"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/nazik-go/nazik/frontier/driver"
)

// A Status is what a backend knows of a URL.
type Status uint8

// The statuses of a URL. The leased one stays Queued.
const (
	Unknown Status = iota
	Queued
	Waiting
	Done
	Failed
)

// A Backend keeps each host's URLs and state. D is what it keeps in memory for
// a host, and is zero for a new one.
//
// The methods return no error. A backend that fails remembers it or panics,
// and its owner then discards the Engine. A backend copies the bytes that it is
// given, and those that it returns stay valid and unchanged.
type Backend[D any] interface {
	// Status returns what Push, Postpone or Mark last set.
	Status(h *Host[D], id uint64) Status
	// Mark sets the status of a URL that is neither in the queue nor waiting.
	Mark(h *Host[D], id uint64, s Status)
	// Push puts r at the front of the queue or at the back of its priority,
	// and marks it Queued.
	Push(h *Host[D], r driver.Record, front bool)
	// Pop removes the first record of the queue, which is not empty.
	Pop(h *Host[D]) driver.Record
	// Postpone keeps r until a time, and marks it Waiting.
	Postpone(h *Host[D], r driver.Record, until int64)
	// FirstWaiting returns the earliest time of the waiting records, of which
	// there is at least one.
	FirstWaiting(h *Host[D]) int64
	// PopWaiting removes that record; of equal times, the first postponed.
	PopWaiting(h *Host[D]) driver.Record
	// Remove takes a record out of the queue or from among the waiting.
	Remove(h *Host[D], id uint64) driver.Record
	// Clear forgets all the host's URLs, and keeps its state.
	Clear(h *Host[D])

	// State returns what SetState last set.
	State(h *Host[D]) []byte
	// SetState replaces the caller's state for the host.
	SetState(h *Host[D], state []byte)

	// Changed says that the host's exported fields may have changed. A durable
	// backend writes them before it commits.
	Changed(h *Host[D])
}

// A Host is what an Engine knows of a host. A durable backend saves the
// exported fields, and gives them to [Engine.Restore]. Times are nanoseconds
// since 1970.
type Host[D any] struct {
	Name string
	Mode driver.Mode
	driver.Counts
	Free        int64 // the end of its rest
	Revisit     int64 // the earliest time of a waiting URL, if there is one
	Interrupted bool
	Lapses      int
	Held        driver.Record // if Leased is 1
	Data        D

	token uint64
	line  *line[D] // the one that it stands in, or nil
	index int      // its place there
	due   int64    // in a line: when it falls due, or its lease expires
}

// An Engine does the work of [driver.Store], whose comments hold for the
// methods of the same names. It is not safe for concurrent use.
type Engine[D any] struct {
	// Refused counts all refusals. A durable store saves and restores it.
	Refused map[driver.Reason]int

	backend Backend[D]
	start   time.Time
	hosts   map[string]*Host[D]
	order   []*Host[D] // by arrival, so that a listing can go on after a pause
	sum     driver.Counts
	ready   line[D] // active hosts that have queued or waiting URLs and no lease
	leased  line[D]
	paused  line[D] // paused hosts that have queued URLs and no lease
}

// NewEngine returns an Engine without hosts.
func NewEngine[D any](b Backend[D]) *Engine[D] {
	return &Engine[D]{backend: b, start: time.Now(), hosts: map[string]*Host[D]{}}
}

// now follows the monotonic clock, so that setting the system's clock neither
// shortens a rest nor expires a lease.
func (e *Engine[D]) now() int64 { return e.start.UnixNano() + int64(time.Since(e.start)) }

// Restore takes over a saved host, without calling the backend. If the host was
// leased, the lease has expired.
func (e *Engine[D]) Restore(h *Host[D]) {
	e.hosts[h.Name] = h
	e.order = append(e.order, h)
	e.count(h.Counts, 1)
	if h.Leased > 0 {
		e.leased.put(h, 0)
	} else {
		// With no present to hold them back, hosts keep the order of their rests.
		e.schedule(h, 0)
	}
}

func (e *Engine[D]) count(c driver.Counts, sign int) {
	e.sum.Queued += sign * c.Queued
	e.sum.Leased += sign * c.Leased
	e.sum.Waiting += sign * c.Waiting
	e.sum.Done += sign * c.Done
	e.sum.Failed += sign * c.Failed
}

// settle follows each change to a host, whose counts were before.
func (e *Engine[D]) settle(h *Host[D], before driver.Counts, now int64) {
	e.count(before, -1)
	e.count(h.Counts, 1)
	if h.Leased == 0 {
		e.schedule(h, now)
	}
	e.backend.Changed(h)
}

// schedule puts a host without a lease in the line where it belongs.
func (e *Engine[D]) schedule(h *Host[D], now int64) {
	switch {
	case h.Mode == driver.Paused && h.Queued > 0:
		e.paused.put(h, 0)
	case h.Mode != driver.Active || h.Queued+h.Waiting == 0:
		h.leaveLine()
	default:
		due := max(h.Free, now)
		if h.Queued == 0 {
			due = max(due, h.Revisit)
		}
		// More URLs do not cost a host its turn.
		if h.line != &e.ready || due < h.due {
			e.ready.put(h, due)
		}
	}
}

// Take is [driver.Store.Take]. It changes nothing if it returns no claims.
func (e *Engine[D]) Take(r driver.Request) ([]driver.Claim, time.Duration, error) {
	now := e.now()
	var claims []driver.Claim
	for len(claims) < r.Max {
		h := e.leased.first()
		if h != nil && h.due <= now {
			h.Lapses++
			e.backend.Changed(h)
		} else if h = e.ready.first(); h != nil && h.due <= now {
			e.hold(h, now)
		} else {
			break
		}
		h.token = max(rand.Uint64(), 1)
		e.leased.put(h, now+int64(r.LeaseTime))
		claims = append(claims, driver.Claim{
			Host: h.Name, Token: h.token, Record: h.Held,
			HostState: e.backend.State(h), Interrupted: h.Interrupted, Lapses: h.Lapses,
		})
	}
	if len(claims) > 0 {
		return claims, 0, nil
	}
	wait := driver.Forever
	if h := e.ready.first(); h != nil {
		wait = time.Duration(h.due - now)
	}
	if h := e.leased.first(); h != nil {
		if left := time.Duration(h.due - now); wait == driver.Forever || left < wait {
			wait = left
		}
	} else if r.Horizon != driver.Forever && (wait == driver.Forever || wait > r.Horizon) {
		return nil, 0, driver.ErrDrained
	}
	return nil, wait, nil
}

// Due reports whether Take would return a claim. Once false, it can be true a
// moment later.
func (e *Engine[D]) Due() bool {
	now := e.now()
	lease, host := e.leased.first(), e.ready.first()
	return lease != nil && lease.due <= now || host != nil && host.due <= now
}

// hold moves the next URL of a due host into its lease.
func (e *Engine[D]) hold(h *Host[D], now int64) {
	before := h.Counts
	for n := 0; n < driver.DueRevisits && h.Waiting > 0 && h.Revisit <= now; n++ {
		e.backend.Push(h, e.backend.PopWaiting(h), false)
		h.Queued++
		e.stopWaiting(h)
	}
	h.Held = e.backend.Pop(h)
	h.Queued--
	h.Leased = 1
	e.settle(h, before, now)
}

// stopWaiting follows the removal of a waiting record.
func (e *Engine[D]) stopWaiting(h *Host[D]) {
	if h.Waiting--; h.Waiting > 0 {
		h.Revisit = e.backend.FirstWaiting(h)
	}
}

func (e *Engine[D]) holder(host string, token uint64, now int64) (*Host[D], error) {
	h := e.hosts[host]
	if h == nil || h.Leased == 0 || h.token != token || h.due <= now {
		return nil, driver.ErrLeaseExpired
	}
	return h, nil
}

// Extend is [driver.Store.Extend]. It changes nothing that is saved.
func (e *Engine[D]) Extend(host string, token uint64, d time.Duration) error {
	now := e.now()
	h, err := e.holder(host, token, now)
	if err == nil {
		e.leased.put(h, now+int64(d))
	}
	return err
}

// Finish is [driver.Store.Finish].
func (e *Engine[D]) Finish(r driver.Report) error {
	now := e.now()
	h, err := e.holder(r.Host, r.Token, now)
	if err != nil {
		return err
	}
	e.add(r.Links, now)
	before := h.Counts
	switch {
	case h.Mode == driver.Dropped:
		e.backend.Clear(h)
	case r.Fate == driver.Done:
		e.backend.Mark(h, h.Held.ID, Done)
		h.Done++
	case r.Fate == driver.Fail:
		e.backend.Mark(h, h.Held.ID, Failed)
		h.Failed++
	case r.Fate == driver.Wait:
		until := now + int64(r.After)
		e.backend.Postpone(h, r.Record, until)
		if h.Waiting++; h.Waiting == 1 || until < h.Revisit {
			h.Revisit = until
		}
	default:
		e.backend.Push(h, r.Record, r.Fate == driver.Front)
		h.Queued++
	}
	if r.HostState != nil {
		e.backend.SetState(h, r.HostState)
	}
	h.Leased, h.Held, h.Lapses = 0, driver.Record{}, 0
	h.Free, h.Interrupted = now+int64(r.Rest), r.Interrupted
	e.settle(h, before, now)
	return nil
}

// SetMode is [driver.Store.SetMode].
func (e *Engine[D]) SetMode(host string, m driver.Mode) {
	h := e.hosts[host]
	if h == nil {
		if m == driver.Active {
			return
		}
		h = e.create(host)
	}
	before := h.Counts
	h.Mode = m
	if m == driver.Dropped {
		e.backend.Clear(h)
		h.Counts = driver.Counts{Leased: h.Leased}
		if h.Leased > 0 {
			e.backend.Mark(h, h.Held.ID, Queued)
		}
	}
	e.settle(h, before, e.now())
}

// Stats is [driver.Store.Stats]. It does not call the backend.
func (e *Engine[D]) Stats(horizon time.Duration) driver.Stats {
	now := e.now()
	s := driver.Stats{Counts: e.sum, Hosts: len(e.hosts)}
	if len(e.Refused) > 0 {
		s.Refused = maps.Clone(e.Refused)
	}
	park := func(hosts iter.Seq[*Host[D]]) {
		for h := range hosts {
			if h.Queued > 0 {
				s.ParkedHosts++
				s.ParkedURLs += h.Queued
			}
		}
	}
	park(e.paused.after(-1))
	if horizon != driver.Forever {
		park(e.ready.after(now + int64(horizon)))
	}
	if h := e.ready.first(); h != nil {
		s.NextHost, s.NextIn = h.Name, time.Duration(max(h.due-now, 0))
	}
	return s
}

// Host is [driver.Store.Host]. It does not call the backend.
func (e *Engine[D]) Host(host string) driver.HostStats {
	h := e.hosts[host]
	if h == nil {
		return driver.HostStats{}
	}
	return driver.HostStats{Host: h.Name, Mode: h.Mode, Counts: h.Counts, Rest: time.Duration(max(h.Free-e.now(), 0))}
}

// HostAt returns the figures of the i-th host to arrive, or false past the
// last. It does not call the backend.
func (e *Engine[D]) HostAt(i int) (driver.HostStats, bool) {
	if i >= len(e.order) {
		return driver.HostStats{}, false
	}
	return e.Host(e.order[i].Name), true
}
