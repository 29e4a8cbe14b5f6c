package boltstore

import (
	"bytes"

	bolt "go.etcd.io/bbolt"
)

const (
	// pageSize is fixed, so that blocks fit pages on every system.
	pageSize = 4096

	// bbolt spends this much on a page and again on each key in it.
	boltOverhead = 16

	// blockSize lets two blocks fill a page, which is the fewest that bbolt
	// puts there. A longer entry gets a block to itself.
	blockSize = (pageSize-boltOverhead)/2 - boltOverhead - keySize - sealSize
)

// blocks are the table as it lies in the file. Packing entries saves bbolt's
// overhead and the key, which together outweigh most values.
//
// A block is stored under its fence, a key that is above all its entries. It
// holds whatever lies between the fence before and its own.
type blocks struct {
	bucket *bolt.Bucket
	cursor *bolt.Cursor

	// Scratch space.
	name, data []byte
	merged     []entry
}

// A block reads one block's entries in order.
type block struct {
	decoder
	fence key
	last  entry
}

// next returns an entry with endKey after the last.
func (b *block) next() entry {
	if !b.more() {
		return entry{key: endKey}
	}
	b.last = b.entry(b.last.key)
	return b.last
}

// find returns the block in which k belongs. Past the last, that is an empty one.
func (s *blocks) find(k key) block {
	// The added byte makes this the first fence above k.
	s.name = append(k.append(s.name[:0]), 0)
	name, sealed := s.cursor.Seek(s.name)
	if name == nil {
		return block{fence: endKey}
	}
	return block{decoder: decoder{data: unseal(name, sealed)}, fence: readKey(name)}
}

// seek returns the first entry at or after k in k's block, and that block.
func (s *blocks) seek(k key) (entry, block) {
	b := s.find(k)
	e := b.next()
	for e.less(k) {
		e = b.next()
	}
	return e, b
}

// merge applies sorted changes that all belong in b, and returns the number of
// blocks that it wrote.
func (s *blocks) merge(b block, changes []entry) int {
	merged := s.merged[:0]
	old := b.next()
	for _, change := range changes {
		for ; old.less(change.key); old = b.next() {
			merged = append(merged, old)
		}
		if old.key == change.key {
			old = b.next()
		}
		if change.value != nil {
			merged = append(merged, change)
		}
	}
	for ; old.key != endKey; old = b.next() {
		merged = append(merged, old)
	}
	s.merged = merged
	defer clear(merged)

	if len(merged) == 0 {
		must(s.bucket.Delete(b.fence.append(s.name[:0])))
		return 1
	}
	return s.write(merged, b)
}

// write puts entries in the place of a block.
func (s *blocks) write(entries []entry, old block) (written int) {
	// Most often all fit in one, and this finds out.
	n := s.pack(entries, blockSize)
	share := blockSize
	if n < len(entries) {
		total := min(len(s.data), blockSize) * len(entries) / n
		share = total / (total/blockSize + 1)
		n = s.pack(entries, share)
	} else if bytes.Equal(s.data, old.data) {
		return 0
	}
	for {
		fence := old.fence
		if entries = entries[n:]; len(entries) > 0 {
			fence = entries[0].key
		}
		s.name = fence.append(s.name[:0])
		must(s.bucket.Put(s.name, seal(s.name, s.data)))
		if written++; len(entries) == 0 {
			return written
		}
		n = s.pack(entries, share)
	}
}

// pack encodes the entries of one block into s.data, and returns their number.
// It stops at share bytes, which leaves room for insertions. But keys that
// differ only in minor are a queue that grows at its end, so they fill it.
func (s *blocks) pack(entries []entry, share int) int {
	first := entries[0]
	s.data = first.append(s.data[:0], key{})
	for i := 1; i < len(entries); i++ {
		e, size := entries[i], len(s.data)
		if size >= share && (e.group != first.group || e.major != first.major) {
			return i
		}
		if s.data = e.append(s.data, entries[i-1].key); len(s.data) > blockSize {
			s.data = s.data[:size]
			return i
		}
	}
	return len(entries)
}
