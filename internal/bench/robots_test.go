package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/url"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/temoto/robotstxt"

	"github.com/nazik-go/nazik/internal/testenv"
	"github.com/nazik-go/nazik/robots"
)

const (
	robotsAgent = "examplecrawler"
	robotsTurn  = 100 * time.Millisecond // long enough to include a fair share of garbage collection
)

type robotsSite struct {
	Data    []byte `json:"robots_b64"`
	Queries []struct {
		Agent string `json:"agent"`
		URL   string `json:"url"`
	} `json:"queries"`
}

// robotsSites returns the real files that both libraries accept.
func robotsSites(b *testing.B) []robotsSite {
	return slices.DeleteFunc(testenv.Records[robotsSite](b, "robots/real.jsonl.gz"), func(s robotsSite) bool {
		_, err := robotstxt.FromBytes(s.Data)
		return err != nil
	})
}

// robotsRace times nazik and temoto in turns, so that a busy machine slows both
// alike. Each function does n pieces of work, and pays for its own garbage only.
// It reports medians: of the times, and of their ratios by the clock and in CPU
// time, which includes the garbage collector's work on other cores.
func robotsRace(b *testing.B, n int, nazik, temoto func()) {
	turn := func(work func()) (wall, cpu float64) {
		runtime.GC()
		start, used, done := time.Now(), cpuTime(), 0.0
		for ; time.Since(start) < robotsTurn; done += float64(n) {
			work()
		}
		return float64(time.Since(start)) / done, float64(cpuTime()-used) / done
	}
	results := map[string][]float64{}
	for b.Loop() {
		ours, ourCPU := turn(nazik)
		theirs, theirCPU := turn(temoto)
		for unit, value := range map[string]float64{
			"nazik-ns": ours, "temoto-ns": theirs, "x-temoto": theirs / ours, "x-temoto-cpu": theirCPU / ourCPU,
		} {
			results[unit] = append(results[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range results {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// robotsSizes splits the files that both accept, since a few large ones outweigh all others.
func robotsSizes(b *testing.B, run func(*testing.B, []robotsSite)) {
	all := robotsSites(b)
	for _, size := range []struct {
		name string
		drop func(robotsSite) bool
	}{
		{"accepted", func(robotsSite) bool { return false }},
		{"no-html", func(s robotsSite) bool { return bytes.Contains(bytes.ToLower(s.Data), []byte("<html")) }},
		{"under-1KiB", func(s robotsSite) bool { return len(s.Data) >= 1<<10 }},
	} {
		sites := slices.DeleteFunc(slices.Clone(all), size.drop)
		b.Run(size.name, func(b *testing.B) { run(b, sites) })
	}
}

func robotsRaceParse(b *testing.B, sites []robotsSite) {
	robotsRace(b, len(sites), func() {
		for _, s := range sites {
			robots.Parse(s.Data).For(robotsAgent)
		}
	}, func() {
		for _, s := range sites {
			if f, err := robotstxt.FromBytes(s.Data); err == nil {
				f.FindGroup(robotsAgent)
			}
		}
	})
}

func BenchmarkRobotsParse(b *testing.B) {
	all := testenv.Records[robotsSite](b, "robots/real.jsonl.gz")
	b.Run("all", func(b *testing.B) { robotsRaceParse(b, all) })
	robotsSizes(b, robotsRaceParse)
}

// A robotsCheck is one query, with each library's group already chosen.
type robotsCheck struct {
	nazik     *robots.Rules
	temoto    *robotstxt.Group
	url, path string
}

// robotsRaceAllowed gives both libraries the path, which is all that temoto takes.
// In its second race nazik has to find the path in the URL, and temoto does not.
func robotsRaceAllowed(b *testing.B, checks []robotsCheck) {
	temoto := func() {
		for i := range checks {
			checks[i].temoto.Test(checks[i].path)
		}
	}
	for _, input := range []string{"path", "url"} {
		targets := make([]string, len(checks))
		for i, c := range checks {
			targets[i] = map[string]string{"path": c.path, "url": c.url}[input]
		}
		nazik := func() {
			for i := range checks {
				checks[i].nazik.Allowed(targets[i])
			}
		}
		b.Run(input, func(b *testing.B) {
			robotsRace(b, len(checks), nazik, temoto)
			b.ReportMetric(testing.AllocsPerRun(1, nazik)/float64(len(checks)), "nazik-allocs")
		})
	}
}

func BenchmarkRobotsAllowed(b *testing.B) {
	var checks []robotsCheck
	for _, s := range robotsSites(b) {
		ours := robots.Parse(s.Data)
		theirs, _ := robotstxt.FromBytes(s.Data)
		for _, q := range s.Queries {
			if u, err := url.Parse(q.URL); err == nil {
				checks = append(checks, robotsCheck{ours.For(q.Agent), theirs.FindGroup(q.Agent), q.URL, u.RequestURI()})
			}
		}
	}
	robotsRaceAllowed(b, checks)
}

// BenchmarkRobotsLarge checks URLs against made-up files of 500 KiB. Half of the
// URLs meet a rule.
func BenchmarkRobotsLarge(b *testing.B) {
	for _, c := range []struct{ name, rule, path string }{
		{"prefixes", "/catalog/section-%d/", "/catalog/section-%d/items/red-shoes.html?page=2"},
		{"non-ascii", "/ürün/%d/", "/%%C3%%BCr%%C3%%BCn/%d/ayakkabi.html"},
		{"wildcards", "/*/section-%d/*.html$", "/catalog/section-%d/items/red-shoes.html"},
		{"prefix-then-wildcard", "/section-%d/*?sort=", "/section-%d/items/red-shoes?sort=price"},
	} {
		b.Run(c.name, func(b *testing.B) {
			data, rules := []byte("User-agent: *\n"), 0
			for ; len(data) < 500<<10; rules++ {
				data = fmt.Appendf(data, "Disallow: "+c.rule+"\n", rules)
			}
			ours := robots.Parse(data)
			theirs, err := robotstxt.FromBytes(data)
			require.NoError(b, err)
			random := rand.New(rand.NewPCG(1, 2))
			checks := make([]robotsCheck, 100)
			for i := range checks {
				path := fmt.Sprintf(c.path, random.IntN(2*rules))
				checks[i] = robotsCheck{ours.For(robotsAgent), theirs.FindGroup(robotsAgent), "https://example.com" + path, path}
			}
			b.Run("parse", func(b *testing.B) { robotsRaceParse(b, []robotsSite{{Data: data}}) })
			robotsRaceAllowed(b, checks)
		})
	}
}

// BenchmarkRobotsMemory measures the heap that stays in use while every file is
// kept, together with one robot's rules.
func BenchmarkRobotsMemory(b *testing.B) {
	robotsSizes(b, func(b *testing.B, sites []robotsSite) {
		var nazik, temoto float64
		for b.Loop() {
			nazik = robotsKept(sites, func(data []byte) *robots.File {
				f := robots.Parse(data)
				f.For(robotsAgent) // f holds on to these
				return f
			})
			temoto = robotsKept(sites, func(data []byte) *robotstxt.RobotsData {
				f, _ := robotstxt.FromBytes(data)
				return f
			})
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(nazik, "nazik-B/file")
		b.ReportMetric(temoto, "temoto-B/file")
		b.ReportMetric(nazik/temoto, "of-temoto")
	})
}

func robotsKept[T any](sites []robotsSite, parse func([]byte) T) float64 {
	heap := func() float64 {
		runtime.GC()
		runtime.GC() // the second empties the pools
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	kept := make([]T, len(sites))
	before := heap()
	for i, s := range sites {
		kept[i] = parse(s.Data)
	}
	after := heap()
	runtime.KeepAlive(kept)
	return (after - before) / float64(len(sites))
}

// BenchmarkRobotsOthers times what temoto has no counterpart of, on all real files.
func BenchmarkRobotsOthers(b *testing.B) {
	sites := testenv.Records[robotsSite](b, "robots/real.jsonl.gz")
	files := make([]*robots.File, len(sites))
	for i, s := range sites {
		files[i] = robots.Parse(s.Data)
	}
	const page = "https://example.com/search?q=red+shoes"
	for _, c := range []struct {
		name string
		work func(i int)
	}{
		{"Read", func(i int) { _, _ = robots.Read(bytes.NewReader(sites[i].Data)) }},
		{"Lint", func(i int) { robots.Lint(sites[i].Data) }},
		{"Extract", func(i int) { files[i].Extract(robotsAgent) }},
		{"Sitemaps", func(i int) { files[i].Sitemaps() }},
		{"For+Allowed", func(i int) { files[i].For(robotsAgent).Allowed(page) }},
		{"For+Explain", func(i int) { files[i].For(robotsAgent).Explain(page) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				for i := range sites {
					c.work(i)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(sites)), "ns/file")
		})
	}
}
