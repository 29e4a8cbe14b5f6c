package main

import (
	"cmp"
	"slices"
	"time"
)

// A meter counts the requests that no robot which keeps a delay could have sent.
//
// A short gap between two lines proves nothing. Times are cut to whole seconds,
// and nginx notes when an answer ends, so a slow answer and the quick one after
// it may share a second. But if a robot waits for each answer and starts its
// requests a delay apart, any n of its lines span n-2 delays, less that second.
// The meter holds a robot to this, and gives it one more second for the network.
type meter struct {
	last int64 // the latest request, in Unix seconds
	due  int64 // the soonest that the next one is due, in Unix milliseconds
}

const meterSlack = 2 * time.Second

// tooSoon takes the next request's time in Unix seconds.
func (m *meter) tooSoon(now int64, delay time.Duration) bool {
	if now < m.last {
		// Starting afresh can miss a breach, and cannot make one up.
		m.due = 0
	}
	m.last = now
	if m.due-now*1000 >= (delay + meterSlack).Milliseconds() {
		return true
	}
	m.due = max(m.due, now*1000) + delay.Milliseconds()
	return false
}

// gaps counts the gaps between requests by their length, shortest first.
type gaps []gapCount

type gapCount struct {
	length time.Duration
	count  int
}

// unitOf returns the unit to which a gap is rounded, so that there are few lengths.
func unitOf(gap time.Duration) (unit time.Duration, symbol string) {
	const day = 24 * time.Hour
	switch {
	case gap >= 2*day:
		return day, "d"
	case gap >= 2*time.Hour:
		return time.Hour, "h"
	case gap >= 2*time.Minute:
		return time.Minute, "m"
	}
	return time.Second, "s"
}

func (g *gaps) add(gap time.Duration) {
	unit, _ := unitOf(gap)
	gap = gap.Round(unit)
	i, found := slices.BinarySearchFunc(*g, gap, func(c gapCount, gap time.Duration) int { return cmp.Compare(c.length, gap) })
	if !found {
		*g = slices.Insert(*g, i, gapCount{length: gap})
	}
	(*g)[i].count++
}

func (g gaps) median() (gap time.Duration, ok bool) {
	total := 0
	for _, c := range g {
		total += c.count
	}
	for _, c := range g {
		if total -= 2 * c.count; total <= 0 {
			return c.length, true
		}
	}
	return 0, false
}
