package robots

import (
	"hash/maphash"
	"math/bits"
	"strings"
)

// A matcher finds the rule that decides a path.
//
// Most rules are plain prefixes. They are in a hash table, in which the path's
// own prefixes are looked up from the longest down, so that their number does not
// matter. The others are tried one by one, behind a filter that turns most of
// them away with a single AND.
type matcher struct {
	file *File
	// slots is the table, with linear probing. A slot holds a record's index plus
	// one, and above that some bits of the hash, which spare most comparisons.
	slots []uint32
	// tails[n] has a bit for the last byte of each prefix of n+1 bytes, which
	// spares most look-ups.
	tails    []uint64
	patterns []pattern
}

const (
	// maxPrefix bounds tails; a longer prefix is tried like a pattern.
	maxPrefix = 1024
	// indexMask covers any record's index, since a record takes two bytes of a file or more.
	indexMask = MaxSize - 1
)

// The seed is random so that no site can choose rules that collide.
var seed = maphash.MakeSeed()

type pattern struct {
	pairs uint64 // a path that lacks one of these cannot match
	candidate
}

// A candidate is a rule's standing against others that match.
type candidate struct {
	weight uint32 // twice its length, and one more for Allow; 0 is no rule
	record uint32
}

// beats follows RFC 9309 §2.2.2. Between equals it takes the earlier line.
func (c candidate) beats(d candidate) bool {
	return c.weight > d.weight || c.weight == d.weight && c.record < d.record
}

func (f *File) candidate(i uint32) candidate {
	rec := &f.records[i]
	c := candidate{weight: 2 * (rec.end - rec.start), record: i}
	if rec.key.kind() == allow {
		c.weight++
	}
	return c
}

// index fills m with the rules that bind the named robot.
func (m *matcher) index(f *File, name string) {
	m.file = f
	var prefixes, patterns, longest uint32
	for i := range f.binding(name) {
		switch rec := &f.records[i]; rec.shape &^ rewritten {
		case prefixShape:
			prefixes++
			longest = max(longest, rec.end-rec.start)
		case patternShape:
			patterns++
		}
	}
	m.slots = make([]uint32, 2*prefixes)
	m.tails = make([]uint64, longest)
	m.patterns = make([]pattern, 0, patterns)

	for i := range f.binding(name) {
		switch value := f.value(i); f.records[i].shape &^ rewritten {
		case prefixShape:
			slot, tag := m.slot(value)
			if *slot == 0 || f.candidate(i).beats(f.candidate(*slot&indexMask-1)) {
				*slot = tag | (i + 1)
			}
			m.tails[len(value)-1] |= 1 << (value[len(value)-1] % 64)
		case patternShape:
			m.patterns = append(m.patterns, pattern{neededPairs(value), f.candidate(i)})
		}
	}
}

// slot returns where prefix is or belongs in the table, and its hash bits.
func (m *matcher) slot(prefix string) (slot *uint32, tag uint32) {
	hash := maphash.String(seed, prefix)
	tag = uint32(hash) &^ indexMask
	for i, _ := bits.Mul64(hash, uint64(len(m.slots))); ; i++ {
		if i == uint64(len(m.slots)) {
			i = 0
		}
		slot = &m.slots[i]
		if *slot == 0 || *slot&^indexMask == tag && m.file.value(*slot&indexMask-1) == prefix {
			return slot, tag
		}
	}
}

// match returns the best rule that matches a normalised path.
func (m *matcher) match(path string) (best candidate) {
	for n := min(len(path), len(m.tails)) - 1; n >= 0; n-- {
		if m.tails[n]&(1<<(path[n]%64)) == 0 {
			continue
		}
		if slot, _ := m.slot(path[:n+1]); *slot != 0 {
			best = m.file.candidate(*slot&indexMask - 1)
			break
		}
	}
	if len(m.patterns) == 0 {
		return best
	}
	lacking := ^pairs(path)
	for _, p := range m.patterns {
		if p.pairs&lacking == 0 && p.beats(best) && matches(m.file.value(p.record), path) {
			best = p.candidate
		}
	}
	return best
}

// pairs returns a bit for each two adjacent bytes of s.
func pairs(s string) (set uint64) {
	for i := 1; i < len(s); i++ {
		set |= 1 << ((5*s[i-1] + s[i]) % 64)
	}
	return set
}

// neededPairs returns the pairs that every path which matches the pattern has.
func neededPairs(pattern string) (set uint64) {
	for piece := range strings.SplitSeq(strings.TrimSuffix(pattern, "$"), "*") {
		set |= pairs(piece)
	}
	return set
}

// matches reports whether a pattern matches the start of a path, both normalised.
// Taking each piece at its first place leaves the most room for the next, so
// nothing is tried twice, and the time is at most the product of the lengths.
func matches(pattern, path string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	star := strings.IndexByte(pattern, '*')
	if star < 0 {
		return strings.HasPrefix(path, pattern) && (!anchored || len(path) == len(pattern))
	}
	path, ok := strings.CutPrefix(path, pattern[:star])
	for ok {
		pattern = pattern[star+1:]
		if star = strings.IndexByte(pattern, '*'); star < 0 {
			if anchored {
				return strings.HasSuffix(path, pattern)
			}
			return strings.Contains(path, pattern)
		}
		_, path, ok = strings.Cut(path, pattern[:star])
	}
	return false
}
