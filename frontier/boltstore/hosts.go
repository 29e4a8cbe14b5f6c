package boltstore

import (
	"bytes"
	"iter"
	"math"

	"github.com/nazik-go/nazik/internal/localstore"
)

// maxCachedHosts bounds the hosts in memory to about 10 MiB.
const maxCachedHosts = 32 << 10

func (b *backend) Find(name string) *host {
	h := b.hosts[name]
	if h == nil {
		k := digestKey(hostGroup, name)
		if value := b.table.get(k); value != nil {
			h = readHost(entry{k, value})
			b.hosts[h.Name] = h
		}
	}
	return h
}

func (b *backend) mustFind(name string) *host {
	h := b.Find(name)
	if h == nil {
		panic("a host is missing")
	}
	return h
}

func (b *backend) Create(name string) *host {
	h := &host{Name: name, Data: place{key: digestKey(hostGroup, name)}}
	b.Changed(h)
	return h
}

func (b *backend) Changed(h *host) {
	if !h.Data.changed {
		h.Data.changed = true
		b.changed = append(b.changed, h)
		b.hosts[h.Name] = h // the engine keeps a leased one that the cache has lost
	}
}

func (b *backend) saveHosts() {
	for _, h := range b.changed {
		p := &h.Data
		b.put(p.key, appendHost(b.value, h))
		// A host that was due when it joined its line is never parked.
		if p.listed != h.Queued && (h.Line != localstore.ReadyLine || h.Due <= h.Free) {
			b.list(h)
		}
		if h.Leased > 0 && !p.leased {
			b.put(p.keyIn(leasedGroup), append(b.value, h.Name...))
		} else if h.Leased == 0 && p.leased {
			b.table.delete(p.keyIn(leasedGroup))
		}
		p.leased, p.changed = h.Leased > 0, false
	}
	clear(b.changed)
	b.changed = b.changed[:0]
	if len(b.hosts) > maxCachedHosts {
		b.hosts = map[string]*host{}
	}
}

func lineKey(h *host) key {
	if h.Line == localstore.PausedLine {
		return key{pausedGroup, h.Due, h.Data.arrival}
	}
	return key{readyGroup, h.Due, h.Data.arrival}
}

// list writes the host's entry in its line. That repeats the number of its
// queued URLs, so that counting the parked ones reads no host.
func (b *backend) list(h *host) {
	if h.Line != localstore.NoLine {
		b.put(lineKey(h), appendListing(b.value, h))
	}
	h.Data.listed = h.Queued
}

func (b *backend) Stand(h *host, l localstore.Line, due int64) {
	if h.Line != localstore.NoLine {
		b.table.delete(lineKey(h))
	}
	b.last.arrivals++
	h.Line, h.Due, h.Data.arrival = l, due, b.last.arrivals
	b.list(h)
}

func (b *backend) First() *host {
	e := b.table.first(readyGroup)
	if e.value == nil {
		return nil
	}
	_, name := readListing(e.value)
	return b.mustFind(string(name))
}

func (b *backend) Parked(after int64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, from := range []key{firstOf(pausedGroup), {readyGroup, after, math.MaxInt64}} {
			for e := range b.table.scan(from, firstOf(from.group+1)) {
				if queued, _ := readListing(e.value); !yield(queued) {
					return
				}
			}
		}
	}
}

// hostsFrom returns up to n hosts, and the key of the next or endKey.
func (b *backend) hostsFrom(from key, n int) (hosts []*host, next key) {
	for e := range b.table.scan(from, firstOf(hostGroup+1)) {
		if len(hosts) == n {
			return hosts, e.key
		}
		hosts = append(hosts, readHost(e))
	}
	return hosts, endKey
}

func (b *backend) State(h *host) []byte {
	if state := b.table.get(h.Data.keyIn(stateGroup)); len(state) > 0 {
		return bytes.Clone(state)
	}
	return nil
}

func (b *backend) SetState(h *host, state []byte) { b.table.put(h.Data.keyIn(stateGroup), state) }
