package boltstore

import (
	"math"
	"slices"

	"github.com/nazik-go/nazik/frontier/driver"
	"github.com/nazik-go/nazik/internal/localstore"
)

// group returns one of the groups on the host's shelf.
func (b *backend) group(h *host, offset int64) int64 {
	if h.Data.shelf == 0 {
		b.last.shelves++
		h.Data.shelf = b.last.shelves
	}
	return h.Data.shelf*shelfSize + offset
}

func (b *backend) statusKey(h *host, id uint64) key {
	return key{group: b.group(h, statusGroup), major: int64(id)}
}

// A statusCache remembers URLs that were added again. Most of a page's links are
// its site's menus, which would take ever more blocks to look up as the site
// grows. A URL belongs to one set, where it pushes out the least recently used.
type statusCache [1 << 15][4]cachedStatus

type cachedStatus struct {
	shelf  int64
	id     uint64
	status localstore.Status
}

// find returns the URL's set, and its index there or -1.
func (c *statusCache) find(h *host, id uint64) ([]cachedStatus, int) {
	set := c[(id+uint64(h.Data.shelf))%uint64(len(c))][:]
	return set, slices.IndexFunc(set, func(s cachedStatus) bool { return s.id == id && s.shelf == h.Data.shelf })
}

func (b *backend) Status(h *host, id uint64) localstore.Status {
	if h.Data.shelf == 0 {
		return localstore.Unknown
	}
	set, i := b.statuses.find(h, id)
	if i < 0 {
		value := b.table.get(b.statusKey(h, id))
		if value == nil {
			return localstore.Unknown
		}
		i = len(set) - 1
		set[i] = cachedStatus{h.Data.shelf, id, localstore.Status(value[0])}
	}
	used := set[i]
	copy(set[1:], set[:i])
	set[0] = used
	return used.status
}

func (b *backend) Mark(h *host, id uint64, s localstore.Status) { b.setStatus(h, id, s) }

// setStatus also takes the way to the URL's record, if it has one.
func (b *backend) setStatus(h *host, id uint64, s localstore.Status, way ...int64) {
	b.put(b.statusKey(h, id), appendInts(append(b.value, byte(s)), way...))
	if set, i := b.statuses.find(h, id); i >= 0 {
		set[i].status = s
	}
}

func (b *backend) Push(h *host, r driver.Record, front bool) {
	b.last.arrivals++
	k := key{b.group(h, queueGroup), ^int64(r.Priority), b.last.arrivals}
	if front {
		k.major, k.minor = math.MinInt64, -k.minor
	}
	b.file(h, r, k, localstore.Queued)
}

func (b *backend) Postpone(h *host, r driver.Record, until int64) {
	b.last.arrivals++
	b.file(h, r, key{b.group(h, waitingGroup), until, b.last.arrivals}, localstore.Waiting)
}

func (b *backend) file(h *host, r driver.Record, k key, s localstore.Status) {
	b.put(k, appendRecord(b.value, r))
	b.setStatus(h, r.ID, s, k.major, k.minor)
}

func (b *backend) Pop(h *host) driver.Record {
	return b.remove(b.table.first(b.group(h, queueGroup)))
}

func (b *backend) FirstWaiting(h *host) int64 {
	return b.table.first(b.group(h, waitingGroup)).major
}

func (b *backend) PopWaiting(h *host) driver.Record {
	return b.remove(b.table.first(b.group(h, waitingGroup)))
}

func (b *backend) Remove(h *host, id uint64) driver.Record {
	d := decoder{data: b.table.get(b.statusKey(h, id))}
	group := b.group(h, queueGroup)
	if localstore.Status(d.take(1)[0]) == localstore.Waiting {
		group = b.group(h, waitingGroup)
	}
	k := key{group, d.int64(), d.int64()}
	return b.remove(entry{k, b.table.get(k)})
}

func (b *backend) remove(e entry) driver.Record {
	if e.value == nil {
		panic("a URL is missing")
	}
	b.table.delete(e.key)
	return readRecord(e.value)
}

func (b *backend) Clear(h *host) {
	if h.Data.shelf != 0 {
		for offset := range int64(shelfSize) {
			b.table.put(key{group: garbageGroup, minor: b.group(h, offset)}, nil)
		}
		h.Data.shelf = 0
	}
}

// collectGarbage deletes some of the URLs of dropped hosts. All at once could
// take more memory than there is.
func (b *backend) collectGarbage() {
	const perCommit = 1024
	for range perCommit {
		garbage := b.table.first(garbageGroup)
		if garbage.value == nil {
			return
		}
		if e := b.table.first(garbage.minor); e.value != nil {
			garbage = e
		}
		b.table.delete(garbage.key)
	}
}
