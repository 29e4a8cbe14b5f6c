package fetch

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// takeOver returns a new robot that has been given r's state of a.test.
func (r robot) takeOver(c Config) robot {
	next := r.robot(c)
	require.NoError(r, next.ImportHost("a.test", r.ExportHost("a.test")))
	return next
}

func TestVersion1IsRead(t *testing.T) {
	state, err := os.ReadFile("testdata/host-state-v1.json")
	require.NoError(t, err)
	inWorld(t, func(w *world) {
		time.Sleep(time.Hour)
		w.handle(robotsPath, status(304))
		r := w.robot(Config{})
		require.NoError(w, r.ImportHost("a.test", state))
		stats := r.HostStats("a.test")
		assert.Equal(w, 7*sec, stats.Gap)
		assert.Equal(w, 2, stats.Failures)
		// How Extract spells the rules is not part of the format.
		rules := regexp.MustCompile(`"robots": ?"[^"]+",`)
		assert.JSONEq(w, rules.ReplaceAllString(string(state), ""), rules.ReplaceAllString(string(r.ExportHost("a.test")), ""), "and written")

		var closed *DisallowedError
		require.ErrorAs(w, r.try(w.Context(), "https://a.test/private/x"), &closed)
		assert.Equal(w, 3, closed.Line)
		file, err := r.Robots(w.Context(), "https://a.test/")
		require.NoError(w, err)
		assert.Equal(w, []string{"https://a.test/sitemap.xml"}, file.Sitemaps())
		assert.ErrorContains(w, r.try(w.Context(), "http://a.test:8080/"), "connection refused")
		assert.Equal(w, time.Hour+10*time.Minute, w.busy(r.try(w.Context(), "https://a.test/")))
		w.saw()

		time.Sleep(time.Hour)
		r.get("http://a.test/p")
		time.Sleep(2 * day)
		r.get("https://a.test/p")
		w.saw("2h0m0s a.test/moved.txt", "2h0m5s a.test/p", "50h0m5s a.test/robots.txt", "50h0m10s a.test/p")
		assert.Equal(w, `"v7"`, w.seen()[2].Header.Get("If-None-Match"))
	})
}

func TestAStateCarriesRulesAndPace(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle(robotsPath, text("User-agent: other\nDisallow: /\n\nUser-agent: *\nCrawl-delay: 5\nDisallow: /no\xff\nDisallow: /no\n"))
		first := w.robot(Config{})
		assert.Nil(w, first.ExportHost("a.test"))
		first.get("https://a.test/1")

		second := first.takeOver(Config{UserAgent: "TestBot/2.0"})
		var closed *DisallowedError
		require.ErrorAs(w, second.try(w.Context(), "https://a.test/no"), &closed)
		assert.Equal(w, 7, closed.Line)
		second.get("https://a.test/2")
		second.takeOver(Config{Delay: 20 * sec}).get("https://a.test/3")
		w.saw("0s a.test/robots.txt", "5s a.test/1", "10s a.test/2", "30s a.test/3")
	})
}

func TestRulesForAnotherRobotAreNotUsed(t *testing.T) {
	eachInWorld(t, map[string]Config{
		"another name":     {UserAgent: "other/1.0"},
		"another fallback": {FallbackAgents: []string{"other"}},
	}, func(w *world, c Config) {
		w.handle(robotsPath, text("User-agent: other\nDisallow: /\n"))
		first := w.robot(Config{Delay: 9 * sec})
		first.get("https://a.test/p")
		assert.ErrorIs(w, first.takeOver(c).try(w.Context(), "https://a.test/p"), ErrDisallowed)
		w.saw("0s a.test/robots.txt", "0s a.test/p", "9s a.test/robots.txt")
	})
}

func TestImportKeepsWhatIsNewer(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle(robotsPath, rules("Crawl-delay: 30"), rules("Disallow: /no"))
		w.handle("/500", status(500))
		old, recent := w.robot(Config{}), w.robot(Config{})
		old.get("https://a.test/500")
		stale := old.ExportHost("a.test")
		time.Sleep(sec)
		recent.get("https://a.test/500")
		recent.get("https://a.test/p")

		require.NoError(w, old.ImportHost("a.test", recent.ExportHost("a.test")))
		require.NoError(w, recent.ImportHost("a.test", stale))
		for _, r := range []robot{old, recent} {
			assert.ErrorIs(w, r.try(w.Context(), "https://a.test/no"), ErrDisallowed)
			assert.Zero(w, r.HostStats("a.test").Failures)
			assert.Equal(w, 60*sec, w.busy(r.try(WithoutWait(w.Context()), "https://a.test/p")), "the longer wait stands")
		}
	})
}

func TestAnImportedPauseBindsThoseWhoWait(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle("/429", status(429, "Retry-After", "30"))
		other, r := w.robot(Config{DisableRetries: true}), w.robot(Config{Delay: NoDelay, MaxRate: 0.2})
		r.get("https://a.test/first")
		require.NoError(w, other.try(WithoutRobots(w.Context()), "https://a.test/429"))
		atTheCap, inTheQueue := r.launch(w.Context(), "https://a.test/p"), r.launch(w.within(20*sec), "https://a.test/p")
		require.NoError(w, r.ImportHost("a.test", other.ExportHost("a.test")))
		w.busy(inTheQueue())
		assert.Equal(w, 5*sec, w.now())
		require.NoError(w, atTheCap())
		assert.Equal(w, []time.Duration{35 * sec}, w.times("/p"))
	})
}

