package robots

import (
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"
)

// A File is a parsed robots.txt. It is immutable and safe to share. The zero
// File is an empty one, which allows everything.
type File struct {
	table
	runs      []run
	truncated bool

	// last spares a caller who writes f.For(agent).Allowed(url) in a loop from
	// compiling the same rules each time.
	last atomic.Pointer[Rules]
}

// A table holds the lines of a file that say something, in order.
type table struct {
	text    string // the records' values, end to end
	records []record
}

// A record is one line. It holds no pointer, so that the garbage collector has
// nothing to follow in a cache of many files.
type record struct {
	start, end uint32 // of its value in table.text
	line       uint32
	key        spelling
	shape      shape // of a rule
}

// A run is a stretch of User-agent lines with nothing else between them, and the
// lines under it. The fields are indexes into table.records.
type run struct {
	start, body, end uint32
	// ruled is false if no rule stands in the body, so that the next run's agents
	// join the same group (RFC 9309 §2.2.4).
	ruled bool
}

// value returns the value of record i; for a rule, its normalised pattern.
func (t *table) value(i uint32) string {
	rec := &t.records[i]
	return t.text[rec.start:rec.end]
}

// written returns the value of record i as the file has it.
func (t *table) written(i uint32) string {
	rec := &t.records[i]
	switch {
	case rec.shape&rewritten == 0:
		return t.value(i)
	case int(i)+1 == len(t.records):
		return t.text[rec.end:]
	}
	return t.text[rec.end:t.records[i+1].start]
}

func (t *table) kind(i uint32) kind { return t.records[i].key.kind() }

// Truncated reports whether the file was longer than [MaxSize]. The line that
// the limit cut, and all after it, were dropped.
func (f *File) Truncated() bool { return f.truncated }

// Sitemaps returns the addresses on the Sitemap lines, in order and each once.
// They belong to no group. They are as the site wrote them, so resolve each
// against the file's own URL: some are relative.
func (f *File) Sitemaps() []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(f.Values(sitemap.String()), func(url string) bool {
		again := seen[url]
		seen[url] = true
		return again
	})
}

// Values returns the value of every line with the given name, such as "Host" or
// "Clean-param", whichever robot it addresses. Letter case does not count in the
// name. [Rules.Values] returns the lines for one robot.
func (f *File) Values(name string) []string {
	return f.values(name, func(yield func(uint32) bool) {
		for i := range uint32(len(f.records)) {
			if !yield(i) {
				return
			}
		}
	})
}

func (t *table) values(name string, among iter.Seq[uint32]) []string {
	var values []string
	for i := range among {
		key, value := t.kind(i).String(), t.written(i)
		if t.kind(i) == other {
			key, value, _ = strings.Cut(value, ":")
		}
		if strings.EqualFold(trimSpace(key), name) {
			values = append(values, trimSpace(value))
		}
	}
	return values
}

// Size returns about how many bytes of memory f holds, for a cache's budget.
// That includes the Rules that [File.For] returned last.
func (f *File) Size() int {
	size := int(unsafe.Sizeof(*f)) + len(f.text) + sizeOf(f.records) + sizeOf(f.runs)
	if r := f.last.Load(); r != nil {
		size += int(unsafe.Sizeof(*r)) + sizeOf(r.heads) + sizeOf(r.patterns) + sizeOf(r.usages)
	}
	return size
}

func sizeOf[T any](s []T) int { return cap(s) * int(unsafe.Sizeof(s[0])) }
