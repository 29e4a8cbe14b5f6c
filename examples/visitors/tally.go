package main

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/nazik-go/nazik/robots"
)

const (
	// maxRobots is several times the number of robots that anyone has catalogued.
	// A log with more has a client that makes names up.
	maxRobots = 20_000
	// maxRecent is how many other User-Agents or clients must come before one that
	// is silent may be forgotten.
	maxRecent = 25_000
)

// A tally counts requests by who sent them. Its tables are keyed by hashes, so
// that an entry's size does not depend on what a client sends.
type tally struct {
	file    *robots.File
	browser *robots.Rules            // those for a client that gives no name
	rules   map[string]*robots.Rules // by Rules.Agent, for visitors to share
	named   map[string]bool          // the robots that file names, in lower case
	seed    maphash.Seed
	claims  recent[claim]       // by User-Agent
	clients recent[*client]     // by claim and address
	robots  map[uint64]*visitor // by claim, or for a browser as its client

	requests int
	dropped  int   // requests of robots that made way for busier ones
	latest   int64 // the time of the request before
	jumps    int   // how often time went back
}

// A claim is who a User-Agent says that it is.
type claim struct {
	key  uint64 // of a robot's name, or of all that a browser sends
	name string // "" for a browser
}

// A client is a claim made from one address. Its pace is judged alone, since
// strangers to each other may run the same program.
type client struct {
	*visitor
	meter meter
}

func newTally(file *robots.File) *tally {
	t := &tally{
		file: file, browser: file.For("Mozilla"), rules: map[string]*robots.Rules{}, named: map[string]bool{},
		seed: maphash.MakeSeed(), robots: map[uint64]*visitor{},
	}
	for _, agent := range file.Values("User-agent") {
		if name := robotName(agent); name != "" {
			t.named[strings.ToLower(name)] = true
		}
	}
	return t
}

func (t *tally) add(r *request) {
	if t.requests++; r.time < t.latest {
		t.jumps++
	}
	t.latest = r.time

	claim := t.claimOf(r.agent)
	key := maphash.Comparable(t.seed, [2]uint64{claim.key, maphash.String(t.seed, r.address)})
	c, ok := t.clients.get(key)
	if !ok || c.dropped {
		c = &client{visitor: t.visitorOf(r, claim, key)}
		t.clients.put(key, c)
	}
	// Browsers are counted too: any of them may yet ask for robots.txt.
	c.count(r)
	if !isRobotsTxt(r.target) {
		c.judge(r, &c.meter)
		return
	}
	c.noteRobotsTxt(r)
	if c.identity == nil {
		t.list(key, c.visitor, "", r)
	}
}

func (t *tally) claimOf(agent string) claim {
	key := maphash.String(t.seed, agent)
	c, ok := t.claims.get(key)
	if !ok {
		c = claim{key: key}
		if name := t.nameOf(agent); name != "" {
			c = claim{key: maphash.String(t.seed, strings.ToLower(name)), name: clip(name)}
		}
		t.claims.put(key, c)
	}
	return c
}

// nameOf also knows a robot that looks like a browser but has rules of its own.
func (t *tally) nameOf(agent string) string {
	if name := robotName(agent); name != "" {
		return name
	}
	if len(t.named) > 0 {
		if token := robots.Token(agent); t.named[strings.ToLower(token)] {
			return token
		}
	}
	return ""
}

// visitorOf finds or makes the visitor of a client that is new, or was forgotten.
func (t *tally) visitorOf(r *request, c claim, key uint64) *visitor {
	if c.name != "" {
		key = c.key
	}
	if v := t.robots[key]; v != nil {
		v.addAddress(r.address)
		return v
	}
	if c.name == "" {
		return &visitor{rules: t.browser}
	}
	rules := t.file.For(c.name, fallbacks(c.name)...)
	if t.rules[rules.Agent()] == nil {
		t.rules[rules.Agent()] = rules
	}
	v := &visitor{rules: t.rules[rules.Agent()]}
	t.list(key, v, c.name, r)
	return v
}

// list enters v among the robots. If they are too many, the quieter half go.
func (t *tally) list(key uint64, v *visitor, name string, r *request) {
	if len(t.robots) == maxRobots {
		quietest := slices.SortedFunc(maps.Values(t.robots), func(a, b *visitor) int {
			return cmp.Or(cmp.Compare(a.requests, b.requests), cmp.Compare(a.last, b.last))
		})
		for _, v := range quietest[:maxRobots/2] {
			t.dropped += v.requests
			*v = visitor{dropped: true}
		}
		maps.DeleteFunc(t.robots, func(_ uint64, v *visitor) bool { return v.dropped })
	}
	v.identity = &identity{name: name, agent: clip(r.agent)}
	v.addAddress(r.address)
	t.robots[key] = v
}

// recent is a map that forgets what has not been used for long.
type recent[V any] struct{ young, old map[uint64]V }

func (m *recent[V]) get(key uint64) (V, bool) {
	v, ok := m.young[key]
	if !ok {
		if v, ok = m.old[key]; ok {
			m.put(key, v)
		}
	}
	return v, ok
}

func (m *recent[V]) put(key uint64, v V) {
	if len(m.young) == maxRecent {
		clear(m.old)
		m.young, m.old = m.old, m.young
	}
	if m.young == nil {
		m.young = map[uint64]V{}
	}
	m.young[key] = v
}