func TestAFleetFetchesEachHopOfRobotsOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle(robotsPath, redirect("/1"))
		w.handle("/1", rules("Crawl-delay: 120", "Cache-Control", "max-age=0"))
		var state []byte
		for range 3 { // each an hour apart, in a new process, which stores only what is revised
			r := w.robot(Config{})
			require.NoError(w, r.ImportHost("a.test", state))
			_ = r.try(WithoutWait(w.Context()), "https://a.test/p")
			require.NotZero(w, r.HostStats("a.test").Revision)
			state = r.ExportHost("a.test")
			time.Sleep(time.Hour)
		}
		w.saw("0s a.test/robots.txt", "1h0m0s a.test/1", "2h0m0s a.test/p")
		assert.NotContains(w, string(state), "owed")
	})
}

func TestRevision(t *testing.T) {
	inWorld(t, func(w *world) {
		w.handle("/404", status(404))
		w.handle("/500", status(500))
		w.handle("/pause", status(403, "Retry-After", "2"))
		w.handle("/slow", after(5*sec, text("")))
		w.handle("/p", after(30*ms, text("")))
		r := w.robot(Config{})
		for _, step := range []struct {
			path    string
			revised bool
		}{{"/p", true}, {"/p", false}, {"/404", false}, {"/500", true}, {"/p", true}, {"/p", false}, {"/pause", true}, {"/slow", true}, {"/slow", false}} {
			before := r.HostStats("a.test").Revision
			r.get("https://a.test" + step.path)
			assert.Equal(w, step.revised, r.HostStats("a.test").Revision != before, step.path)
		}
		assert.Zero(w, r.takeOver(Config{}).HostStats("a.test").Revision)
	})
}

func TestAKnownStateCostsNoAllocation(t *testing.T) {
	state, err := os.ReadFile("testdata/host-state-v1.json")
	require.NoError(t, err)
	tr, err := NewTransport(Config{UserAgent: testAgent})
	require.NoError(t, err)
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = tr.ImportHost("a.test", state) }))
}

func TestAForgottenHostIsImportedAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.robot(Config{MaxCacheBytes: 5000})
		r.get("https://a.test/1")
		state := r.ExportHost("a.test")
		r.crowd(10)
		assert.Equal(w, w.start.Add(sec), r.takeOver(Config{}).HostStats("a.test").Free.Local(), "its wait can still be exported")
		require.NoError(w, r.ImportHost("a.test", state))
		r.get("https://a.test/2")
		assert.Zero(w, r.HostStats("a.test").Robots)
	})
}

func TestTheStateOfAHugeGroupIsBounded(t *testing.T) {
	eachInWorld(t, map[string]int{"many origins": 1, "large files": 5000}, func(w *world, lines int) {
		w.handle(robotsPath, rules(strings.Repeat("Disallow: /something\n", lines)))
		c := Config{Group: ByDomain, Delay: ms}
		r := w.robot(c)
		n := min(maxStateOrigins+50, 300_000/lines)
		for i := range n {
			r.get(fmt.Sprintf("http://h%d.a.test/", i))
		}
		next := r.takeOver(c)
		assert.Less(w, len(next.cache.origins), n)
		next.get(fmt.Sprintf("http://h%d.a.test/", n-1))
		assert.Zero(w, next.Stats().Robots, "the latest origins are kept")
	})
}

func TestABadStateChangesNothing(t *testing.T) {
	tr, err := NewTransport(Config{UserAgent: testAgent})
	require.NoError(t, err)
	for state, want := range map[string]string{
		`{"version":1,"host":"a.te`: "damaged",
		"\x00\x01":                  "damaged",
		`{}`:                        "damaged",
		`{"version":1,"host":"a.test","failures":-1}`:                "damaged",
		`{"version":1,"host":"a.test","origins":[{"url":"ftp:"}]}`:   "damaged",
		`{"version":1,"host":"b.test"}`:                              `belongs to "b.test"`,
		`{"version":2,"host":["a.test"]}`:                            "has version 2, and this program reads version 1",
		`{"version":1,"host":"` + strings.Repeat("x", maxStateBytes): "over 33554432 bytes",
	} {
		assert.ErrorContains(t, tr.ImportHost("a.test", []byte(state)), want)
	}
	assert.Nil(t, tr.ExportHost("a.test"))
}

func FuzzImportHost(f *testing.F) {
	state, err := os.ReadFile("testdata/host-state-v1.json")
	require.NoError(f, err)
	f.Add(state)
	f.Add([]byte(`{"version":1,"host":"a.test","last":"9999-12-31T23:59:59-23:00","free":"0000-01-01T00:00:00+23:00","latency_ms":9223372036854775807}`))
	f.Fuzz(func(t *testing.T, state []byte) {
		synctest.Test(t, func(t *testing.T) {
			first, _ := NewTransport(Config{UserAgent: testAgent})
			second, _ := NewTransport(Config{UserAgent: testAgent})
			if first.ImportHost("a.test", state) != nil {
				require.Nil(t, first.ExportHost("a.test"))
				return
			}
			require.NoError(t, second.ImportHost("a.test", first.ExportHost("a.test")))
			free := first.HostStats("a.test").Free
			assert.False(t, second.HostStats("a.test").Free.Before(free))
			assert.Less(t, time.Until(free), 365*day)
		})
	})
}
