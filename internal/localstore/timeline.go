package localstore

import "container/heap"

// A timeline orders hosts by a time, and those of equal times by arrival. A host
// stands in at most one.
type timeline[D any] struct {
	places []place[D]
	turns  uint64
}

// A place repeats the host's time, so that sifting reads no host.
type place[D any] struct {
	due  int64
	turn uint64
	host *Host[D]
}

func (l *timeline[D]) add(h *Host[D], due int64) {
	l.turns++
	h.index = len(l.places)
	l.places = append(l.places, place[D]{due, l.turns, h})
	heap.Fix(l, h.index)
}

func (l *timeline[D]) remove(h *Host[D]) { heap.Remove(l, h.index) }

func (l *timeline[D]) first() *Host[D] {
	if len(l.places) == 0 {
		return nil
	}
	return l.places[0].host
}

func (l *timeline[D]) Len() int { return len(l.places) }

func (l *timeline[D]) Less(i, j int) bool {
	a, b := &l.places[i], &l.places[j]
	return a.due < b.due || a.due == b.due && a.turn < b.turn
}

func (l *timeline[D]) Swap(i, j int) {
	l.places[i], l.places[j] = l.places[j], l.places[i]
	l.places[i].host.index, l.places[j].host.index = i, j
}

// Push and Pop pass no value, since boxing one would allocate.
func (l *timeline[D]) Push(any) {}

func (l *timeline[D]) Pop() any {
	l.places = l.places[:len(l.places)-1]
	return nil
}
