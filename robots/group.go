package robots

import (
	"iter"
	"strings"

	"github.com/nazik-go/nazik/internal/agent"
)

// Token returns the name by which robots.txt addresses the robot that sends
// userAgent, or "" if it has none. Each of these gives "mybot":
//
//	mybot
//	mybot/1.0 (+https://example.org/bot)
//	Mozilla/5.0 (compatible; mybot/1.0; +https://example.org/bot)
//
// A token is made of letters, digits, "-" and "_". Compare tokens with
// [strings.EqualFold].
func Token(userAgent string) string { return agent.Token(userAgent) }

// For returns the rules that bind a robot: those of all groups that name agent,
// or else the first of the fallbacks that the file names, or else "*". It never
// returns nil: where no group applies, everything is allowed.
//
// Each name may be a product token or a whole User-Agent; see [Token].
func (f *File) For(agent string, fallbacks ...string) *Rules {
	name := f.choose(agent, fallbacks)
	r := f.last.Load()
	if r == nil || r.agent != name {
		r = compile(f, name)
		f.last.Store(r)
	}
	return r
}

// choose returns the name under which the file addresses a robot, as it first
// writes it, or "".
func (f *File) choose(agent string, fallbacks []string) string {
	i, ok := f.find(Token(agent))
	for ; !ok && len(fallbacks) > 0; fallbacks = fallbacks[1:] {
		i, ok = f.find(Token(fallbacks[0]))
	}
	if !ok {
		i, ok = f.find("*")
	}
	if !ok {
		return ""
	}
	return named(f.value(i))
}

// find returns the first User-agent record that has the name.
func (f *File) find(name string) (record uint32, ok bool) {
	for r := range f.runs {
		if i, ok := f.findIn(&f.runs[r], name); ok {
			return i, true
		}
	}
	return 0, false
}

func (f *File) findIn(r *run, name string) (record uint32, ok bool) {
	if name == "" {
		return 0, false
	}
	for i := r.start; i < r.body; i++ {
		value := f.value(i)
		if len(value) >= len(name) && value[0]|0x20 == name[0]|0x20 && strings.EqualFold(named(value), name) {
			return i, true
		}
	}
	return 0, false
}

// named returns whom the value of a User-agent line names: a token, "*" or "".
func named(value string) string {
	if strings.HasPrefix(value, "*") && (len(value) == 1 || isSpace(value[1])) {
		return "*"
	}
	return agent.Leading(value)
}

// A boundRun is a run whose rules bind some robot.
type boundRun struct {
	body, end uint32
	own       bool // the run itself names the robot, and not just one above it in its group
}

// appendBound appends the runs that bind the named robot.
func (f *File) appendBound(bound []boundRun, name string) []boundRun {
	inGroup := false
	for i := range f.runs {
		r := &f.runs[i]
		_, own := f.findIn(r, name)
		if inGroup = inGroup || own; inGroup {
			bound = append(bound, boundRun{r.body, r.end, own})
		}
		inGroup = inGroup && !r.ruled
	}
	return bound
}

// binding yields the records of the runs that bind their robot, in order: all
// rules, and the other lines under its own runs.
func (t *table) binding(runs []boundRun) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for _, r := range runs {
			for i := r.body; i < r.end; i++ {
				if (r.own || t.kind(i).isRule()) && !yield(i) {
					return
				}
			}
		}
	}
}

// ungrouped returns how many records stand before the first User-agent line.
func (f *File) ungrouped() uint32 {
	if len(f.runs) == 0 {
		return uint32(len(f.records))
	}
	return f.runs[0].start
}

// Extract returns a robots.txt that holds only the sitemaps and what binds one
// robot, for storing in place of the whole file. Parsed again, it gives that
// robot the same [Rules], down to the line numbers: other lines are left empty.
// The arguments are those of [File.For].
func (f *File) Extract(agent string, fallbacks ...string) []byte {
	name := f.choose(agent, fallbacks)
	keep := make([]bool, len(f.records))
	// With a single User-agent line, all that is kept falls in one run.
	if i, ok := f.find(name); ok {
		keep[i] = true
	}
	for i := range f.binding(f.appendBound(nil, name)) {
		keep[i] = true
	}

	// No line comes out longer than it went in, so the result fits in MaxSize too.
	out, line := []byte{}, uint32(1)
	for i := range uint32(len(f.records)) {
		rec, kind := f.records[i], f.kind(i)
		if !keep[i] && kind != sitemap && (!kind.isUsage() || i >= f.ungrouped()) {
			continue
		}
		for ; line < rec.line; line++ {
			out = append(out, '\n')
		}
		if kind != other {
			out = append(append(out, spellings[rec.key].text...), ':')
		}
		out = append(out, f.written(i)...)
	}
	return out
}
