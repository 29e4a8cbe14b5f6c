package localstore

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nazik-go/nazik/frontier/driver"
)

// Memory is the [driver.Store] that keeps everything in memory.
type Memory struct {
	mu     sync.Mutex // guards all below
	engine *Engine[urls]
	shared []string
	known  map[string]struct{} // the values of shared
}

// NewMemory returns an empty store.
func NewMemory() *Memory {
	return &Memory{engine: NewEngine(&memoryBackend{}), known: map[string]struct{}{}}
}

// Add implements [driver.Store].
func (m *Memory) Add(_ context.Context, a driver.Addition) (driver.Added, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.engine.Add(a), nil
}

// Take implements [driver.Store].
func (m *Memory) Take(_ context.Context, r driver.Request) ([]driver.Claim, time.Duration, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.engine.Take(r)
}

// Extend implements [driver.Store].
func (m *Memory) Extend(_ context.Context, host string, token uint64, d time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.engine.Extend(host, token, d)
}

// Finish implements [driver.Store].
func (m *Memory) Finish(_ context.Context, r driver.Report) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.engine.Finish(r)
}

// SetMode implements [driver.Store].
func (m *Memory) SetMode(_ context.Context, host string, mode driver.Mode) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.engine.SetMode(host, mode)
	return nil
}

// Stats implements [driver.Store].
func (m *Memory) Stats(_ context.Context, horizon time.Duration) (driver.Stats, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.engine.Stats(horizon), nil
}

// Host implements [driver.Store].
func (m *Memory) Host(_ context.Context, host string) (driver.HostStats, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.engine.Host(host), nil
}

// Hosts implements [driver.Store].
func (m *Memory) Hosts(context.Context) iter.Seq2[driver.HostStats, error] {
	return func(yield func(driver.HostStats, error) bool) {
		for i := 0; ; i++ {
			m.mu.Lock()
			h, ok := m.engine.HostAt(i)
			m.mu.Unlock()
			if !ok || !yield(h, nil) {
				return
			}
		}
	}
}

// Share implements [driver.Store].
func (m *Memory) Share(_ context.Context, values []string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, v := range values {
		if _, ok := m.known[v]; !ok {
			v = strings.Clone(v)
			m.known[v] = struct{}{}
			m.shared = append(m.shared, v)
		}
	}
	return nil
}

// Shared implements [driver.Store].
func (m *Memory) Shared(_ context.Context, from int) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.shared[min(from, len(m.shared)):]), nil
}

// Close implements [driver.Store].
func (m *Memory) Close() error { return nil }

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
	fronts int64 // falls with each record that is put at a front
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
