package fetch

import (
	"hash/maphash"
	"maps"
	"time"
)

// minSweep keeps a small set of waits from being swept at every eviction.
const minSweep = 1024

// waits remembers times that have not yet come, by name. A budget cannot drop
// them, so each is as small as can be: a name's hash and an offset. The seed is
// random, so no site can choose a name that stands for another's.
type waits struct {
	until   map[uint64]time.Duration // after epoch
	seed    maphash.Seed
	epoch   time.Time
	sweepAt int
}

func newWaits() waits {
	return waits{until: map[uint64]time.Duration{}, seed: maphash.MakeSeed(), epoch: time.Now()}
}

// keep remembers a time, and now and then forgets those that have come.
func (w *waits) keep(name string, at time.Time) {
	now := time.Since(w.epoch)
	if until := at.Sub(w.epoch); until > now {
		w.until[maphash.String(w.seed, name)] = until
	}
	if len(w.until) > w.sweepAt {
		maps.DeleteFunc(w.until, func(_ uint64, until time.Duration) bool { return until <= now })
		w.sweepAt = max(2*len(w.until), minSweep)
	}
}

// take returns the time for a name and forgets it, or returns the zero time.
func (w *waits) take(name string) time.Time {
	key := maphash.String(w.seed, name)
	until, ok := w.until[key]
	if !ok {
		return time.Time{}
	}
	delete(w.until, key)
	return w.epoch.Add(until)
}
