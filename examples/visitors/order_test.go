package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// twoRobots returns a log, larger than sortWindow, of a robot that keeps the delay
// of sampleRules to the second and one that comes twice as often.
func twoRobots() (lines []string) {
	padding := strings.Repeat(" ", 4000)
	for second := 0; len(lines)*len(padding) < 2*sortWindow; second += 10 {
		lines = append(lines, visits("rude"+padding, second), visits("polite"+padding, second+1), visits("rude"+padding, second+5))
	}
	return lines
}

func TestOrderChangesNothing(t *testing.T) {
	lines := twoRobots()
	join := func(lines []string) string { return strings.Join(lines, "") }
	want := reportOf(t, join(lines), "-robots", sampleRules)
	require.True(t, want.Robots[0].Verdict.Breached)
	require.False(t, want.Robots[1].Verdict.Breached)
	rng := rand.New(rand.NewPCG(1, 2))

	t.Run("rotated logs, as a glob gives them", func(t *testing.T) {
		args := []string{"-robots", sampleRules}
		for part := range slices.Chunk(lines, len(lines)/12) {
			args = append(args, save(t, fmt.Sprint("access.log.", rng.Int()), gzipped(join(part))))
		}
		slices.Reverse(args[2:])
		assert.Equal(t, want, reportOf(t, "", args...))
	})
	t.Run("three servers", func(t *testing.T) {
		var logs [3][]string
		for _, line := range lines {
			i := rng.IntN(3)
			logs[i] = append(logs[i], line)
		}
		assert.Equal(t, want, reportOf(t, join(logs[0]), "-robots", sampleRules, save(t, "b", join(logs[1])), "-", save(t, "c", join(logs[2]))))
	})
	t.Run("lines out of order", func(t *testing.T) {
		mixed := slices.Clone(lines)
		for part := range slices.Chunk(mixed, 70) {
			rng.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
		}
		assert.Equal(t, want, reportOf(t, join(mixed), "-robots", sampleRules))
	})
	t.Run("a short log in any order", func(t *testing.T) {
		short := slices.Clone(lines[:300])
		rng.Shuffle(len(short), func(i, j int) { short[i], short[j] = short[j], short[i] })
		assert.Equal(t, reportOf(t, join(lines[:300])), reportOf(t, join(short)))
	})
	t.Run("copies that overlap", func(t *testing.T) {
		got := reportOf(t, "", "-robots", sampleRules,
			save(t, "a", join(lines[1000:])), save(t, "b", join(lines[:2000])), save(t, "c", join(lines[:1500])))
		assert.Equal(t, 1500+1000, got.Repeated)
		assert.Equal(t, want.Robots, got.Robots)
	})
	t.Run("but a note, when the newest log comes first in one pipe", func(t *testing.T) {
		cut := len(lines) / 4
		got := reportOf(t, join(lines[cut:])+join(lines[:cut]), "-robots", sampleRules)
		assert.Contains(t, fmt.Sprint(got.notes()), "Time jumps back")
		assert.InDelta(t, want.Robots[0].Verdict.TooSoon.Requests, got.Robots[0].Verdict.TooSoon.Requests, 5)
		assert.Equal(t, want.Robots[1].Verdict, got.Robots[1].Verdict)
		assert.Equal(t, want.Robots[1].First, got.Robots[1].First)
		assert.Equal(t, want.Robots[1].Last, got.Robots[1].Last)
	})
}

func TestTheSameLineTwiceInOneLogIsTwoRequests(t *testing.T) {
	log := strings.Repeat(visits("a", 0), 5)
	r := reportOf(t, log, "-", save(t, "copy", log))
	assert.Equal(t, 5, r.Requests)
	assert.Equal(t, 5, r.Repeated)
}

func TestACopyIsKnownThoughItsLinesAreOutOfOrder(t *testing.T) {
	log := visits("a", 10, 0, 20, 40, 30, 30, 60, 50)
	r := reportOf(t, "", save(t, "a", log), save(t, "b", log), save(t, "c", log), save(t, "d", visits("b", 0, 10, 30, 45)))
	assert.Equal(t, 12, r.Requests)
}

func TestTheEndOfSummerTimeIsNoBurst(t *testing.T) {
	var log strings.Builder
	for _, zone := range []string{"+0200", "+0100", "+0000"} {
		log.WriteString(strings.ReplaceAll(visits("a", 0, 10, 20, 30), "+0000", zone))
	}
	robot := reportOf(t, log.String(), "-robots", sampleRules).Robots[0]
	assert.False(t, robot.Verdict.Breached)
	assert.Equal(t, at(-7200), robot.First)
}
