package main

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nazik-go/nazik/robots"
)

// How much is kept of one visitor. Its totals count the rest too.
const (
	maxAddresses   = 10
	maxBrokenRules = 50
)

// A visitor is all who give one robot's name, or one browser at one address.
type visitor struct {
	rules     *robots.Rules
	*identity      // nil until it is known to be a robot
	dropped   bool // from the list of robots

	requests          int
	first, last       int64 // Unix seconds
	previous          int64 // the same as last, in a log that is in order
	gaps              gaps
	minute, busiest   minute
	freeUntil         int64 // it has been told that there is no robots.txt to obey
	askedFor, didRead bool

	unjudged, disallowed int
	broken               []brokenRule
	tooSoon              breach // by single addresses
	together             meter
	tooSoonTogether      int
}

type identity struct {
	name, agent   string
	addresses     []string
	moreAddresses bool
}

type minute struct {
	start    int64 // Unix seconds
	requests int
}

// A breach counts requests, and shows the first so that it can be found in the log.
type breach struct {
	Requests int       `json:"requests"`
	First    time.Time `json:"first"`
	Address  string    `json:"address"`
	Path     string    `json:"path"`
}

type brokenRule struct {
	Rule string `json:"rule"`
	Line int    `json:"line"`
	breach
}

func (b *breach) add(r *request) {
	if b.Requests++; b.Requests == 1 || r.time < b.First.Unix() {
		b.First, b.Address, b.Path = utc(r.time), clip(r.address), clip(r.target)
	}
}

func utc(unix int64) time.Time { return time.Unix(unix, 0).UTC() }

func (id *identity) addAddress(address string) {
	if id.moreAddresses || slices.Contains(id.addresses, address) {
		return
	}
	if id.moreAddresses = len(id.addresses) == maxAddresses; !id.moreAddresses {
		id.addresses = append(id.addresses, clip(address))
	}
}

func (v *visitor) count(r *request) {
	if v.requests++; v.requests == 1 {
		v.first = r.time
	} else if r.time >= v.previous {
		v.gaps.add(utc(r.time).Sub(utc(v.previous)))
	}
	v.first, v.last, v.previous = min(v.first, r.time), max(v.last, r.time), r.time

	if start := r.time - r.time%60; start != v.minute.start {
		v.minute = minute{start: start}
	}
	if v.minute.requests++; v.minute.requests > v.busiest.requests {
		v.busiest = v.minute
	}
}

func isRobotsTxt(target string) bool {
	return target == "/robots.txt" || strings.HasPrefix(target, "/robots.txt?")
}

// noteRobotsTxt takes a request for robots.txt. A robot that is refused the file
// may fetch anything, and may rely on that for a day (RFC 9309 §2.3.1.3, §2.4).
func (v *visitor) noteRobotsTxt(r *request) {
	v.askedFor = true
	switch r.status {
	case http.StatusOK, http.StatusPartialContent, http.StatusNotModified:
		v.didRead, v.freeUntil = true, 0
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone:
		v.freeUntil = r.time + 24*60*60
	}
}

// judge holds a request against robots.txt. The meter is that of its address.
func (v *visitor) judge(r *request, m *meter) {
	if r.time < v.freeUntil {
		v.unjudged++
		return
	}
	if !v.rules.Allowed(r.target) {
		v.noteDisallowed(r)
	}
	// Many robots take a redirect and its target for one request.
	if delay := v.rules.Delay(); delay > 0 && (r.status/100 != 3 || r.status == http.StatusNotModified) {
		if m.tooSoon(r.time, delay) {
			v.tooSoon.add(r)
		}
		if v.together.tooSoon(r.time, delay) {
			v.tooSoonTogether++
		}
	}
}

func (v *visitor) noteDisallowed(r *request) {
	d := v.rules.Explain(r.target)
	if d.Reason != robots.RuleMatches { // it is no path, such as "*"
		return
	}
	v.disallowed++
	i := slices.IndexFunc(v.broken, func(b brokenRule) bool { return b.Line == d.Line })
	if i < 0 {
		if i = len(v.broken); i == maxBrokenRules {
			return
		}
		v.broken = append(v.broken, brokenRule{Rule: clip(d.Rule), Line: d.Line})
	}
	v.broken[i].add(r)
}
