package main

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tooSoon(delay time.Duration, seconds []int64) (n int) {
	var m meter
	for _, second := range seconds {
		if m.tooSoon(second, delay) {
			n++
		}
	}
	return n
}

// The robot here is as fast as it may be: it starts a request a delay after the
// one before started, or as soon as that has been answered.
func TestAPoliteRobotIsNeverAccused(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		delay := time.Duration(1+rng.IntN(1<<rng.IntN(16))) * time.Millisecond
		var nginx, apache []int64
		start := epoch.Add(time.Duration(rng.IntN(1000)) * time.Millisecond)
		for range 200 {
			took := rng.Int64N(1 + int64(delay)<<4>>rng.IntN(20))
			end := start.Add(time.Duration(took))
			nginx = append(nginx, end.Unix())
			apache = append(apache, start.Add(time.Duration(rng.Int64N(took+1))).Unix())
			start = start.Add(max(delay, end.Sub(start)))
		}
		for _, seconds := range [][]int64{nginx, apache} {
			require.Zero(t, tooSoon(delay, seconds), "delay %v: %v", delay, seconds)
			rng.Shuffle(len(seconds), func(i, j int) { seconds[i], seconds[j] = seconds[j], seconds[i] })
			require.Zero(t, tooSoon(delay, seconds), "delay %v: %v", delay, seconds)
		}
	}
}

func TestARudeRobotIs(t *testing.T) {
	every := func(gap float64, n int) (seconds []int64) {
		for i := range n {
			seconds = append(seconds, 1000+int64(gap*float64(i)))
		}
		return seconds
	}
	assert.Equal(t, 18, tooSoon(10*time.Second, every(0, 20)), "a burst")
	assert.Equal(t, 1, tooSoon(10*time.Second, every(4, 3)), "three requests are enough")
	assert.InDelta(t, 500, tooSoon(10*time.Second, every(5, 1000)), 2, "twice the rate")
	assert.InDelta(t, 100, tooSoon(time.Second, every(0.9, 1000)), 3, "by less than the log's resolution")
	assert.InDelta(t, 500, tooSoon(200*time.Millisecond, every(0.1, 1000)), 12, "a delay below a second")
	assert.Equal(t, 8, tooSoon(10*time.Second, slices.Concat([]int64{0}, every(0, 10))), "a rest earns no burst")
}

func TestUsualGapIsTheMedian(t *testing.T) {
	for want, seconds := range map[string][]int{
		"-": {0}, "<1s": {0, 0, 0, 9}, "10s": {0, 10, 20, 21, 86400}, "119s": {0, 119},
		"5m": {0, 301, 590}, "24h": {0, 86399}, "7d": {0, 7 * 86400},
	} {
		assert.Equal(t, want, reportOf(t, visits("a", seconds...)).Robots[0].gap())
	}
}
