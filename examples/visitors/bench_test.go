package main

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/require"
)

// A sender says who sent line i of a made-up log.
type sender func(i int, rng *rand.Rand) (address int, agent string)

// site is 50 robots that send a third of the lines, and a stream of people who
// each send about twenty.
func site(i int, rng *rand.Rand) (int, string) {
	if n := rng.IntN(150); n < 50 {
		return n*8 + rng.IntN(8), fmt.Sprintf("Mozilla/5.0 (compatible; Bot%d/2.1; +https://bot%[1]d.example/about)", n)
	}
	person := 1000 + i/30 + rng.IntN(40)
	return person, fmt.Sprint(chrome, " Edg/", person%500)
}

// BenchmarkGigabyte streams a gigabyte of log from a file through the whole program.
// It reports the most live heap in the log's first half, and in all of it.
//
//	go test ./examples/visitors -run '^$' -bench Gigabyte -benchtime 1x
func BenchmarkGigabyte(b *testing.B) {
	for _, c := range []struct {
		name string
		gzip bool
		who  sender
	}{
		{"site", false, site},
		{"site-gzip", true, site},
		{"new-address-each-line", false, func(i int, _ *rand.Rand) (int, string) { return i, chrome }},
		{"new-browser-each-line", false, func(i int, _ *rand.Rand) (int, string) { return i, fmt.Sprint(chrome, i) }},
		{"new-robot-each-line", false, func(i int, _ *rand.Rand) (int, string) {
			return i, fmt.Sprintf("Mozilla/5.0 (compatible; Bot%d/2.1; +https://bot.example/about)", i)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			const size = 1 << 30
			f, err := os.Create(filepath.Join(b.TempDir(), "access.log"))
			require.NoError(b, err)
			defer f.Close()
			lines := writeLog(b, f, size, c.gzip, c.who)
			stored, err := f.Seek(0, io.SeekCurrent)
			require.NoError(b, err)
			runtime.GC()

			b.SetBytes(size)
			var watch heapWatch
			for b.Loop() {
				watch = heapWatch{Reader: io.NewSectionReader(f, 0, stored), earlyLeft: stored / 2}
				out, errs, status := run(b, &watch, "-robots", sampleRules)
				require.Zero(b, status, errs)
				require.Contains(b, out[:100], fmt.Sprintf(" of %d requests", lines))
			}
			b.ReportMetric(float64(lines*b.N)/b.Elapsed().Seconds()/1e6, "Mlines/s")
			b.ReportMetric(float64(watch.early)/(1<<20), "heap-MiB-first-half")
			b.ReportMetric(float64(watch.peak)/(1<<20), "heap-MiB")
		})
	}
}

// writeLog writes twenty lines a second. One in fifty is up to half a minute late.
func writeLog(b *testing.B, out io.Writer, size int, packed bool, who sender) (lines int) {
	if packed {
		z, err := gzip.NewWriterLevel(out, gzip.DefaultCompression)
		require.NoError(b, err)
		defer z.Close()
		out = z
	}
	w := bufio.NewWriterSize(out, 1<<20)
	rng := rand.New(rand.NewPCG(1, 2))
	for ; size > 0; lines++ {
		second, target := lines/20, fmt.Sprintf("/articles/%d/a-title-of-some-length", rng.IntN(100_000))
		switch rng.IntN(1000) / 20 {
		case 0:
			second -= rng.IntN(30)
		case 1:
			target = "/private" + target
		}
		if rng.IntN(2000) == 0 {
			target = "/robots.txt"
		}
		n, agent := who(lines, rng)
		written, _ := w.WriteString(logLine(second, fmt.Sprintf("10.%d.%d.%d", n>>16, byte(n>>8), byte(n)), target, 200, agent))
		size -= written
	}
	require.NoError(b, w.Flush())
	return lines
}

// A heapWatch notes the live heap, as of the last collection, whenever it is read.
type heapWatch struct {
	io.Reader
	earlyLeft   int64
	early, peak uint64
}

func (h *heapWatch) Read(p []byte) (int, error) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	h.peak = max(h.peak, live[0].Value.Uint64())
	n, err := h.Reader.Read(p)
	if h.earlyLeft -= int64(n); h.earlyLeft > 0 {
		h.early = h.peak
	}
	return n, err
}
