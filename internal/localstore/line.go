package localstore

import (
	"container/heap"
	"iter"
)

// A line orders hosts by a time, and those of equal times by arrival. A host
// stands in at most one.
type line[D any] struct {
	places []place[D]
	turns  uint64
}

// A place repeats the host's time, so that sifting reads no host.
type place[D any] struct {
	due  int64
	turn uint64
	host *Host[D]
}

func (l *line[D]) put(h *Host[D], due int64) {
	h.leaveLine()
	l.turns++
	h.line, h.index, h.due = l, len(l.places), due
	l.places = append(l.places, place[D]{due, l.turns, h})
	heap.Fix(l, h.index)
}

func (h *Host[D]) leaveLine() {
	if h.line != nil {
		heap.Remove(h.line, h.index)
		h.line = nil
	}
}

func (l *line[D]) first() *Host[D] {
	if len(l.places) == 0 {
		return nil
	}
	return l.places[0].host
}

// after yields the hosts whose time is later than t.
func (l *line[D]) after(t int64) iter.Seq[*Host[D]] {
	return func(yield func(*Host[D]) bool) {
		for _, p := range l.places {
			if p.due > t && !yield(p.host) {
				return
			}
		}
	}
}

func (l *line[D]) Len() int { return len(l.places) }

func (l *line[D]) Less(i, j int) bool {
	a, b := &l.places[i], &l.places[j]
	return a.due < b.due || a.due == b.due && a.turn < b.turn
}

func (l *line[D]) Swap(i, j int) {
	l.places[i], l.places[j] = l.places[j], l.places[i]
	l.places[i].host.index, l.places[j].host.index = i, j
}

// Push and Pop pass no value, since boxing one would allocate.
func (l *line[D]) Push(any) {}

func (l *line[D]) Pop() any {
	l.places = l.places[:len(l.places)-1]
	return nil
}
