package robots

import (
	"fmt"
	"io"
	"slices"
	"sync"
)

// MaxSize is how many bytes of a file are read. RFC 9309 §2.5 asks for at least
// 500 KiB, but real files are larger than that, and their last rules count too.
const MaxSize = 2 << 20

// Parse reads a robots.txt file. It never fails: lines that cannot be read are
// passed over, and so is everything after [MaxSize] bytes. It does not keep data.
func Parse(data []byte) *File {
	text, truncated := decode(data)
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.text = slices.Grow(p.text[:0], len(text))
	p.records = slices.Grow(p.records[:0], len(text)/16)
	p.runs = p.runs[:0]

	s := newScanner(text)
	for p.addPlain(&s); s.next(); p.addPlain(&s) {
		if key, value := split(s.line); key.kind() != unreadable {
			p.add(s.number, key, value)
		}
	}
	p.endRuns()
	return &File{table: table{string(p.text), slices.Clone(p.records)}, runs: slices.Clone(p.runs), truncated: truncated}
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
	start, shape := len(p.text), shape(0)
	if key.kind().isRule() {
		p.text, shape = appendPattern(p.text, value)
	} else {
		p.text = append(p.text, value...)
	}
	if key.kind() == userAgent {
		p.noteAgent()
	}
	p.note(start, line, key, shape)
	if shape&rewritten != 0 {
		p.text = append(p.text, value...)
	}
}

// note adds the record of the value from start to the end of p.text. Field by
// field is faster than copying in a whole record.
func (p *parser) note(start, line int, key spelling, shape shape) {
	p.records = append(p.records, record{})
	rec := &p.records[len(p.records)-1]
	rec.start, rec.end, rec.line, rec.key, rec.shape = uint32(start), uint32(len(p.text)), uint32(line), key, shape
}

// noteAgent puts the next record, a User-agent line, into a run.
func (p *parser) noteAgent() {
	next := uint32(len(p.records))
	if last := len(p.runs) - 1; last >= 0 && p.runs[last].body == next {
		p.runs[last].body++
	} else {
		p.runs = append(p.runs, run{start: next, body: next + 1})
	}
}

func (p *parser) endRuns() {
	end := uint32(len(p.records))
	for i := len(p.runs) - 1; i >= 0; i-- {
		r := &p.runs[i]
		r.end, end = end, r.start
		r.ruled = slices.ContainsFunc(p.records[r.body:r.end], func(rec record) bool { return rec.key.kind().isRule() })
	}
}

// addPlain is a short cut through the next lines, as long as they are empty, or
// hold a rule or an agent with nothing to forgive, trim or normalise. Five lines
// in six are like that, and it reads each of their bytes once.
func (p *parser) addPlain(s *scanner) {
	for s.pos+len("User-agent: ") < len(s.text) {
		at, key := s.pos, unreadable
		switch line := s.text[at:][:len("User-agent: ")]; {
		case line[:len("Disallow: /")] == "Disallow: /":
			at, key = at+len("Disallow: "), disallow
		case line[:len("Allow: /")] == "Allow: /":
			at, key = at+len("Allow: "), allow
		case line == "User-agent: ":
			at, key = at+len("User-agent: "), userAgent
		case line[0] != '\n' && line[0] != '\r':
			return
		}
		start := len(p.text)
		n, all := copyPlain(p.text[start:cap(p.text)], s.text[at:])
		end := at + n
		if end+1 < len(s.text) && s.text[end] == '\r' {
			end++
		}
		if end == len(s.text) || s.text[end] != '\n' || all&dollar != 0 && hasInnerDollar(s.text[at:at+n]) {
			return
		}
		s.pos = end + 1
		s.number++
		p.text = p.text[:start+n]
		if key.isRule() {
			p.note(start, s.number, spelling(key), shapeOf(n, all))
		} else if key == userAgent {
			p.noteAgent()
			p.note(start, s.number, spelling(key), 0)
		}
	}
}

// copyPlain copies the bytes up to the first that needs an escape, as white space
// and "#" do. It returns their number and their classes. Inlined, its loop would
// run short of registers.
//
//go:noinline
func copyPlain(dst []byte, src string) (n int, all class) {
	dst = dst[:min(len(src), len(dst))]
	src = src[:len(dst)]
	for n := range dst {
		c := src[n]
		if classes[c]&escaped != 0 {
			return n, all
		}
		all |= classes[c]
		dst[n] = c
	}
	return len(dst), all
}
