package robots

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// MaxSize is how many bytes of a file are read. RFC 9309 §2.5 asks for at least
// 500 KiB, but real files are larger than that, and their last rules count too.
const MaxSize = 2 << 20

// A File is a parsed robots.txt. It is immutable and safe to share. The zero
// File is an empty one, which allows everything.
type File struct {
	text      string   // the records' values, end to end
	records   []record // the lines that say something, in order
	runs      []run
	truncated bool

	// last spares a caller who writes f.For(agent).Allowed(url) in a loop from
	// compiling the same rules each time.
	last atomic.Pointer[Rules]
}

// A record is one line. It holds no pointer, so that the garbage collector has
// nothing to follow in a cache of many files.
type record struct {
	start, end uint32 // of its value in File.text
	line       uint32
	key        spelling
	shape      shape // of a rule
}

// A run is a stretch of User-agent lines with nothing else between them, and the
// lines under it. The fields are indexes into File.records.
type run struct {
	start, body, end uint32
	// last is false if no rule stands in the body, so that the next run's agents
	// join the same group (RFC 9309 §2.2.4).
	last bool
}

// Parse reads a robots.txt file. It never fails: lines that cannot be read are
// passed over, and so is everything after [MaxSize] bytes. It does not keep data.
func Parse(data []byte) *File {
	text, truncated := decode(data)
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.text, p.records, p.runs = p.text[:0], p.records[:0], p.runs[:0]
	for s := newScanner(text); s.next(); {
		if key, value := split(s.line); key.kind() != unreadable {
			p.add(s.number, key, value)
		}
	}
	return &File{text: string(p.text), records: slices.Clone(p.records), runs: slices.Clone(p.runs), truncated: truncated}
}

// Read parses the first [MaxSize] bytes of r, and takes one more to learn whether
// the file goes on. The only errors are r's. With one there is no File, since
// half a file may allow what the whole forbids.
func Read(r io.Reader) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("read robots.txt: %w", err)
	}
	return Parse(data), nil
}

// A parser is the room in which a File grows, so that the File itself is
// allocated once, at its final size.
type parser struct {
	text    []byte
	records []record
	runs    []run
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) add(line int, key spelling, value string) {
	kind, index := key.kind(), uint32(len(p.records))
	rec := record{start: uint32(len(p.text)), line: uint32(line), key: key}
	if kind.isRule() {
		p.text, rec.shape = appendPattern(p.text, value)
	} else {
		p.text = append(p.text, value...)
	}
	rec.end = uint32(len(p.text))
	if rec.shape&rewritten != 0 {
		p.text = append(p.text, value...)
	}
	p.records = append(p.records, rec)

	if kind == userAgent && (len(p.runs) == 0 || p.runs[len(p.runs)-1].body != index) {
		p.runs = append(p.runs, run{start: index})
	}
	if len(p.runs) > 0 {
		r := &p.runs[len(p.runs)-1]
		r.end = index + 1
		if kind == userAgent {
			r.body = r.end
		}
		r.last = r.last || kind.isRule()
	}
}

// value returns the value of record i; for a rule, its normalised pattern.
func (f *File) value(i uint32) string {
	rec := &f.records[i]
	return f.text[rec.start:rec.end]
}

// written returns the value of record i as the file has it.
func (f *File) written(i uint32) string {
	rec := &f.records[i]
	switch {
	case rec.shape&rewritten == 0:
		return f.value(i)
	case int(i)+1 == len(f.records):
		return f.text[rec.end:]
	}
	return f.text[rec.end:f.records[i+1].start]
}

func (f *File) kind(i uint32) kind { return f.records[i].key.kind() }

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

func (f *File) values(name string, among iter.Seq[uint32]) []string {
	var values []string
	for i := range among {
		key, value := f.kind(i).String(), f.written(i)
		if f.kind(i) == other {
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
		size += int(unsafe.Sizeof(*r)) + sizeOf(r.slots) + sizeOf(r.tails) + sizeOf(r.patterns) + sizeOf(r.usages)
	}
	return size
}

func sizeOf[T any](s []T) int { return cap(s) * int(unsafe.Sizeof(s[0])) }
