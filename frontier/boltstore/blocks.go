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
	bucket *bolt.Bucket // its sequence is the number of blocks
	cursor *bolt.Cursor

	// Scratch space.
	name, data, run []byte
	merged          []entry
}

// runLength is the most entries in a run. A block is a list of runs, each after
// its length in bytes. Keys are written as differences only within a run, so a
// search can step over whole runs.
const runLength = 12

// A block reads one block's entries in order.
type block struct {
	fence     key
	runs, run decoder
	last      key
}

// next returns an entry with endKey after the last.
func (b *block) next() entry {
	if !b.run.more() {
		if !b.runs.more() {
			return entry{key: endKey}
		}
		b.run, b.last = decoder{data: b.runs.bytes()}, key{}
	}
	e := b.run.entry(b.last)
	b.last = e.key
	return e
}

// skipTo moves an unread block to the last run that starts at or before k.
func (b *block) skipTo(k key) {
	for ahead := b.runs; ahead.more(); b.runs = ahead {
		run := decoder{data: ahead.bytes()}
		if k.less(run.key(key{})) {
			return
		}
		b.run.data = run.data
	}
}

// find returns the block in which k belongs. Past the last, that is an empty one.
func (s *blocks) find(k key) block {
	// The added byte makes this the first fence above k.
	s.name = append(k.append(s.name[:0]), 0)
	name, sealed := s.cursor.Seek(s.name)
	if name == nil {
		return block{fence: endKey}
	}
	return block{fence: readKey(name), runs: decoder{data: unseal(name, sealed)}}
}

// seek returns the first entry at or after k in k's block, and that block.
func (s *blocks) seek(k key) (entry, block) {
	b := s.find(k)
	b.skipTo(k)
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

	if len(merged) > 0 {
		return s.write(merged, b)
	}
	s.remove(b)
	return 1
}

func (s *blocks) remove(b block) {
	if b.runs.data != nil {
		must(s.bucket.Delete(b.fence.append(s.name[:0])))
		must(s.bucket.SetSequence(s.bucket.Sequence() - 1))
	}
}

// check reads every block, and the keys that lead to it.
func (s *blocks) check() {
	var n uint64
	c := s.bucket.Cursor()
	for name, _ := c.First(); name != nil; name, _ = c.Next() {
		unseal(name, s.bucket.Get(name))
		n++
	}
	if n != s.bucket.Sequence() {
		panic("a block is missing")
	}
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
	} else if bytes.Equal(s.data, old.runs.data) {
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
			break
		}
		n = s.pack(entries, share)
	}
	must(s.bucket.SetSequence(s.bucket.Sequence() + uint64(int64(written)-bit(old.runs.data != nil))))
	return written
}

// pack encodes the entries of one block into s.data, and returns their number.
// It stops at share bytes, which leaves room for insertions. But keys that
// differ only in minor are a queue that grows at its end, so they fill it.
func (s *blocks) pack(entries []entry, share int) int {
	const lengthSize = 2 // of a run that fits in a block
	first, n := entries[0], 0
	s.data = s.data[:0]
	for full := false; !full && n < len(entries); {
		s.run = s.run[:0]
		for before, end := (key{}), min(n+runLength, len(entries)); n < end; n++ {
			e, used := entries[n], len(s.data)+lengthSize
			longer := e.append(s.run, before)
			full = n > 0 && (used+len(longer) > blockSize ||
				used+len(s.run) >= share && (e.group != first.group || e.major != first.major))
			if full {
				break
			}
			s.run, before = longer, e.key
		}
		if len(s.run) > 0 {
			s.data = appendBytes(s.data, s.run)
		}
	}
	return n
}
