package boltstore

import "slices"

// A buffer holds, in key order, the changes that are in the journal and not yet
// in the blocks. It is a list of short sorted chunks, so that an insertion
// moves little.
type buffer struct {
	chunks [][]entry // none is empty
	lasts  []key     // of each chunk, kept apart so that a search reads little memory
}

const chunkSize = 64

// A position is the place of an entry in a buffer, until the buffer changes.
type position struct{ chunk, index int }

// seek returns the position of the first entry at or after k.
func (b *buffer) seek(k key) position {
	c, hi := 0, len(b.lasts)
	for c < hi {
		if mid := (c + hi) / 2; b.lasts[mid].less(k) {
			c = mid + 1
		} else {
			hi = mid
		}
	}
	if c == len(b.chunks) {
		return position{c, 0}
	}
	chunk := b.chunks[c]
	i, hi := 0, len(chunk)
	for i < hi {
		if mid := (i + hi) / 2; chunk[mid].less(k) {
			i = mid + 1
		} else {
			hi = mid
		}
	}
	return position{c, i}
}

// at returns the entry at p, or one with endKey past the last.
func (b *buffer) at(p position) entry {
	if p.chunk == len(b.chunks) {
		return entry{key: endKey}
	}
	return b.chunks[p.chunk][p.index]
}

func (b *buffer) next(p position) position {
	if p.index++; p.index == len(b.chunks[p.chunk]) {
		return position{p.chunk + 1, 0}
	}
	return p
}

func (b *buffer) set(e entry) {
	p := b.seek(e.key)
	switch {
	case b.at(p).key == e.key:
		b.chunks[p.chunk][p.index] = e
		return
	case len(b.chunks) == 0:
		b.chunks, b.lasts = [][]entry{{e}}, []key{e.key}
		return
	case p.chunk == len(b.chunks):
		p.chunk--
		p.index, b.lasts[p.chunk] = len(b.chunks[p.chunk]), e.key
	}
	chunk := slices.Insert(b.chunks[p.chunk], p.index, e)
	if len(chunk) == chunkSize {
		const half = chunkSize / 2
		b.chunks = slices.Insert(b.chunks, p.chunk+1, append(make([]entry, 0, chunkSize), chunk[half:]...))
		b.lasts = slices.Insert(b.lasts, p.chunk, chunk[half-1].key)
		chunk = slices.Delete(chunk, half, chunkSize)
	}
	b.chunks[p.chunk] = chunk
}

// cut moves the entries from one key to before another onto dst, stopping once
// it has at least limit.
func (b *buffer) cut(dst []entry, from, to key, limit int) []entry {
	for p := b.seek(from); b.at(p).less(to) && len(dst) < limit; p = b.seek(from) {
		chunk, end := b.chunks[p.chunk], p.index
		for end < len(chunk) && chunk[end].less(to) {
			end++
		}
		dst = append(dst, chunk[p.index:end]...)
		if chunk = slices.Delete(chunk, p.index, end); len(chunk) > 0 {
			b.chunks[p.chunk], b.lasts[p.chunk] = chunk, chunk[len(chunk)-1].key
		} else {
			b.chunks, b.lasts = slices.Delete(b.chunks, p.chunk, p.chunk+1), slices.Delete(b.lasts, p.chunk, p.chunk+1)
		}
	}
	return dst
}
