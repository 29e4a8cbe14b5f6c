package boltstore

import (
	"encoding/binary"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// pieceSize lets four pieces fill a page. bbolt keeps up to four values
// together however long they are, and rewrites them all to add a fifth.
const pieceSize = (pageSize-boltOverhead)/4 - boltOverhead - 8 - sealSize - 1

// A journal is a stream of entries, cut into pieces that are stored under
// consecutive numbers. Each commit starts a new piece.
type journal struct {
	bucket  *bolt.Bucket
	size    int64  // of the pieces in the file
	pending []byte // this transaction's entries
}

func (j *journal) add(e entry) { j.pending = e.append(j.pending, key{}) }

// write stores the pending entries, and returns the number of the last piece.
func (j *journal) write() uint64 {
	n := j.bucket.Sequence()
	for piece := range slices.Chunk(j.pending, pieceSize) {
		n++
		name := binary.BigEndian.AppendUint64(nil, n)
		must(j.bucket.Put(name, seal(name, piece)))
	}
	must(j.bucket.SetSequence(n))
	j.size += int64(len(j.pending))
	if j.pending = j.pending[:0]; cap(j.pending) > 1<<20 {
		j.pending = nil
	}
	return n
}

// trim deletes the pieces up to the one numbered last.
func (j *journal) trim(last uint64) {
	name, _ := j.bucket.Cursor().First()
	if name == nil {
		return
	}
	// bbolt's cursor can skip a key after a deletion, so this goes by number.
	for n := binary.BigEndian.Uint64(name); n <= last; n++ {
		name = binary.BigEndian.AppendUint64(nil, n)
		j.size -= int64(len(j.bucket.Get(name)) - sealSize)
		must(j.bucket.Delete(name))
	}
}

// read yields the entries in the file, whose values outlive the transaction.
func (j *journal) read() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		var pieces [][]byte
		c, want := j.bucket.Cursor(), j.bucket.Sequence()
		for name, sealed := c.Last(); name != nil; name, sealed = c.Prev() {
			pieces = append(pieces, unseal(name, sealed))
			if binary.BigEndian.Uint64(name) != want {
				panic("a piece of the journal is missing")
			}
			want--
		}
		slices.Reverse(pieces)
		d := decoder{data: slices.Concat(pieces...)}
		j.size = int64(len(d.data))
		for d.more() && yield(d.entry(key{})) {
		}
	}
}
