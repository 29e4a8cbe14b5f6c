package localstore

import (
	"bytes"
	"iter"

	"github.com/nazik-go/nazik/frontier/driver"
)

// urls are one host's URLs in memory.
type urls struct {
	seen    map[uint64]spot
	queue   pile
	waiting pile
	state   []byte
}

// A spot is a URL's status, and above that its offset in the pile for that status.
type spot uint64

func spotOf(s Status, at int) spot { return spot(at)<<8 | spot(s) }
func (s spot) status() Status      { return Status(s) }
func (s spot) offset() int         { return int(s >> 8) }

func (u *urls) pile(s Status) *pile {
	if s == Waiting {
		return &u.waiting
	}
	return &u.queue
}

func (u *urls) set(id uint64, s Status, at int) {
	if u.seen == nil {
		u.seen = map[uint64]spot{}
	}
	u.seen[id] = spotOf(s, at)
}

func (u *urls) remove(s Status, at int) driver.Record {
	p := u.pile(s)
	r := p.remove(at)
	p.compact(func(id uint64, at int) { u.set(id, s, at) })
	return r
}

type memoryBackend struct {
	hosts  map[string]*Host[urls]
	lines  [PausedLine + 1]timeline[urls]
	fronts int64 // falls with each record that is put at a front
}

func (b *memoryBackend) Find(name string) *Host[urls] { return b.hosts[name] }
func (b *memoryBackend) First() *Host[urls]           { return b.lines[ReadyLine].first() }

func (b *memoryBackend) Create(name string) *Host[urls] {
	h := &Host[urls]{Name: name}
	b.hosts[name] = h
	return h
}

func (b *memoryBackend) Stand(h *Host[urls], l Line, due int64) {
	if h.Line != NoLine {
		b.lines[h.Line].remove(h)
	}
	h.Line, h.Due = l, due
	if l != NoLine {
		b.lines[l].add(h, due)
	}
}

func (b *memoryBackend) Parked(after int64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for l := ReadyLine; l <= PausedLine; l++ {
			for _, p := range b.lines[l].places {
				if (l == PausedLine || p.due > after) && !yield(p.host.Queued) {
					return
				}
			}
		}
	}
}

func (*memoryBackend) Status(h *Host[urls], id uint64) Status  { return h.Data.seen[id].status() }
func (*memoryBackend) Mark(h *Host[urls], id uint64, s Status) { h.Data.set(id, s, 0) }

func (b *memoryBackend) Push(h *Host[urls], r driver.Record, front bool) {
	k := rank{key: ^int64(r.Priority)}
	if front {
		b.fronts--
		k = rank{front: true, key: b.fronts}
	}
	h.Data.set(r.ID, Queued, h.Data.queue.push(r, k))
}

func (*memoryBackend) Pop(h *Host[urls]) driver.Record {
	return h.Data.remove(Queued, h.Data.queue.runs[0].at)
}

func (*memoryBackend) Postpone(h *Host[urls], r driver.Record, until int64) {
	h.Data.set(r.ID, Waiting, h.Data.waiting.push(r, rank{key: until}))
}

func (*memoryBackend) FirstWaiting(h *Host[urls]) int64 { return h.Data.waiting.runs[0].key }

func (*memoryBackend) PopWaiting(h *Host[urls]) driver.Record {
	return h.Data.remove(Waiting, h.Data.waiting.runs[0].at)
}

func (*memoryBackend) Remove(h *Host[urls], id uint64) driver.Record {
	s := h.Data.seen[id]
	return h.Data.remove(s.status(), s.offset())
}

func (*memoryBackend) Clear(h *Host[urls])                  { h.Data = urls{state: h.Data.state} }
func (*memoryBackend) State(h *Host[urls]) []byte           { return h.Data.state }
func (*memoryBackend) SetState(h *Host[urls], state []byte) { h.Data.state = bytes.Clone(state) }
func (*memoryBackend) Changed(*Host[urls])                  {}
