package storetest

import (
	"maps"
	"slices"

	"github.com/nazik-go/nazik/frontier/driver"
)

// A model is a store written to be plainly right. It has no clock: every
// duration is either 0 or longer than the horizon and the test.
type model struct {
	hosts   map[string]*host
	refused map[driver.Reason]int
}

type host struct {
	mode        driver.Mode
	resting     bool
	state       []byte
	interrupted bool

	front, queue []driver.Record
	due, waiting []driver.Record // revisits for now, and for much later
	done, failed map[uint64]bool

	held    *driver.Record
	token   uint64
	expired bool
	lapses  int
}

func (m *model) host(name string) *host {
	if m.hosts[name] == nil {
		m.hosts[name] = newHost()
	}
	return m.hosts[name]
}

func newHost() *host { return &host{done: map[uint64]bool{}, failed: map[uint64]bool{}} }

func (h *host) counts() driver.Counts {
	c := driver.Counts{
		Queued: len(h.front) + len(h.queue), Waiting: len(h.due) + len(h.waiting),
		Done: len(h.done), Failed: len(h.failed),
	}
	if h.held != nil {
		c.Leased = 1
	}
	return c
}

func (h *host) push(r driver.Record, front bool) {
	if front {
		h.front = slices.Insert(h.front, 0, r)
		return
	}
	i := 0
	for i < len(h.queue) && h.queue[i].Priority >= r.Priority {
		i++
	}
	h.queue = slices.Insert(h.queue, i, r)
}

// find returns the list that has a record, and its index there.
func (h *host) find(id uint64) (*[]driver.Record, int) {
	for _, list := range []*[]driver.Record{&h.front, &h.queue, &h.due, &h.waiting} {
		if i := slices.IndexFunc(*list, func(r driver.Record) bool { return r.ID == id }); i >= 0 {
			return list, i
		}
	}
	return nil, 0
}

func (h *host) forget() {
	h.front, h.queue, h.due, h.waiting = nil, nil, nil, nil
	clear(h.done)
	clear(h.failed)
}

func (h *host) isDue() bool {
	return h.mode == driver.Active && h.held == nil && !h.resting && h.counts().Queued+len(h.due) > 0
}

func (m *model) add(a driver.Addition) (added driver.Added) {
	refused := map[driver.Reason]int{}
	maps.Copy(refused, a.Refused)
	for _, e := range a.Entries {
		h := m.hosts[e.Host]
		if h == nil {
			h = newHost()
		}
		list, i := h.find(e.ID)
		known := list != nil || h.done[e.ID] || h.failed[e.ID] || h.held != nil && h.held.ID == e.ID
		hasten := a.Kind == driver.Hasten
		switch {
		case h.mode == driver.Dropped:
			refused[driver.HostDropped]++
		case !known && e.Budget > 0 && h.counts().Total() >= e.Budget:
			refused[driver.OverHostBudget]++
		case !known && a.MaxURLs > 0 && m.stats().Total() >= a.MaxURLs:
			refused[driver.OverTotalBudget]++
		case !known, h.failed[e.ID] && a.Kind != driver.Discover:
			m.hosts[e.Host] = h
			delete(h.failed, e.ID)
			h.push(e.Record, hasten)
			added.New++
		case h.done[e.ID] && hasten:
			delete(h.done, e.ID)
			e.Visited = true
			h.push(e.Record, true)
			added.Seen++
		case list != nil && hasten:
			r := (*list)[i]
			*list = slices.Delete(*list, i, i+1)
			h.push(r, true)
			added.Seen++
		default:
			added.Seen++
		}
	}
	for reason, n := range refused {
		m.refused[reason] += n
		added.Refused = refused
	}
	return added
}

// claim leases a host that is due or whose lease has expired.
func (m *model) claim(name string, token uint64) driver.Claim {
	h := m.hosts[name]
	if h.expired {
		h.lapses++
	} else {
		n := min(len(h.due), driver.MaxDueRevisits)
		for _, r := range h.due[:n] {
			h.push(r, false)
		}
		h.due = h.due[n:]
		list := &h.front
		if len(*list) == 0 {
			list = &h.queue
		}
		h.held, *list = new((*list)[0]), (*list)[1:]
	}
	h.token, h.expired = token, false
	return driver.Claim{Host: name, Token: token, Record: *h.held, HostState: h.state, Interrupted: h.interrupted, Lapses: h.lapses}
}

func (m *model) live(name string, token uint64) bool {
	h := m.hosts[name]
	return h != nil && h.held != nil && h.token == token && !h.expired
}

func (m *model) finish(r driver.Report) {
	m.add(r.Links)
	h := m.hosts[r.Host]
	switch {
	case h.mode == driver.Dropped:
	case r.Fate == driver.Done:
		h.done[h.held.ID] = true
	case r.Fate == driver.Fail:
		h.failed[h.held.ID] = true
	case r.Fate == driver.Wait && r.After == 0:
		h.due = append(h.due, r.Record)
	case r.Fate == driver.Wait:
		h.waiting = append(h.waiting, r.Record)
	default:
		h.push(r.Record, r.Fate == driver.Front)
	}
	if r.HostState != nil {
		h.state = append([]byte(nil), r.HostState...)
	}
	h.held, h.lapses, h.resting, h.interrupted = nil, 0, r.Rest > 0, r.Interrupted
}

func (m *model) setMode(name string, mode driver.Mode) {
	if m.hosts[name] == nil && mode == driver.Active {
		return
	}
	h := m.host(name)
	if h.mode = mode; mode == driver.Dropped {
		h.forget()
	}
}

// stats leaves NextHost and NextIn out.
func (m *model) stats() driver.Stats {
	s := driver.Stats{Hosts: len(m.hosts)}
	if len(m.refused) > 0 {
		s.Refused = m.refused
	}
	for _, h := range m.hosts {
		c := h.counts()
		s.Queued += c.Queued
		s.Leased += c.Leased
		s.Waiting += c.Waiting
		s.Done += c.Done
		s.Failed += c.Failed
		if c.Queued > 0 && h.held == nil && (h.mode == driver.Paused || h.resting) {
			s.ParkedHosts++
			s.ParkedURLs += c.Queued
		}
	}
	return s
}
